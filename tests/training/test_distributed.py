"""Two ranks on loopback, set up as torchrun sets them up. `node_drills.py` uses torchrun itself."""

import contextlib
import functools
import json
import os
import signal
import socket
import sys
import warnings
from types import SimpleNamespace

import pytest

from mexitrain_env.bots.model_file import write_model
from mexitrain_env.bots.run_folder import list_checkpoints
from mexitrain_training.selfplay import trainer
from tests.forked import Forked
from tests.support import untrained_model
from tests.training.tiny import arguments, assert_same_state, newest, stop_after, train


@pytest.fixture(autouse=True)
def loaded(tmp_path):
    """Load the kernels once, before the forks."""
    train("selfplay", tmp_path / "warm-up", "steps=1")


@contextlib.contextmanager
def two_nodes(folder, *more, out="run", prepare=None):
    """Each works in a folder of its own, as on a machine of its own."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def become(rank):
        os.chdir(folder / str(rank))
        loopback = "lo0" if sys.platform == "darwin" else "lo"
        os.environ.update(RANK=str(rank), WORLD_SIZE="2", MASTER_ADDR="127.0.0.1", MASTER_PORT=str(port))
        os.environ.update(GLOO_SOCKET_IFNAME=loopback)
        warnings.simplefilter("error")
        if prepare:
            prepare()

    for rank in "01":
        (folder / rank).mkdir(exist_ok=True)
    with contextlib.ExitStack() as stack:
        words = arguments("selfplay", out, *more)
        yield [stack.enter_context(Forked(words, functools.partial(become, rank))) for rank in range(2)]


def finish(folder, *more):
    with two_nodes(folder, *more, prepare=spy) as nodes:
        assert [node.wait() for node in nodes] == [0, 0], [node.stderr for node in nodes]
        assert "warn" not in "".join(node.stderr for node in nodes).lower()
        assert ["Saved" in node.stdout for node in nodes] == [True, False]


def spy():
    """Keep a file of the seeds that this rank plays, and of its weights after each update."""
    play, set_learner = trainer.play_rounds, trainer.Matchmaker.set_learner

    def note(name, value):
        with open(name, "a") as file:
            print(json.dumps(value), file=file)

    trainer.play_rounds = lambda players, rounds, *more: (
        note("seeds", rounds.seeds.tolist()) or play(players, rounds, *more)
    )
    trainer.Matchmaker.set_learner = lambda self, rival, update: (
        note("weights", rival.checksum) or set_learner(self, rival, update)
    )


@pytest.mark.slow
def test_two_ranks_play_different_deals_learn_the_same_weights_and_resume(tmp_path):
    finish(tmp_path, "steps=2000")
    finish(tmp_path, "steps=4000", "--resume")

    def noted(rank, name):
        return list(map(json.loads, (tmp_path / rank / name).read_text().splitlines()))

    state = newest(tmp_path / "0/run")[1]
    assert noted("0", "weights") == noted("1", "weights") and len(set(noted("1", "weights"))) > 4
    assert state.values["steps"] >= 4000 and not (tmp_path / "1/run").exists()
    # The first rounds are for whitening, and the same on every rank.
    dealt = [seed for rank in "01" for update in noted(rank, "seeds")[1:] for seed in update]
    assert len(set(dealt)) == len(dealt) == 32 * state.values["update"]


@pytest.mark.slow
def test_a_run_that_loses_its_nodes_in_every_way_goes_on_as_an_unbroken_one(tmp_path, monkeypatch):
    run, settings = tmp_path / "0/run", ("steps=1e9", "evaluation.every=1", "--resume")
    stops = [
        (0, signal.SIGINT, [130, 1]),
        (1, signal.SIGTERM, [1, 143]),
        (0, signal.SIGKILL, [-9, 1]),
        (1, signal.SIGKILL, [1, -9]),
    ]
    for rank, number, statuses in stops:
        wanted = len(list_checkpoints(run)) + 1
        with two_nodes(tmp_path, *settings) as nodes:
            nodes[0].wait_until(lambda wanted=wanted: len(list_checkpoints(run)) >= wanted)
            nodes[rank].send(number)
            assert [node.wait() for node in nodes] == statuses
            assert "lost contact" in nodes[1 - rank].stderr and "Traceback" not in nodes[1 - rank].stderr
    for out in ("run", "straight"):
        with monkeypatch.context() as patch:
            stop_after(patch, updates=1 if out == "run" else newest(run)[1].values["update"])
            with two_nodes(tmp_path, *settings, out=out) as nodes:
                assert [node.wait() for node in nodes] == [130, 1]
    assert_same_state(run, tmp_path / "0/straight")


@pytest.mark.slow
def test_nodes_with_different_opponent_files_are_refused(tmp_path):
    for rank in range(2):
        write_model(tmp_path / str(rank) / "old", untrained_model(seed=rank))
    with two_nodes(tmp_path, "opponents.bots.old=1") as nodes:
        assert all(node.wait() == 1 and "different opponents" in node.stderr for node in nodes)


def test_a_worker_does_not_outlive_torchrun(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHELASTIC_RUN_ID", "none")
    parent = os.getppid()
    monkeypatch.setattr(os, "getppid", lambda: 1 + parent if list_checkpoints(tmp_path / "run") else parent)
    assert "torchrun has gone" in train("selfplay", tmp_path / "run").stderr
    assert len(list_checkpoints(tmp_path / "run")) == 1


def test_the_sb3_trainer_refuses_several_ranks(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert "one process" in train("quick", tmp_path).stderr


@pytest.mark.parametrize("device", ["cuda", "auto"])
def test_more_ranks_than_gpus_are_refused_on_every_rank(device, tmp_path, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    for name, value in {"WORLD_SIZE": "4", "LOCAL_WORLD_SIZE": "4", "LOCAL_RANK": "0"}.items():
        monkeypatch.setenv(name, value)
    assert "--nproc-per-node 2" in train("selfplay", tmp_path / "run", f"device={device}").stderr
    assert not (tmp_path / "run").exists()


def test_the_memory_check_counts_the_other_ranks_on_this_machine(tmp_path, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=2**24))
    assert train("selfplay", tmp_path / "alone", "steps=1").exit_code == 0
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "8")
    assert "for each of 8 processes" in train("selfplay", tmp_path / "run", "steps=1").stderr
