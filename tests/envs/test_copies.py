"""A copy goes on identically and independently, and what an env returns is the caller's own."""

import copy
import pickle

import numpy as np
import pytest

import mexitrain_env
from mexitrain_env import Batch
from mexitrain_env.bots.model_file import write_model
from tests.support import untrained_model

from .support import FirstMove, aec_steps, gym_steps, make, make_vec, pick, same, vector_steps

both_copies = pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]
)


def this_episode_and_the_next(env, steps):
    return [list(steps(env, 1)), env.reset(), list(steps(env, 2))]


@both_copies
@pytest.mark.parametrize("moves", [1, 150])
def test_aec(duplicate, moves):
    env = mexitrain_env.env(rounds=3, knock=True)
    env.reset(seed=0)
    for _ in zip(range(moves), aec_steps(env), strict=False):
        pass
    twin = duplicate(env)
    assert same(this_episode_and_the_next(twin, aec_steps), this_episode_and_the_next(env, aec_steps))


@both_copies
def test_gymnasium_with_every_kind_of_opponent(duplicate, tmp_path):
    write_model(tmp_path / "rival.safetensors", untrained_model())
    env = make(["random", tmp_path / "rival.safetensors", FirstMove()], episode="match", rounds=3)
    env.reset(seed=0)
    for _ in zip(range(18), gym_steps(env), strict=False):
        pass
    twin = duplicate(env)
    assert same(this_episode_and_the_next(twin, gym_steps), this_episode_and_the_next(env, gym_steps))


@both_copies
def test_vector_env(duplicate):
    envs = make_vec(4, "random", threads=2)
    envs.reset(seed=0)
    vector_steps(envs, 10)
    twin = duplicate(envs)
    assert same(vector_steps(twin, 40), vector_steps(envs, 40))


@both_copies
def test_batch(duplicate):
    batch = Batch(num_games=4, seed=0, threads=2)
    start, runs = batch.reset(), []
    for one in (duplicate(batch), batch):
        runs.append([start])
        for _ in range(60):
            runs[-1].append(one.step(runs[-1][-1].action_mask.argmax(1)))
    assert same(*runs)


def scribble(returned):
    if isinstance(returned, np.ndarray):
        returned[...] = 1
    elif isinstance(returned, dict | tuple | list):
        for part in returned.values() if isinstance(returned, dict) else returned:
            scribble(part)


def aec_returns(rng):
    env = mexitrain_env.env(episode="round")
    env.reset(seed=0)
    while not env.game.over:
        yield env.last(), env.state()
        env.step(pick(env.last()[0]["action_mask"], rng))


def gym_returns(rng):
    env = make()
    yield env.reset(seed=0), env.action_masks()
    while not env.game.over:
        yield env.step(pick(env.action_masks(), rng)), env.action_masks()


def vector_returns(rng, mode="NextStep"):
    envs = make_vec(3, autoreset_mode=mode)
    yield envs.reset(seed=0), envs.action_masks()
    for _ in range(40):
        yield envs.step(pick(envs.action_masks(), rng)), envs.action_masks()


def same_step_returns(rng):
    return vector_returns(rng, "SameStep")


def batch_returns(rng):
    batch = Batch(num_games=3, seed=0)
    step = batch.reset()
    for _ in range(80):
        actions = pick(step.action_mask, rng)
        yield step
        step = batch.step(actions)


@pytest.mark.parametrize("run", [aec_returns, gym_returns, vector_returns, same_step_returns, batch_returns])
def test_writing_to_a_returned_array_changes_nothing_and_no_array_is_reused(run):
    kept = list(run(np.random.default_rng(0)))
    for expected, returned in zip(kept, run(np.random.default_rng(0)), strict=True):
        assert same(expected, returned)
        scribble(returned)
