"""Stop two real torchrun nodes on loopback in every way, and resume: `python -m tests.training.node_drills`.

It takes some minutes, so it is no part of the test suite. The run must end as an unbroken one does.
"""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from mexitrain_env.bots.run_folder import list_checkpoints
from tests.forked import wait_until
from tests.training.tiny import arguments, assert_same_state

SETTINGS = ("steps=400000", "evaluation.every=20000", "selfplay.rounds_per_update=128", "--resume")
TORCHRUN_GRACE = 30

# The signal, the nodes that get it, and whether it goes to their workers as well as to torchrun.
DRILLS = {
    "Ctrl-C on both nodes": (signal.SIGINT, [0, 1], False),
    "SIGTERM to every process": (signal.SIGTERM, [0, 1], True),
    "Ctrl-C on node 0": (signal.SIGINT, [0], False),
    "SIGTERM on node 1": (signal.SIGTERM, [1], False),
    "node 0 killed": (signal.SIGKILL, [0], True),
    "node 1 killed": (signal.SIGKILL, [1], True),
    "node 0's torchrun killed": (signal.SIGKILL, [0], False),
}


@contextlib.contextmanager
def two_nodes(run, log):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nnodes=2", "--nproc-per-node=1"]
    torchrun += ["--master-addr=127.0.0.1", "--local-addr=127.0.0.1", f"--master-port={port}"]
    with open(log, "w") as file:
        nodes = [
            psutil.Popen(
                [
                    *torchrun,
                    f"--node-rank={rank}",
                    "-m",
                    "mexitrain_env",
                    *arguments("selfplay", run, *SETTINGS),
                ],
                env=os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"},
                stdout=file,
                stderr=subprocess.STDOUT,
            )
            for rank in range(2)
        ]
    try:
        yield nodes
    finally:
        for node in nodes:
            with contextlib.suppress(psutil.NoSuchProcess):
                for process in (*node.children(recursive=True), node):
                    process.kill()


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def drill(name, run, log):
    number, ranks, with_workers = DRILLS[name]
    count = len(list_checkpoints(run))
    with two_nodes(run, log) as nodes:
        wait_until(lambda: len(list_checkpoints(run)) > count)
        before, workers = max(list_checkpoints(run)), [node.children() for node in nodes]
        began = time.monotonic()
        for rank in ranks:
            for process in (nodes[rank], *(workers[rank] if with_workers else ())):
                process.send_signal(number)
        wait_until(lambda: all(has_ended(worker) for own in workers for worker in own))
        seconds = time.monotonic() - began
        statuses = [int(node.wait(120)) for node in nodes]
    after = max(list_checkpoints(run))
    print(
        f"{name}: workers gone in {seconds:.1f} s, statuses {statuses}, steps {before:,} to {after:,}",
        flush=True,
    )
    assert all(statuses) and seconds < TORCHRUN_GRACE and after >= before, log.read_text()


def finish(run, log):
    with two_nodes(run, log) as nodes:
        assert [node.wait(1200) for node in nodes] == [0, 0], log.read_text()
    assert "Warning" not in log.read_text(), log.read_text()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # Or the nodes of a background job ignore it.
    with tempfile.TemporaryDirectory() as temporary:
        run, straight, log = (Path(temporary, name) for name in ("run", "straight", "log"))
        for name in DRILLS:
            drill(name, run, log)
        finish(run, log)
        finish(straight, log)
        assert_same_state(run, straight)
    print("The stopped run ended with the weights, the optimiser and the history of an unbroken one.")
