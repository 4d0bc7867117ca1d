"""What both trainers do around their loops: show progress, log, evaluate and save."""

from __future__ import annotations

import contextlib
import dataclasses
import signal
import threading
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import Progress, TextColumn, TimeElapsedColumn

from mexitrain_env import Bot, __version__
from mexitrain_env.bots.rival import Rival
from mexitrain_env.bots.rival_file import TrainerState, save_rival
from mexitrain_env.bots.run_folder import BEST_RIVAL, checkpoint_path
from mexitrain_env.evaluation import evaluate
from mexitrain_env.files import write_atomically

from .curve import draw_curve
from .event_log import EventLog
from .recipe import Recipe
from .run_folder import CURVE, STATE_VERSION, TENSORBOARD
from .seeds import SELECTION_SEED


class Run:
    """The one writer of a run folder."""

    def __init__(self, folder: Path, recipe: Recipe, state: TrainerState | None, progress: Progress) -> None:
        self._folder, self._recipe, self._progress = folder, recipe, progress
        self._steps: int = state.values["steps"] if state else 0
        self._history: list[dict[str, float]] = state.values["history"] if state else []
        self._task = progress.add_task("training", total=recipe.steps, completed=self._steps, speed="")
        self._events = EventLog(folder / TENSORBOARD, self._steps)
        self._logged_at = time.perf_counter()

    def log(self, steps: int, scalars: Mapping[str, float]) -> None:
        now = time.perf_counter()
        speed = (steps - self._steps) / (now - self._logged_at)
        self._steps, self._logged_at = steps, now
        self._events.add(steps, {**scalars, "time/steps_per_second": speed})
        self._progress.update(self._task, completed=steps, speed=f"{speed:,.0f} steps/s")

    @property
    def checkpoint_due(self) -> bool:
        every = self._recipe.evaluation.every
        last = self._history[-1]["steps"] if self._history else 0
        return self._steps // every > last // every or self._steps >= self._recipe.steps

    def save(self, rival: Rival, state: TrainerState) -> None:
        """Write a checkpoint. One that is due is evaluated, and becomes the run's rival if it is the best."""
        recipe = self._recipe
        provenance = {"mexitrain": __version__, "steps": self._steps, "recipe": recipe.model_dump()}
        rival = dataclasses.replace(rival, provenance=provenance)
        # A stop between checkpoints is not evaluated, so that it leaves no mark on the finished run.
        is_best = self._evaluate(rival) if self.checkpoint_due else not self._history
        if is_best:
            save_rival(self._folder / BEST_RIVAL, rival)
        values = {"version": STATE_VERSION, "steps": self._steps, "history": self._history, **state.values}
        save_rival(checkpoint_path(self._folder, self._steps), rival, TrainerState(values, state.tensors))
        self._logged_at = time.perf_counter()

    def save_curve(self) -> None:
        if self._history:
            write_atomically(self._folder / CURVE, draw_curve(self._history, self._recipe.evaluation.against))

    def _evaluate(self, rival: Rival) -> bool:
        settings = self._recipe.evaluation
        result = evaluate(
            Bot("checkpoint", rival),
            settings.against,
            rules=rival.rules,
            matches=settings.matches,
            seed=SELECTION_SEED,
            threads=self._recipe.threads,
        )
        low, high = result.margin_ci
        is_best = all(result.margin > point["margin"] for point in self._history)
        self._history.append({"steps": self._steps, "margin": result.margin, "low": low, "high": high})
        self._events.add(
            self._steps, {"strength/margin": result.margin, "strength/win_rate": result.win_rate}
        )
        self._progress.console.print(
            f"{self._steps:>13,} steps: margin {result.margin:+6.2f} [{low:+.2f}, {high:+.2f}], "
            f"wins {result.win_rate:.0%} against {settings.against}" + ("  (best)" if is_best else "")
        )
        return is_best


def progress_bar() -> Progress:
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    columns = (*Progress.get_default_columns(), TimeElapsedColumn(), TextColumn("{task.fields[speed]}"))
    return Progress(*columns, console=console, refresh_per_second=2)


@contextlib.contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Turn Ctrl-C and SIGTERM into a flag, so that a trainer can finish its update and save."""
    requested = threading.Event()

    def request(*_: Any) -> None:
        requested.set()

    before = {number: signal.signal(number, request) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield requested
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
