"""Play in mexitrain, for the speed benchmark. What is timed beside another commit uses public names."""

from __future__ import annotations

import functools
import itertools
import time
import tracemalloc
from collections.abc import Callable

import gymnasium
import numba
import numpy as np
import peers
from peers import Workload

import mexitrain_env
from mexitrain_env import Batch, Game, Rules, View, load_bot
from mexitrain_env.core.table import Array

ENV_ID = "mexitrain_env:MexicanTrain-v0"

_STEPS_A_TURN = {"basic": 500_000, "planner": 150_000, "features": 70_000}

_prepared: list[Workload] = []


def prepare(maker: Callable[[], Workload]) -> tuple[str, int, int]:
    """Keep a workload in this process, and run it once to leave compilation out."""
    _prepared.append(load := maker())
    load.run()
    return load.name, load.observation, load.actions


def rate(index: int, clock: Callable[[], float]) -> float:
    """Run a prepared workload once, and return its steps a second."""
    began = clock()
    steps = _prepared[index].run()
    return steps / (clock() - began)


@numba.njit
def _pick_legal(masks: Array, noise: Array, starts: Array, actions: Array) -> None:
    for game in range(len(masks)):
        mask, its_noise, best = masks[game], noise[starts[game] :], np.int32(0)
        for action in range(len(mask)):
            best = max(best, np.int32(-mask[action] & (its_noise[action] | action)))
        actions[game] = best & 255


def random_player(games: int) -> Callable[[Array], Array]:
    """Return a uniformly random player. It is compiled, since NumPy would be slower than the step."""
    rng, actions = np.random.default_rng(0), np.zeros(games, np.int64)
    noise = rng.integers(1, 1 << 23, 4096, np.int32) << 8
    starts = itertools.cycle(rng.integers(0, len(noise) - 256, (251, games), np.int16))

    def pick(masks: Array) -> Array:
        _pick_legal(masks, noise, next(starts), actions)
        return actions

    return pick


def batch(observation: str, skip_forced: bool, games: int = peers.BATCH, threads: int = 1) -> Workload:
    played = Batch(Rules(), games, seed=0, observation=observation, skip_forced=skip_forced, threads=threads)
    step, pick = played.reset(), random_player(games)

    def run(calls: int = _STEPS_A_TURN[observation] // games) -> int:
        nonlocal step
        for _ in range(calls):
            step = played.step(pick(step.action_mask))
        return calls * games

    run(150 if games == peers.BATCH else 60)  # Until the games are at all stages of their rounds.
    name = f"Batch of {games:,}, {observation}, forced moves {'skipped' if skip_forced else 'shown'}"
    return Workload(name + _with(threads), played.layout.size, played.layout.actions, run)


DEFAULT_BATCH = functools.partial(batch, "planner", True)
FEATURES_BATCH = functools.partial(batch, "features", True)
BASIC_BATCH = functools.partial(batch, "basic", False)


def bytes_per_game(games: int) -> float:
    Batch(num_games=2, observation="basic")  # Leaves out what a first use imports and loads.
    tracemalloc.start()
    made = Batch(num_games=games, observation="basic")
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return held / made.num_games


def aec() -> Workload:
    return peers.aec("mexitrain AEC env", mexitrain_env.env(), 20_000)


def single_env(opponents: str) -> Workload:
    env = gymnasium.make(ENV_ID, opponents=opponents, on_illegal="raise")
    rng, info = np.random.default_rng(0), env.reset(seed=0)[1]

    def run() -> int:
        nonlocal info
        for draw in rng.random(2000).tolist():
            legal = info["action_mask"].nonzero()[0]
            _, _, ended, _, info = env.step(legal[int(draw * len(legal))])
            if ended:
                info = env.reset()[1]
        return 2000

    observation, info = env.reset()
    return Workload(f"Gymnasium env against {opponents}", observation.size, info["action_mask"].size, run)


def vector_env(opponents: str) -> Workload:
    envs = gymnasium.make_vec(
        ENV_ID, 1024, opponents=opponents, on_illegal="raise", autoreset_mode="SameStep"
    )
    pick = random_player(envs.num_envs)
    observations, info = envs.reset(seed=0)

    def run(calls: int = 15) -> int:
        nonlocal info
        for _ in range(calls):
            info = envs.step(pick(info["action_mask"]))[-1]
        return calls * envs.num_envs

    run(30)  # Until the games are at all stages of their rounds.
    name = f"vector env of 1,024 against {opponents}"
    return Workload(name, observations.shape[1], info["action_mask"].shape[1], run)


def arena() -> Workload:
    """Every move counts as a step, as it does for the peers."""
    from mexitrain_env.evaluation.arena import Arena

    played = Arena([load_bot("strategist")] * 4, Rules(), seed=0, threads=1)
    return Workload("arena, four strategists", 0, 0, lambda: int(played.play(range(100)).steps.sum()))


def evaluation(name: str, threads: int = 1) -> Workload:
    from mexitrain_env.evaluation import evaluate

    bot, matches = load_bot(name), 600 if name == "strategist" else 200

    def run() -> int:
        evaluate(bot, "strategist", matches=matches, threads=threads)
        return matches

    return Workload(f"matches in evaluate, {name} against strategists" + _with(threads), 0, 0, run)


def rollout() -> Workload:
    """Self-play has no public name, so this cannot run on another commit."""
    from mexitrain_env.bots.compiled import PackedBots
    from mexitrain_env.game.rules import new_tables
    from mexitrain_training.selfplay import rollout

    roster = PackedBots([load_bot("champion"), load_bot("strategist")])
    lineups = np.tile(np.arange(8) % 2, (500, 1))
    rounds = rollout.Rounds(new_tables(Rules(), len(lineups)), lineups, np.arange(len(lineups)))
    name = "self-play decisions, two champions and two strategists"
    return Workload(name, 0, 0, lambda: len(rollout.play_rounds(roster, rounds, 1).decisions))


def choosing(name: str, huge: bool = False) -> Workload:
    bot, views = load_bot(name), _decisions(huge, 1 if huge else 50)
    views *= 1 if huge else 5

    def run() -> int:
        for view in views:
            bot.choose(view)
        return len(views)

    return Workload(f"choose(view) by {name} at {table_name(huge)}", 0, 0, run)


def seconds_to_choose(name: str, huge: bool, rounds: int) -> list[float]:
    bot, views, seconds = load_bot(name), _decisions(huge, rounds), []
    bot.choose(views[0])  # Leaves compilation out.
    for view in views:
        began = time.process_time()
        bot.choose(view)
        seconds.append(time.process_time() - began)
    return seconds


def table_name(huge: bool) -> str:
    return "60 tiles of double-18" if huge else "the default table"


def _decisions(huge: bool, rounds: int) -> list[View]:
    """Return the views that have a choice, in rounds among strategists."""
    strategist, views = load_bot("strategist"), []
    for seed in range(rounds):
        game = Game(Rules(3, 18, 60) if huge else Rules(), seed, only_round=0)
        while not game.over:
            view = game.view(game.seat)
            views += [view] * (len(view.legal_moves()) > 1)
            game.play(strategist.choose(view))
    return views


def _with(threads: int) -> str:
    return f", {threads} threads" * (threads > 1)
