"""`mexitrain compile`, which fills the cache of compiled kernels."""

from __future__ import annotations

import functools
import pkgutil
import time
from collections.abc import Callable
from types import SimpleNamespace

import click

from ..errors import MexitrainError


@click.command()
def command() -> None:
    """Compile the engine ahead of time, so that no later run waits for it.

    It fills the cache in MEXITRAIN_CACHE, or else in your cache folder, for this kind of CPU.

    \b
    Example:
      mexitrain compile
    """
    import numba  # This and all below would slow down --help.

    from ..core import cache

    if numba.config.DISABLE_JIT:
        raise MexitrainError("NUMBA_DISABLE_JIT is set, so nothing can be compiled. Unset it")
    steps = _steps()
    for number, (name, use) in enumerate(steps.items(), 1):
        click.echo(f"[{number:2}/{len(steps)}] {name:32}", nl=False)
        began = time.perf_counter()
        try:
            with cache.filling():
                use()
        finally:
            click.echo(f"{time.perf_counter() - began:5.1f} s")
    click.echo(f"The cache in {cache.root()} is full.")


def _steps() -> dict[str, Callable[[], object]]:
    """Return the steps by name. Kernels compile when called, so each step uses a part as a program would."""
    from ..bots.loading import BUILT_IN
    from ..encoding.observations import OBSERVERS

    return {
        "the rules, for play": _play,
        "sampling hidden tiles": _sample,
        **{f"the {kind} observation": functools.partial(_observe, kind) for kind in OBSERVERS},
        **{f"the {name} bot": functools.partial(_ask, name) for name in BUILT_IN},
        "your own networks and bots": _seat_outsiders,
        "evaluation": _evaluate,
        "training": pkgutil.resolve_name("mexitrain_training.precompile:use_kernels"),
    }


def _play() -> None:
    from .. import Game, Rules, View

    game = Game(Rules(), seed=0, only_round=0)
    while not game.over:
        game.play(View.from_dict(game.view(game.seat).to_dict()).legal_moves()[0])
    Game.from_record(game.to_record()).winners  # noqa: B018


def _sample() -> None:
    from .. import Game

    game = Game(seed=0)
    game.resample(0, seed=0)
    game.view(0).sample_game(seed=0)


def _observe(kind: str) -> None:
    import gymnasium

    from .. import Batch, Game, Policy, env

    Game(seed=0).view(0).observe(kind)
    batch = Batch(num_games=1, seed=0, observation=kind)
    batch.step(batch.reset().action_mask.argmax(axis=1))
    batch.state()
    batch.hidden_hands()
    batch.scores("random")
    turns = env(observation=kind, episode="round", skip_forced=True)
    turns.reset(seed=0)
    start = turns.game.clone()
    turns.state()
    while not turns.game.over:
        turns.step(turns.last()[0]["action_mask"].argmax())
    python_bot = Policy(lambda _, masks: masks.argmax(axis=1), observation=kind)
    one = gymnasium.make("MexicanTrain-v0", observation=kind, opponents=python_bot)
    one.step(one.reset(seed=0, options={"game": start})[1]["action_mask"].argmax())
    one.unwrapped.game.view(0)  # type: ignore[attr-defined]


def _ask(name: str) -> None:
    from .. import Game, Rules, load_bot

    bot, game = load_bot(name, seed=0), Game(Rules(), seed=0, only_round=0)
    for _ in range(8):
        game.play(bot.choose(game.view(game.seat)))
    bot.advise(game.view(game.seat))


def _seat_outsiders() -> None:
    from .. import Batch, Game, Policy
    from ..bots.compiled import NETWORKS, SCORER
    from ..bots.loading import resolve

    for scorer in NETWORKS.values():
        SCORER.address_of(scorer)
    view = Game(seed=0).view(0)
    for scores in (lambda _, masks: masks.astype("float32"), lambda _, masks: masks.astype("float64")):
        Policy(scores).choose(view)
        Policy(scores, temperature=1.0).choose(view)
    batch = Batch(num_games=1, seed=0)
    batch.reset()
    batch.scores(resolve(SimpleNamespace(choose=lambda view: view.legal_moves()[0])))


def _evaluate() -> None:
    import numpy as np

    from .. import Policy, Rules
    from ..evaluation import evaluate, exploitability

    recurrent = Policy(lambda _, masks, state: (1.0 * masks, state), initial_state=np.zeros(1, np.float32))
    evaluate(recurrent.with_temperature(1.0), "random", matches=8, threads=1, keep_games=True).games[0]
    exploitability("greedy", Rules(players=2, max_pip=2, hand_size=1, rounds=1))
