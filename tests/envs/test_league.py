"""Opponents that change in mid-run."""

import numpy as np
import pytest

from mexitrain_env import Policy
from tests.game.probes import refused

from .support import FirstMove, Spy, gym_steps, make, make_vec, pick, same, vector_steps


def test_the_episode_in_play_keeps_its_opponents_and_the_next_has_the_new_ones():
    env, old, new = make("greedy"), make("greedy"), make("strategist")
    for one in (env, old, new):
        one.reset(seed=0)
    env.set_opponents(opponents="strategist")
    assert same(list(gym_steps(env)), list(gym_steps(old)))
    assert same([env.reset(), *gym_steps(env)], [new.reset(), *gym_steps(new)])


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_vector_env_changes_game_by_game_as_single_envs_do(mode):
    native = make_vec(5, autoreset_mode=mode)
    sync = make_vec(5, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode})
    rng, last = np.random.default_rng(0), Policy(lambda _, masks: masks.cumsum(axis=1))
    changes = [
        {"opponent_pool": [last, "random", FirstMove()], "weights": [1, 2, 1]},
        {"weights": np.array([0, 0.5, 0.1])},
        {"opponents": ["strategist", last, "greedy"]},
    ]
    assert same(native.reset(seed=0), sync.reset(seed=0))
    for change in changes * 3:
        native.set_opponents(**change)
        sync.call("set_opponents", **change)
        for _ in range(5):
            actions = pick(native.action_masks(), rng)
            assert same(native.step(actions), sync.step(actions))


def test_players_that_have_left_every_table_are_let_go():
    envs = make_vec(4)
    envs.reset(seed=0)
    for _ in range(40):
        envs.set_opponents(Policy(lambda _, masks: masks))
        vector_steps(envs, 3)
    assert len(envs._core.simulator._players) <= 5


def test_info_says_who_was_played_and_weights_set_their_chances():
    pool = [Spy(), Spy(), Spy()]
    env = make(None, opponent_pool=pool, weights=[1, 0, 3], max_pip=6)
    for seed in range(10):
        for player in pool:
            player.views.clear()
        info = env.reset(seed=seed)[1]
        list(gym_steps(env))
        assert any(player.views for player in pool)
        for place, player in enumerate(pool):
            assert all(
                info["opponents"][(view.seat - info["seat"]) % 4 - 1] == place for view in player.views
            )
    picks = make_vec(4000, None, opponent_pool=["greedy"] * 3, weights=[1, 0, 3], observation="basic").reset(
        seed=0
    )
    assert np.bincount(picks[1]["opponents"].ravel()) / 12_000 == pytest.approx([0.25, 0, 0.75], abs=0.015)
    assert make(["greedy", "random", "greedy"]).reset()[1]["opponents"].tolist() == [0, 1, 2]
    assert make("greedy").reset()[1]["opponents"].tolist() == [0, 0, 0]


def test_equal_weights_draw_as_no_weights_do():
    pool = ["greedy", "random", "strategist"]
    resets = [make_vec(50, None, opponent_pool=pool, weights=one).reset(seed=0) for one in (None, [0.1] * 3)]
    assert same(*resets)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (
            {"opponent_pool": ["greedy", "random"], "weights": [1]},
            "a number for each of the pool's 2 opponents",
        ),
        ({"opponent_pool": ["greedy", "random"], "weights": 2}, "a number for each"),
        ({"opponent_pool": ["greedy", "random"], "weights": [2, -1]}, "none negative, but one is -1"),
        ({"opponent_pool": ["greedy", "random"], "weights": [1, float("nan")]}, "finite"),
        ({"opponent_pool": ["greedy", "random"], "weights": [1, "2"]}, "finite numbers"),
        ({"opponent_pool": ["greedy", "random"], "weights": [0, 0]}, "all zero"),
        ({"opponents": "greedy", "weights": [1]}, "Give that pool too"),
        ({"weights": [1]}, "Give that pool too"),
        ({"opponents": "gredy"}, "Did you mean 'greedy'"),
        ({}, "needs opponents"),
    ],
)
def test_a_bad_change_changes_nothing(change, said):
    envs, twin = make_vec(3, "random"), make_vec(3, "random")
    with refused(said):
        envs.set_opponents(**change)
    assert same(envs.reset(seed=0), twin.reset(seed=0))
