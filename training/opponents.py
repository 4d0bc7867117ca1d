"""The players that a recipe names: loaded once, checked, and recognised on resuming by their checksums."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Mapping
from typing import Any

from mexitrain_env import Rules, load_bot
from mexitrain_env.bots.bot import Bot
from mexitrain_env.bots.loading import is_built_in, names_code
from mexitrain_env.bots.recorded_rules import RuleFlags, announce, listed, with_flags
from mexitrain_env.errors import MexitrainError
from mexitrain_env.game.rules import differing_rules
from mexitrain_env.game.rules_schema import RulesSchema

from .config import Recipe, SB3Recipe

_SHOWN = 16  # characters of a checksum, as `eval` prints it


def names_in(recipe: Recipe) -> dict[str, Mapping[str, float]]:
    """Return each key of a recipe that names players, with their names and weights."""
    named: dict[str, Mapping[str, float]] = {"evaluation.against": {recipe.evaluation.against: 1}}
    if isinstance(recipe, SB3Recipe):
        return {"sb3.opponents": {recipe.sb3.opponents: 1}} | named
    return {"opponents.bots": recipe.opponents.bots} | named


@dataclasses.dataclass(frozen=True)
class Opponents:
    """A recipe's players, by the names that it gives them."""

    recipe: Recipe
    by_name: Mapping[str, Bot]

    @classmethod
    def load(cls, recipe: Recipe, given: Mapping[str, Bot], trust: bool) -> Opponents:
        """Load every player that a recipe names.

        Args:
            recipe: The recipe.
            given: Players that the caller passed as objects, by name.
            trust: Whether a name may run code.

        Raises:
            MexitrainError: If a player cannot be loaded, or cannot play at the recipe's table.
        """
        by_name = dict(given)
        for key, names in names_in(recipe).items():
            for name in names:
                try:
                    by_name[name] = by_name.get(name) or _load(name, trust)
                    by_name[name].check_table(recipe.rules.to_rules())
                except MexitrainError as error:
                    raise MexitrainError(f"{key}: {error}") from None
        return cls(recipe, by_name)

    def record(self) -> dict[str, Any]:
        """Return the players' identities and weights as JSON data, for a checkpoint to keep."""
        return {
            key: [[self._identity(name), weight] for name, weight in names.items()]
            for key, names in names_in(self.recipe).items()
        }

    def check_same_as(self, recorded: Mapping[str, Any]) -> None:
        """Raise MexitrainError unless these are the players of an earlier `record`."""
        for key, entries in self.record().items():
            before = recorded.get(key, [])
            for name in names_in(self.recipe)[key]:
                if self._identity(name) not in (identity for identity, _ in before):
                    known = ", ".join(_short(identity) for identity, _ in before) or "nobody"
                    raise MexitrainError(
                        f"{key}: {name} is not the player that the run began with: it is "
                        f"{_short(self._identity(name))}, and the run had {known}"
                    )
            if sorted(entries) != sorted(before):
                raise MexitrainError(f"{key}: the run began with more players, or with other weights")

    def _identity(self, name: str) -> str:
        player = self.by_name[name]
        sampling = f" at temperature {player.temperature:g}" if player.temperature else ""
        return (player.checksum or player.name) + sampling


def rules_on_record(
    recipe: Recipe, resumed: Recipe | None, given: Mapping[str, Bot], trust: bool
) -> dict[str, Rules]:
    """Return the rules that the files of a recipe's `init` and evaluation opponent record, by name.

    A resumed run keeps the rules that it began with, because those files may have gone.
    """
    names = [name for name in (recipe.init, recipe.evaluation.against) if name and not is_built_in(name)]
    if names and resumed:
        return {"this run": resumed.rules.to_rules()}
    records = {}
    for name in names:
        with contextlib.suppress(MexitrainError):  # It is reported when the player is loaded for the run.
            if rules := (given.get(name) or _load(name, trust)).recorded_rules:
                records[name] = rules
    return records


def with_recorded_rules(recipe: Recipe, records: Mapping[str, Rules], quiet: bool) -> Recipe:
    """Return the recipe under the rules from `rules_on_record`, changed by any single rules that it sets."""
    if not records:
        return recipe
    flags, names = RuleFlags(recipe.rules.given()), list(records)
    rules, other = (with_flags(records[name], flags) for name in (names[0], names[-1]))
    if disputed := differing_rules(rules, other):
        raise MexitrainError(
            f"{' and '.join(names)} were trained under different rules: {listed(rules, disputed)} against "
            f"{listed(other, disputed)}. Set each of those, as in --set rules.{disputed[0]}=VALUE"
        )
    if not (changed := differing_rules(rules, recipe.rules.to_rules())):
        return recipe
    if not quiet:
        announce(names[0], rules, changed)
    return recipe.model_copy(update={"rules": RulesSchema.read(rules.to_dict(), names[0])})


def _short(identity: str) -> str:
    first, space, rest = identity.partition(" ")
    return first[:_SHOWN] + space + rest if len(first) == 64 else identity


def _load(name: str, trust: bool) -> Bot:
    if name.startswith("<") and not os.path.exists(name):
        raise MexitrainError(
            f"{name} stands for a player that `mexitrain exploit` or a program gave to this run. "
            "Resume the run in the way that it began"
        )
    # A recipe may have come from anyone, so its names run no code unless the user says so.
    if names_code(name) and not trust:
        raise MexitrainError(f"{name} would import a module, and run its code. Add --trust if you trust it")
    return load_bot(name, seed=0, trust=trust)
