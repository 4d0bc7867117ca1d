"""Play in mexitrain, for the speed benchmark."""

from __future__ import annotations

import itertools
import os
import subprocess
import sys
import tempfile
import time

import gymnasium
import numpy as np
from peers import Workload

from mexitrain_env import Batch, Game, Rules, load_bot
from mexitrain_env.core.chance import below, derive
from mexitrain_env.core.jit import kernel
from mexitrain_env.core.machine import scratch
from mexitrain_env.core.table import MAX_MOVES, Array
from mexitrain_env.evaluation.arena import Arena

ENV_ID = "mexitrain_env:MexicanTrain-v0"

_FIRST_STEP = (
    "import mexitrain_env; env = mexitrain_env.env(); env.reset(seed=0);"
    "env.step(env.last()[0]['action_mask'].argmax()); env.last()"
)


@kernel
def _pick_legal(masks: Array, seed: int, actions: Array) -> None:
    """A uniformly random legal action from each mask. NumPy would take longer than the step itself."""
    legal = scratch(MAX_MOVES, np.int64)
    for game in range(len(masks)):
        mask, count = masks[game], np.uint64(0)
        for action in range(len(mask)):
            legal[count] = action
            count += np.uint64(mask[action])
        actions[game] = legal[below(derive(seed, game), np.int64(count))]  # type: ignore[arg-type]


def batch(games: int, observation: str, threads: int = 1, least_steps: int = 500_000) -> Workload:
    played = Batch(Rules(), games, seed=0, observation=observation, skip_forced=False, threads=threads)
    step, actions, seeds = played.reset(), np.zeros(games, np.int64), itertools.count()

    def run(calls: int = max(least_steps // games, 1)) -> int:
        nonlocal step
        for _ in range(calls):
            _pick_legal(step.action_mask, next(seeds), actions)
            step = played.step(actions)
        return calls * games

    run(150)  # Until the games are at all stages of their rounds.
    name = f"Batch of {games:,}, {observation}" + f", {threads} threads" * (threads > 1)
    return Workload(name, played.layout.size, played.layout.actions, run)


def arena(threads: int = 1) -> Workload:
    table = Arena([load_bot("strategist")] * 4, Rules(), seed=0, threads=threads)
    name = "arena, four strategists" + f", {threads} threads" * (threads > 1)
    return Workload(name, 0, 0, lambda: int(table.play(range(100)).steps.sum()))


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
    actions, seeds = np.zeros(envs.num_envs, np.int64), itertools.count()
    observations, info = envs.reset(seed=0)

    def run() -> int:
        nonlocal info
        for _ in range(20):
            _pick_legal(info["action_mask"], next(seeds), actions)
            info = envs.step(actions)[-1]
        return 20 * envs.num_envs

    name = f"vector env of 1,024 against {opponents}"
    return Workload(name, observations.shape[1], info["action_mask"].shape[1], run)


def seconds_to_choose(name: str, rules: Rules, rounds: int) -> list[float]:
    """For each of a bot's decisions with a choice, when it plays every seat."""
    bot, seconds = load_bot(name), []
    bot.choose(Game(rules, 0).view(0))  # Leaves compilation out.
    for seed in range(rounds):
        game = Game(rules, seed, only_round=0)
        while not game.over:
            view, began = game.view(game.seat), time.process_time()
            move = bot.choose(view)
            seconds += [time.process_time() - began] * (len(view.legal_moves()) > 1)
            game.play(move)
    return seconds


def seconds_to_first_step(warm_starts: int) -> tuple[float, list[float]]:
    """For a new process: with an empty cache, and then with the cache that it left."""
    seconds = []
    with tempfile.TemporaryDirectory() as cache:
        for _ in range(1 + warm_starts):
            began = time.perf_counter()
            environment = os.environ | {"MEXITRAIN_CACHE": cache}
            subprocess.run([sys.executable, "-c", _FIRST_STEP], env=environment, check=True)
            seconds.append(time.perf_counter() - began)
    return seconds[0], seconds[1:]


def share_of_maskable_ppo(steps: int) -> float:
    """The share of the `quick` recipe's learning time that is spent in the environment's step."""
    import torch

    from mexitrain_training.recipe_files import load_recipe
    from mexitrain_training.sb3.trainer import build_model

    torch.set_num_threads(1)
    model = build_model(load_recipe("quick"), torch.device("cpu"), 0)
    model.learn(1, log_interval=None)
    inside, step = 0.0, model.env.step_wait

    def timed_step() -> object:
        nonlocal inside
        began = time.process_time()
        result = step()
        inside += time.process_time() - began
        return result

    model.env.step_wait = timed_step
    began = time.process_time()
    model.learn(steps, log_interval=None, reset_num_timesteps=False)
    return inside / (time.process_time() - began)
