"""Claiming a folder for a run: new, resumed or overwritten."""

from __future__ import annotations

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

import filelock

from mexitrain_env.bots.rival_file import TrainerState, read_checkpoint
from mexitrain_env.bots.run_folder import BEST_RIVAL, CHECKPOINTS, list_checkpoints
from mexitrain_env.errors import MexitrainError
from mexitrain_env.files import write_atomically

from .recipe import Recipe
from .recipe_files import check_fits_run, load_recipe, recipe_as_toml

CONFIG = "config.toml"
CURVE = "learning-curve.png"
TENSORBOARD = "tensorboard"
STATE_VERSION = 1

_LOCK = ".lock"
_HALF_WRITTEN = ".*.partial"


@contextlib.contextmanager
def claim(folder: Path, recipe: Recipe, resume: bool, overwrite: bool) -> Iterator[TrainerState | None]:
    """Hold the folder against other runs, and give the state to go on from, if there is one."""
    folder.mkdir(parents=True, exist_ok=True)
    _check_contents(folder, resume, overwrite)
    lock = filelock.FileLock(folder / _LOCK)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise MexitrainError(
            f"{folder}: another run is writing there. Stop it, or choose a new --out"
        ) from None
    try:
        state = None
        if overwrite:
            _clear(folder)
        elif (folder / CONFIG).exists():
            check_fits_run(recipe, load_recipe(folder / CONFIG), folder)
            state = _newest_state(folder)
        for leftover in [*folder.glob(_HALF_WRITTEN), *(folder / CHECKPOINTS).glob(_HALF_WRITTEN)]:
            leftover.unlink()
        write_atomically(folder / CONFIG, recipe_as_toml(recipe).encode())
        yield state
    finally:
        lock.release()


def _check_contents(folder: Path, resume: bool, overwrite: bool) -> None:
    if all(path.name == _LOCK or path.match(_HALF_WRITTEN) for path in folder.iterdir()):
        return
    try:
        load_recipe(folder / CONFIG)
    except MexitrainError as error:
        cause = error if (folder / CONFIG).exists() else f"it has no {CONFIG}"
        raise MexitrainError(
            f"{folder}: is not empty and not a run folder ({cause}). Choose a new --out"
        ) from None
    if not (resume or overwrite):
        raise MexitrainError(
            f"{folder}: already holds a run. Add --resume or --overwrite, or choose a new --out"
        )


def _clear(folder: Path) -> None:
    """Remove what a run writes, and leave whatever else the user keeps there."""
    for checkpoint in list_checkpoints(folder).values():
        checkpoint.unlink()
    shutil.rmtree(folder / TENSORBOARD, ignore_errors=True)
    for name in (BEST_RIVAL, CURVE):
        (folder / name).unlink(missing_ok=True)


def _newest_state(folder: Path) -> TrainerState | None:
    checkpoints = list_checkpoints(folder)
    if not checkpoints:
        return None
    newest = checkpoints[max(checkpoints)]
    advice = "Move it away to resume from the checkpoint before it"
    try:
        state = read_checkpoint(newest)[1]
    except MexitrainError as error:
        raise MexitrainError(f"{error}. {advice}") from None
    if state is None:
        raise MexitrainError(f"{newest}: is an exported rival, without the trainer's state. {advice}")
    if state.values.get("version") != STATE_VERSION:
        raise MexitrainError(f"{newest}: was written by a newer release. Upgrade mexitrain")
    return state
