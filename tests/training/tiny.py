"""Recipes that train in a moment."""

import signal

import numpy as np
from click.testing import CliRunner

from mexitrain_env.bots.model_file import read_checkpoint
from mexitrain_env.bots.run_folder import list_checkpoints
from mexitrain_env.cli.main import main
from mexitrain_training.config import load_recipe, parse_override
from mexitrain_training.run import Run

_SHARED = [
    "network.hidden=[16]",
    "network.critic_hidden=[16]",
    "evaluation.matches=8",
    "rules.rounds=2",
    "threads=1",
]
TINY = {
    "selfplay": [
        *_SHARED,
        "steps=6000",
        "evaluation.every=2000",
        "selfplay.rounds_per_update=32",
        "selfplay.snapshot_every=2",
    ],
    "quick": [*_SHARED, "steps=1536", "evaluation.every=512", "sb3.games=16", "sb3.steps_per_game=16"],
}
TINY["mlp"], TINY["exploiter"] = TINY["quick"], TINY["selfplay"]


def recipe_with(recipe, settings=()):
    return load_recipe(recipe, map(parse_override, settings))


def tiny(recipe, **more):
    """The same settings, as `mexitrain_training.train` takes them."""
    return dict(map(parse_override, TINY[recipe])) | more


def arguments(recipe, out, *more):
    """`more` holds flags, and settings such as "steps=10"."""
    words = [*TINY.get(recipe, []), *more]
    return [
        "train",
        str(recipe),
        "--out",
        str(out),
        *(w if w.startswith("--") else f"--set={w}" for w in words),
    ]


def train(recipe, out, *more):
    return CliRunner().invoke(main, arguments(recipe, out, *more), catch_exceptions=False)


def stop_after(monkeypatch, updates, by=signal.SIGINT):
    """Send a signal once, after so many updates. Return a list that gets the steps of every update."""
    log, steps_so_far = Run.log, []

    def log_then_signal(self, steps, scalars):
        metrics = log(self, steps, scalars)
        steps_so_far.append(steps)
        if len(steps_so_far) == updates:
            signal.raise_signal(by)
        return metrics

    monkeypatch.setattr(Run, "log", log_then_signal)
    return steps_so_far


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def newest(run):
    return read_checkpoint(max(list_checkpoints(run).values()))


def assert_same_state(one, other):
    (rival, state), (other_rival, other_state) = newest(one), newest(other)
    assert rival.checksum == other_rival.checksum
    assert state.values == other_state.values
    np.testing.assert_equal(state.tensors, other_state.tensors)
