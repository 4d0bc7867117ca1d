"""Runs survive stops, kills, full disks and mistakes."""

import errno
import os
import signal
import subprocess
import sys

import filelock
import pytest
import torch

from mexitrain_env import load_bot
from mexitrain_env.bots.rival_file import read_checkpoint
from mexitrain_env.bots.run_folder import list_checkpoints
from tests.support import ROOT
from tests.training.kill_repeatedly import KILLS
from tests.training.tiny import arguments, assert_same_state, contents, newest, stop_after, train


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("recipe", ["selfplay", "quick"])
def test_a_signal_saves_and_the_run_goes_on_from_there(recipe, stop, tmp_path, monkeypatch):
    updates = stop_after(monkeypatch, 3, stop)
    stopped = train(recipe, tmp_path / "run")
    assert (stopped.exit_code, "--resume" in stopped.stdout) == (128 + stop, True)
    assert newest(tmp_path / "run")[1].values["steps"] == updates[2]

    assert train(recipe, tmp_path / "run", "--resume").exit_code == 0
    assert updates == sorted(set(updates))
    train(recipe, tmp_path / "straight")
    if recipe == "selfplay":
        assert_same_state(tmp_path / "run", tmp_path / "straight")
        assert load_bot(tmp_path / "run").checksum == load_bot(tmp_path / "straight").checksum
    else:
        resumed, straight = (newest(tmp_path / name)[1] for name in ("run", "straight"))
        assert resumed.tensors["optimiser.0.step"] == straight.tensors["optimiser.0.step"]


@pytest.mark.parametrize(("recipe", "steps"), [("selfplay", 32_000), ("quick", 12_288)])
def test_a_run_that_is_killed_at_random_moments_always_resumes(recipe, steps, tmp_path):
    run, settings = tmp_path / "run", (f"steps={steps}", "evaluation.every=1")
    command = [
        sys.executable,
        "-m",
        "tests.training.kill_repeatedly",
        *arguments(recipe, run, *settings, "--resume"),
    ]
    endings = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout.split()
    assert endings == [str(-signal.SIGKILL)] * KILLS
    assert len(list_checkpoints(run)) >= KILLS - 1
    assert all(read_checkpoint(path)[1] for path in list_checkpoints(run).values())
    assert train(recipe, run, *settings, "--resume").exit_code == 0
    assert newest(run)[1].values["steps"] >= steps
    assert not list(run.rglob("*.partial"))
    if recipe == "selfplay":
        train(recipe, tmp_path / "straight", *settings)
        assert_same_state(run, tmp_path / "straight")


def test_a_full_disk_stops_with_a_message_and_spoils_nothing(tmp_path, monkeypatch):
    train("selfplay", tmp_path, "steps=2000")
    saved = {path: content for path, content in contents(tmp_path).items() if path.suffix == ".safetensors"}
    sync, calls = os.fsync, []

    def fill_up(descriptor):
        calls.append(sync(descriptor))
        if len(calls) > 1:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_up)
    result = train("selfplay", tmp_path, "--resume")
    assert result.exit_code == 1
    assert "No space left on device. Free some space" in result.stderr
    assert {
        path: content
        for path, content in contents(tmp_path).items()
        if path.suffix in (".safetensors", ".partial")
    } == saved
    monkeypatch.undo()
    assert train("selfplay", tmp_path, "--resume").exit_code == 0


@pytest.mark.parametrize("recipe", ["selfplay", "quick"])
def test_a_nan_loss_stops_with_a_message_and_keeps_the_last_checkpoint(recipe, tmp_path, monkeypatch):
    backward = torch.Tensor.backward
    poisoned = lambda loss: backward(loss * float("nan") if list_checkpoints(tmp_path) else loss)  # noqa: E731
    monkeypatch.setattr(torch.Tensor, "backward", poisoned)
    result = train(recipe, tmp_path)
    assert result.exit_code == 1
    assert "NaN" in result.stderr
    assert len(list_checkpoints(tmp_path)) == 1
    assert newest(tmp_path)[0].checksum == load_bot(tmp_path).checksum


def test_a_run_folder_is_only_overwritten_by_flag_and_other_files_stay(tmp_path):
    train("selfplay", tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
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
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["thesis.txt", "config.toml"])
def test_a_folder_that_is_not_a_run_is_never_touched(name, tmp_path):
    (tmp_path / name).write_text("title = 'mine'")
    assert "not a run folder" in train("selfplay", tmp_path, "--overwrite").stderr
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_training_without_its_extra_gives_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sb3_contrib", None)
    assert 'pip install ".[train]"' in train("quick", tmp_path).stderr
