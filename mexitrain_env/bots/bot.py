"""The players that kernels can run: the heuristic bots, and the networks of rival files."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from ..core.table import Array, Record
from ..encoding.observers import OBSERVERS
from ..errors import MexitrainError
from ..game.checks import check_choice, check_seed
from ..game.notation import Move, decode_move
from ..game.observing import NO_LOG
from ..game.rules import Rules
from ..game.view import View
from . import deciding
from .network import pack_network
from .player import ByView
from .rival import Rival
from .roster import Roster
from .scorers import HEURISTICS, NETWORKS


class Bot(ByView):
    """A heuristic bot or a trained rival. It comes from `load_bot`."""

    is_compiled = True
    games_at_once = 2048

    def __init__(self, name: str, rival: Rival | None = None, seed: int | None = None) -> None:
        """With no rival, `name` is one of HEURISTICS."""
        self.name = self._kind = check_choice("heuristic bot", name, HEURISTICS) if rival is None else name
        if rival is not None and rival.normalizer is not None:
            raise MexitrainError(f"{name}: has a normalizer, which kernels do not apply. Use load_bot")
        self.rival = rival
        self._luck = np.array([check_seed(seed)], np.int64)
        self._reads_history = bool(rival and rival.observation and OBSERVERS[rival.observation].reads_history)
        if rival is not None:
            self.trained_for = rival.rules
            self.score_meaning = "The network's logits: it prefers a move with a higher one."

    @property
    def checksum(self) -> str | None:  # type: ignore[override]
        """Identifies a rival's network. A heuristic bot has none: its name carries its version."""
        return None if self.rival is None else self.rival.checksum

    def reseed(self, seed: int | None) -> None:
        """Start the bot's random stream again. Only `random` uses it."""
        self._luck = np.array([check_seed(seed)], np.int64)

    def check_table(self, rules: Rules) -> None:
        try:
            if self.rival is not None:
                self.rival.check_table(rules)
        except MexitrainError as error:
            raise MexitrainError(f"{self.name}: {error}") from None

    def pack(self, record: Record, start: int) -> list[Array]:
        if self.rival is None:
            record["scorer"] = deciding.SCORER.address_of(HEURISTICS[self._kind])
            record["is_random"] = self._kind == "random-v1"
            return []
        record["scorer"] = deciding.SCORER.address_of(NETWORKS[self.rival.architecture])
        if self.rival.observation:
            record["observer"] = OBSERVERS[self.rival.observation].address
        features = None if self.rival.observation else self.rival.features
        return pack_network(self.rival.layers, self.rival.activation, features, record["network"], start)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_packed"}

    @functools.cached_property
    def _packed(self) -> tuple[Array, Array]:
        roster = Roster([self])
        return roster.records, roster.weights

    def _choose(self, view: View) -> Move:
        (records, weights), log = self._packed, view._log() if self._reads_history else NO_LOG
        code = deciding.choose_for_view(
            records, weights, view._tables, view._hand, log, self._luck, view.seat
        )
        return decode_move(code) if code >= 0 else self._moves_in(view)[0]  # which raises

    def _scores(self, view: View, moves: list[Move]) -> list[float]:
        scores, log = np.empty(len(moves), np.float32), view._log() if self._reads_history else NO_LOG
        deciding.score_for_view(*self._packed, view._tables, view._hand, log, scores)
        return scores.tolist()
