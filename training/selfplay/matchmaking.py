"""Who plays whom, and at which table."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Mapping, Sequence

import numpy as np

from mexitrain_env import MexitrainError, Rules
from mexitrain_env.bots.bot import Bot
from mexitrain_env.bots.compiled import CompiledBot, PackedBots
from mexitrain_env.bots.model import Model
from mexitrain_env.core.rng import SEED_LIMIT
from mexitrain_env.core.table import MAX_PLAYERS, TABLE, Array
from mexitrain_env.game.rules import SETS, new_tables

from ..config import SelfPlayRecipe, seed_for
from ..opponents import Opponents
from .rollout import LEARNER, Rounds

_VARIED_TABLES = 512
_SET_SHARES = (0.08, 0.2, 0.62, 0.06, 0.04)
_HOUSE_RULE_SHARE = 0.25
# One draw is made for each, so another entry would change the shipped recipes and their resumed runs.
_VARIED_RULES = ("double_blank_50", "knock", "opening_chain", "strict_doubles")


def tables_of(recipe: SelfPlayRecipe) -> list[Rules]:
    """Return the recipe's own rules, followed by the varied ones if it asks for any."""
    rng = np.random.default_rng(seed_for("tables", recipe.seed))
    tables = [recipe.rules.to_rules()]
    for _ in range(_VARIED_TABLES if recipe.selfplay.varied_tables else 0):
        max_pip = int(rng.choice(SETS, p=_SET_SHARES))
        players = int(rng.integers(2, 5 if max_pip == min(SETS) else MAX_PLAYERS + 1))
        house = {name: bool(rng.random() < _HOUSE_RULE_SHARE) for name in _VARIED_RULES}
        tables.append(Rules(players, max_pip, None, None, **house))
    return tables


def check_tables(opponents: Opponents) -> None:
    """Raise MexitrainError if a self-play recipe's bots cannot play at all of its varied tables."""
    recipe = opponents.recipe
    if not (isinstance(recipe, SelfPlayRecipe) and recipe.selfplay.varied_tables):
        return
    try:
        for bot in (opponents.by_name[name] for name in recipe.opponents.bots):
            if not bot.is_compiled:
                raise MexitrainError(
                    f"{bot.name} runs in Python, so it trains only at the recipe's own table"
                )
            for rules in tables_of(recipe):
                bot.check_table(rules)
    except MexitrainError as error:
        raise MexitrainError(f"opponents.bots: {error}. Set selfplay.varied_tables = 0") from None


class Matchmaker:
    """Holds the players of the next rollout, and draws its rounds.

    Args:
        recipe: The recipe.
        bots: The players that its `opponents.bots` names.
    """

    learner: Model  # the policy that plays the next rollout

    def __init__(self, recipe: SelfPlayRecipe, bots: Sequence[Bot]) -> None:
        self._recipe, self._bots = recipe, bots
        self._tables = np.concatenate([new_tables(rules, 1) for rules in tables_of(recipe)], dtype=TABLE)
        self._snapshots: list[Model] = []

    def set_learner(self, learner: Model, update: int) -> None:
        """Set the policy that plays an update's rollout, and keep it as a snapshot if one is due."""
        self.learner, settings = learner, self._recipe.selfplay
        if self._recipe.opponents.snapshots and update % settings.snapshot_every == 0:
            self._snapshots = [*self._snapshots, learner][-settings.snapshots_kept :]

    def players(self) -> PackedBots:
        """Return the players that the line-ups refer to: the learner, its snapshots, and the bots."""
        learners = [CompiledBot("learner", rival) for rival in (self.learner, *self._snapshots)]
        return PackedBots([*learners, *self._bots])

    def draw_rounds(self, count: int, seed: int) -> Rounds:
        """Draw each round's table, line-up and deal. At least one seat is always the learner's."""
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
        """Return the weights that a checkpoint must keep: the snapshots', and a learner's that lags."""
        kept = {f"snapshots.{age}": snapshot for age, snapshot in enumerate(self._snapshots)}
        kept |= {"behaviour": self.learner} if self._recipe.selfplay.overlap else {}
        return {f"{key}.{name}": array for key in kept for name, array in kept[key].tensors.items()}

    def load_arrays(self, arrays: Mapping[str, Array], newest: Model) -> None:
        """Reverse `state_arrays`. Every stored policy has the shape of the newest."""

        def stored(key: str) -> Model | None:
            if f"{key}.layers.0.bias" not in arrays:
                return None
            names = [f"{key}.layers.{index}" for index in range(len(newest.layers))]
            layers = tuple((arrays[f"{name}.weight"], arrays[f"{name}.bias"]) for name in names)
            return dataclasses.replace(newest, layers=layers)

        self.learner = stored("behaviour") or newest
        for age in itertools.count():
            if (snapshot := stored(f"snapshots.{age}")) is None:
                break
            self._snapshots.append(snapshot)
