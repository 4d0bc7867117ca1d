"""Each script of docs/recipes is run as it stands, but for fewer steps, and must learn."""

import ast
import functools
import importlib
import re
import runpy
import textwrap

import gymnasium
import numpy as np
import pytest
import torch

from mexitrain_env import Batch, Rules, evaluation
from tests.support import ROOT

RECIPES = ROOT / "docs" / "recipes"

# The steps, and a margin against strategists that they clear by 2 or more. Greedy play is below -15.
SHORT_RUNS = {
    "selfplay_ppo": (130_000, -2.5),
    "imitation": (25_000, 1),
    "recurrent_ppo": (100_000, -7),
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


@pytest.mark.slow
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


@pytest.mark.parametrize("episode", ["round", "match"])
def test_self_plays_advantages_count_every_payout(episode):
    """With a critic of zero and lambda 1, an advantage is the seat's return to the end of its episode."""
    recipe = runpy.run_path(str(RECIPES / "selfplay_ppo.py"))
    recipe["advantages"].__globals__.update(GAE_LAMBDA=1.0, LENGTH=150)
    batch = Batch(Rules(max_pip=6, rounds=4), 4, seed=0, observation="features", episode=episode)
    rollout, _ = recipe["play"](batch, batch.reset(), lambda rows: torch.zeros(len(rows)))
    found = recipe["advantages"](rollout, torch.zeros(len(rollout), 4))
    rewards, done = (np.stack([getattr(now, name) for now in rollout]) for name in ("rewards", "done"))
    assert (rewards.any(axis=2) & ~done).any() == (episode == "match") and done.sum() > 8
    for game in range(4):
        ends = np.flatnonzero(done[:, game])
        for time in range(ends[-1] + 1):
            paid = rewards[time : ends[ends >= time][0] + 1, game, rollout[time].seat[game]].sum()
            assert found[time, game].item() == pytest.approx(paid, abs=1e-5)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*is set to None")
def test_the_minari_recipe_records_masks_and_its_env_can_be_recovered(tmp_path, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    source = (RECIPES / "minari_dataset.py").read_text().replace("EPISODES = 1000", "EPISODES = 3")
    (tmp_path / "recipe.py").write_text(source)
    recipe = runpy.run_path(str(tmp_path / "recipe.py"), run_name="__main__")
    dataset = minari.load_dataset(recipe["DATASET_ID"])
    env = dataset.recover_environment()
    assert dataset.total_episodes == 3
    for seed, episode in enumerate(dataset):
        observation, info = env.reset(seed=seed)
        for time, action in enumerate(episode.actions):
            assert np.array_equal(observation, episode.observations[time])
            assert np.array_equal(info["action_mask"], episode.infos["action_mask"][time])
            observation, reward, terminated, _, info = env.step(action)
            assert reward == episode.rewards[time]
        assert terminated


@pytest.mark.parametrize("script", sorted(RECIPES.glob("*.py")), ids=lambda script: script.stem)
def test_a_recipe_is_linked_and_tested_and_imports_only_documented_names(script):
    manual = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    assert f"(recipes/{script.name})" in manual
    assert any(script.stem in test.read_text(encoding="utf-8") for test in (ROOT / "tests").rglob("*.py"))
    for node in ast.walk(ast.parse(script.read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("mexitrain"):
            public = getattr(importlib.import_module(node.module), "__all__", ())
            for name in (alias.name for alias in node.names):
                assert name in public or re.search(rf"[`.]{name}`", manual), name


def test_the_manuals_excerpt_is_from_the_recipe():
    manual = (ROOT / "docs" / "libraries.md").read_text(encoding="utf-8")
    (excerpt,) = re.findall(r"^```py\n(.*?)^```", manual, re.MULTILINE | re.DOTALL)
    assert textwrap.indent(excerpt, "    ") in (RECIPES / "selfplay_ppo.py").read_text()


@pytest.mark.slow
def test_recurrent_ppo_trains_through_rounds_that_end_before_any_choice(monkeypatch):
    make_vec = functools.partial(gymnasium.make_vec, players=2, max_pip=3, hand_size=1)
    monkeypatch.setattr(gymnasium, "make_vec", make_vec)
    policy = runpy.run_path(str(RECIPES / "recurrent_ppo.py"))["train"](steps=1)
    rules = Rules(players=2, max_pip=3, hand_size=1)
    assert abs(evaluation.evaluate(policy, rules=rules, matches=200).margin) < 1
