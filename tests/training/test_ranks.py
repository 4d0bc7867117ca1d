import json
import os
import socket
import subprocess
import sys

from tests.support import ROOT
from tests.training.tiny import arguments, newest, train


def torchrun(folder, *more):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
    ]
    script = [f"--master-port={port}", ROOT / "tests/training/spy_rank.py", folder]
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    subprocess.run(
        [*launcher, *script, *arguments("selfplay", folder / "run", *more)],
        env=loopback,
        check=True,
        timeout=600,
    )
    return [json.loads((folder / f"rank-{rank}.json").read_text()) for rank in range(2)]


def test_two_ranks_play_different_deals_learn_the_same_weights_and_resume(tmp_path):
    dealt = []
    for more, whitening in ((["steps=4000"], 1), (["steps=8000", "--resume"], 0)):
        first, second = torchrun(tmp_path, *more)
        rival, state = newest(tmp_path / "run")
        assert first["weights"] == second["weights"] == rival.checksum
        assert (first["saves"], second["saves"]) == (2, 0)
        dealt += [seed for rank in (first, second) for update in rank["seeds"][whitening:] for seed in update]
    assert state.values["steps"] >= 8000
    assert len(set(dealt)) == len(dealt) == 32 * state.values["update"]


def test_the_sb3_trainer_refuses_several_ranks(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert "one process" in train("quick", tmp_path).stderr
