import random

import numpy as np
import pytest

import mexitrain_env
from mexitrain_env import Batch, Game, Rules

from .support import aec_steps, batch_steps, gym_steps, make, make_vec, same, vector_steps


def aec_run(seed):
    env = mexitrain_env.env(episode="round")
    for one in (seed, None):
        env.reset(seed=one)
        yield from aec_steps(env)


def gym_run(seed):
    env = make("random")
    for one in (seed, None):
        yield env.reset(seed=one)
        yield from gym_steps(env)


def vector_run(seed):
    envs = make_vec(3, "random")
    yield envs.reset(seed=seed)
    for step in range(40):
        yield vector_steps(envs, 1, step)


def batch_run(seed):
    batch = Batch(num_games=3, seed=seed)
    for step in range(4):
        yield batch_steps(batch, 10, step)


RUNS = [aec_run, gym_run, vector_run, batch_run]


@pytest.mark.parametrize("run", RUNS)
def test_neither_global_random_state_nor_a_second_env_has_any_effect(run):
    disturbed, other = [], run(8)
    for index, step in enumerate(run(7)):
        disturbed.append(step)
        random.seed(index)
        np.random.seed(index)
        next(other, None)
    assert same(disturbed, list(run(7)))


@pytest.mark.parametrize("run", RUNS)
def test_global_random_state_is_left_alone(run):
    before = random.getstate(), np.random.get_state()
    list(run(None))
    assert same(before, (random.getstate(), np.random.get_state()))


@pytest.mark.parametrize("run", RUNS)
def test_different_seeds_differ_and_so_do_unseeded_envs(run):
    starts = [next(run(seed)) for seed in (0, 1, np.int64(2), 2**32, 2**70, None, None)]
    assert not any(same(one, other) for index, one in enumerate(starts) for other in starts[:index])


@pytest.mark.parametrize(
    ("build", "steps"),
    [(lambda: mexitrain_env.env(rounds=3), aec_steps), (lambda: make(rounds=3, episode="match"), gym_steps)],
)
def test_the_first_episode_has_the_deals_of_a_game_with_that_seed_whatever_is_played(build, steps):
    game, env = Game(Rules(rounds=3), seed=5), build()
    while not game.over:
        game.play(game.legal_moves()[0])
    later = []
    for choices in range(2):
        env.reset(seed=5)
        list(steps(env, choices))
        assert env.game.to_record()["deals"] == game.to_record()["deals"]
        env.reset()
        later.append(env.game.to_record()["deals"][0])
    assert later[0] == later[1] != game.to_record()["deals"][0]


def test_a_round_episode_is_any_round_of_the_match_and_the_learner_takes_any_seat():
    env, fixed = make(rounds=5), make(seat=3)
    env.reset(seed=0)
    drawn = {(env.reset()[1]["seat"], env.game.round) for _ in range(200)}
    assert drawn == {(seat, index) for seat in range(4) for index in range(5)}
    assert {fixed.reset(seed=seed)[1]["seat"] for seed in range(20)} == {3}
