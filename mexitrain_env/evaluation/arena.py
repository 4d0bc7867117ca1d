"""Playing a line-up of bots on numbered deals.

Match `m` is deal `m // players`, with the first bot of the line-up in seat `m % players`.
"""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..bots.bot import Bot, BotError
from ..core.jit import kernel
from ..core.rng import fold_in
from ..core.table import Array
from ..errors import MexitrainError
from ..game.game import Game
from ..game.rules import Rules
from ..simulation.episodes import bot_seed
from ..simulation.kernels import RESET
from ..simulation.opponents import CALLER
from ..simulation.simulator import Simulator

# Indexes of a seed's stream that no episode uses, so a run is not evaluated on the deals it trained on.
_DEALS = 200
_ROTATIONS = 210  # and one more for each seat


class BotFailed(MexitrainError):
    """A user's bot raised, or returned an illegal move. `record` is the file that holds that game."""

    record: Path | None = None


class Matches(NamedTuple):
    """What happened. Row `deal * players + seat` is the match with the first bot in that seat."""

    scores: Array  # int16 (matches, rounds, players)
    went_out: Array  # int8 (matches, rounds): the seat that played its last tile, or BLOCKED
    steps: Array  # int64 (matches,): every move, forced ones too


class Arena:
    """A line-up, in playing order. The whole table turns, so each bot always has the same neighbours."""

    def __init__(self, lineup: Sequence[Bot], rules: Rules, seed: int, threads: int) -> None:
        """The players must have accepted these rules: kernels check no bounds."""
        self.lineup, self.rules = tuple(player.for_a_seat() for player in lineup), rules
        self._seed, self._threads = seed, threads
        self.is_compiled = all(player.is_compiled for player in lineup)
        self.games_at_once = min(player.games_at_once for player in lineup)

    def play(self, deals: range) -> Matches:
        """Play each of these deals from every seat."""
        matches = range(deals.start * self.rules.players, deals.stop * self.rules.players)
        size = self.games_at_once
        parts = [self._play(matches[start : start + size]) for start in range(0, len(matches), size)]
        return Matches(*map(np.concatenate, zip(*parts, strict=True)))

    def _play(self, matches: range) -> Matches:
        # Made for each batch, so that a long list of checkpoints does not hold all its line-ups at once.
        games = Simulator(self.rules, len(matches), self._threads, keeps_rounds=True)
        players = list(dict.fromkeys(self.lineup))  # One that has several seats is asked once for all.
        games.seat(players)
        places = np.array([CALLER + 1 + players.index(player) for player in self.lineup], np.int64)
        _turn_the_table(games.episodes, places, self._seed, matches.start)
        try:
            if self.games_at_once == 1:
                self._reseed(games, players)
            games.advance(games.everyone, np.full(games.count, RESET, np.int64))
        except BotError as failure:
            raise self._failure(games, failure, int(games.tables["seat"][failure.row])) from failure.__cause__
        scores = games.sheets["scores"][:, :, : self.rules.players]
        return Matches(
            scores, games.sheets["went_out"].astype(np.int8), games.episodes["moves"].astype(np.int64)
        )

    def _reseed(self, games: Simulator, players: Sequence[Bot]) -> None:
        """Players that keep state of their own are told that a match begins, and given its luck."""
        episode = games.episodes[0]
        for seat in range(self.rules.players):
            player = players[episode["seated"][seat] - CALLER - 1]
            try:
                if player.keeps_state:
                    player.reseed(int(episode["rng_key"][seat]))
            except BotError as failure:
                raise self._failure(games, failure, seat) from failure.__cause__

    def _failure(self, games: Simulator, failure: BotError, seat: int) -> BotFailed:
        game = games.catch_up(failure.row, Game(self.rules, int(games.episodes["stream"][failure.row])))
        record, player = _save(game), failure.player
        saved = f"The game up to that move is saved in {record}" if record else "The game could not be saved"
        error = BotFailed(
            f"the {player.noun} {player.name}, in seat {seat} at move {len(game.history[-1]) + 1} of round "
            f"{game.round}, {failure.fault.rstrip('.')}. {saved}"
        )
        error.record = record
        return error


@kernel
def deal_seed(seed: int, deal: int) -> int:
    """The `Game` seed of a run's deal. It is a hash, so runs with nearby seeds share no deals."""
    return fold_in(fold_in(seed, _DEALS), deal)


@kernel
def _turn_the_table(episodes: Array, places: Array, seed: int, first_match: int) -> None:
    players = len(places)
    for row in range(len(episodes)):
        episode, (deal, rotation) = episodes[row], divmod(first_match + row, players)
        episode.stream = deal_seed(seed, deal)
        for seat in range(players):
            episode.seated[seat] = places[(seat - rotation) % players]
            # Luck changes with the rotation, or a table of random bots would repeat one game.
            episode.rng_key[seat] = bot_seed(fold_in(episode.stream, _ROTATIONS + rotation), seat)


def _save(game: Game) -> Path | None:
    """The file is named after its content, so it replaces no other game."""
    tag = game.to_record()["checksum"][:8]
    for folder in (Path.cwd, tempfile.gettempdir):
        try:
            path = Path(folder(), f"failed-game-{tag}.json")
            game.save(path)
        except (MexitrainError, OSError):
            continue
        return path
    return None
