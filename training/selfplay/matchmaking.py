"""Who plays whom, and at which table."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from mexitrain_env import Rules
from mexitrain_env.bots.bot import Bot
from mexitrain_env.bots.compiled import CompiledBot, PackedBots
from mexitrain_env.bots.model import Model
from mexitrain_env.core.rng import SEED_LIMIT
from mexitrain_env.core.table import MAX_PLAYERS, TABLE, Array
from mexitrain_env.game.rules import SETS, new_tables

from ..recipe import SelfPlayRecipe
from ..seeds import seed_for
from .rollout import LEARNER, Rounds

_VARIED_TABLES = 512
_SET_SHARES = (0.08, 0.2, 0.62, 0.06, 0.04)
_HOUSE_RULE_SHARE = 0.25
# One draw is made for each, so another entry would change the shipped recipes and their resumed runs.
_VARIED_RULES = ("double_blank_50", "knock", "opening_chain", "strict_doubles")


def tables_of(recipe: SelfPlayRecipe) -> list[Rules]:
    """The recipe's own table, and then the varied ones, if it asks for any."""
    rng = np.random.default_rng(seed_for("tables", recipe.seed))
    tables = [recipe.rules.to_rules()]
    for _ in range(_VARIED_TABLES if recipe.selfplay.varied_tables else 0):
        max_pip = int(rng.choice(SETS, p=_SET_SHARES))
        players = int(rng.integers(2, 5 if max_pip == min(SETS) else MAX_PLAYERS + 1))
        house = {name: bool(rng.random() < _HOUSE_RULE_SHARE) for name in _VARIED_RULES}
        tables.append(Rules(players, max_pip, None, None, **house))
    return tables


class Matchmaker:
    """Holds the learner's past snapshots and the bots, and draws each update's rounds."""

    def __init__(self, recipe: SelfPlayRecipe, bots: Sequence[Bot]) -> None:
        """`bots` are those that the recipe's `opponents.bots` names."""
        self._recipe = recipe
        self._tables = np.concatenate([new_tables(rules, 1) for rules in tables_of(recipe)], dtype=TABLE)
        self._bots = bots
        self._snapshots: list[Model] = []

    def remember(self, learner: Model, update: int) -> None:
        settings = self._recipe.selfplay
        if self._recipe.opponents.snapshots and update % settings.snapshot_every == 0:
            self._snapshots = [*self._snapshots, learner][-settings.snapshots_kept :]

    def roster(self, learner: Model) -> PackedBots:
        return PackedBots(
            [*(CompiledBot("learner", rival) for rival in (learner, *self._snapshots)), *self._bots]
        )

    def draw_rounds(self, count: int, seed: int) -> Rounds:
        rng, opponents = np.random.default_rng(seed), self._recipe.opponents
        picks = np.zeros(count, np.int64)
        if len(self._tables) > 1:
            varied = rng.random(count) < self._recipe.selfplay.varied_tables
            picks = np.where(varied, rng.integers(1, len(self._tables), count), 0)
        tables = self._tables[picks]
        snapshots = [opponents.snapshots / len(self._snapshots) for _ in self._snapshots]
        odds = np.array([opponents.current, *snapshots, *opponents.bots.values()])
        lineups = rng.choice(len(odds), (count, MAX_PLAYERS), p=odds / odds.sum())
        lineups[np.arange(count), rng.integers(tables["players"])] = LEARNER
        return Rounds(tables, lineups, rng.integers(SEED_LIMIT, size=count))

    def state_arrays(self) -> dict[str, Array]:
        return {
            f"snapshots.{age}.{name}": array
            for age, snapshot in enumerate(self._snapshots)
            for name, array in snapshot.tensors.items()
        }

    def load_arrays(self, arrays: Mapping[str, Array], learner: Model) -> None:
        """Reverse `state_arrays`. Every snapshot has the learner's shape."""
        while f"snapshots.{len(self._snapshots)}.layers.0.bias" in arrays:
            prefixes = [
                f"snapshots.{len(self._snapshots)}.layers.{index}" for index in range(len(learner.layers))
            ]
            layers = tuple((arrays[f"{prefix}.weight"], arrays[f"{prefix}.bias"]) for prefix in prefixes)
            self._snapshots.append(dataclasses.replace(learner, layers=layers))
