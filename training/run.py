"""What both trainers do around their loops: show progress, log, evaluate, save and call back."""

from __future__ import annotations

import contextlib
import dataclasses
import io
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from rich.console import Console
from rich.progress import Progress, TextColumn, TimeElapsedColumn
from torch.utils.tensorboard import SummaryWriter

from mexitrain_env import __version__, signals
from mexitrain_env.bots.compiled import CompiledBot
from mexitrain_env.bots.model import Model
from mexitrain_env.bots.model_file import TrainerState, write_model
from mexitrain_env.bots.run_folder import BEST_RIVAL, checkpoint_path
from mexitrain_env.errors import MexitrainError, printable
from mexitrain_env.evaluation import evaluate
from mexitrain_env.files import write_atomically

from .config import Recipe, seed_for, settings_of
from .opponents import Opponents
from .run_folder import CURVE, EVENTS_SUFFIX, STATE_VERSION, TENSORBOARD, Start

Callback: TypeAlias = Callable[[int, dict[str, float]], object]
History: TypeAlias = list[dict[str, float]]  # each evaluated checkpoint's steps, margin, low and high


class Diverged(MexitrainError):
    """The loss is no longer a finite number."""

    def __str__(self) -> str:
        return (
            f"the loss became NaN or infinite after {self.args[0]:,} steps. Checkpoints saved so far are "
            "intact. Train again with a lower ppo.learning_rate"
        )


class _Update(NamedTuple):
    """The run as it stood after a whole update. It never changes, so it can be saved at any moment."""

    steps: int
    rival: Model
    state: TrainerState
    history: History


class Run:
    """The only writer of a run folder while it trains. `open_run` makes one."""

    def __init__(
        self,
        folder: Path,
        opponents: Opponents,
        start: Start,
        threads: int,
        callback: Callback | None,
        progress: Progress,
        events: SummaryWriter,
    ) -> None:
        self._folder, self._threads, self._callback = folder, threads, callback
        self._progress, self._events = progress, events
        self._recipe = recipe = opponents.recipe
        self._settings = settings_of(recipe)
        self._against = opponents.by_name[recipe.evaluation.against]
        self._checksums = opponents.record() | {"init": start.rival and start.rival.checksum}
        self._selection_seed = seed_for(recipe.seed, "selection")
        self._latest: _Update | None = None
        if start.rival and start.state:
            values = start.state.values
            self._checksums["init"] = values.get("checksums", {}).get("init")
            # A run's checkpoints must all be compared on the same deals, which version 1 did not record.
            self._selection_seed = values.get("selection_seed", seed_for("selection"))
            self._latest = _Update(start.steps, start.rival, start.state, values["history"])
        self._saved = self._latest
        self._task = progress.add_task("training", total=recipe.steps, completed=start.steps, speed="")
        self._timed = start.steps, time.perf_counter()

    @property
    def steps(self) -> int:
        """The steps trained so far."""
        return self._latest.steps if self._latest else 0

    @property
    def history(self) -> History:
        """The results of the checkpoints that have been evaluated."""
        return self._latest.history if self._latest else []

    def advance(self, steps: int, rival: Model, state: TrainerState, scalars: Mapping[str, float]) -> bool:
        """Take note of an update: log it, checkpoint it if that is due, and call the callback.

        Args:
            steps: The steps trained so far. A run with an `init` also reports its starting point, as 0.
            rival: The policy. The trainer must not change its arrays afterwards, nor those of `state`.
            state: The rest of what resuming needs.
            scalars: The trainer's metrics.

        Returns:
            Whether training should go on.
        """
        provenance = {"mexitrain": __version__, "steps": steps, "recipe": self._settings}
        self._latest = _Update(steps, dataclasses.replace(rival, provenance=provenance), state, self.history)
        metrics = self.log(steps, scalars) if steps else {}
        metrics |= self.checkpoint_if_due()
        signals.check()  # A library may have swallowed the KeyboardInterrupt.
        if self._callback is None or not steps:
            return True
        try:
            answer: Any = self._callback(steps, metrics)
        except Exception as error:
            error.add_note(
                f"train's callback raised this at {steps:,} steps. The run is saved in {self._folder}. "
                "To go on, call train again with resume=True."
            )
            raise
        # A comparison of NumPy or torch numbers gives a scalar of that library.
        return (answer.item() if getattr(answer, "shape", None) == () else answer) is not False

    def log(self, steps: int, scalars: Mapping[str, float]) -> dict[str, float]:
        """Show and log an update's metrics, and return them with the speed added."""
        (steps_before, then), now = self._timed, time.perf_counter()
        speed = (steps - steps_before) / (now - then)
        self._timed = steps, now
        self._progress.update(self._task, completed=steps, speed=f"{speed:,.0f} steps/s")
        return self._write_events(steps, {**scalars, "time/steps_per_second": speed})

    def checkpoint_if_due(self) -> dict[str, float]:
        """Evaluate and save the latest update if it is time to, and return the metrics of that evaluation."""
        latest, settings = self._latest, self._recipe.evaluation
        if latest is None or not self._is_due(latest):
            return {}
        result = evaluate(
            CompiledBot("checkpoint", latest.rival),
            self._against,
            rules=latest.rival.rules,
            matches=settings.matches,
            seed=self._selection_seed,
            threads=self._threads,
        )
        low, high = result.margin_ci
        with signals.deferred():
            if is_best := all(result.margin > point["margin"] for point in latest.history):
                write_model(self._folder / BEST_RIVAL, latest.rival)
            point = {"steps": latest.steps, "margin": result.margin, "low": low, "high": high}
            self._latest = latest._replace(history=[*latest.history, point])
            self.save()
        with contextlib.suppress(OSError):  # The terminal may have gone.
            self._progress.console.print(
                f"{latest.steps:>13,} steps: margin {result.margin:+6.2f} [{low:+.2f}, {high:+.2f}], "
                f"wins {result.win_rate:.0%} against {printable(settings.against)}"
                + ("  (best)" if is_best else "")
            )
        self._timed = latest.steps, time.perf_counter()
        return self._write_events(
            latest.steps, {"strength/margin": result.margin, "strength/win_rate": result.win_rate}
        )

    def save(self) -> None:
        """Write the latest update as a checkpoint, unless it is saved already.

        It is not evaluated, so a stop is quick, and does not affect which checkpoint is the best.
        """
        latest = self._latest
        if latest is None or latest is self._saved:
            return
        if not latest.history:
            write_model(self._folder / BEST_RIVAL, latest.rival)
        values = latest.state.values | {
            "version": STATE_VERSION,
            "steps": latest.steps,
            "history": latest.history,
            "checksums": self._checksums,
            "selection_seed": self._selection_seed,
        }
        path = checkpoint_path(self._folder, latest.steps)
        write_model(path, latest.rival, TrainerState(values, latest.state.tensors))
        self._saved = latest

    def _write_events(self, steps: int, scalars: Mapping[str, float]) -> dict[str, float]:
        metrics = {tag: float(value) for tag, value in scalars.items()}
        try:
            with signals.deferred():
                for tag, value in metrics.items():
                    self._events.add_scalar(tag, value, steps)
        except OSError as error:
            raise MexitrainError(
                f"{self._folder / TENSORBOARD}: cannot be written: {error.strerror}. Free some space"
            ) from None
        return metrics

    def _is_due(self, update: _Update) -> bool:
        every, last = self._recipe.evaluation.every, update.history[-1]["steps"] if update.history else 0
        if update.history and update.steps == last:
            return False
        # A run is also evaluated at its end, and at step 0, where an `init` sets the result to beat.
        return update.steps // every > last // every or not 0 < update.steps < self._recipe.steps


@contextlib.contextmanager
def open_run(
    folder: Path, opponents: Opponents, start: Start, threads: int, callback: Callback | None, quiet: bool
) -> Iterator[Run]:
    """Yield the `Run` for a claimed folder. However the block ends, its last whole update is saved.

    Args:
        folder: The run folder.
        opponents: The recipe's players.
        start: Where training begins.
        threads: The threads for evaluation.
        callback: The user's function to call after each update, if any.
        quiet: Whether to print nothing.
    """
    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True, quiet=quiet)
    columns = (*Progress.get_default_columns(), TimeElapsedColumn(), TextColumn("{task.fields[speed]}"))
    progress = Progress(*columns, console=console, refresh_per_second=2, disable=quiet)
    # The purge step has TensorBoard drop what a killed run logged after its last checkpoint.
    events = SummaryWriter(
        str(folder / TENSORBOARD), purge_step=start.steps + 1, flush_secs=5, filename_suffix=EVENTS_SUFFIX
    )
    run = Run(folder, opponents, start, threads, callback, progress, events)
    try:
        progress.start()
        yield run
    except KeyboardInterrupt as stop:
        saved = f"and saved in {folder}, at {run.steps:,} steps" if run.steps else "before the first update"
        stop.add_note(f"Stopped {saved}. To go on, run the same command with --resume.")
        raise
    finally:
        with signals.deferred():
            try:
                run.save()
            finally:
                for close in (events.close, progress.stop):
                    with contextlib.suppress(OSError):
                        close()
            if run.history:
                write_atomically(folder / CURVE, draw_curve(run.history, opponents.recipe))


def draw_curve(history: History, recipe: Recipe) -> bytes:
    """Return a PNG of each checkpoint's margin, with its 95% interval."""
    steps, margins, lows, highs = (
        [point[key] for point in history] for key in ("steps", "margin", "low", "high")
    )
    figure = Figure(figsize=(7, 4), dpi=120, layout="constrained")
    axes = figure.subplots()
    axes.axhline(0, color="0.5", linewidth=0.8)
    axes.fill_between(steps, lows, highs, alpha=0.25, linewidth=0, label="95% interval")
    axes.plot(steps, margins, marker="o", markersize=4, label="checkpoint")
    axes.set(xlabel="training steps", ylabel="margin (pips a round)", xlim=(0, None))
    axes.set_title(f"Strength against {printable(recipe.evaluation.against)}", parse_math=False)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, loc="best")
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
