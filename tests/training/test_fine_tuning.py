"""A recipe's `init`."""

import dataclasses
import re
import shutil

import numpy as np
import pytest

from mexitrain_env import Rules, load_bot
from mexitrain_env.bots.compiled import CompiledBot
from mexitrain_env.bots.loading import load_model
from mexitrain_env.bots.model_file import read_checkpoint, write_model
from mexitrain_env.bots.run_folder import list_checkpoints
from mexitrain_training.fine_tuning import load_init
from tests.support import positions, untrained_model
from tests.training.tiny import assert_same_state, newest, recipe_with, stop_after, train


def scores(rival):
    bot, games = CompiledBot("rival", rival), positions(Rules(rounds=1), 0)
    return [score for game in games for _, score in sorted(bot.rank(game.view(game.seat)), key=str)]


@pytest.mark.parametrize(
    "settings",
    [
        ["init=champion", "network.hidden=[128,128]"],
        [
            "init=medium",
            "network.hidden=[32,32]",
            "network.reads=['planner']",
            "network.without=['leader_tiles']",
            "network.whiten=false",
        ],
    ],
)
def test_training_starts_at_the_named_policy_and_the_critic_learns_first(settings, tmp_path):
    assert (
        train(
            "selfplay", tmp_path, *settings, "rules.knock=true", "steps=3000", "evaluation.every=1"
        ).exit_code
        == 0
    )
    (start, critic_before), (second, critic_after), *_, (last, _) = map(
        read_checkpoint, list_checkpoints(tmp_path).values()
    )
    np.testing.assert_allclose(scores(start), scores(load_model(settings[0][5:])), atol=2e-3)
    assert start.rules.knock and start.checksum == second.checksum != last.checksum
    name = "model.critic.layers.0.weight"
    assert (critic_before.tensors[name] != critic_after.tensors[name]).any()


@pytest.mark.parametrize("recipe", ["quick", "mlp"])
def test_the_sb3_trainer_starts_from_a_run_folder_or_a_checkpoint(recipe, tmp_path):
    train(recipe, tmp_path / "first", "steps=256")
    (checkpoint,) = list_checkpoints(tmp_path / "first").values()
    for name, init in {"a": tmp_path / "first", "b": checkpoint}.items():
        assert (
            train(
                recipe, tmp_path / name, f"init={init}", "steps=512", "evaluation.every=1", "seed=5"
            ).exit_code
            == 0
        )
        start, second, last = map(load_model, list_checkpoints(tmp_path / name).values())
        np.testing.assert_allclose(scores(start), scores(load_model(checkpoint)), atol=1e-3)
        assert start.checksum == second.checksum != last.checksum


def test_the_sb3_scorer_starts_from_a_rival_that_reads_fewer_features(tmp_path):
    assert train("quick", tmp_path, "init=medium", "network.hidden=[32,32]", "steps=1").exit_code == 0
    start = load_model(list_checkpoints(tmp_path)[0])
    np.testing.assert_allclose(scores(start), scores(load_model("medium")), atol=2e-3)
    planner = ["init=champion", "network.hidden=[128,128]", "sb3.observation=planner"]
    assert "Set sb3.observation = 'features'" in train("quick", tmp_path / "other", *planner).stderr


def test_features_in_another_order_are_put_in_the_trainers(tmp_path):
    champion = load_model("champion")
    (weights, biases), *later = champion.layers
    backwards = dataclasses.replace(
        champion, layers=((weights[:, ::-1].copy(), biases), *later), features=champion.features[::-1]
    )
    write_model(tmp_path / "backwards", backwards)
    assert (
        load_init(recipe_with("finetune", [f"init={tmp_path / 'backwards'}"])).checksum == champion.checksum
    )


@pytest.mark.slow
def test_a_resumed_run_needs_no_init_file_and_takes_no_other(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train("selfplay", "first", "steps=1")
    train("selfplay", "other", "steps=1", "seed=1")
    train("selfplay", "straight", "init=first")
    stop_after(monkeypatch, updates=1)
    assert train("selfplay", "run", "init=first").exit_code == 130
    shutil.move("first", "moved")
    for other in (["init=other"], []):
        assert "but the run began with 'first'" in train("selfplay", "run", *other, "--resume").stderr
    assert train("selfplay", "run", "init=first", "--resume").exit_code == 0
    assert_same_state(tmp_path / "run", tmp_path / "straight")
    assert train("selfplay", "run", "init=moved", "--resume").exit_code == 0
    assert newest(tmp_path / "run")[1].values["checksums"]["init"] == load_bot("moved").checksum


@pytest.mark.parametrize("name", ["easy", "champion"])
def test_the_refusal_of_another_shape_gives_the_settings_that_fit(name, tmp_path):
    refusal = train("selfplay", tmp_path / "run", f"init={name}").stderr
    assert f"init: {name} does not fit this recipe: it has another shape" in refusal
    settings = re.findall(r"network\.\w+ = \[.*?\]", refusal)
    assert load_init(recipe_with("selfplay", [f"init={name}", *settings])).checksum == load_bot(name).checksum


@pytest.mark.parametrize(
    ("recipe", "init", "said"),
    [
        ("selfplay", "strategist", "has no network"),
        ("selfplay", "champoin", "Did you mean 'champion'"),
        ("selfplay", "flat", "it reads a whole observation"),
        ("selfplay", "tanh", "it uses tanh"),
        ("quick", "champion", "network.hidden = [128, 128]"),
        ("mlp", "champion", "it scores one move at a time"),
        ("mlp", "flat", "sb3.observation = 'basic'"),
        ("mlp", "three", "3 players"),
    ],
)
def test_an_init_that_cannot_be_used_is_refused_before_any_work(recipe, init, said, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, shape in {"flat": ["basic"], "three": ["planner", Rules(players=3)], "tanh": []}.items():
        write_model(name, dataclasses.replace(untrained_model(0, *shape), activation="tanh"))
    result = train(recipe, "run", f"init={init}", "rules.players=4")
    assert (result.exit_code, said in result.stderr) == (1, True), result.stderr
    assert not (tmp_path / "run").exists()
