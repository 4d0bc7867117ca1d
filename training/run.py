"""What both trainers do around their loops: show progress, log, evaluate and save."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from rich.console import Console
from rich.progress import Progress, TextColumn, TimeElapsedColumn

from mexitrain_env import __version__
from mexitrain_env.bots.compiled import CompiledBot
from mexitrain_env.bots.model import Model
from mexitrain_env.bots.model_file import TrainerState, save_rival
from mexitrain_env.bots.run_folder import BEST_RIVAL, checkpoint_path
from mexitrain_env.evaluation import evaluate
from mexitrain_env.files import write_atomically

from .curve import draw_curve
from .event_log import EventLog
from .opponents import Opponents
from .recipe import Recipe
from .recipe_files import settings_of
from .run_folder import CURVE, STATE_VERSION, TENSORBOARD, Start
from .seeds import SELECTION_SEED


class _Update(NamedTuple):
    """The run as it stood after a whole update. It is never changed, so it can be saved at any moment."""

    steps: int
    rival: Model
    state: TrainerState
    history: list[dict[str, float]]  # of the checkpoints that have been evaluated


class Run:
    """The one writer of a run folder."""

    def __init__(
        self, folder: Path, recipe: Recipe, opponents: Opponents, start: Start, progress: Progress
    ) -> None:
        self._folder, self._recipe, self._progress = folder, recipe, progress
        self._against = opponents.by_name[recipe.evaluation.against]
        self._checksums = opponents.record() | {"init": start.rival and start.rival.checksum}
        self._latest: _Update | None = None
        if start.rival and start.state:
            values = start.state.values
            self._checksums["init"] = values.get("checksums", {}).get("init")
            self._latest = _Update(values["steps"], start.rival, start.state, values["history"])
        self._saved = self._latest
        steps = self._latest.steps if self._latest else 0
        self._task = progress.add_task("training", total=recipe.steps, completed=steps, speed="")
        self._events = EventLog(folder / TENSORBOARD, steps)
        self._logged = steps, time.perf_counter()

    def advance(self, steps: int, rival: Model, state: TrainerState, scalars: Mapping[str, float]) -> None:
        """Take note of an update. The trainer must not change these arrays afterwards."""
        provenance = {"mexitrain": __version__, "steps": steps, "recipe": settings_of(self._recipe)}
        history = self._latest.history if self._latest else []
        self._latest = _Update(steps, dataclasses.replace(rival, provenance=provenance), state, history)
        if scalars:
            self.log(steps, scalars)
        self.checkpoint_if_due()

    def log(self, steps: int, scalars: Mapping[str, float]) -> None:
        (steps_before, then), now = self._logged, time.perf_counter()
        speed = (steps - steps_before) / (now - then)
        self._logged = steps, now
        self._events.add(steps, {**scalars, "time/steps_per_second": speed})
        self._progress.update(self._task, completed=steps, speed=f"{speed:,.0f} steps/s")

    def checkpoint_if_due(self) -> None:
        """Evaluate the latest update, save it, and make it the run's rival if it is the best so far."""
        latest, settings = self._latest, self._recipe.evaluation
        if latest is None or not self._is_due(latest):
            return
        result = evaluate(
            CompiledBot("checkpoint", latest.rival),
            self._against,
            rules=latest.rival.rules,
            matches=settings.matches,
            seed=SELECTION_SEED,
            threads=self._recipe.threads,
        )
        low, high = result.margin_ci
        if is_best := all(result.margin > point["margin"] for point in latest.history):
            save_rival(self._folder / BEST_RIVAL, latest.rival)
        point = {"steps": latest.steps, "margin": result.margin, "low": low, "high": high}
        self._latest = latest._replace(history=[*latest.history, point])
        self.save()
        self._events.add(
            latest.steps, {"strength/margin": result.margin, "strength/win_rate": result.win_rate}
        )
        self._progress.console.print(
            f"{latest.steps:>13,} steps: margin {result.margin:+6.2f} [{low:+.2f}, {high:+.2f}], "
            f"wins {result.win_rate:.0%} against {settings.against}" + ("  (best)" if is_best else "")
        )
        self._logged = latest.steps, time.perf_counter()

    def save(self) -> int | None:
        """Write the latest update as a checkpoint, and return its steps.

        It is not evaluated, so a stop is quick and leaves no mark on the finished run.
        """
        latest = self._latest
        if latest is None:
            return None
        if latest is not self._saved:
            if not latest.history:
                save_rival(self._folder / BEST_RIVAL, latest.rival)
            values = {"version": STATE_VERSION, "steps": latest.steps, "history": latest.history}
            values = latest.state.values | values | {"checksums": self._checksums}
            path = checkpoint_path(self._folder, latest.steps)
            save_rival(path, latest.rival, TrainerState(values, latest.state.tensors))
            self._saved = latest
        return latest.steps

    def save_curve(self) -> None:
        if self._latest and self._latest.history:
            picture = draw_curve(self._latest.history, self._recipe.evaluation.against)
            write_atomically(self._folder / CURVE, picture)

    def _is_due(self, update: _Update) -> bool:
        """Step 0 is where a run with an `init` starts. Its result is the one to beat."""
        every, last = self._recipe.evaluation.every, update.history[-1]["steps"] if update.history else 0
        if update.history and update.steps == last:
            return False
        return update.steps // every > last // every or not 0 < update.steps < self._recipe.steps


def progress_bar() -> Progress:
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    columns = (*Progress.get_default_columns(), TimeElapsedColumn(), TextColumn("{task.fields[speed]}"))
    return Progress(*columns, console=console, refresh_per_second=2)
