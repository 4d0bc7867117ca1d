"""Where a training run keeps its policies, in our own run folders and in those of SB3's callbacks."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ..errors import MexitrainError

BEST_RIVAL = "rival.safetensors"
CHECKPOINTS = "checkpoints"

_SB3_BEST = "best_model.zip"  # as EvalCallback names it
_SB3_CHECKPOINT = re.compile(r"(?P<prefix>.*)_(?P<steps>[0-9]+)_steps\.zip")  # as CheckpointCallback does


def checkpoint_path(run: Path, steps: int) -> Path:
    """Return where a run saves its checkpoint for this many steps."""
    return run / CHECKPOINTS / f"step-{steps:012d}.safetensors"


def list_checkpoints(run: Path) -> dict[int, Path]:
    """Return the checkpoints that our own trainers saved, by their training steps, oldest first."""
    paths = sorted((run / CHECKPOINTS).glob("step-" + "[0-9]" * 12 + ".safetensors"))
    return {int(path.stem.removeprefix("step-")): path for path in paths}


def playable_checkpoints(folder: Path) -> dict[int, Path]:
    """Return the checkpoints of a run folder or of a `CheckpointCallback` folder, by steps, oldest first.

    Raises:
        MexitrainError: If the folder has SB3 checkpoints of several models.
    """
    if own := list_checkpoints(folder):
        return own
    found = _sb3_checkpoints(folder)
    if len(prefixes := sorted({match["prefix"] for match in found})) > 1:
        raise MexitrainError(
            f"{folder}: has the checkpoints of several models ({', '.join(prefixes)}). "
            "Give the path of one zip, or move each model's checkpoints to a folder of their own"
        )
    return dict(sorted((int(match["steps"]), folder / match.string) for match in found))


def main_policy(folder: Path) -> Path | None:
    """Return the file that a folder stands for: its best policy, or else its newest SB3 checkpoint."""
    for name in (BEST_RIVAL, _SB3_BEST):
        if os.path.exists(folder / name):
            return folder / name
    return list(playable_checkpoints(folder).values())[-1] if _sb3_checkpoints(folder) else None


def statistics_beside(checkpoint: Path) -> Path | None:
    """Return the file that `CheckpointCallback(save_vecnormalize=True)` saved with a checkpoint, if any."""
    if match := _SB3_CHECKPOINT.fullmatch(checkpoint.name):
        path = checkpoint.with_name(f"{match['prefix']}_vecnormalize_{match['steps']}_steps.pkl")
        return path if os.path.isfile(path) else None
    return None


def policy_files(run: Path) -> list[Path]:
    """Return every file in a folder that a policy may be read from, so that no output replaces one."""
    zips = [run / match.string for match in _sb3_checkpoints(run)]
    statistics = filter(None, map(statistics_beside, zips))
    return [run / BEST_RIVAL, run / _SB3_BEST, *list_checkpoints(run).values(), *zips, *statistics]


def _sb3_checkpoints(folder: Path) -> list[re.Match[str]]:
    # macOS leaves a "._" file beside each file that it copies to another file system.
    names = (path.name for path in folder.glob("*_steps.zip") if not path.name.startswith("._"))
    return [match for name in names if (match := _SB3_CHECKPOINT.fullmatch(name))]
