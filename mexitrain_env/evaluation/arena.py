"""Playing a line-up of bots on numbered deals: in compiled batches, or through `Game` and `choose`."""

from __future__ import annotations

import functools
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..bots.bot import Player, pack
from ..core.table import Array, is_play
from ..errors import MexitrainError, shown
from ..game.game import Game
from ..game.notation import encode_move
from ..game.rules import Rules, new_tables
from ..simulation.threads import run_in_parts
from .arena_kernels import BLOCKED, deal_seed, luck_seed, play_matches
from .entrants import FAULTS, Entrant, describe_fault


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

    def __init__(self, lineup: Sequence[Entrant], rules: Rules, seed: int, threads: int) -> None:
        """The entrants must have been loaded for these rules: the kernel checks no bounds."""
        self.lineup, self.rules = tuple(lineup), rules
        self._seed, self._threads = seed, threads
        self._bots = [entrant.compiled for entrant in lineup if entrant.compiled]
        self.is_compiled = len(self._bots) == rules.players

    def play(self, deals: range) -> Matches:
        """Play each of these deals from every seat."""
        players, rounds = self.rules.players, self.rules.round_count
        count = len(deals) * players
        matches = Matches(
            np.zeros((count, rounds, players), np.int16),
            np.zeros((count, rounds), np.int8),
            np.zeros(count, np.int64),
        )
        if self.is_compiled:
            self._play_batch(deals.start * players, matches)
        else:
            for row in range(count):
                self._play_through_choose(deals[row // players], row % players, matches, row)
        return matches

    def _play_batch(self, first_match: int, matches: Matches) -> None:
        # Packed for each batch, so that a long list of checkpoints does not hold all its line-ups at once.
        rules, roster = self.rules, pack(self._bots)

        def work(start: int, stop: int) -> None:
            hands = np.zeros((rules.players, rules.max_pip + 1), np.int32)
            workspace = new_tables(rules, 1), hands, np.zeros(rules.set_size - 1, np.int16)
            rows = (array[start:stop] for array in matches)
            play_matches(*roster, *workspace, self._seed, first_match + start, *rows)

        run_in_parts(work, len(matches.steps), self._threads)

    @functools.cached_property
    def _players(self) -> list[Player]:
        return [entrant.new_player() for entrant in self.lineup]

    def _play_through_choose(self, deal: int, rotation: int, matches: Matches, row: int) -> None:
        game_seed, seats = deal_seed(self._seed, deal), range(self.rules.players)
        game = Game(self.rules, game_seed)
        # A negative index wraps round the table.
        players = [self._players[seat - rotation] for seat in seats]
        names = [self.lineup[seat - rotation].identity.name for seat in seats]
        for seat, player in enumerate(players):
            if reseed := getattr(player, "reseed", None):
                try:
                    reseed(luck_seed(game_seed, rotation, seat))
                except FAULTS as error:
                    raise _failure(game, names[seat], seat, f"raised {describe_fault(error)}") from error
        steps = 0
        while not game.over:
            seat, playing = game.seat, game.round
            try:
                move = players[seat].choose(game.view(seat))
            except FAULTS as error:
                raise _failure(game, names[seat], seat, f"raised {describe_fault(error)}") from error
            try:
                game.play(move)
            except MexitrainError as error:
                raise _failure(game, names[seat], seat, f"returned {shown(str(move))}: {error}") from None
            steps += 1
            if game.over or game.round != playing:
                matches.went_out[row, playing] = seat if is_play(encode_move(move)) else BLOCKED
        matches.scores[row], matches.steps[row] = game.scores, steps


def _failure(game: Game, name: str, seat: int, fault: str) -> BotFailed:
    record = _save(game)
    move = len(game.history[-1]) + 1
    saved = f"The game up to that move is saved in {record}" if record else "The game could not be saved"
    failure = BotFailed(
        f"the bot {name}, in seat {seat} at move {move} of round {game.round}, {fault.rstrip('.')}. {saved}"
    )
    failure.record = record
    return failure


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
