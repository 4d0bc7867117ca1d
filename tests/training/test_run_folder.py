"""A run replaces only what a run wrote, and resumes only against the players that it began with."""

import shutil
from pathlib import Path

import filelock
import pytest

from mexitrain_env.bots.model_file import write_model
from mexitrain_env.bots.run_folder import list_checkpoints
from mexitrain_training.config import recipe_as_toml
from tests.support import untrained_model
from tests.training.tiny import TINY, contents, recipe_with, train

pytestmark = pytest.mark.slow  # Most of these train a network first.


def test_a_run_folder_is_only_overwritten_by_flag_and_other_files_stay(tmp_path):
    train("selfplay", tmp_path)
    (old_events,) = (tmp_path / "tensorboard").iterdir()
    mine = [
        "notes.txt",
        ".notes.partial",
        "checkpoints/best",
        "best_model.zip",
        "rl_model_100_steps.zip",
        "tensorboard/events.out.tfevents.1700000000.pc.1.0",
    ]
    for name in mine:
        (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    refusals = {
        (): "--resume or --overwrite",
        ("--resume", "--overwrite"): "only one",
        ("--resume", "ppo.gae_lambda=0.1"): "ppo.gae_lambda is 0.1, but the run began with",
    }
    for more, message in refusals.items():
        result = train("selfplay", tmp_path, *more)
        assert (result.exit_code, message in result.stderr) == (1, True)
    assert "trainer is 'sb3'" in train("quick", tmp_path, "--resume").stderr
    with filelock.FileLock(tmp_path / ".lock"):
        assert "another run" in train("selfplay", tmp_path, "--overwrite").stderr
    assert contents(tmp_path) == before

    assert train("mlp", tmp_path, "--overwrite").exit_code == 0
    assert list(list_checkpoints(tmp_path)) == [512, 1024, 1536]
    assert {(tmp_path / name).read_text() for name in mine} == {"mine"}
    assert not old_events.exists()


@pytest.mark.parametrize("name", ["thesis.txt", "config.toml", "rival.safetensors", "rl_model_100_steps.zip"])
def test_a_folder_that_is_not_a_run_is_never_touched(name, tmp_path):
    (tmp_path / name).write_text("title = 'mine'")
    assert "not a run folder" in train("selfplay", tmp_path, "--overwrite").stderr
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("flags", [[], ["--overwrite"], ["--resume"]])
@pytest.mark.parametrize("copied_from_a_run", [False, True])
def test_a_users_own_recipe_does_not_make_its_folder_a_run(flags, copied_from_a_run, tmp_path):
    text = recipe_as_toml(recipe_with("quick")) if copied_from_a_run else 'trainer = "selfplay"\n'
    (tmp_path / "config.toml").write_text(text)
    (tmp_path / "tensorboard").mkdir()
    (tmp_path / "tensorboard" / "events.out.tfevents.1700000000.pc.1.0").write_text("mine")
    before = contents(tmp_path)
    refusal = train(tmp_path / "config.toml", tmp_path, "steps=1", *flags).stderr
    assert "its config.toml was not written by a run" in refusal
    assert contents(tmp_path) == before


def test_a_run_that_was_killed_as_it_began_resumes(tmp_path):
    (tmp_path / "config.toml").write_text(recipe_as_toml(recipe_with("quick", [*TINY["quick"], "steps=1"])))
    assert train("quick", tmp_path, "steps=1", "--resume").exit_code == 0


def test_a_config_that_the_user_has_edited_is_never_rewritten(tmp_path):
    train("selfplay", tmp_path, "steps=1")
    config = tmp_path / "config.toml"
    config.write_text(edited := "# Why I chose these.\n" + config.read_text())
    assert train(config, tmp_path, "steps=1000", "--resume").exit_code == 0
    assert "has been edited" in train("quick", tmp_path, "--overwrite").stderr
    assert len(list_checkpoints(tmp_path)) == 2
    assert train(config, tmp_path, "--overwrite").exit_code == 0
    assert (len(list_checkpoints(tmp_path)), config.read_text()) == (1, edited)


def test_overwriting_never_deletes_a_player_that_the_run_reads(tmp_path):
    train("selfplay", tmp_path, "steps=1")
    before = contents(tmp_path)
    for setting in (
        f"init={tmp_path}",
        f"evaluation.against={tmp_path / 'rival.safetensors'}",
        f"opponents.bots.{tmp_path}=1",
        f"evaluation.against={tmp_path}:temperature=1",
    ):
        assert "--overwrite would delete it" in train("selfplay", tmp_path, setting, "--overwrite").stderr
    assert contents(tmp_path) == before


def test_a_folder_that_cannot_take_checkpoints_is_refused_before_training(tmp_path, monkeypatch):
    train("selfplay", tmp_path, "steps=1")
    shutil.rmtree(tmp_path / "checkpoints")
    (tmp_path / "checkpoints").write_text("mine")
    monkeypatch.setattr("mexitrain_training.selfplay.trainer.train", lambda *_: pytest.fail("It trained."))
    assert "cannot be written" in train("selfplay", tmp_path, "--resume").stderr


@pytest.mark.parametrize(
    ("recipe", "setting"),
    [
        ("selfplay", "opponents.bots.{}=1"),
        ("selfplay", "evaluation.against={}"),
        ("quick", "sb3.opponents={}"),
    ],
)
def test_an_opponent_may_move_but_not_change(recipe, setting, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_model("old.safetensors", untrained_model(seed=1))
    assert train(recipe, "run", setting.format("old.safetensors"), "steps=1").exit_code == 0
    Path("old.safetensors").rename("moved.safetensors")
    write_model("old.safetensors", untrained_model(seed=2))
    before = contents(tmp_path)
    refusal = train(recipe, "run", setting.format("old.safetensors"), "--resume").stderr
    assert "old.safetensors is not the player that the run began with" in refusal
    assert untrained_model(seed=1).checksum[:16] in refusal and contents(tmp_path) == before
    assert train(recipe, "run", setting.format("moved.safetensors"), "steps=1000", "--resume").exit_code == 0
    assert train("run/config.toml", "run", "--resume").exit_code == 0


@pytest.mark.parametrize("bots", ["{}", "{strategist=0.5}", "{strategist=0.6, greedy=0.6}"])
def test_the_opponents_and_their_weights_stay_as_they_were(bots, tmp_path):
    train("selfplay", tmp_path, "steps=1")
    assert (
        "cannot resume: opponents.bots"
        in train("selfplay", tmp_path, f"opponents.bots={bots}", "--resume").stderr
    )
