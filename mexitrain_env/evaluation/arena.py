"""Playing a line-up of bots on numbered deals.

Match `m` is deal `m // players`, with the first bot of the line-up in seat `m % players`.
"""

from __future__ import annotations

import collections
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..bots.bot import Bot, BotError
from ..core.jit import kernel
from ..core.rng import fold_in
from ..core.table import Array
from ..errors import MexitrainError
from ..game.game import Game
from ..game.rules import Rules
from ..simulation.episodes import bot_seed
from ..simulation.kernels import RESET, read_matches
from ..simulation.opponents import AGENT
from ..simulation.simulator import Simulator

# Indexes of a seed's stream that no episode uses, so a run is not evaluated on the deals it trained on.
_DEALS = 200
_ROTATIONS = 210  # The seat number is added to this.


class BotFailed(MexitrainError):
    """A bot raised an exception or made an illegal move during evaluation.

    Attributes:
        record: The file in which the game up to that move was saved, or None if it could not be saved.
    """

    record: Path | None = None


class KeptGames(Sequence[Game]):
    """Finished matches, stored as their seeds and moves. Indexing replays one as a Game."""

    def __init__(self, rules: Rules, seeds: Array, moves: Array, round_lengths: Array) -> None:
        self.rules, self.seeds, self.all_moves, self.round_lengths = rules, seeds, moves, round_lengths
        self._starts = np.concatenate([[0], round_lengths.sum(axis=1).cumsum()])

    def seed(self, index: int) -> int:
        """Return the seed that deals a match."""
        return int(self.seeds[index])

    def moves(self, index: int) -> list[Array]:
        """Return the moves of each round of a match, as the integers that `decode_move` takes."""
        index = range(len(self))[index]
        match = self.all_moves[self._starts[index] : self._starts[index + 1]]
        return np.split(match, self.round_lengths[index, :-1].cumsum())

    def __len__(self) -> int:
        return len(self.seeds)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        game = Game(self.rules, self.seed(index))
        for move in np.concatenate(self.moves(index)).tolist():
            game.state.try_move(move)
        return game


class Matches(NamedTuple):
    """The outcomes of some matches. Row `deal * players + seat` has the first bot in that seat."""

    scores: Array  # int16 (matches, rounds, players)
    went_out: Array  # int8 (matches, rounds): the seat that played its last tile, or BLOCKED
    steps: Array  # int64 (matches,): the number of moves, forced ones included
    games: KeptGames | None = None


class Arena:
    """Plays a line-up of bots, given in playing order. The line-up rotates, so neighbours never change.

    Kernels check no bounds, so each bot must have passed `check_table` for these rules.
    """

    def __init__(
        self, lineup: Sequence[Bot], rules: Rules, seed: int, threads: int, keep_games: bool = False
    ) -> None:
        self.lineup, self.rules = tuple(lineup), rules
        self._seed, self._threads, self._keep_games = seed, threads, keep_games
        self._bots = list(dict.fromkeys(lineup))  # A bot that has several seats is asked once for them all.
        self._indexes = np.array([AGENT + 1 + self._bots.index(bot) for bot in lineup], np.int64)
        self.is_compiled = all(bot.is_compiled for bot in lineup)
        self.games_at_once = min(bot.games_at_once for bot in lineup)
        # Users' objects last from match to match. Larger simulators are dropped after each batch, so that
        # a long list of checkpoints does not hold all of them at once.
        self._single = self._new_simulator(1) if self.games_at_once == 1 else None

    def play(self, deals: range) -> Matches:
        """Play each of these deals from every seat."""
        matches = range(deals.start * self.rules.players, deals.stop * self.rules.players)
        size = self.games_at_once
        parts = [self._play(matches[start : start + size]) for start in range(0, len(matches), size)]
        scores, went_out, steps, *kept = map(np.concatenate, zip(*parts, strict=True))
        return Matches(scores, went_out, steps, KeptGames(self.rules, *kept) if kept else None)

    def _new_simulator(self, count: int) -> Simulator:
        simulator = Simulator(self.rules, count, self._threads, keeps_rounds=True)
        simulator.seat(self._bots, collections.Counter(bot.identity for bot in self.lineup))
        return simulator

    def _play(self, matches: range) -> tuple[Array, ...]:
        simulator = self._single or self._new_simulator(len(matches))
        _rotate_seats(simulator.episodes, self._indexes, self._seed, matches.start)
        try:
            simulator.advance(simulator.everyone, np.full(simulator.count, RESET, np.int64))
        except BotError as failure:
            raise self._failure(simulator, failure) from failure.__cause__
        sheets, steps = simulator.sheets, simulator.episodes["moves"].astype(np.int64)
        outcome = (
            sheets["scores"][:, :, : self.rules.players].copy(),
            sheets["went_out"].astype(np.int8),
            steps,
        )
        if not self._keep_games:
            return outcome
        moves, lengths = np.empty(steps.sum(), np.int16), np.empty(sheets.shape, np.int64)
        read_matches(simulator.tables, simulator.logs, moves, lengths)
        return *outcome, simulator.episodes["stream"].copy(), moves, lengths

    def _failure(self, simulator: Simulator, failure: BotError) -> BotFailed:
        seed = int(simulator.episodes["stream"][failure.row])
        game = simulator.catch_up(failure.row, Game(self.rules, seed))
        record, bot = _save(game), failure.player
        saved = f"The game up to that move is saved in {record}" if record else "The game could not be saved"
        error = BotFailed(
            f"the {bot.noun} {bot.name}, in seat {failure.seat} at move {len(game.history[-1]) + 1} of round "
            f"{game.round}, {failure.fault.rstrip('.')}. {saved}"
        )
        error.record = record
        return error


@kernel
def deal_seed(seed: int, deal: int) -> int:
    """Return the `Game` seed of a run's deal. It is a hash, so runs with nearby seeds share no deals."""
    return fold_in(fold_in(seed, _DEALS), deal)


@kernel
def _rotate_seats(episodes: Array, indexes: Array, seed: int, first_match: int) -> None:
    players = len(indexes)
    for row in range(len(episodes)):
        episode, (deal, rotation) = episodes[row], divmod(first_match + row, players)
        episode.stream, episode.count, episode.learner = deal_seed(seed, deal), 0, rotation
        for seat in range(players):
            episode.seated[seat] = indexes[(seat - rotation) % players]
            # The random streams change with the rotation, or a table of random bots would repeat one game.
            episode.rng_key[seat] = bot_seed(fold_in(episode.stream, _ROTATIONS + rotation), seat)


def _save(game: Game) -> Path | None:
    """Save a game under a name made from its checksum, so that it replaces no other game."""
    tag = game.to_record()["checksum"][:8]
    for folder in (Path.cwd, tempfile.gettempdir):
        try:
            path = Path(folder(), f"failed-game-{tag}.json")
            game.save(path)
        except (MexitrainError, OSError):
            continue
        return path
    return None
