"""Claiming a folder for a run: new, resumed or overwritten. Only what a run wrote is ever replaced."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import filelock

from mexitrain_env.bots.loading import file_of
from mexitrain_env.bots.model import Model
from mexitrain_env.bots.model_file import TrainerState, read_checkpoint
from mexitrain_env.bots.run_folder import BEST_RIVAL, CHECKPOINTS, checkpoint_path, list_checkpoints
from mexitrain_env.errors import MexitrainError, shown
from mexitrain_env.files import HALF_WRITTEN, check_writable, write_atomically

from .config import FREE_ON_RESUME, Recipe, first_difference, load_recipe, recipe_as_toml
from .fine_tuning import load_init
from .opponents import Opponents, names_in

CONFIG = "config.toml"
CURVE = "learning-curve.png"
TENSORBOARD = "tensorboard"
EVENTS_SUFFIX = ".mexitrain"  # It tells a run's event files from any that the user keeps beside them.
STATE_VERSION = 1

_EVENT_FILES = (
    f"events.out.tfevents.*{EVENTS_SUFFIX}",
    f"events.out.tfevents.{'[0-9]' * 19}",
)  # now, and in 1.x
_LOCK = ".lock"


class Start(NamedTuple):
    """Where training begins: at a checkpoint, at a recipe's `init`, which has no state, or at neither."""

    rival: Model | None
    state: TrainerState | None

    @property
    def steps(self) -> int:
        """The steps that have been trained already."""
        return self.state.values["steps"] if self.state else 0


def recipe_in(folder: Path) -> Recipe | None:
    """Return the recipe of the run in a folder, or None if none can be read."""
    try:
        return load_recipe(folder / CONFIG)
    except MexitrainError:
        return None


def edition_of(stored: Recipe, editions: Sequence[Recipe]) -> Recipe:
    """Return the version of a shipped recipe that matches a run's stored one, or the first if none does.

    An exact match wins. Failing that, the players' paths are ignored, since their files may have moved.
    """
    for ignored in (FREE_ON_RESUME, (*FREE_ON_RESUME, *names_in(stored), "init")):
        for recipe in editions:
            if not first_difference(recipe, stored, ignored):
                return recipe
    return editions[0]


@contextlib.contextmanager
def claim(folder: Path, opponents: Opponents, resume: bool, overwrite: bool) -> Iterator[Start]:
    """Prepare a run folder, and lock it against other runs for a block.

    Args:
        folder: The run folder.
        opponents: The recipe, with its players.
        resume: Whether to go on from the folder's newest checkpoint.
        overwrite: Whether to delete the run that is in the folder.

    Yields:
        Where training begins.

    Raises:
        MexitrainError: If the folder cannot be used in that way. It is left as it was.
    """
    recipe = opponents.recipe
    stored = _stored_recipe(folder, recipe)
    if stored and not (resume or overwrite):
        raise MexitrainError(
            f"{folder}: already holds a run. Add --resume or --overwrite, or choose a new --out"
        )
    init = None if resume and list_checkpoints(folder) else load_init(recipe)
    keeps_config = stored is not None and not _is_as_written(folder / CONFIG, stored)
    if stored and overwrite:
        _check_overwrite(folder, opponents, stored if keeps_config else recipe)
    for path in (folder / BEST_RIVAL, folder / CURVE, checkpoint_path(folder, 0)):
        check_writable(path)
    folder.mkdir(parents=True, exist_ok=True)
    with _locked(folder):
        start = Start(init, None)
        if overwrite:
            for path in _files_of_run(folder):
                path.unlink(missing_ok=True)
        elif stored:
            start = _newest_checkpoint(folder) or start
            _check_resumable(folder, recipe, stored, opponents, start.state)
        for leftover in [*folder.glob(HALF_WRITTEN), *(folder / CHECKPOINTS).glob(HALF_WRITTEN)]:
            leftover.unlink()
        if not keeps_config:
            write_atomically(folder / CONFIG, recipe_as_toml(recipe).encode())
        yield start


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    try:
        lock = filelock.FileLock(folder / _LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise MexitrainError(
            f"{folder}: another run is writing there. Stop it, or choose a new --out"
        ) from None
    with lock:
        yield


def _stored_recipe(folder: Path, recipe: Recipe) -> Recipe | None:
    """Return the recipe of the run that is in the folder, or None if the folder is new or empty."""
    if all(path.name == _LOCK or path.match(HALF_WRITTEN) for path in folder.glob("*")):
        return None
    try:
        if not (folder / CONFIG).exists():
            raise MexitrainError(f"it has no {CONFIG}")
        stored = load_recipe(folder / CONFIG)
        # A recipe alone is the user's, unless it is all that this very run wrote before it was killed.
        has_begun = list_checkpoints(folder) or _event_files(folder)
        is_alone = not any((folder / name).exists() for name in (BEST_RIVAL, CURVE))
        if not has_begun and not (is_alone and _is_as_written(folder / CONFIG, recipe)):
            raise MexitrainError(f"its {CONFIG} was not written by a run")
    except MexitrainError as cause:
        raise MexitrainError(
            f"{folder}: is not empty and not a run folder ({cause}). "
            f"Choose a new --out, such as {folder / 'run'}"
        ) from None
    return stored


def _is_as_written(config: Path, recipe: Recipe) -> bool:
    return config.read_bytes() == recipe_as_toml(recipe).encode()


def _event_files(folder: Path) -> list[Path]:
    return [path for pattern in _EVENT_FILES for path in (folder / TENSORBOARD).glob(pattern)]


def _files_of_run(folder: Path) -> list[Path]:
    """List what a run wrote. Event files come last, so that a half-deleted run is still recognised."""
    return [folder / BEST_RIVAL, folder / CURVE, *list_checkpoints(folder).values(), *_event_files(folder)]


def _check_overwrite(folder: Path, opponents: Opponents, config_afterwards: Recipe) -> None:
    recipe = opponents.recipe
    if first_difference(recipe, config_afterwards):
        raise MexitrainError(
            f"{folder / CONFIG}: has been edited, and this run would replace it with other settings. "
            "Choose a new --out, or train with that file as it is"
        )
    doomed = {os.path.realpath(path) for path in _files_of_run(folder)}
    files = [(name, player.file) for name, player in opponents.by_name.items()]
    if recipe.init:
        files.append((recipe.init, file_of(recipe.init)))
    for name, file in files:
        if file and os.path.realpath(file) in doomed:
            raise MexitrainError(
                f"{name}: this run reads it, and --overwrite would delete it. Choose a new --out"
            )


def _check_resumable(
    folder: Path, recipe: Recipe, stored: Recipe, opponents: Opponents, state: TrainerState | None
) -> None:
    """Refuse changed settings or players. Players are compared by name in a run with no checksums."""
    recorded = state.values.get("checksums") if state else None
    by_checksum = (*names_in(recipe), "init") if recorded or not state else ()
    try:
        if difference := first_difference(recipe, stored, (*FREE_ON_RESUME, *by_checksum)):
            key, given, original = difference
            raise MexitrainError(f"{key} is {shown(given)}, but the run began with {shown(original)}")
        if recorded:
            opponents.check_same_as(recorded)
        # The file behind an unchanged `init` is no longer needed.
        if recorded and recipe.init != stored.init:
            init = load_init(recipe)
            if (init and init.checksum) != recorded["init"]:
                raise MexitrainError(
                    f"init is {shown(recipe.init)}, but the run began with {shown(stored.init)}"
                )
    except MexitrainError as error:
        raise MexitrainError(
            f"{folder}: cannot resume: {error}. Use the settings and players in its {CONFIG}, or choose a "
            f"new --out. Only these may change: {', '.join(FREE_ON_RESUME)}"
        ) from None


def _newest_checkpoint(folder: Path) -> Start | None:
    checkpoints = list_checkpoints(folder)
    if not checkpoints:
        return None
    newest = checkpoints[max(checkpoints)]
    advice = "Move it away to resume from the checkpoint before it"
    try:
        rival, state = read_checkpoint(newest)
    except MexitrainError as error:
        raise MexitrainError(f"{error}. {advice}") from None
    if state is None:
        raise MexitrainError(f"{newest}: is an exported rival, without the trainer's state. {advice}")
    if state.values.get("version") != STATE_VERSION:
        raise MexitrainError(f"{newest}: was written by a newer release. Upgrade mexitrain")
    return Start(rival, state)
