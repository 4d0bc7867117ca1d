"""This process's place among those that `torchrun` started. Alone, it is rank 0 of 1."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import distributed

from .torch_state import pick_device


@dataclasses.dataclass(frozen=True)
class Ranks:
    rank: int
    count: int
    device: torch.device

    def total(self, numbers: Sequence[int]) -> list[int]:
        """Each number, summed over the ranks."""
        if self.count == 1:
            return list(numbers)
        sums = torch.tensor(numbers, dtype=torch.int64, device=self.device)
        distributed.all_reduce(sums)
        return sums.tolist()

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
    finally:
        distributed.destroy_process_group()
