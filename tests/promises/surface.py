"""The public surface as plain data. `python tests/promises/surface.py` prints it, to record a release."""

import dataclasses
import inspect
import json
import pkgutil

import click
import gymnasium
import pydantic

MODULES = ("mexitrain_env", "mexitrain_env.evaluation", "mexitrain_training.export")

# What users' files and the registries refer to by path.
PATHS = (
    "mexitrain_env.envs.learner:MexicanTrainEnv",
    "mexitrain_env.envs.vector:MexicanTrainVectorEnv",
    "mexitrain_env.encoding.layout:Layout",
    "mexitrain_training.sb3.vec_env:MexicanTrainVecEnv",
    "mexitrain_training.sb3.policy:ScorerPolicy",
)


def parameters_of(function):
    """For each parameter: its name, how it may be passed, and its default if it has one."""
    return [
        [one.name, one.kind.name, *([] if one.default is one.empty else [repr(one.default)])]
        for one in inspect.signature(function).parameters.values()
    ]


def _members(path, value):
    if not inspect.isclass(value):
        return {path: parameters_of(value) if callable(value) else None}
    found = {path: None if issubclass(value, BaseException) else parameters_of(value)}
    if dataclasses.is_dataclass(value):
        found |= {f"{path}.{field.name}": None for field in dataclasses.fields(value)}
    for owner in value.__mro__:
        if not owner.__module__.startswith("mexitrain_"):
            found[f"{path} is {owner.__name__}"] = None
            continue
        for name in (name for name in vars(owner) if not name.startswith("_")):
            member = getattr(value, name)
            found[f"{path}.{name}"] = (
                parameters_of(member) if inspect.isroutine(member) and callable(member) else None
            )
    return found


def names(modules=MODULES, paths=PATHS):
    listed = [f"{module}:{name}" for module in modules for name in pkgutil.resolve_name(module).__all__]
    return {
        name: found
        for path in (*listed, *paths)
        for name, found in _members(path, pkgutil.resolve_name(path)).items()
    }


def flags():
    main, found = pkgutil.resolve_name("mexitrain_env.cli.main:main"), {}
    for name in main.list_commands(None):
        command = main.get_command(None, name)
        arguments = [one for one in command.params if isinstance(one, click.Argument)]
        for one in command.params:
            plain = one.default if isinstance(one.default, int | float | str) else None
            takes = {"flag": getattr(one, "is_flag", False), "many": one.multiple or one.nargs != 1}
            spellings = (
                [f"argument {arguments.index(one)}"] if one in arguments else one.opts + one.secondary_opts
            )
            found |= {
                f"{name} {spelling}": takes | {"default": plain or None, "required": one.required}
                for spelling in spellings
            }
    return found


def recipe_keys():
    recipes = pkgutil.resolve_name("mexitrain_training.recipe")

    def keys(model, prefix):
        for name, field in model.model_fields.items():
            yield prefix + name
            if inspect.isclass(field.annotation) and issubclass(field.annotation, pydantic.BaseModel):
                yield from keys(field.annotation, f"{prefix}{name}.")

    return [*keys(recipes.SelfPlayRecipe, "selfplay: "), *keys(recipes.SB3Recipe, "sb3: ")]


def routes(openapi):
    """Each route under /v1, and each field of the schemas that they take and give."""
    found = [f"{method} {path}" for path, methods in openapi["paths"].items() for method in methods]
    schemas = openapi["components"]["schemas"].items()
    return found + [f"{name}.{field}" for name, schema in schemas for field in schema.get("properties", ())]


def ids():
    spec = gymnasium.spec("MexicanTrain-v0")
    return [spec.id, spec.entry_point, spec.vector_entry_point]


if __name__ == "__main__":
    from tests.play.web.web import new_client

    surface = {"names": names(), "flags": flags(), "recipe_keys": recipe_keys(), "ids": ids()}
    surface["routes"] = routes(new_client().get("/openapi.json").json())
    parts = [
        f"{json.dumps(part)}: {json.dumps(held, separators=(',', ':'))}".replace('],"', '],\n"')
        for part, held in surface.items()
    ]
    print("{\n" + ",\n".join(parts) + "\n}")
