"""The names, keywords, flags, recipe keys and routes that a release's manual shows are still there."""

import functools
import inspect
import pkgutil
import tomllib

import pytest

from mexitrain_env.cli.main import main
from tests.play.web.web import new_client
from tests.support import DATA

RELEASES = [tomllib.loads(path.read_text()) for path in sorted((DATA / "releases").glob("*.toml"))]
NAMES = [pytest.param(*entry, id=entry[0]) for release in RELEASES for entry in release["names"].items()]


def accepts(function, arguments):
    """Return whether a call such as "a, b, *, c" works, with a and b given by place or by name."""
    by_place, _, by_name = (part.replace(",", " ").split() for part in arguments.partition("*"))
    signature = inspect.signature(function)
    signature = signature.replace(parameters=[p for p in signature.parameters.values() if p.name != "self"])
    try:
        signature.bind(*by_place, **dict.fromkeys(by_name))
    except TypeError:
        return False
    return list(signature.parameters)[: len(by_place)] == by_place


@pytest.mark.parametrize(("name", "uses"), NAMES)
def test_names_and_keywords(name, uses):
    if name.startswith("mexitrain_training"):
        pytest.importorskip("torch")
    value = pkgutil.resolve_name(name)
    for use in uses:
        attribute, is_call, arguments = use.rstrip(")").partition("(")
        if is_call:
            assert accepts(getattr(value, attribute) if attribute else value, arguments), use
        else:
            assert hasattr(value, attribute) or attribute in inspect.signature(value).parameters, use


@pytest.mark.parametrize(
    ("function", "accepted"),
    [
        (lambda bot, seed=None, more=1, *, trust=False: 0, True),
        (lambda name, seed=None, *, trust=False: 0, False),
        (lambda bot, *, seed=None, trust=False: 0, False),
        (lambda bot, seed=None, *, trust=False, more: 0, False),
        (lambda bot, seed=None: 0, False),
    ],
)
def test_what_counts_as_a_break(function, accepted):
    assert accepts(function, "bot, seed, *, trust") == accepted


@pytest.mark.parametrize("release", RELEASES)
def test_flags_and_routes(release):
    for command, flags in release["flags"].items():
        offered = {flag for option in main.get_command(None, command).params for flag in option.opts}
        assert set(flags.split()) <= offered, command
    client = new_client()
    for route in release["routes"]:
        assert client.request(*route.split()).status_code not in (404, 405), route


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize(("trainer", "schema"), [("selfplay", "SelfPlayRecipe"), ("sb3", "SB3Recipe")])
def test_recipe_keys(release, trainer, schema):
    recipe = pkgutil.resolve_name(f"mexitrain_training.config:{schema}")
    for key in f"{release['recipe_keys']['both']} {release['recipe_keys'][trainer]}".split():
        *tables, field = key.split(".")
        table = functools.reduce(lambda model, name: model.model_fields[name].annotation, tables, recipe)
        assert field in table.model_fields, key
