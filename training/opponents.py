"""The players that a recipe names: loaded once, checked, and known again by their checksums."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any

from mexitrain_env import load_bot
from mexitrain_env.bots.bot import Bot
from mexitrain_env.bots.loading import names_code
from mexitrain_env.errors import MexitrainError

from .recipe import Recipe, SB3Recipe
from .selfplay.matchmaking import tables_of

_SHOWN = 16  # of a checksum, as `eval` prints it


def names_in(recipe: Recipe) -> dict[str, Mapping[str, float]]:
    """For each key that names players, their names and weights."""
    named: dict[str, Mapping[str, float]] = {"evaluation.against": {recipe.evaluation.against: 1}}
    if isinstance(recipe, SB3Recipe):
        return named | {"sb3.opponents": {recipe.sb3.opponents: 1}}
    return named | {"opponents.bots": recipe.opponents.bots}


@dataclasses.dataclass(frozen=True)
class Opponents:
    recipe: Recipe
    by_name: Mapping[str, Bot]

    @classmethod
    def load(cls, recipe: Recipe, trust: bool = False) -> Opponents:
        by_name: dict[str, Bot] = {}
        for key, names in names_in(recipe).items():
            for name in names:
                try:
                    by_name[name] = player = by_name.get(name) or _load(name, trust)
                    _check_seat(player, key, recipe)
                except MexitrainError as error:
                    raise MexitrainError(f"{key}: {error}") from None
        return cls(recipe, by_name)

    def record(self) -> dict[str, Any]:
        """Who they are wherever their files lie, in plain JSON types, for a checkpoint to keep."""
        return {
            key: [[self._identity(name), weight] for name, weight in names.items()]
            for key, names in names_in(self.recipe).items()
        }

    def check_same_as(self, recorded: Mapping[str, Any]) -> None:
        for key, entries in self.record().items():
            before = recorded.get(key, [])
            for name in names_in(self.recipe)[key]:
                if self._identity(name) not in (identity for identity, _ in before):
                    known = ", ".join(identity[:_SHOWN] for identity, _ in before) or "nobody"
                    raise MexitrainError(
                        f"{key}: {name} is not the player that the run began with: it is "
                        f"{self._identity(name)[:_SHOWN]}, and the run had {known}"
                    )
            if sorted(entries) != sorted(before):
                raise MexitrainError(f"{key}: the run began with more players, or with other weights")

    def _identity(self, name: str) -> str:
        player = self.by_name[name]
        return player.checksum or player.name


def _load(name: str, trust: bool) -> Bot:
    """A recipe may have come from anyone, so its names run no code unless the user says so."""
    if names_code(name) and not trust:
        raise MexitrainError(f"{name} would import a module, and run its code. Add --trust if you trust it")
    return load_bot(name, seed=0, trust=trust)


def _check_seat(player: Bot, key: str, recipe: Recipe) -> None:
    if isinstance(recipe, SB3Recipe) or key == "evaluation.against":
        player.check_table(recipe.rules.to_rules())
        return
    if not player.is_compiled:
        raise MexitrainError(
            f"{player.name} cannot take a seat in self-play, whose rounds run in compiled code. Give a "
            'heuristic bot or a rival file, or use trainer = "sb3", which takes any player as sb3.opponents'
        )
    for rules in tables_of(recipe):
        player.check_table(rules)
