"""From a recipe to a finished or stopped run."""

from __future__ import annotations

import contextlib
import functools
from pathlib import Path

import click
import psutil
import torch

from mexitrain_env import signals
from mexitrain_env.encoding.feature_names import FEATURE_COUNT
from mexitrain_env.encoding.layout import Layout
from mexitrain_env.errors import MexitrainError

from .opponents import Opponents
from .ranks import Ranks, join_ranks, rank_count
from .recipe import Recipe, SB3Recipe
from .run import Run, progress_bar
from .run_folder import Start, claim
from .selfplay import trainer as selfplay
from .selfplay.rollout import MOVES_PER_ROUND


def launch(
    recipe: Recipe, folder: Path, resume: bool = False, overwrite: bool = False, trust: bool = False
) -> bool:
    """Train to the end, and say whether this process is the one that wrote the folder.

    Whatever ends a run early, its last whole update is saved before the exception goes on.
    """
    _check_memory(recipe)
    if isinstance(recipe, SB3Recipe) and rank_count() > 1:
        raise MexitrainError('trainer: "sb3" runs in one process. Use a "selfplay" recipe under torchrun')
    opponents = Opponents.load(recipe, trust)
    torch.set_num_threads(recipe.threads)
    with contextlib.ExitStack() as stack:
        ranks = stack.enter_context(join_ranks(recipe.device))
        run = start = refusal = None
        if ranks.rank == 0:
            try:
                start = stack.enter_context(claim(folder, recipe, opponents, resume, overwrite))
                run = Run(folder, recipe, opponents, start, stack.enter_context(progress_bar()))
            except (MexitrainError, OSError) as error:
                refusal = str(error)
        start, refusal = ranks.from_first((start, refusal))
        if refusal:
            raise MexitrainError(refusal)
        if not ranks.agree_on(opponents.record()):
            raise MexitrainError("the ranks have different opponents. Give every machine the same files")
        if run:
            stack.enter_context(signals.saving_if_stopped(functools.partial(_save_early, run, folder)))
            run.checkpoint_if_due()  # A stop may have cut its evaluation short.
        _train(recipe, opponents, start, run, ranks)
        if run:
            run.save_curve()
        return run is not None


def _train(recipe: Recipe, opponents: Opponents, start: Start, run: Run | None, ranks: Ranks) -> None:
    if isinstance(recipe, SB3Recipe):
        from .sb3 import trainer as sb3  # Slow to import.

        assert run is not None
        sb3.train(recipe, opponents.by_name[recipe.sb3.opponents], start, run, ranks.device)
    else:
        selfplay.train(recipe, [opponents.by_name[name] for name in recipe.opponents.bots], start, run, ranks)


def _save_early(run: Run, folder: Path) -> None:
    steps = run.save()
    if signals.requested():
        saved = "before the first update" if steps is None else f"and saved in {folder}, at {steps:,} steps"
        click.echo(f"Stopped {saved}. To go on, run the same command with --resume.")
    run.save_curve()


def free_memory() -> int:
    return psutil.virtual_memory().available


def _check_memory(recipe: Recipe) -> None:
    """Roughly: an update holds its float32 inputs about twice over."""
    if isinstance(recipe, SB3Recipe):
        layout = Layout(recipe.sb3.observation, recipe.rules.players, recipe.rules.max_pip)
        key, floats = "sb3.games", recipe.sb3.games * recipe.sb3.steps_per_game * layout.size
    else:
        rounds = recipe.selfplay.rounds_per_update // rank_count()
        key, floats = "selfplay.rounds_per_update", rounds * MOVES_PER_ROUND * FEATURE_COUNT
    if 8 * floats > free_memory():
        raise MexitrainError(f"{key}: one update would need {floats / 2**27:,.0f} GiB of memory. Lower it")
