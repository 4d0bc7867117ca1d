"""The habits that Gymnasium and PettingZoo expect of an env."""

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.envs.registration import EnvSpec
from pettingzoo.test import parallel_api_test
from pettingzoo.utils import turn_based_aec_to_parallel

import mexitrain_env
from mexitrain_env import Game, Rules
from tests.game.probes import refused
from tests.support import TABLES, TABLETOP_TABLES

from .support import ENV_ID, TINY, aec_steps, make, make_vec, returns_of, same

gymnasium_envs = pytest.mark.parametrize("build", [make, lambda: make_vec(2)])


@pytest.mark.parametrize("build", [mexitrain_env.env, make, lambda: make_vec(2)])
def test_an_unknown_option_warns_once(build):
    env = build()
    with pytest.warns(UserWarning, match="ignores the options 'gmae'. It takes: game") as warned:
        for _ in range(2):
            env.reset(seed=0, options={"gmae": Game()})
    assert [warning.filename for warning in warned] == [__file__]
    with refused("options must be a dict"):
        env.reset(options=Game())


@gymnasium_envs
def test_an_assigned_generator_drives_the_env_until_the_next_seed(build):
    runs = []
    for seed, started in [(3, False), (3, True), (4, True)]:
        env = build()
        if started:
            env.reset(seed=9)
        env.np_random = np.random.default_rng(seed)
        runs.append([env.reset(), env.reset()])
    assert same(runs[0], runs[1]) and not same(runs[0], runs[2]) and not same(*runs[0])
    twin = build()
    assert same([env.reset(seed=1), env.reset()], [twin.reset(seed=1), twin.reset()])


@gymnasium_envs
def test_an_unseeded_env_can_be_repeated_from_its_np_random_seed(build):
    env = build()
    assert same(env.reset(), build().reset(seed=env.np_random_seed))


def test_truncated_agents_take_their_dead_steps():
    env = mexitrain_env.env()
    env.reset(seed=0)
    env.step(env.last()[0]["action_mask"].argmax())
    record = env.game.to_record()
    env.truncations = dict.fromkeys(env.agents, True)
    retired = []
    for agent in env.agent_iter(10):
        assert env.last()[2:4] == (False, True)
        env.step(None)
        retired.append(agent)
    assert sorted(retired) == env.possible_agents and not env.agents and env.game.to_record() == record
    env.reset(seed=0)
    assert list(aec_steps(env))[-1][1][2]


@pytest.mark.parametrize("victim", ["player_0", "player_2"])
def test_when_one_agent_is_retired_the_others_are_truncated_at_its_turn(victim):
    env = mexitrain_env.env()
    env.reset(seed=0)
    env.terminations[victim] = True
    env._deads_step_first()
    for _ in env.agent_iter(30):
        observation, _, terminated, truncated, _ = env.last()
        env.step(None if terminated or truncated else observation["action_mask"].argmax())
    assert not env.agents and f"player_{env.game.seat}" == victim


@pytest.mark.parametrize("rules", [*TABLES[:3], *TABLETOP_TABLES, TINY[0]])
@pytest.mark.parametrize("build", [gymnasium.make, gymnasium.make_vec])
def test_a_spec_with_rules_survives_json(build, rules):
    env = build(ENV_ID, rules=rules, rounds=2, opponents="greedy")
    again = build(EnvSpec.from_json(env.spec.to_json()))
    assert again.unwrapped.rules == env.unwrapped.rules and env.unwrapped.rules.rounds == 2
    assert same(again.reset(seed=0), env.reset(seed=0))


def test_the_spaces_record_the_rules_and_are_otherwise_plain():
    env = make(knock=True, observation="basic")
    for space in (env.observation_space, env.action_space):
        assert Rules.from_dict(space.mexitrain["rules"]) == Rules(knock=True)
        assert space.mexitrain["observation"] == "basic"
    assert type(env.observation_space) is gymnasium.spaces.Box
    assert env.observation_space == gymnasium.spaces.Box(0, 4, (328,))
    assert env.action_space == gymnasium.spaces.Discrete(68)


@pytest.mark.parametrize(
    ("build", "nothing"), [(mexitrain_env.env, None), (make, None), (lambda: make_vec(2), (None, None))]
)
def test_render_with_no_mode_warns_and_draws_nothing(build, nothing):
    env = build()
    for _ in range(2):
        with pytest.warns(UserWarning, match="render_mode="):
            assert env.render() == nothing
        env.reset(seed=0)


def test_max_cycles_truncates_every_agent_in_each_episode():
    env = pettingzoo.make("aec", "mexitrain/mexican_train-v0", max_cycles=5, players=3)
    for seed in range(2):
        env.reset(seed=seed)
        flags = []
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            flags.append((terminated, truncated))
            env.step(None if truncated else observation["action_mask"].argmax())
        assert flags == [(False, False)] * 15 + [(False, True)] * 3
        assert len(env.game.history[0]) == 15
    with refused("max_cycles must be a whole number of at least 1"):
        mexitrain_env.env(max_cycles=0)


@pytest.mark.filterwarnings("ignore:.*ignores the options")
def test_pettingzoos_turn_based_converter_makes_a_parallel_env():
    aec = mexitrain_env.env(rounds=2)
    env, returns = turn_based_aec_to_parallel(aec), np.zeros(4)
    observations, _ = env.reset(seed=0)
    while env.agents:
        actions = {agent: seen["action_mask"].argmax() for agent, seen in observations.items()}
        observations, rewards, *_ = env.step(actions)
        returns += list(rewards.values())
    assert aec.game.over and returns == pytest.approx(returns_of(aec.game, "margin"), abs=1e-5)
    parallel_api_test(env, num_cycles=50)
