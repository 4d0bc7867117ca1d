"""This process's place among the ranks that `torchrun` started. A process alone is rank 0 of 1."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Iterator
from typing import Any

import torch
from torch import distributed

from mexitrain_env.errors import MexitrainError

_ADVICE = "To go on from the last checkpoint, start every node again with --resume"


@dataclasses.dataclass(frozen=True)
class Ranks:
    """The collective operations that training needs. Every rank must call them in the same order."""

    rank: int
    count: int
    device: torch.device
    launcher: int = dataclasses.field(default_factory=os.getppid)

    def total(self, number: int) -> int:
        """Return the sum of a number over the ranks."""
        # A killed torchrun leaves its workers running, and rank 0 would go on holding the run folder.
        if distributed.is_torchelastic_launched() and os.getppid() != self.launcher:
            raise MexitrainError(f"torchrun has gone. {_ADVICE}")
        if self.count == 1:
            return number
        summed = torch.tensor(number, dtype=torch.int64, device=self.device)
        distributed.all_reduce(summed)
        return int(summed)

    def agree_on(self, value: Any) -> bool:
        """Return whether every rank has the same value."""
        return self.total(int(value == self.broadcast(value))) == self.count

    def broadcast(self, value: Any) -> Any:
        """Return rank 0's value."""
        box = [value]
        if self.count > 1:
            distributed.broadcast_object_list(box, device=self.device)
        return box[0]


def world_size() -> int:
    """Return the number of ranks on all machines."""
    return int(os.environ.get("WORLD_SIZE", "1"))


def local_world_size() -> int:
    """Return the number of ranks on this machine."""
    return int(os.environ.get("LOCAL_WORLD_SIZE", "1"))


@contextlib.contextmanager
def join_ranks(device_name: str) -> Iterator[Ranks]:
    """Join the process group for a block, if there are other ranks.

    Args:
        device_name: "cpu", "cuda" or "auto".

    Raises:
        MexitrainError: If this rank has no GPU of its own, or contact with another rank is lost.
    """
    device = _pick_device(device_name)
    if world_size() == 1:
        yield Ranks(0, 1, device)
        return
    if device.type == "cuda":
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Ranks(distributed.get_rank(), distributed.get_world_size(), device)
    except RuntimeError as error:
        # Gloo's errors have no class of their own.
        if not isinstance(error, distributed.DistError) and "gloo" not in str(error):
            raise
        raise MexitrainError(
            f"lost contact with another rank, which has stopped or failed. {_ADVICE}"
        ) from error
    finally:
        distributed.destroy_process_group()


def _pick_device(name: str) -> torch.device:
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise MexitrainError('device: torch finds no CUDA device here. Use "cpu" or "auto"')
    local_rank, gpus = int(os.environ.get("LOCAL_RANK", "0")), torch.cuda.device_count()
    # Every rank of the machine refuses, so that none is left waiting for the others.
    if (ranks := max(local_world_size(), local_rank + 1)) > gpus:
        raise MexitrainError(
            f"device: this machine runs {ranks} ranks, but torch finds only {gpus} GPU{'s' * (gpus != 1)}, "
            f'and each rank needs its own. Give torchrun --nproc-per-node {gpus}, or use device = "cpu"'
        )
    return torch.device("cuda", local_rank)
