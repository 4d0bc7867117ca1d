"""Where a training run keeps its policies."""

from __future__ import annotations

from pathlib import Path

BEST_RIVAL = "rival.safetensors"
CHECKPOINTS = "checkpoints"


def checkpoint_path(run: Path, steps: int) -> Path:
    return run / CHECKPOINTS / f"step-{steps:012d}.safetensors"


def list_checkpoints(run: Path) -> dict[int, Path]:
    """A run's checkpoints by their training steps, oldest first."""
    paths = sorted((run / CHECKPOINTS).glob("step-" + "[0-9]" * 12 + ".safetensors"))
    return {int(path.stem.removeprefix("step-")): path for path in paths}


def policy_files(run: Path) -> list[Path]:
    """Its best rival and its checkpoints."""
    return [run / BEST_RIVAL, *list_checkpoints(run).values()]
