"""Runs survive stops, kills, full disks and mistakes."""

import errno
import itertools
import multiprocessing.util
import os
import random
import signal
import sys
import time

import pytest
import torch

from mexitrain_env import load_bot
from mexitrain_env.bots.model_file import read_checkpoint, write_model
from mexitrain_env.bots.run_folder import list_checkpoints
from mexitrain_env.evaluation import evaluate
from mexitrain_training.run import Run
from tests.forked import Forked
from tests.training.tiny import arguments, assert_same_state, contents, newest, stop_after, train

pytestmark = pytest.mark.slow  # Most of these train a network first.

KILLS = 4


@pytest.mark.parametrize(
    ("recipe", "setting", "stop"),
    [
        ("selfplay", "threads=2", signal.SIGINT),
        ("selfplay", "selfplay.overlap=false", signal.SIGTERM),
        ("quick", "threads=1", signal.SIGINT),
    ],
)
def test_a_signal_saves_and_the_run_goes_on_from_there(recipe, setting, stop, tmp_path, monkeypatch):
    updates = stop_after(monkeypatch, 3, stop)
    stopped = train(recipe, tmp_path / "run", setting)
    assert (stopped.exit_code, "--resume" in stopped.stdout) == (128 + stop, True)
    assert newest(tmp_path / "run")[1].values["steps"] == updates[2]

    assert train(recipe, tmp_path / "run", setting, "--resume").exit_code == 0
    assert updates == sorted(set(updates))
    train(recipe, tmp_path / "straight", setting)
    if recipe == "selfplay":
        assert_same_state(tmp_path / "run", tmp_path / "straight")
        assert load_bot(tmp_path / "run").checksum == load_bot(tmp_path / "straight").checksum
    else:
        resumed, straight = (newest(tmp_path / name)[1] for name in ("run", "straight"))
        assert resumed.tensors["optimiser.0.step"] == straight.tensors["optimiser.0.step"]


def test_a_stop_during_an_evaluation_leaves_no_mark_on_the_finished_run(tmp_path, monkeypatch):
    train("selfplay", tmp_path / "straight")
    calls = itertools.count()

    def stop_every_other_time(*bots, **settings):
        if next(calls) % 2 == 0:
            signal.raise_signal(signal.SIGINT)
        return evaluate(*bots, **settings)

    monkeypatch.setattr("mexitrain_training.run.evaluate", stop_every_other_time)
    for evaluated, steps in enumerate(list_checkpoints(tmp_path / "straight")):
        assert train("selfplay", tmp_path / "run", "--resume").exit_code == 130
        values = newest(tmp_path / "run")[1].values
        assert (values["steps"], len(values["history"])) == (steps, evaluated)
    assert train("selfplay", tmp_path / "run", "--resume").exit_code == 0
    assert_same_state(tmp_path / "run", tmp_path / "straight")
    assert load_bot(tmp_path / "run").checksum == load_bot(tmp_path / "straight").checksum


def test_a_stop_during_a_save_waits_for_it(tmp_path, monkeypatch):
    def signal_then_save(*arguments):
        signal.raise_signal(signal.SIGTERM)
        write_model(*arguments)

    monkeypatch.setattr("mexitrain_training.run.write_model", signal_then_save)
    assert train("selfplay", tmp_path).exit_code == 143
    rival, state = newest(tmp_path)
    assert len(state.values["history"]) == 1 and load_bot(tmp_path).checksum == rival.checksum


def test_a_second_ctrl_c_does_not_wait_for_a_save(tmp_path, monkeypatch):
    def save_slowly(*_):
        print("saving", file=sys.stderr)
        time.sleep(600)

    monkeypatch.setattr("mexitrain_training.run.write_model", save_slowly)
    with Forked(arguments("selfplay", tmp_path)) as command:
        command.wait_until(lambda: "saving" in command.stderr)
        command.send(signal.SIGINT)
        assert command.wait(timeout=0.3) is None
        command.send(signal.SIGINT)
        assert command.wait() == -signal.SIGINT


def test_a_run_whose_terminal_hangs_up_is_saved(tmp_path):
    def run_in_a_terminal_that_closes():
        terminal, ours = os.openpty()
        sys.stdout, sys.stderr = (os.fdopen(os.dup(ours), "w", 1) for _ in range(2))
        log = Run.log

        def hang_up(self, steps, scalars):
            if steps > 1000:
                os.close(terminal)
                (tmp_path / "steps").write_text(str(steps))
                signal.raise_signal(signal.SIGHUP)
            return log(self, steps, scalars)

        Run.log = hang_up
        multiprocessing.util._flush_std_streams = lambda: None  # Its failure would hide the exit status.
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    with Forked(arguments("selfplay", tmp_path / "run"), run_in_a_terminal_that_closes) as command:
        assert command.wait() == 129
    assert list(list_checkpoints(tmp_path / "run")) == [int((tmp_path / "steps").read_text())]


@pytest.mark.parametrize("recipe", ["selfplay", "quick"])
def test_a_run_that_is_killed_at_random_moments_always_resumes(recipe, tmp_path, monkeypatch):
    run, settings, rng = tmp_path / "run", ("steps=1e9", "evaluation.every=1"), random.Random(0)
    train(recipe, tmp_path / "warm-up", "steps=1")  # Loads the kernels once, before the forks.
    for kills in range(KILLS):
        with Forked(arguments(recipe, run, *settings, "--resume")) as command:
            # The first is killed while it starts, and the others while they save after every update.
            wanted = len(list_checkpoints(run)) + bool(kills)
            command.wait_until(lambda wanted=wanted: len(list_checkpoints(run)) >= wanted)
            time.sleep(rng.uniform(0, 0.02))
            command.send(signal.SIGKILL)
            assert command.wait() == -signal.SIGKILL
    assert len(list_checkpoints(run)) >= KILLS - 1
    assert all(read_checkpoint(path)[1] for path in list_checkpoints(run).values())
    killed_at = max(list_checkpoints(run))
    with monkeypatch.context() as patch:
        stop_after(patch, updates=1)
        assert train(recipe, run, *settings, "--resume").exit_code == 130
    assert max(list_checkpoints(run)) > killed_at and not list(run.rglob("*.partial"))
    if recipe == "selfplay":
        stop_after(monkeypatch, updates=len(list_checkpoints(run)))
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


def test_training_without_its_extra_gives_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sb3_contrib", None)
    monkeypatch.delitem(sys.modules, "mexitrain_training.api", raising=False)
    assert 'pip install ".[train]"' in train("quick", tmp_path).stderr
