"""The libraries' own checks."""

import gymnasium
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, render_test, seed_test

import mexitrain_env
from tests.support import TABLES

from .support import ENV_ID, NO_CHOICE, TINY

# api_test warns of any dict observation, unless the env is one of PettingZoo's own.
pytestmark = pytest.mark.filterwarnings(
    "error",
    "ignore:Observation is not a NumPy array",
    "ignore:Observation space for each agent probably should be",
    "ignore:.*forfeits its episode",
    "ignore::DeprecationWarning",
)


@pytest.mark.parametrize("rules", [*TABLES, NO_CHOICE, *TINY])
@pytest.mark.parametrize(
    "keywords", [{"rounds": 2}, {"episode": "round", "skip_forced": True, "observation": "basic"}]
)
def test_pettingzoo_api(rules, keywords):
    with pytest.warns(UserWarning, match="ignores the options"):
        api_test(mexitrain_env.env(rules, **keywords), num_cycles=200)


def test_pettingzoo_api_through_the_registry():
    env = pettingzoo.make("aec", "mexitrain/mexican_train-v0", players=3, knock=True)
    with pytest.warns(UserWarning, match="ignores the options"):
        api_test(env, num_cycles=1000)
    assert env.unwrapped is env
    assert env.game.rules == mexitrain_env.Rules(players=3, knock=True)


def test_pettingzoo_seed():
    seed_test(mexitrain_env.env, num_cycles=100)


def test_pettingzoo_render(capsys):
    render_test(mexitrain_env.env)
    assert capsys.readouterr().out


@pytest.mark.parametrize("rules", [*TABLES, NO_CHOICE, *TINY])
def test_gymnasium_check_env(rules):
    env = gymnasium.make(ENV_ID, rules=rules, opponents="random")
    check_env(env, skip_render_check=rules != TABLES[0])
    assert env.unwrapped is env


@pytest.mark.parametrize("observation", ["planner", "basic", "full"])
def test_sb3_check_env(observation):
    env_checker = pytest.importorskip("stable_baselines3.common.env_checker")
    env = gymnasium.make(ENV_ID, observation=observation, render_mode="rgb_array")
    env_checker.check_env(env, skip_render_check=False)
