"""Finding, reading, overriding and comparing recipes."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from importlib import resources
from typing import Any

from mexitrain_env.errors import MexitrainError, shown, unknown_name
from mexitrain_env.files import PathLike, parse_toml, read_toml
from mexitrain_env.schema import plain_name

from .recipe import RECIPE_TYPES, RECIPE_VERSION, Recipe, trainer_name

# These decide how long and where a run trains, so a resumed run may change them.
FREE_ON_RESUME = ("steps", "device", "threads")


def shipped_recipes() -> list[str]:
    names = (file.name for file in resources.files("mexitrain_configs").iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def load_recipe(recipe: PathLike, overrides: Sequence[str] = ()) -> Recipe:
    """Read a shipped recipe by name, or a TOML file, and apply overrides such as `ppo.epochs=2`."""
    source = os.fspath(recipe)
    if plain_name(source) in shipped_recipes():
        shipped = resources.files("mexitrain_configs") / f"{plain_name(source)}.toml"
        data = parse_toml(shipped.read_text("utf-8"), source)
    elif os.path.exists(source):
        data = read_toml(source)
    else:
        raise MexitrainError(
            f"{unknown_name('recipe', source, shipped_recipes())}; or give a TOML file that exists"
        )
    for override in overrides:
        _apply(data, override)
    source += " with --set" if overrides else ""
    header = {plain_name(key): value for key, value in data.items()}
    if isinstance(header.get("version"), int) and header["version"] > RECIPE_VERSION:
        raise MexitrainError(
            f"{source}: version: this release reads up to {RECIPE_VERSION}. Upgrade mexitrain"
        )
    trainer = trainer_name(header.get("trainer"))
    if not isinstance(trainer, str) or trainer not in RECIPE_TYPES:
        fault = (
            unknown_name("trainer", trainer, RECIPE_TYPES)
            if trainer
            else f"is missing. Add one of: {', '.join(RECIPE_TYPES)}"
        )
        raise MexitrainError(f"{source}: trainer: {fault}")
    return RECIPE_TYPES[trainer].read(data, source)


def settings_of(recipe: Recipe) -> dict[str, Any]:
    """Every setting, so that a later change of a default cannot change what a stored recipe means.

    What the first release lacked is there only when it is used, so that other runs read as they did.
    """
    rules = {name: value for name, value in recipe.rules.to_rules().to_dict().items() if value is not None}
    return recipe.model_dump(exclude_none=True) | {"rules": rules}


def recipe_as_toml(recipe: Recipe) -> str:
    import tomli_w

    return tomli_w.dumps(settings_of(recipe))


def first_difference(one: Recipe, other: Recipe, ignored: Sequence[str] = ()) -> tuple[str, Any, Any] | None:
    """A key that differs, and its two values. To ignore a key is also to ignore those under it."""
    mine, theirs = (dict(_flatten(settings_of(recipe))) for recipe in (one, other))
    for key in ["trainer", *mine, *theirs]:
        if mine.get(key) != theirs.get(key) and not any(f"{key}.".startswith(f"{name}.") for name in ignored):
            return key, mine.get(key), theirs.get(key)
    return None


def _flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _apply(data: dict[str, Any], override: str) -> None:
    path, equals, text = override.partition("=")
    # All that follows `opponents.bots` is one player's name, which may hold dots.
    *sections, last = keys = [key.strip() for key in path.split(".", 2)]
    if not equals or not all(keys):
        raise MexitrainError(f"--set {shown(override)}: write it as key=value, such as --set ppo.epochs=2")
    if override != override.encode(errors="replace").decode():
        raise MexitrainError(
            f"--set {shown(override)}: is not UTF-8, so no config can hold it. Rename the file"
        )
    for section in sections:
        data = data.setdefault(_as_spelled(data, section), {})
        if not isinstance(data, dict):
            raise MexitrainError(f"--set {shown(override)}: {section} is one value, and has no keys under it")
    try:
        value = parse_toml(f"value = {text}", "--set")["value"]
    except MexitrainError:  # A shell takes the quotes off a word.
        value = text.strip()
    data[last.strip("\"'") if len(sections) == 2 else _as_spelled(data, last)] = value


def _as_spelled(data: Mapping[str, Any], key: str) -> str:
    return next((existing for existing in data if plain_name(existing) == plain_name(key)), key)
