"""From a recipe to a finished or stopped run."""

from __future__ import annotations

import contextlib
import enum
from pathlib import Path

import psutil
import torch

from mexitrain_env import Rules, load_bot
from mexitrain_env.encoding.feature_names import FEATURE_COUNT
from mexitrain_env.encoding.layout import Layout
from mexitrain_env.errors import MexitrainError

from .ranks import join_ranks, rank_count
from .recipe import Recipe, SB3Recipe
from .run import Run, progress_bar, stop_requests
from .run_folder import claim
from .selfplay import trainer as selfplay
from .selfplay.matchmaking import tables_of
from .selfplay.rollout import MOVES_PER_ROUND


class Outcome(enum.Enum):
    FINISHED = enum.auto()
    STOPPED = enum.auto()
    NOT_THE_WRITER = enum.auto()


def launch(recipe: Recipe, folder: Path, resume: bool = False, overwrite: bool = False) -> Outcome:
    _check_before_any_work(recipe)
    torch.set_num_threads(recipe.threads)
    with contextlib.ExitStack() as stack:
        stop = stack.enter_context(stop_requests())
        ranks = stack.enter_context(join_ranks(recipe.device))
        run = state = refusal = None
        if ranks.rank == 0:
            try:
                state = stack.enter_context(claim(folder, recipe, resume, overwrite))
                run = Run(folder, recipe, state, stack.enter_context(progress_bar()))
            except (MexitrainError, OSError) as error:
                refusal = str(error)
        state, refusal = ranks.from_first((state, refusal))
        if refusal:
            raise MexitrainError(refusal)
        if isinstance(recipe, SB3Recipe):
            from .sb3 import trainer as sb3  # Slow to import.

            assert run is not None
            steps = sb3.train(recipe, state, run, ranks.device, stop)
        else:
            steps = selfplay.train(recipe, state, run, ranks, stop)
        if run is None:
            return Outcome.NOT_THE_WRITER
        run.save_curve()
        return Outcome.FINISHED if steps >= recipe.steps else Outcome.STOPPED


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


def _check_before_any_work(recipe: Recipe) -> None:
    _check_memory(recipe)
    own_table = [recipe.rules.to_rules()]
    _check_bot("evaluation.against", recipe.evaluation.against, own_table)
    if isinstance(recipe, SB3Recipe):
        if rank_count() > 1:
            raise MexitrainError('trainer: "sb3" runs in one process. Use a "selfplay" recipe under torchrun')
        _check_bot("sb3.opponents", recipe.sb3.opponents, own_table)
    else:
        tables = tables_of(recipe)
        for name in recipe.opponents.bots:
            _check_bot(f"opponents.bots.{name}", name, tables)


def _check_bot(key: str, name: str, tables: list[Rules]) -> None:
    try:
        bot = load_bot(name)
        for rules in tables:
            bot.check_table(rules)
    except MexitrainError as error:
        raise MexitrainError(f"{key}: {error}") from None
