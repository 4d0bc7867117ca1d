"""Every name, signature, flag, recipe key and route of a release is still there, and means the same."""

import json

import pytest

from tests.play.web.web import new_client
from tests.support import DATA, ROOT

from . import surface

RELEASES = sorted((DATA / "releases").glob("*.json"))
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD", "VAR_POSITIONAL")

# Saved zips name it, and only SB3 calls it. Their fixtures show that they still load.
CALLED_BY_SB3 = ("mexitrain_training.sb3.policy:ScorerPolicy",)


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def released(request):
    return json.loads(request.param.read_text())


def accepts_every_old_call(old, new):
    """Old parameters keep their place, kind and default, or gain a default, and new ones are optional."""
    by_name = {parameter[0]: parameter for parameter in new}
    places = [[one[0] for one in listed if one[1] in POSITIONAL] for listed in (old, new)]
    added = [one for one in new if one[0] not in [name for name, *_ in old]]
    return (
        places[1][: len(places[0])] == places[0]
        and all(by_name.get(one[0], [])[: len(one)] == one for one in old)
        and all(len(one) == 3 or one[1].startswith("VAR") for one in added)
    )


def test_names_and_signatures(released):
    now = surface.names()
    assert sorted(released["names"].keys() - now.keys()) == []
    changed = {
        name: now[name]
        for name, old in released["names"].items()
        if old is not None and name not in CALLED_BY_SB3 and not accepts_every_old_call(old, now[name] or [])
    }
    assert changed == {}
    assert surface.ids() == released["ids"]


def test_flags(released):
    now = surface.flags()
    assert {flag: now.get(flag) for flag in released["flags"]} == released["flags"]
    commands = {flag.split()[0] for flag in released["flags"]}
    assert not [
        flag
        for flag in now.keys() - released["flags"]
        if now[flag]["required"] and flag.split()[0] in commands
    ]


def test_recipe_keys_and_routes(released):
    assert set(released["recipe_keys"]) - set(surface.recipe_keys()) == set()
    assert set(released["routes"]) - set(surface.routes(new_client().get("/openapi.json").json())) == set()


@pytest.mark.parametrize(
    ("new", "accepted"),
    [
        (lambda bot, seed=None, *, trust=False: 0, True),
        (lambda bot="x", seed=None, more=1: 0, True),
        (lambda name, seed=None: 0, False),
        (lambda bot, seed=0: 0, False),
        (lambda bot, *, seed=None: 0, False),
        (lambda bot, trust=False, seed=None: 0, False),
        (lambda bot, seed=None, *, trust: 0, False),
        (lambda bot: 0, False),
    ],
)
def test_what_counts_as_a_change(new, accepted):
    old = surface.parameters_of(lambda bot, seed=None: 0)
    assert accepts_every_old_call(old, surface.parameters_of(new)) == accepted


def test_the_architecture_page_lists_every_public_name():
    page = (ROOT / "docs" / "architecture.md").read_text()
    listed = {name.partition(":")[2] for name in surface.names(paths=())}
    assert [name for name in sorted(listed) if name.isidentifier() and f"`{name}`" not in page] == []
