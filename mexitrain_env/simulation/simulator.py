"""Many games in arrays, and the bots that sit in them."""

from __future__ import annotations

import functools
import weakref
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..bots.bot import Bot, BotError
from ..bots.chooser import Chooser, SeatObjects
from ..bots.compiled import OUTSIDE, PackedBots
from ..bots.decisions import Decisions
from ..core.history import EVENT, MAX_ROUND_MOVES, log_size
from ..core.table import OVER, Array
from ..encoding.critic import CRITIC_WIDTH
from ..encoding.layout import Layout
from ..encoding.rewards import REWARDS
from ..errors import MexitrainError
from ..game.game import Game, View
from ..game.rules import Rules, copy_of, new_arrays
from ..game.state import InfoState, log_of
from ..parallel import parallel_for
from . import kernels
from .episodes import EPISODE, EVERY_SEAT
from .kernels import RESET, SET_STATE, SETTINGS, SHEET, play_games
from .opponents import AGENT, ANY_SEAT, NO_CANDIDATES, OpponentPool

# The env in which each user's object plays as itself. Any other env that is given it plays a copy.
_OWNERS: weakref.WeakValueDictionary[Hashable, Simulator] = weakref.WeakValueDictionary()


class BatchStep(NamedTuple):
    """What a `Batch` shows after a step. A game that is `done` already shows its next episode.

    Attributes:
        observation: float32 (games, layout.size), as the seat to move sees each game.
        action_mask: int8 (games, layout.actions), with 1 for each legal action.
        seat: int64 (games,), the seat to move.
        rewards: float32 (games, players), each seat's reward for the step just made.
        done: bool (games,), whether that step ended the episode.
    """

    observation: Array
    action_mask: Array
    seat: Array
    rewards: Array
    done: Array


_NOTHING_SHOWN = BatchStep(
    *(
        np.zeros(shape, kind)
        for shape, kind in [((0, 0), "f4"), ((0, 0), "i1"), (0, "i8"), ((0, 0), "f4"), (0, "?")]
    )
)


class Simulator:
    """`count` games under one set of rules. The agent has every seat until bots are seated.

    Args:
        rules: The rules of every game.
        count: The number of games.
        threads: How many threads share a step.
        layout: What the agent observes, or None if only bots play.
        episode: "round" or "match".
        reward: The name of the agent's reward.
        skip_forced: Whether the agent's forced moves are made for it.
        autoreset: Whether a game that ends begins its next episode in the same step.
        keeps_rounds: Whether to keep the log and the scores of every round, and not only the present one.
    """

    def __init__(
        self,
        rules: Rules,
        count: int,
        threads: int,
        *,
        layout: Layout | None = None,
        episode: str = "match",
        reward: str = "margin",
        skip_forced: bool = True,
        autoreset: bool = False,
        keeps_rounds: bool = False,
    ) -> None:
        self.rules, self.count, self.threads = rules, count, threads
        self._layout, self._skip_forced = layout, skip_forced
        self._settings = np.array(
            [(0, REWARDS.index(reward), ANY_SEAT, episode == "round", autoreset)], SETTINGS
        )
        self.tables, self.hands, self.decks = new_arrays(rules, count)
        self.episodes = np.zeros(count, EPISODE)
        self.episodes["learner"] = EVERY_SEAT
        kept = rules.round_count if keeps_rounds else 1
        self.logs = np.zeros((count, kept, _log_size(rules)), np.int16)
        self.sheets = np.zeros((count, kept), SHEET)
        self.everyone = np.arange(count, dtype=np.int64)
        self._given = np.zeros((count, 0, self.decks.shape[1]), np.int16)
        self._players: Sequence[Bot] = ()
        self._memories: dict[Bot, Any] = {}
        self._teachers: dict[Hashable, tuple[Any, Array]] = {}  # Each one's memory, and the episodes it saw.
        self._candidates = NO_CANDIDATES

    @staticmethod
    def bytes_per_game(rules: Rules, keeps_rounds: bool = False) -> int:
        """Return the memory that one game's arrays take."""
        kept = rules.round_count if keeps_rounds else 1
        game = sum(array.nbytes for array in new_arrays(rules, 1))
        return game + EPISODE.itemsize + 8 + kept * (2 * _log_size(rules) + SHEET.itemsize)

    def seat(self, players: Sequence[Bot], seats_filled: Counter[Hashable]) -> None:
        """Set the bots that can be seated. Index 0 is the agent, so theirs start at 1.

        `seats_filled` gives, by `Bot.identity`, the most seats that each new bot can have in one game.
        """
        self._memories = {
            player: self._memories.get(player) or self._new_memory(player, seats_filled[player.identity])
            for player in players
        }
        self._players = players
        vars(self).pop("_packed", None)

    def reseat(self, pool: OpponentPool) -> None:
        """Draw opponents from this pool for each game's next episode. Until then, its present ones stay."""
        seated = self.episodes["seated"]
        staying = np.flatnonzero(np.bincount(seated[seated != AGENT]))
        indexes = {player: index for index, player in enumerate(pool.players, AGENT + 1)}
        moved = np.zeros(len(self._players) + 1, np.int32)
        for index in staying.tolist():
            moved[index] = indexes.setdefault(self._players[index - 1], len(indexes) + 1)
        self.seat(list(indexes), pool.seats_filled)
        seated[:] = moved[seated]
        self._candidates, self._settings["seat"] = (
            pool.candidates,
            ANY_SEAT if pool.seat is None else pool.seat,
        )

    def advance(
        self,
        games: Array,
        commands: Array,
        shown: BatchStep = _NOTHING_SHOWN,
        restart: Callable[[Array], Array] | None = None,
    ) -> None:
        """Apply a command to each game, and play on until every one is over or waits for the agent.

        A command is a legal action, RESET, SET_STATE or NOOP. Each bot that runs in Python is asked once for
        all the games that wait for it. `restart` is given the games that have come back to the agent, and
        returns those that should begin a new episode.
        """
        settings, packed, has_python_bots, has_choosers = self._packed
        state = settings, self.tables, self.hands, self.decks, self.episodes, self.logs, self.sheets
        bots = packed.records, packed.weights, self._candidates
        while len(games):
            work = functools.partial(play_games, *state, self._given, *bots, *shown, games, commands)
            parallel_for(work, len(games), self.threads)
            if not has_python_bots and restart is None:
                return
            if has_choosers:
                self._reset_choosers(games, commands)
            games, commands = self._next_commands(games, restart)

    def adopt(self, game: int, position: Game) -> None:
        """Copy a position into a game. To make it a new episode, send that game SET_STATE."""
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

    def forget(self, game: int) -> None:
        """Make the bots in one game forget their episode, as they do when a new one begins."""
        self.episodes["serial"][game] += 1
        self._reset_choosers(np.array([game]), np.array([SET_STATE]))

    def view(self, game: int, seat: int) -> View:
        """Return what one seat of one game may know."""
        table, episode = self.tables[game : game + 1], self.episodes[game]
        events = self._events(game, episode["log"], int(table["round"][0]))
        movers = None if episode["lacks_history"] else events["seat"].tolist()
        hand = self.hands[game, seat].copy()
        return View(self.rules, seat, InfoState(copy_of(table), hand, events["move"].tolist(), movers))

    def catch_up(self, game: int, copy: Game) -> Game:
        """Bring an earlier copy of a game up to date, by replaying the logs. It needs `keeps_rounds`."""
        rounds_behind = int(self.tables[game]["round"]) - copy.round
        newest = int(self.episodes[game]["log"])
        for log in range(newest - rounds_behind, newest + 1):
            made = len(copy.view(copy.seat).state.moves)
            for move in self._events(game, log, copy.round)["move"][made:].tolist():
                copy.state.try_move(move)
        return copy

    def scores(self, player: Bot, actions: int) -> Array:
        """Return a teacher's float32 scores (games, actions). A finished game has 0 for `pass`."""
        over = self.tables["phase"] == OVER
        games = np.flatnonzero(~over)
        scores = np.full((self.count, actions), -np.inf, np.float32)
        scores[over, actions - 2] = 0
        if player.is_compiled:
            packed, found = PackedBots([player]), scores[games]
            self.read(kernels.score_movers, games, packed.records, packed.weights, found)
            scores[games] = found
        elif len(games):
            scores[games] = self._ask(player.score, games, self._teachers_memory(player, games))
        return scores

    def state(self) -> Array:
        """Return each game's global state, for a critic."""
        states = np.empty((self.count, CRITIC_WIDTH), np.float32)
        work = functools.partial(kernels.write_states, self.tables, self.hands, self.decks, states)
        parallel_for(work, self.count, self.threads)
        return states

    def read(self, reader: Callable[..., None], games: Array, *arguments: Any) -> None:
        """Run a kernel that reads some games, such as `observe_movers`, on all the threads."""
        work = functools.partial(reader, self.tables, self.hands, self.episodes, self.logs, games, *arguments)
        parallel_for(work, len(games), self.threads)

    def __getstate__(self) -> dict[str, Any]:
        # A user's object is known by its address, which means nothing in a copy.
        teachers = [
            (key, kept) for key, kept in self._teachers.items() if not isinstance(kept[0], SeatObjects)
        ]
        # A deep copy renews a policy's key. Its plain text lets the original teach the copied games too.
        teachers += [(str(key), kept) for key, kept in teachers]
        return {name: value for name, value in vars(self).items() if name != "_packed"} | {
            "_teachers": teachers
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _teachers=dict(state["_teachers"]))

    @functools.cached_property
    def _packed(self) -> tuple[Array, PackedBots, bool, bool]:
        """The arrays that hold addresses, and so are made anew in each process, and two facts about them."""
        settings, packed = self._settings.copy(), PackedBots([None, *self._players])
        is_chooser = [isinstance(player, Chooser) for player in self._players]
        packed.records["sees_forced_moves"] = [not self._skip_forced, *is_chooser]
        settings["observer"] = self._layout.observer.address if self._layout else 0
        has_python_bots = bool((packed.records["scorer"][AGENT + 1 :] == OUTSIDE).any())
        return settings, packed, has_python_bots, any(is_chooser)

    def _new_memory(self, player: Bot, seats_filled: int) -> Any:
        alone = self.count == seats_filled == 1
        if alone and self._layout and isinstance(player, Chooser):
            owner = _OWNERS.get(player.identity, self)
            alone = owner is self or all(other.identity != player.identity for other in owner._players)
            _OWNERS[player.identity] = self if alone else owner
        return player.new_memory(self.count, self.rules.players, alone)

    def _teachers_memory(self, teacher: Bot, games: Array) -> Any:
        """Return what a teacher remembers of these games. It is kept while any of its episodes goes on."""
        serials, key = self.episodes["serial"], teacher.identity
        if isinstance(teacher, Chooser) and teacher.factory is not None:
            key = id(teacher.factory)  # It made a new object for this call.
        if key not in self._teachers:
            has_one_seat = self.episodes["learner"][0] != EVERY_SEAT
            is_opponent = any(player.identity == teacher.identity for player in self._players)
            if (memory := self._new_memory(teacher, int(has_one_seat and not is_opponent))) is None:
                return None
            self._teachers = {key: kept for key, kept in self._teachers.items() if (kept[1] == serials).any()}
            self._teachers[key] = memory, serials.copy()
        memory, seen = self._teachers[key]
        seen[:] = serials
        if isinstance(memory, SeatObjects):
            for game in games.tolist():
                self._begin_episode(memory, game, int(self.tables["seat"][game]))
        return memory

    def _reset_choosers(self, games: Array, commands: Array) -> None:
        for game, command in zip(games.tolist(), commands.tolist(), strict=True):
            if command in (RESET, SET_STATE):
                for seat, index in enumerate(self.episodes["seated"][game, : self.rules.players].tolist()):
                    memory = None if index == AGENT else self._memories[self._players[index - 1]]
                    if isinstance(memory, SeatObjects):
                        self._begin_episode(memory, game, seat)

    def _begin_episode(self, objects: SeatObjects, game: int, seat: int) -> None:
        episode = self.episodes[game]
        place = (seat - int(episode["learner"])) % self.rules.players
        try:
            objects.begin_episode(game, seat, place, int(episode["serial"]), int(episode["rng_key"][seat]))
        except BotError as failure:
            failure.row, failure.seat = game, seat
            raise

    def _next_commands(self, played: Array, restart: Callable[[Array], Array] | None) -> tuple[Array, Array]:
        games, commands = np.empty(len(played), np.int64), np.empty(len(played), np.int64)
        ends = np.zeros(len(self._players) + 1, np.int64)
        kernels.group_by_player(self.episodes, played, games, ends)
        first, *stops = ends.tolist()
        for player, start, stop in zip(self._players, (first, *stops), stops, strict=False):
            if start < stop:
                commands[start:stop] = self._ask(player.decide, games[start:stop], self._memories[player])
        if restart and first and len(again := restart(games[:first])):
            first -= len(again)
            games[first : first + len(again)], commands[first : first + len(again)] = again, RESET
        return games[first:], commands[first:]

    def _ask(self, method: Callable[[Decisions], Array], games: Array, memory: Any) -> Array:
        """Call a bot's `decide` or `score`. If it fails, the error's `row` and `seat` say where."""
        try:
            return method(SimulatedDecisions(self, games, memory))
        except BotError as failure:
            failure.row = int(games[failure.row])
            failure.seat = int(self.tables["seat"][failure.row])
            raise

    def _events(self, game: int, log: int, in_round: int) -> Array:
        events, engine = np.empty(MAX_ROUND_MOVES, EVENT), self.rules.max_pip - in_round
        return events[: kernels.read_events(self.tables, self.logs[game, log], engine, events)]


class SimulatedDecisions(Decisions):
    """The decisions of the seats to move in some of a simulator's games."""

    def __init__(self, simulator: Simulator, games: Array, memory: Any = None) -> None:
        self.rules, self.threads, self.games, self.memory = simulator.rules, simulator.threads, games, memory
        self._simulator = simulator

    def seats(self) -> Array:
        return self._simulator.tables["seat"][self.games]

    def clock(self) -> Array:
        clocks = np.empty((len(self), 3), np.int64)
        kernels.read_clocks(self._simulator.tables, self._simulator.episodes, self.games, clocks)
        return clocks

    def observe(self, kind: str) -> tuple[Array, Array]:
        layout = Layout.of(kind, self.rules.players, self.rules.max_pip)
        if layout.observer.reads_history and self._simulator.episodes["lacks_history"][self.games].any():
            raise MexitrainError("a game began from a position with no history, so it has none to observe")
        observations = np.empty((len(self), layout.size), np.float32)
        masks = np.empty((len(self), layout.actions), np.int8)
        self._simulator.read(kernels.observe_movers, self.games, layout.observer.address, observations, masks)
        return observations, masks

    def views(self) -> Iterator[View]:
        return map(self._simulator.view, self.games.tolist(), self.seats().tolist())

    def uniforms(self) -> Array:
        uniforms = np.empty(len(self))
        kernels.draw_for_movers(self._simulator.tables, self._simulator.episodes, self.games, uniforms)
        return uniforms


def _log_size(rules: Rules) -> int:
    return log_size(rules.set_size, rules.set_size - rules.players * rules.tiles_each, rules.knock)
