"""By default, an illegal action ends the episode and pays less than any legal play could."""

import gymnasium
import numpy as np
import pytest

import mexitrain_env
from mexitrain_env import Game, Rules
from mexitrain_env.encoding.rewards import REWARDS
from mexitrain_env.game.notation import full_set

from .support import ENV_ID, NO_CHOICE, TINY, aec_steps, gym_steps, make, make_vec, pick, same

pytestmark = pytest.mark.filterwarnings("ignore:.*forfeits its episode")

KNOCK = 67


def worst_return(rules, reward, rounds):
    """The return of a seat that is left with every tile in every round, while the others have none."""
    pips = sum(tile.pips or 50 * rules.double_blank_50 for tile in full_set(rules.max_pip))
    return 0 if reward == "win" else -rounds * pips / 100


@pytest.mark.parametrize("rules", [Rules(rounds=3), NO_CHOICE, TINY[2]])
@pytest.mark.parametrize("episode", ["round", "match"])
@pytest.mark.parametrize("reward", REWARDS)
def test_it_ends_the_episode_makes_no_move_and_pays_less_than_the_worst_play(rules, episode, reward):
    env = gymnasium.make(ENV_ID, rules=rules, episode=episode, reward=reward, opponents="greedy")
    worst = worst_return(rules, reward, rules.round_count if episode == "match" else 1)
    for seed in range(5):
        env.reset(seed=seed)
        steps = list(gym_steps(env))
        assert sum(step[1] for step in steps) >= worst and not any(step[4]["forfeited"] for step in steps)
        before, info = env.reset(seed=seed)
        record = env.game.to_record()
        after, paid, terminated, truncated, info = env.step(info["action_mask"].argmin())
        assert (terminated, truncated, info["forfeited"], info["illegal_actions"]) == (True, False, True, 1)
        assert type(paid) is float and paid == pytest.approx(worst - 1)
        assert same(before, after) and env.game.to_record() == record and info["action_mask"].any()


def test_from_a_position_it_counts_the_rounds_of_that_game():
    env = make(on_illegal="forfeit", episode="round")
    env.reset(options={"game": Game(seed=0)})
    assert env.step(KNOCK)[1] == pytest.approx(worst_return(env.rules, "margin", 13) - 1)
    env.reset()
    assert env.step(KNOCK)[1] == pytest.approx(worst_return(env.rules, "margin", 1) - 1)


@pytest.mark.parametrize(("build", "action"), [(gymnasium.make, KNOCK), (gymnasium.make_vec, [KNOCK])])
def test_only_the_first_one_warns_and_it_names_maskable_ppo(build, action):
    env = build(ENV_ID)
    with pytest.warns(UserWarning, match="the knock rule is off.*forfeits.*MaskablePPO") as warned:
        for _ in range(3):
            assert not np.any(env.reset()[1]["forfeited"])
            assert np.all(env.step(action)[4]["forfeited"])
    assert [warning.filename for warning in warned] == [__file__]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_the_vector_env_forfeits_as_single_envs_do(mode):
    keywords = {
        "on_illegal": "forfeit",
        "max_pip": 6,
        "episode": "match",
        "rounds": 2,
        "max_episode_steps": 7,
    }
    native = make_vec(6, autoreset_mode=mode, **keywords)
    sync = make_vec(6, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **keywords)
    assert same(native.reset(seed=0), sync.reset(seed=0))
    rng, forfeits = np.random.default_rng(0), 0
    for _ in range(60):
        masks = native.action_masks()
        actions = np.where(rng.random(6) < 0.15, masks.argmin(axis=1), pick(masks, rng))
        result = native.step(actions)
        assert same(result, sync.step(actions))
        forfeits += np.sum(result[1] < -4)
        if mode == "Disabled" and (ended := result[2] | result[3]).any():
            assert same(*(envs.reset(options={"reset_mask": ended})[0] for envs in (native, sync)))
    assert forfeits > 20


def test_in_the_aec_env_it_ends_every_agent_and_costs_only_the_offender():
    env = mexitrain_env.env(on_illegal="forfeit", rounds=2)
    env.reset(seed=0)
    offender = env.agent_selection
    with pytest.warns(UserWarning, match="MaskablePPO") as warned:
        env.step(KNOCK)
    ends = {agent: (last[1], last[2], last[4]["forfeited"]) for agent, last, _ in aec_steps(env)}
    assert ends.pop(offender) == (pytest.approx(worst_return(env.rules, "margin", 2) - 1), True, True)
    assert list(ends.values()) == [(0, True, False)] * 3
    assert env.game.history == [[]] and warned[0].filename == __file__
