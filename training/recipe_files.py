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


def recipe_as_toml(recipe: Recipe) -> str:
    """Every setting, so that a later change of a default cannot change what the file means."""
    import tomli_w

    return tomli_w.dumps(recipe.model_dump(exclude_none=True))


def check_fits_run(recipe: Recipe, stored: Recipe, folder: PathLike) -> None:
    given, original = (dict(_flatten(one.model_dump())) for one in (recipe, stored))
    for key in ["trainer", *given, *original]:
        if key not in FREE_ON_RESUME and given.get(key) != original.get(key):
            raise MexitrainError(
                f"{folder}: cannot resume: {key} is {shown(given.get(key))}, but the run began with "
                f"{shown(original.get(key))}. Resume with its own config.toml, or choose a new --out. "
                f"Only these may change: {', '.join(FREE_ON_RESUME)}"
            )


def _flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _apply(data: dict[str, Any], override: str) -> None:
    path, equals, text = override.partition("=")
    *sections, last = keys = [key.strip() for key in path.split(".")]
    if not equals or not all(keys):
        raise MexitrainError(f"--set {shown(override)}: write it as key=value, such as --set ppo.epochs=2")
    for section in sections:
        data = data.setdefault(_as_spelled(data, section), {})
        if not isinstance(data, dict):
            raise MexitrainError(f"--set {shown(override)}: {section} is one value, and has no keys under it")
    try:
        value = parse_toml(f"value = {text}", "--set")["value"]
    except MexitrainError:  # A shell takes the quotes off a word.
        value = text.strip()
    data[_as_spelled(data, last)] = value


def _as_spelled(data: Mapping[str, Any], key: str) -> str:
    return next((existing for existing in data if plain_name(existing) == plain_name(key)), key)
