"""Players that answer `choose(view)`, and the same players packed for compiled loops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from ..core.table import Array
from ..encoding.feature_names import FEATURE_COUNT, FEATURES
from ..errors import MexitrainError, shown
from ..game.checks import check_choice, check_seed
from ..game.notation import Move, decode_move
from ..game.rules import Rules
from ..game.view import View
from . import deciding
from .rival import Rival

HEURISTICS = {
    "random-v1": deciding.RANDOM,
    "greedy-v1": deciding.GREEDY,
    "strategist-v1": deciding.STRATEGIST,
}


@runtime_checkable
class Player(Protocol):
    """Anything that can take a seat."""

    def choose(self, view: View) -> Move | str: ...


class Roster(NamedTuple):
    """Bots as `deciding.choose_move` takes them: a PLAYER record each, and all their weights."""

    players: Array
    weights: Array


class Bot:
    """A heuristic bot or a trained rival. It comes from `load_bot`."""

    def __init__(self, name: str, rival: Rival | None = None, seed: int | None = None) -> None:
        """With no rival, `name` is one of HEURISTICS."""
        self.name = check_choice("heuristic bot", name, list(HEURISTICS)) if rival is None else name
        self._rival = rival
        self._luck = np.array([check_seed(seed)], np.int64)
        self._roster = pack([self])

    @property
    def checksum(self) -> str | None:
        """Identifies a rival's network. A heuristic bot has none: its name carries its version."""
        return None if self._rival is None else self._rival.checksum

    def reseed(self, seed: int | None) -> None:
        """Start the bot's random stream again. Only `random` uses it."""
        self._luck[0] = check_seed(seed)

    def check_table(self, rules: Rules) -> None:
        """Refuse a table that this bot cannot play at."""
        try:
            if self._rival is not None:
                self._rival.check_table(rules)
        except MexitrainError as error:
            raise MexitrainError(f"{self.name}: {error}") from None

    def choose(self, view: View) -> Move:
        self._check_view(view)
        code = deciding.choose_for_view(*self._roster, view._tables, view._hand, self._luck, view.seat)
        if code < 0:
            raise _no_move(view)
        return decode_move(code)

    def rank(self, view: View) -> list[tuple[Move, float]]:
        """Every legal move with its score, best first. A rival's scores are logits."""
        self._check_view(view)
        moves = view.legal_moves()
        if not moves:
            raise _no_move(view)
        scores = np.empty(len(moves), np.float32)
        deciding.score_for_view(*self._roster, view._tables, view._hand, scores)
        return sorted(zip(moves, scores.tolist(), strict=True), key=lambda scored: -scored[1])

    def __repr__(self) -> str:
        return f"<Bot {self.name}>"

    def _check_view(self, view: View) -> None:
        if not isinstance(view, View):
            raise MexitrainError(
                f"a bot needs a View, from game.view(seat) or View.from_dict, not {shown(view)}"
            )
        self.check_table(view.rules)


def pack(bots: Sequence[Bot]) -> Roster:
    """Kernels check no bounds, so call each bot's `check_table` before a roster plays."""
    players = np.zeros(len(bots), deciding.PLAYER)
    weights = [np.zeros(0, np.float32)]
    for player, bot in zip(players, bots, strict=True):
        rival = bot._rival
        if rival is None:
            player["kind"] = HEURISTICS[bot.name]
            continue
        matrices = [matrix.T for matrix, _ in rival.layers]
        if rival.architecture == "move_scorer":
            player["kind"] = deciding.MOVE_SCORER
            # The kernel writes the whole catalogue, so the features that it does not read weigh nothing.
            widened = np.zeros((FEATURE_COUNT, matrices[0].shape[1]), np.float32)
            widened[[FEATURES.index(name) for name in rival.features]] = matrices[0]
            matrices[0] = widened
        else:
            player["kind"] = deciding.PLANNER_MLP if rival.observation == "planner" else deciding.BASIC_MLP
        network = player["network"]
        network["start"], network["layers"] = sum(map(len, weights)), len(matrices)
        network["widths"][: len(matrices) + 1] = [len(matrices[0]), *(matrix.shape[1] for matrix in matrices)]
        network["tanh"] = rival.activation == "tanh"
        for matrix, (_, biases) in zip(matrices, rival.layers, strict=True):
            weights += [matrix.ravel(), biases]
    return Roster(players, np.concatenate(weights))


def _no_move(view: View) -> MexitrainError:
    reason = "the game is over" if view.over else f"it is seat {view.to_move}'s turn. Pass that seat's view"
    return MexitrainError(f"seat {view.seat} has no move to choose: {reason}")
