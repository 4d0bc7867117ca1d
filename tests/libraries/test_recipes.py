"""Each script of docs/recipes is run as it stands, but for fewer steps, and must learn."""

import ast
import functools
import re
import runpy
import textwrap

import pytest
import torch

from mexitrain_env import evaluation
from tests.support import ROOT

RECIPES = ROOT / "docs" / "recipes"

# The steps, and a margin against strategists that they clear by 2 or more. Greedy play is below -15.
SHORT_RUNS = {
    "selfplay_ppo": (130_000, -2.5),
    "imitation": (25_000, 1),
    "sb3_ppo": (40_000, -4.5),
    "torchrl_ppo": (41_000, -5.5),
    "tianshou_ppo": (12_000, -5.5),
    "q_learning": (50_000, -7),
}


@pytest.fixture(autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.mark.parametrize("name", SHORT_RUNS)
def test_a_recipe_learns_and_saves_what_it_learnt(name, tmp_path, monkeypatch):
    steps, floor = SHORT_RUNS[name]
    evaluate, script = evaluation.evaluate, tmp_path / "recipe.py"
    source, changes = re.subn(r"(?m)^STEPS = \S+", f"STEPS = {steps}", (RECIPES / f"{name}.py").read_text())
    assert changes == 1
    script.write_text(source)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(evaluation, "evaluate", functools.partial(evaluate, matches=4))
    runpy.run_path(str(script), run_name="__main__")
    (saved,) = tmp_path.glob(f"{name}.*")
    assert evaluate(saved, "strategist", matches=300, seed=7).margin > floor


def test_self_play_credits_each_decision_from_its_own_seats_next_one():
    recipe = runpy.run_path(str(RECIPES / "selfplay_ppo.py"))
    blank = recipe["Decisions"](*[None] * 8)
    seats, paid = [0, 1, 0, 0, 1], {2: [0.3, -0.3]}
    rollout = [
        blank._replace(
            seat=torch.tensor([seat]),
            rewards=torch.tensor([paid.get(time, [0.0, 0.0])]),
            done=torch.tensor([time in paid]),
        )
        for time, seat in enumerate(seats)
    ]
    found = recipe["advantages"](rollout, torch.tensor([[0.1], [0.5], [0.2], [0.7], [0.9]]))
    expected = [0.2 - 0.1 + recipe["GAE_LAMBDA"] * (0.3 - 0.2), -0.3 - 0.5, 0.3 - 0.2, 0, 0]
    assert found[:, 0].tolist() == pytest.approx(expected)


def test_every_recipe_is_tested_linked_and_allows_no_illegal_move():
    manual = (ROOT / "docs" / "libraries.md").read_text(encoding="utf-8")
    scripts = {script.stem: script.read_text() for script in RECIPES.glob("*.py")}
    assert set(scripts) == {*SHORT_RUNS, "rllib_sampling"}  # See rllib_check.py.
    for name, source in scripts.items():
        assert f"(recipes/{name}.py)" in manual
        assert re.search(r'on_illegal(=|": )"raise"|= Batch\(', source)
    (excerpt,) = re.findall(r"^```py\n(.*?)^```", manual, re.MULTILINE | re.DOTALL)
    assert textwrap.indent(excerpt, "    ") in scripts["selfplay_ppo"]


@pytest.mark.parametrize("script", sorted(RECIPES.glob("*.py")), ids=lambda script: script.stem)
def test_a_recipe_imports_only_the_names_that_stay_stable(script):
    stable = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    for node in ast.walk(ast.parse(script.read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("mexitrain"):
            for name in node.names:
                assert re.search(rf"[`.]{name.name}`", stable), name.name
