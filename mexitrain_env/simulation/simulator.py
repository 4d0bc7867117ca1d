"""Many games in arrays, and who sits where."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..bots.bot import Bot, BotError
from ..bots.compiled import OUTSIDE, PackedBots
from ..core.history import EVENT, MAX_ROUND_MOVES, log_size, read_log
from ..core.jit import kernel
from ..core.table import OVER, Array
from ..encoding.critic import CRITIC_WIDTH
from ..encoding.layout import Layout
from ..encoding.rewards import REWARDS
from ..errors import MexitrainError
from ..game.game import Game
from ..game.rules import Rules, copy_of, new_arrays
from ..game.state import InfoState, log_of
from ..game.view import View
from . import kernels
from .episodes import EPISODE, EVERY_SEAT
from .kernels import RESET, SETTINGS, SHEET, play_games
from .opponents import ANY_SEAT, CALLER, NO_CANDIDATES, OpponentPool
from .threads import parallel_for


class BatchStep(NamedTuple):
    """What a batch shows after a step. A game that is `done` already shows its next episode."""

    observation: Array  # float32 (games, layout.size), from the seat to move
    action_mask: Array  # int8 (games, layout.actions)
    seat: Array  # int64 (games,), the seat to move
    rewards: Array  # float32 (games, players), by seat number, for the step just made
    done: Array  # bool (games,)


_NOTHING_SHOWN = BatchStep(
    *(
        np.zeros(shape, kind)
        for shape, kind in [((0, 0), "f4"), ((0, 0), "i1"), (0, "i8"), ((0, 0), "f4"), (0, "?")]
    )
)


class Caller(NamedTuple):
    """How the caller's own seats are played and shown."""

    layout: Layout
    episode: str
    reward: str
    skip_forced: bool
    restarts: bool


class Simulator:
    """`count` games under one set of rules. At first the caller has every seat.

    Each game keeps a log of its round, or with `keeps_rounds` one for each round, and how each ended.
    """

    def __init__(
        self, rules: Rules, count: int, threads: int, caller: Caller | None = None, keeps_rounds: bool = False
    ) -> None:
        self.rules, self.count, self.threads, self._caller = rules, count, threads, caller
        self.tables, self.hands, self.decks = new_arrays(rules, count)
        self.episodes = np.zeros(count, EPISODE)
        self.episodes["learner"] = EVERY_SEAT
        kept = rules.round_count if keeps_rounds else 1
        self.logs = np.zeros((count, kept, _log_size(rules)), np.int16)
        self.sheets = np.zeros((count, kept), SHEET)
        self.everyone = np.arange(count, dtype=np.int64)
        self._given = np.zeros((count, 0, self.decks.shape[1]), np.int16)
        self._players: Sequence[Bot] = ()
        self._candidates, self._seat = NO_CANDIDATES, ANY_SEAT

    @staticmethod
    def bytes_per_game(rules: Rules, keeps_rounds: bool = False) -> int:
        kept = rules.round_count if keeps_rounds else 1
        game = sum(array.nbytes for array in new_arrays(rules, 1))
        return game + EPISODE.itemsize + 8 + kept * (2 * _log_size(rules) + SHEET.itemsize)

    def seat(self, players: Sequence[Bot]) -> None:
        """These follow the caller in the roster, to which `episodes["seated"]` refers."""
        self._players = players
        vars(self).pop("_packed", None)

    def reseat(self, seating: OpponentPool) -> None:
        """Draw from this seating as each game next begins. Until then, its players stay."""
        seated = self.episodes["seated"]
        staying = np.flatnonzero(np.bincount(seated[seated != CALLER]))
        places = {player: place for place, player in enumerate(seating.players, CALLER + 1)}
        moved = np.zeros(len(self._players) + 1, np.int32)
        for place in staying.tolist():
            moved[place] = places.setdefault(self._players[place - 1], len(places) + 1)
        seated[:] = moved[seated]
        self._candidates, self._seat = seating.candidates, ANY_SEAT if seating.seat is None else seating.seat
        self.seat(list(places))

    def advance(
        self,
        games: Array,
        orders: Array,
        shown: BatchStep = _NOTHING_SHOWN,
        restart: Callable[[Array], Array] | None = None,
    ) -> None:
        """Give each game its order, and play on until every one is over or waits for the caller.

        An order is an accepted action or one of the driver's. Each outside player is asked once for all
        the games that wait for it. `restart` is given games as they come back, and picks any to begin again.
        """
        settings, roster, has_outsiders = self._packed
        state = settings, self.tables, self.hands, self.decks, self.episodes, self.logs, self.sheets
        seating = roster.records, roster.weights, self._candidates
        while len(games):
            work = functools.partial(play_games, *state, self._given, *seating, *shown, games, orders)
            parallel_for(work, len(games), self.threads)
            if not has_outsiders and restart is None:
                return
            games, orders = self._next_orders(games, restart)

    def adopt(self, game: int, position: Game) -> None:
        """Copy a position into a game. To make it a new episode, tell that game to ADOPT it."""
        self.tables[game], self.hands[game] = position.state.tables[0], position.state.hands
        self.decks[game] = position.state.deck
        view, episode = position.view(position.seat), self.episodes[game]
        log = log_of(view.state.tables, view.state.movers or [0] * len(view.state.moves), view.state.moves)
        self.logs[game, 0, : len(log)] = log
        later = position.state.decks[len(position.state.finished) + 1 :]
        if later and not self._given.size:
            self._given = np.zeros((self.count, self.rules.round_count, self.decks.shape[1]), np.int16)
        for index, deck in enumerate(later, position.round + 1):
            self._given[game, index] = np.frombuffer(deck, np.int16)
        episode["seed"], episode["given_until"] = position.state.seed, position.round + 1 + len(later)
        episode["log"], episode["lacks_history"] = 0, view.state.movers is None

    def view(self, game: int, seat: int) -> View:
        table, episode = self.tables[game : game + 1], self.episodes[game]
        events = self._events(game, episode["log"], int(table["round"][0]))
        movers = None if episode["lacks_history"] else events["seat"].tolist()
        hand = self.hands[game, seat].copy()
        return View(self.rules, seat, InfoState(copy_of(table), hand, events["move"].tolist(), movers))

    def catch_up(self, game: int, copy: Game) -> Game:
        """Play a game's later moves in a Game that was once where it was. It needs `keeps_rounds`."""
        rounds_behind = int(self.tables[game]["round"]) - copy.round
        newest = int(self.episodes[game]["log"])
        for log in range(newest - rounds_behind, newest + 1):
            made = len(copy.view(copy.seat).state.moves)
            for move in self._events(game, log, copy.round)["move"][made:].tolist():
                copy.state.try_move(move)
        return copy

    def scores(self, player: Bot, actions: int) -> Array:
        """float32 (games, actions), for each seat to move. A finished game has 0 for `pass`."""
        over = self.tables["phase"] == OVER
        games = np.flatnonzero(~over)
        scores = np.full((self.count, actions), -np.inf, np.float32)
        scores[over, actions - 2] = 0
        if player.is_compiled:
            roster, found = PackedBots([player]), scores[games]
            self._read(kernels.score_movers, games, roster.records, roster.weights, found)
            scores[games] = found
        elif len(games):
            scores[games] = self._ask(player.score, games)
        return scores

    def state(self) -> Array:
        states = np.empty((self.count, CRITIC_WIDTH), np.float32)
        work = functools.partial(kernels.write_states, self.tables, self.hands, self.decks, states)
        parallel_for(work, self.count, self.threads)
        return states

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_packed"}

    @functools.cached_property
    def _packed(self) -> tuple[Array, PackedBots, bool]:
        """All that holds addresses, and so is made anew in each process."""
        settings, roster, caller = np.zeros(1, SETTINGS), PackedBots([None, *self._players]), self._caller
        if caller:
            reward = REWARDS.index(caller.reward)
            one_round = caller.episode == "round"
            settings[0] = caller.layout.observer.address, reward, self._seat, one_round, caller.restarts
            roster.records["sees_forced_moves"][CALLER] = not caller.skip_forced
        return settings, roster, bool((roster.records["scorer"][CALLER + 1 :] == OUTSIDE).any())

    def _next_orders(self, played: Array, restart: Callable[[Array], Array] | None) -> tuple[Array, Array]:
        games, orders = np.empty(len(played), np.int64), np.empty(len(played), np.int64)
        ends = np.zeros(len(self._players) + 1, np.int64)
        kernels.group_by_player(self.episodes, played, games, ends)
        first, *stops = ends.tolist()
        for player, start, stop in zip(self._players, (first, *stops), stops, strict=False):
            if start < stop:
                orders[start:stop] = self._ask(player.decide, games[start:stop])
        if restart and first and len(again := restart(games[:first])):
            first -= len(again)
            games[first : first + len(again)], orders[first : first + len(again)] = again, RESET
        return games[first:], orders[first:]

    def _ask(self, method: Callable[[Waiting], Array], games: Array) -> Array:
        try:
            return method(Waiting(self, games))
        except BotError as failure:
            failure.row = int(games[failure.row])
            raise

    def _read(self, reading: Callable[..., None], games: Array, *arguments: Any) -> None:
        work = functools.partial(
            reading, self.tables, self.hands, self.episodes, self.logs, games, *arguments
        )
        parallel_for(work, len(games), self.threads)

    def _events(self, game: int, log: int, in_round: int) -> Array:
        events = np.empty(MAX_ROUND_MOVES, EVENT)
        return events[: _read_log(self.tables, self.logs[game, log], self.rules.max_pip - in_round, events)]


class Waiting:
    """The decisions of the seats to move in some games, as a player is given them."""

    def __init__(self, games: Simulator, rows: Array) -> None:
        self.rules, self.threads, self._games, self._rows = games.rules, games.threads, games, rows

    def __len__(self) -> int:
        return len(self._rows)

    def observe(self, kind: str) -> tuple[Array, Array]:
        layout = Layout.of(kind, self.rules.players, self.rules.max_pip)
        if layout.observer.reads_history and self._games.episodes["lacks_history"][self._rows].any():
            raise MexitrainError("a game began from a position with no history, so it has none to observe")
        observations = np.empty((len(self), layout.size), np.float32)
        masks = np.empty((len(self), layout.actions), np.int8)
        self._games._read(kernels.observe_movers, self._rows, layout.observer.address, observations, masks)
        return observations, masks

    def views(self) -> Iterator[View]:
        seats = self._games.tables["seat"][self._rows]
        return map(self._games.view, self._rows.tolist(), seats.tolist())


def _log_size(rules: Rules) -> int:
    return log_size(rules.set_size, rules.set_size - rules.players * rules.tiles_each, rules.knock)


@kernel
def _read_log(tables: Array, log: Array, engine: int, events: Array) -> int:
    return read_log(tables[0], log, engine, events)
