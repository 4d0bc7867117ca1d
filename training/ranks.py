"""This process's place among those that `torchrun` started. Alone, it is rank 0 of 1."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Iterator
from typing import Any

import torch
from torch import distributed

from mexitrain_env.errors import MexitrainError

from .torch_state import pick_device

_ADVICE = "To go on from the last checkpoint, start every node again with --resume"


@dataclasses.dataclass(frozen=True)
class Ranks:
    rank: int
    count: int
    device: torch.device
    launcher: int = dataclasses.field(default_factory=os.getppid)

    def total(self, number: int) -> int:
        """The sum over the ranks."""
        # A killed torchrun leaves its workers running, and rank 0 would go on holding the run folder.
        if distributed.is_torchelastic_launched() and os.getppid() != self.launcher:
            raise MexitrainError(f"torchrun has gone. {_ADVICE}")
        if self.count == 1:
            return number
        summed = torch.tensor(number, dtype=torch.int64, device=self.device)
        distributed.all_reduce(summed)
        return int(summed)

    def agree_on(self, value: Any) -> bool:
        return self.total(int(value == self.from_first(value))) == self.count

    def from_first(self, value: Any) -> Any:
        """Rank 0's value, so that the others need not see its disk."""
        box = [value]
        if self.count > 1:
            distributed.broadcast_object_list(box, device=self.device)
        return box[0]


def rank_count() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


@contextlib.contextmanager
def join_ranks(device_name: str) -> Iterator[Ranks]:
    device = pick_device(device_name, int(os.environ.get("LOCAL_RANK", "0")))
    if rank_count() == 1:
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
