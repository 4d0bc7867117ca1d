import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from mexitrain_env import Batch
from mexitrain_env.simulation import memory
from tests.game.probes import refused


def test_processes_on_one_machine_share_its_memory(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1000))
    memory.check_memory(100, 10, "rounds")
    with refused("100 rounds do not fit in memory...for each of 4 processes. Use at most 25 rounds"):
        memory.check_memory(100, 10, "rounds", processes=4)


@pytest.mark.parametrize(
    ("line", "folder", "files"),
    [
        ("0::/pod/box", "pod", ("memory.max", "memory.current", "inactive_file")),
        (
            "4:memory:/docker/abc",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
        ),
    ],
)
def test_a_containers_limit_counts_and_its_file_cache_does_not(line, folder, files, tmp_path, monkeypatch):
    (tmp_path / "own").write_text(f"1:cpu:/\n{line}\n")
    (tmp_path / "pod/box").mkdir(parents=True)
    (tmp_path / "pod/box/memory.max").write_text("max\n")
    (tmp_path / folder).mkdir(exist_ok=True)
    (tmp_path / folder / files[0]).write_text(f"{100 * 2**20}\n")
    (tmp_path / folder / files[1]).write_text(f"{99 * 2**20}\n")
    (tmp_path / folder / "memory.stat").write_text(f"anon 5\n{files[2]} {30 * 2**20}\n")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "_OWN_CGROUPS", tmp_path / "own")
    Batch(num_games=1000)
    with refused("3000 games do not fit in memory...under the container's limit"):
        Batch(num_games=3000)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads a limit that only Linux enforces")
def test_under_a_limit_on_address_space_the_size_that_is_suggested_runs():
    program = """
import resource, psutil, mexitrain_env
limit = psutil.Process().memory_info().vms + 900 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
try:
    mexitrain_env.Batch(num_games=200_000)
except mexitrain_env.MexitrainError as error:
    print(error)
    batch = mexitrain_env.Batch(num_games=int(str(error).split()[-2].replace(",", "")) - 100)
    step = batch.reset()
    print(batch.step(step.action_mask.argmax(axis=1)).done.shape)
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=300)
    assert "is free under ulimit -v. Use at most" in printed and printed.endswith(",)\n")
