"""`train`: from a recipe to a finished or stopped run."""

from __future__ import annotations

import contextlib
import dataclasses
import importlib.util
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mexitrain_env import signals
from mexitrain_env.bots.bot import Bot
from mexitrain_env.bots.loading import resolve
from mexitrain_env.bots.run_folder import BEST_RIVAL
from mexitrain_env.encoding.feature_names import FEATURE_COUNT
from mexitrain_env.encoding.layout import Layout
from mexitrain_env.errors import MexitrainError, missing_extra, shown
from mexitrain_env.files import PathLike
from mexitrain_env.game.checks import check_switch
from mexitrain_env.schema import plain_name
from mexitrain_env.simulation.memory import check_memory
from mexitrain_env.simulation.threads import check_threads

if not all(map(importlib.util.find_spec, ("torch", "sb3_contrib", "tensorboard", "tomli_w"))):
    raise missing_extra("training", "train")

import torch

from .config import (
    Overrides,
    Recipe,
    SB3Recipe,
    leaves_rules_open,
    load_earlier_edition,
    load_recipe,
    settings_of,
)
from .distributed import Ranks, join_ranks, local_world_size, world_size
from .opponents import Opponents, rules_on_record, with_recorded_rules
from .run import Callback, History, Run, open_run
from .run_folder import Start, claim, edition_of, recipe_in
from .selfplay import trainer as selfplay
from .selfplay.matchmaking import check_tables
from .selfplay.rollout import MOVES_PER_ROUND

_PLAYER_KEYS = ("exploit", "evaluation.against", "sb3.opponents")


@dataclasses.dataclass(frozen=True)
class TrainResult:
    """What `train` returns.

    Attributes:
        steps: The steps trained so far, including those before a resume.
        best: The rival file of the best checkpoint, which `load_bot` and `evaluate` take.
        history: A dict for each evaluated checkpoint: its `steps`, its `margin`, and the `low` and `high`
            ends of the 95% interval. These deals picked `best`, so evaluate it on others to report it.
        settings: Every setting of the run, nested as in its config.toml.
    """

    steps: int
    best: Path
    history: History
    settings: dict[str, Any]


def train(
    recipe: PathLike,
    out: PathLike,
    settings: Mapping[str, Any] | Overrides | None = None,
    *,
    callback: Callback | None = None,
    resume: bool = False,
    overwrite: bool = False,
    trust: bool = False,
    progress: bool = True,
) -> TrainResult:
    """Train a rival from a recipe, as `mexitrain train` does.

    Whatever ends a run early, its last whole update is saved, and `resume=True` goes on from there.
    Under `torchrun`, call this in every process. Only rank 0 writes the folder and calls `callback`.

    Args:
        recipe: The name of a shipped recipe, such as "selfplay", or the path of a TOML file.
        out: The run folder.
        settings: Changes to the recipe, such as `{"steps": 1e6, "rules.knock": True}`. `"rules"` also takes
            a `Rules`. `"exploit"`, `"evaluation.against"` and `"sb3.opponents"` also take a player object.
        callback: Called as `callback(steps, metrics)` after each update. `metrics` maps TensorBoard's tags
            to floats, and includes "strength/margin" when the update was evaluated. If it returns False,
            the run saves and stops. If it raises, the run saves and the exception goes on.
        resume: Whether to go on from the folder's newest checkpoint, if it has one.
        overwrite: Whether to delete the run that is in the folder, and start again.
        trust: Whether the recipe's players may run code: `module:attribute`, or a zip's custom policy.
        progress: Whether to show a progress bar and each evaluation, on standard error.

    Returns:
        The run's steps, best rival, history and settings.

    Raises:
        MexitrainError: If a setting or a player is bad, the folder cannot be used, or the loss diverges.
        KeyboardInterrupt: After Ctrl-C, SIGTERM or a hang-up, once the run is saved.
    """
    _check_arguments(out, callback, resume=resume, overwrite=overwrite, trust=trust, progress=progress)
    folder, (overrides, given) = Path(out), _with_players_named(settings)
    config = load_recipe(recipe, overrides)
    if isinstance(config, SB3Recipe) and world_size() > 1:
        raise MexitrainError('trainer: "sb3" runs in one process. Use a "selfplay" recipe under torchrun')

    with contextlib.ExitStack() as stack:
        stack.enter_context(signals.handling_signals())
        ranks = stack.enter_context(join_ranks(config.device))
        stored = ranks.broadcast(recipe_in(folder) if resume and ranks.rank == 0 else None)
        if stored and (earlier := load_earlier_edition(recipe, overrides)):
            config = edition_of(stored, [config, earlier])
        if leaves_rules_open(config, overrides):
            records = ranks.broadcast(ranks.rank == 0 and rules_on_record(config, stored, given, trust))
            config = with_recorded_rules(config, records, quiet=ranks.rank > 0)
        _check_memory(config)
        opponents = Opponents.load(config, given, trust)
        check_tables(opponents)
        threads = config.threads or max(check_threads(None) // local_world_size(), 1)
        stack.enter_context(_torch_threads(config))

        run = start = refusal = None
        if ranks.rank == 0:
            try:
                start = stack.enter_context(claim(folder, opponents, resume, overwrite))
                run = stack.enter_context(open_run(folder, opponents, start, threads, callback, not progress))
            except (MexitrainError, OSError) as error:
                refusal = str(error)
        start, refusal = ranks.broadcast((start, refusal))
        if refusal:
            raise MexitrainError(refusal)
        if not ranks.agree_on(opponents.record()):
            raise MexitrainError("the ranks have different opponents. Give every machine the same files")

        if run:
            run.checkpoint_if_due()  # A stop may have cut an evaluation short.
        _run_trainer(config, opponents, start, run, ranks, threads)
        steps, history = ranks.broadcast(run and (run.steps, run.history))
        return TrainResult(steps, folder / BEST_RIVAL, history, settings_of(config))


def _run_trainer(
    recipe: Recipe, opponents: Opponents, start: Start, run: Run | None, ranks: Ranks, threads: int
) -> None:
    if isinstance(recipe, SB3Recipe):
        from . import sb3_trainer  # Slow to import.

        assert run is not None
        sb3_trainer.train(recipe, opponents.by_name[recipe.sb3.opponents], start, run, ranks.device, threads)
    else:
        bots = [opponents.by_name[name] for name in recipe.opponents.bots]
        selfplay.train(recipe, bots, start, run, ranks, threads)


def _check_arguments(out: Any, callback: Any, **switches: Any) -> None:
    if not isinstance(out, str | os.PathLike) or not os.fspath(out):
        raise MexitrainError(f"out must be the path of the run folder, not {shown(out)}")
    if callback is not None and not callable(callback):
        raise MexitrainError(f"callback must be a function of (steps, metrics), not {shown(callback)}")
    for name, value in switches.items():
        check_switch(name, value)
    if switches["resume"] and switches["overwrite"]:
        raise MexitrainError("--resume keeps the run and --overwrite deletes it. Give only one of them")


def _with_players_named(settings: Any) -> tuple[list[tuple[str, Any]], dict[str, Bot]]:
    """Return the settings as pairs in which a name stands for each player object, and those players."""
    try:
        pairs = [
            (key, value)
            for key, value in (settings.items() if isinstance(settings, Mapping) else settings or ())
        ]
    except (TypeError, ValueError):
        raise MexitrainError(
            f'settings must be a dict such as {{"steps": 1e6}}, not {shown(settings)}'
        ) from None
    players: dict[str, Bot] = {}
    for index, (key, value) in enumerate(pairs):
        if plain_name(key) in _PLAYER_KEYS and (callable(value) or hasattr(value, "choose")):
            player = resolve(value)
            # The brackets keep config.toml from naming a built-in player or a file by accident.
            name = f"<{player.name}>"
            name += " 2" * (name in players and players[name] is not player)
            pairs[index], players[name] = (key, name), player
    return pairs, players


def _check_memory(recipe: Recipe) -> None:
    """Refuse a rollout that would not fit. An update holds its float32 inputs about twice over."""
    if isinstance(recipe, SB3Recipe):
        size = Layout(recipe.sb3.observation, recipe.rules.players, recipe.rules.max_pip).size
        key, unit, count, floats = "sb3.games", "games", recipe.sb3.games, recipe.sb3.steps_per_game * size
    else:
        key, unit = "selfplay.rounds_per_update", "rounds a rank"
        count = -(-recipe.selfplay.rounds_per_update // world_size())
        floats = MOVES_PER_ROUND * FEATURE_COUNT * (2 if recipe.selfplay.overlap else 1)
    try:
        check_memory(count, 8 * floats, unit, local_world_size())
    except MexitrainError as error:
        raise MexitrainError(f"{key}: {error}") from None


@contextlib.contextmanager
def _torch_threads(recipe: Recipe) -> Iterator[None]:
    """Give torch 1 thread, so that results do not depend on the cores, unless an SB3 recipe sets more."""
    before = torch.get_num_threads()
    torch.set_num_threads((recipe.threads or 1) if isinstance(recipe, SB3Recipe) else 1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
