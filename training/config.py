"""Training recipes: their settings, and how they are read, overridden, stored and compared."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from importlib import resources
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BeforeValidator, Field, field_validator

from mexitrain_env.bots.mlp import MAX_LAYERS, MAX_WIDTH
from mexitrain_env.core.rng import SEED_LIMIT
from mexitrain_env.encoding.feature_names import FEATURE_GROUPS, FEATURES
from mexitrain_env.errors import MexitrainError, shown, unknown_name
from mexitrain_env.files import PathLike, parse_toml, read_toml
from mexitrain_env.game.rules import PRESETS, Rules
from mexitrain_env.game.rules_schema import RulesSchema
from mexitrain_env.schema import AnyCase, Count, Number, Schema, Switch, plain_name
from mexitrain_env.simulation.threads import MAX_THREADS

RECIPE_VERSION = 1

# These decide how long and where a run trains, so a resumed run may change them.
FREE_ON_RESUME = ("steps", "device", "threads")

Share = Annotated[Number, Field(ge=0, le=1)]
Weight = Annotated[Number, Field(ge=0, le=1e6)]
Positive = Annotated[Number, Field(gt=0, le=1e6)]
Steps = Annotated[Count, Field(ge=1, le=10**11)]
Size = Annotated[Count, Field(ge=1, le=10**6)]
Name = Annotated[str, Field(min_length=1)]
Widths = Annotated[list[Annotated[Count, Field(ge=1, le=MAX_WIDTH)]], Field(max_length=MAX_LAYERS - 1)]

Overrides: TypeAlias = Iterable[tuple[str, Any]]  # pairs such as ("ppo.epochs", 2), applied in order


def _trainer_name(name: Any) -> Any:
    """Read `Self-Play` as `selfplay`."""
    return plain_name(name).replace("_", "") if isinstance(name, str) else name


# A default that affects results must never change, because users' recipes rely on it. A new setting
# defaults to None, which keeps the old behaviour and is not written to a run's config.toml.


class EvaluationSettings(Schema):
    """How checkpoints are scored."""

    every: Steps = 1_000_000  # steps between checkpoints
    against: str = "strategist"  # the player in every other seat
    matches: Size = 400


class PPOSettings(Schema):
    """PPO's hyperparameters. There is no discount."""

    learning_rate: Positive = 3e-3  # Adam's, which falls linearly to zero
    epochs: Annotated[Count, Field(ge=1, le=100)] = 1  # passes over each rollout
    minibatches: Annotated[Count, Field(ge=1, le=4096)] = 8  # in each pass
    gae_lambda: Share = 0.8
    clip_range: Positive = 0.2
    entropy_weight: Weight = 0.01  # at the start of the run
    max_grad_norm: Positive = 1.0


class NetworkSettings(Schema):
    """The widths of the hidden layers."""

    hidden: Widths = Field(default=[64, 64], min_length=1)
    critic_hidden: Widths = Field(default=[64, 64], min_length=1)


class _Recipe(Schema):
    version: Annotated[Count, Field(ge=1, le=RECIPE_VERSION)] = RECIPE_VERSION
    seed: Annotated[Count, Field(ge=0, lt=2**32)] = 0
    init: Name | None = None  # the policy to start from
    steps: Steps = 1_000_000  # decisions of the learner that had a choice
    device: Annotated[Literal["cpu", "cuda", "auto"], AnyCase] = "cpu"
    threads: Annotated[Count, Field(ge=1, le=MAX_THREADS)] | None = None  # None uses every core
    rules: RulesSchema = RulesSchema()
    ppo: PPOSettings = PPOSettings()
    evaluation: EvaluationSettings = EvaluationSettings()


class SB3Network(NetworkSettings):
    """The network that MaskablePPO trains."""

    whiten: Switch | None = None  # whether the scorer decorrelates its inputs


class SB3Settings(Schema):
    """The settings that only the SB3 trainer has."""

    policy: Annotated[Literal["scorer", "mlp"], AnyCase] = "scorer"
    observation: Annotated[Literal["planner", "features", "basic"], AnyCase] = "planner"
    opponents: str = "strategist"
    games: Size = 256  # played at once
    steps_per_game: Annotated[Count, Field(ge=2, le=10_000)] = 32  # in each rollout
    final_entropy_weight: Weight | None = None  # reached linearly; None keeps the weight constant

    def model_post_init(self, _context: Any) -> None:
        if self.policy == "scorer" and self.observation == "basic":
            raise MexitrainError(
                'observation: the scorer policy reads "planner" or "features". Use one, or policy = "mlp"'
            )


class SB3Recipe(_Recipe):
    """A recipe for sb3-contrib's MaskablePPO."""

    trainer: Annotated[Literal["sb3"], BeforeValidator(_trainer_name)]
    network: SB3Network = SB3Network()
    sb3: SB3Settings = SB3Settings()

    def model_post_init(self, _context: Any) -> None:
        rollout = self.sb3.games * self.sb3.steps_per_game
        if rollout % self.ppo.minibatches or rollout < 2 * self.ppo.minibatches:
            raise MexitrainError(
                f"ppo.minibatches: must split sb3.games x sb3.steps_per_game, which is {rollout}, "
                "into equal parts of 2 or more"
            )


class SelfPlayNetwork(NetworkSettings):
    """The move scorer and the critic that self-play trains."""

    # Groups are listed by name, so that a stored recipe reads the same features when more are added.
    reads: list[Annotated[str, AnyCase]] = Field(
        default=["planner", "hand", "hurry", "rivals", "situation"], max_length=1000
    )
    without: list[Annotated[str, AnyCase]] = Field(default=[], max_length=1000)
    critic_sees_hands: Switch = True
    whiten: Switch = True  # whether both networks decorrelate their inputs

    @field_validator("reads", "without")
    @classmethod
    def _known_features(cls, names: list[str]) -> list[str]:
        for name in names:
            if name not in FEATURES and name not in FEATURE_GROUPS:
                raise unknown_name("feature or group", name, [*FEATURE_GROUPS, *FEATURES])
        return names

    def model_post_init(self, _context: Any) -> None:
        if not self.features:
            raise MexitrainError("reads and without leave no feature. Keep at least one")

    @property
    def features(self) -> tuple[str, ...]:
        """The features that the scorer reads, in the catalogue's order."""
        read, dropped = (
            {feature for name in names for feature in FEATURE_GROUPS.get(name, [name])}
            for names in (self.reads, self.without)
        )
        return tuple(feature for feature in FEATURES if feature in read - dropped)


class OpponentWeights(Schema):
    """One seat always learns. Each other seat is drawn for every round, with these weights."""

    current: Weight = 1.0  # the learner itself
    snapshots: Weight = 0.0  # its earlier versions
    bots: dict[str, Weight] = Field(default={}, max_length=64)

    def model_post_init(self, _context: Any) -> None:
        if not self.current + self.snapshots + sum(self.bots.values()):
            raise MexitrainError("every weight is 0. Raise current, snapshots or one of bots")


class SelfPlaySettings(Schema):
    """The settings that only the self-play trainer has."""

    rounds_per_update: Size = 1024  # over all ranks
    final_entropy_weight: Weight = 0.01  # reached linearly
    varied_tables: Share = 0.0  # the share of rounds that are played under random rules
    snapshot_every: Size = 50  # updates
    snapshots_kept: Annotated[Count, Field(ge=1, le=32)] = 4
    overlap: Switch | None = None  # whether the next rollout is played while the last is learned from


class SelfPlayRecipe(_Recipe):
    """A recipe for the self-play trainer."""

    trainer: Annotated[Literal["selfplay"], BeforeValidator(_trainer_name)]
    network: SelfPlayNetwork = SelfPlayNetwork()
    selfplay: SelfPlaySettings = SelfPlaySettings()
    opponents: OpponentWeights = OpponentWeights()


Recipe = SB3Recipe | SelfPlayRecipe
_RECIPE_TYPES: dict[str, type[Recipe]] = {"sb3": SB3Recipe, "selfplay": SelfPlayRecipe}


def shipped_recipes(package: str = "mexitrain_configs") -> list[str]:
    """Return the names of the recipes that come with the package."""
    names = (file.name for file in resources.files(package).iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def load_recipe(recipe: PathLike, overrides: Overrides = ()) -> Recipe:
    """Read a recipe, and apply overrides to it.

    Args:
        recipe: The name of a shipped recipe, or the path of a TOML file.
        overrides: Pairs of a dotted key and its value, such as `("ppo.epochs", 2)`.

    Returns:
        The checked recipe.

    Raises:
        MexitrainError: If the recipe cannot be read, or a setting is unknown or has a bad value.
    """
    if not isinstance(recipe, str | os.PathLike):
        raise MexitrainError(f"a recipe is a name or the path of a TOML file, not {shown(recipe)}")
    source = os.fspath(recipe)
    if plain_name(source) in shipped_recipes():
        return _checked(_read_shipped("mexitrain_configs", source), overrides, source)
    if os.path.exists(source):
        return _checked(read_toml(source), overrides, source)
    raise MexitrainError(
        f"{unknown_name('recipe', source, shipped_recipes())}; or give a TOML file that exists"
    )


def load_earlier_edition(recipe: PathLike, overrides: Overrides) -> Recipe | None:
    """Return what the same arguments to `load_recipe` meant in version 1, if that recipe has changed."""
    source = os.fspath(recipe)
    try:
        if plain_name(source) in shipped_recipes("mexitrain_configs.v1"):
            return _checked(_read_shipped("mexitrain_configs.v1", source), overrides, source)
    except MexitrainError:  # The overrides suit only today's recipe.
        pass
    return None


def leaves_rules_open(recipe: Recipe, overrides: Overrides) -> bool:
    """Return whether a run may take its rules from a player's file.

    It may unless the recipe or an override gives the `rules` table. `--set rules.knock=true` gives one rule.
    """
    keys = {plain_name(key) for key, _ in overrides}
    single = {plain_name(key.removeprefix("rules.")) for key in keys if key.startswith("rules.")}
    single.update(*(PRESETS[name] for name in single & PRESETS.keys()))
    return "rules" not in keys and recipe.rules.given().keys() <= single


def parse_override(text: str) -> tuple[str, Any]:
    """Split the argument of `--set` into its key and its value, which is TOML or else a bare word."""
    # A weight is a number, and the name before it may have settings, as in `grandmaster:budget=500`.
    is_weight = plain_name(text).startswith("opponents.bots.")
    key, equals, value = text.rpartition("=") if is_weight else text.partition("=")
    if not equals:
        raise MexitrainError(f"--set {shown(text)}: write it as key=value, such as --set ppo.epochs=2")
    try:
        return key, parse_toml(f"value = {value}", "--set")["value"]
    except MexitrainError:  # A shell takes the quotes off a word.
        return key, value.strip()


def settings_of(recipe: Recipe) -> dict[str, Any]:
    """Return every setting as plain data, with the defaults spelled out."""
    rules = {name: value for name, value in recipe.rules.to_rules().to_dict().items() if value is not None}
    return recipe.model_dump(exclude_none=True) | {"rules": rules}


def recipe_as_toml(recipe: Recipe) -> str:
    """Return the text of a run's config.toml."""
    import tomli_w  # Reading a recipe needs no extra.

    return tomli_w.dumps(settings_of(recipe))


def first_difference(one: Recipe, other: Recipe, ignored: Iterable[str] = ()) -> tuple[str, Any, Any] | None:
    """Return a key whose values differ, and both values. Keys under an `ignored` one are ignored too."""
    mine, theirs = (dict(_flatten(settings_of(recipe))) for recipe in (one, other))
    prefixes = tuple(f"{name}." for name in ignored)
    for key in ["trainer", *mine, *theirs]:
        if mine.get(key) != theirs.get(key) and not f"{key}.".startswith(prefixes):
            return key, mine.get(key), theirs.get(key)
    return None


def seed_for(*purpose: object) -> int:
    """Hash a purpose into a seed, so that training, selection and users' small seeds share no deals."""
    return int.from_bytes(hashlib.sha256(repr(purpose).encode()).digest()) % SEED_LIMIT


def _read_shipped(package: str, name: str) -> dict[str, Any]:
    return parse_toml((resources.files(package) / f"{plain_name(name)}.toml").read_text("utf-8"), name)


def _checked(data: dict[str, Any], overrides: Overrides, source: str) -> Recipe:
    overrides = list(overrides)
    if any(plain_name(key) == "exploit" for key, _ in overrides):
        _drop_opponents(data)
    for key, value in overrides:
        _override(data, key, value)
    source += " with your settings" if overrides else ""
    version, trainer = (data.get(_as_spelled(data, key)) for key in ("version", "trainer"))
    if isinstance(version, int) and version > RECIPE_VERSION:
        raise MexitrainError(
            f"{source}: version: this release reads up to {RECIPE_VERSION}. Upgrade mexitrain"
        )
    if not isinstance(trainer := _trainer_name(trainer), str) or trainer not in _RECIPE_TYPES:
        fault = (
            unknown_name("trainer", trainer, _RECIPE_TYPES)
            if trainer
            else f"is missing. Add one of: {', '.join(_RECIPE_TYPES)}"
        )
        raise MexitrainError(f"{source}: trainer: {fault}")
    if (target := data.pop(_as_spelled(data, "exploit"), None)) is not None:
        _aim_at(data, target, trainer, source)
    return _RECIPE_TYPES[trainer].read(data, source)


def _drop_opponents(data: dict[str, Any]) -> None:
    """Remove the players that a recipe's file names, so that a target which the user sets replaces them."""
    data.pop(_as_spelled(data, "opponents"), None)
    for section, key in (("sb3", "opponents"), ("evaluation", "against")):
        if isinstance(table := data.get(_as_spelled(data, section)), dict):
            table.pop(_as_spelled(table, key), None)


def _aim_at(data: dict[str, Any], target: Any, trainer: str, source: str) -> None:
    """Spell out `exploit`: one player is both trained against and scored against.

    A player that is named as the opponent directly takes the target's place in both roles.
    """
    if not isinstance(target, str):
        raise MexitrainError(f"{source}: exploit: needs a player's name or path, not {shown(target)}")
    if trainer == "sb3":
        opponents = [_set_default(data, "sb3", "opponents", target)]
    else:
        _set_default(data, "opponents", "current", 0)
        bots = _set_default(data, "opponents", "bots", {target: 1})
        opponents = [name for name in bots if bots[name]] if isinstance(bots, dict) else []
    if len(opponents) == 1:
        _set_default(data, "evaluation", "against", opponents[0])
    elif opponents and _set_default(data, "evaluation", "against", None) is None:
        raise MexitrainError(
            f"{source}: opponents.bots names several players. Keep one, or set evaluation.against to the "
            "one that checkpoints should be scored against"
        )


def _set_default(data: dict[str, Any], section: str, key: str, default: Any) -> Any:
    table = data.setdefault(_as_spelled(data, section), {})
    return table.setdefault(_as_spelled(table, key), default) if isinstance(table, dict) else default


def _override(data: dict[str, Any], key: Any, value: Any) -> None:
    # All that follows `opponents.bots` is one player's name, which may hold dots.
    *sections, last = parts = [part.strip() for part in key.split(".", 2)] if isinstance(key, str) else [""]
    if not all(parts):
        raise MexitrainError(f"{shown(key)} is not a setting's name. Write one such as ppo.epochs")
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, Rules):
        value = value.to_dict()
    elif isinstance(value, Mapping) and not sections and plain_name(last) not in ("opponents", "rules"):
        # The rest of the table stays. Opponents and rules make sense only whole, so they are replaced.
        for inner, item in value.items():
            _override(data, f"{last}.{inner}", item)
        return
    elif isinstance(value, Mapping):
        value = dict(value)  # Later overrides must not change the caller's.
    if not all(
        text.encode(errors="replace").decode() == text for text in (key, value) if isinstance(text, str)
    ):
        raise MexitrainError(f"{shown(key)}: is not UTF-8, so no config can hold it. Rename the file")
    for section in sections:
        data = data.setdefault(_as_spelled(data, section), {})
        if not isinstance(data, dict):
            raise MexitrainError(f"{shown(key)}: {section} is one value, and has no keys under it")
    data[last.strip("\"'") if len(sections) == 2 else _as_spelled(data, last)] = value


def _as_spelled(data: Mapping[str, Any], key: str) -> str:
    return next((existing for existing in data if plain_name(existing) == plain_name(key)), key)


def _flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
