"""Bad input to the envs of one game gets an error that says why, and leaves the game as it was."""

import re

import numpy as np
import pytest

import mexitrain_env
from mexitrain_env import IllegalMove, MexitrainError

from .support import aec_steps, gym_steps, make, make_vec, same

both_envs = pytest.mark.parametrize("build", [mexitrain_env.env, make])


@both_envs
@pytest.mark.parametrize("on_illegal", ["raise", "substitute", "forfeit"])
def test_an_action_outside_the_space(build, on_illegal):
    env = build(on_illegal=on_illegal)
    env.reset(seed=0)
    before = env.game.to_record()
    arrays = [np.array([1, 2]), np.array([3]), np.array(2.5), np.True_]
    for action in [-1, 68, 10**5000, 2.5, 3.0, float("nan"), None, True, "draw", [3], *arrays]:
        with pytest.raises(IllegalMove, match="an action must be a whole number from 0 to 67, not "):
            env.step(action)
    assert env.game.to_record() == before


@both_envs
def test_any_integer_scalar_is_an_action(build):
    torch = pytest.importorskip("torch")
    env, records = build(), []
    for kind in (int, np.uint8, np.int32, np.array, torch.tensor):
        env.reset(seed=0)
        env.step(kind(int(env.game.view(env.game.seat).observe()[1].argmax())))
        records.append(env.game.to_record())
    assert all(record == records[0] for record in records)


def test_every_masked_action_is_refused_with_its_reason():
    env, reasons = mexitrain_env.env(players=2, max_pip=6, rounds=3), []
    env.reset(seed=0)
    for _, last, _ in aec_steps(env):
        before = env.game.to_record(), env.agent_selection, dict(env.rewards)
        for action in [] if last[2] else np.flatnonzero(last[0]["action_mask"] == 0):
            with pytest.raises(IllegalMove, match=f"^action {action}: ") as refusal:
                env.step(action)
            reasons.append(str(refusal.value))
        assert (env.game.to_record(), env.agent_selection, env.rewards) == before
        assert same(env.last(), last)
    for reason in (
        r"the (\d)-\1 on train \d must be covered first",
        "is closed",
        "does not hold",
        "must play",
    ):
        assert re.search(reason, "\n".join(reasons))


def test_the_learner_plays_on_after_a_refusal_as_if_there_had_been_none():
    env, twin = make("random"), make("random")
    env.reset(seed=0)
    twin.reset(seed=0)
    with pytest.raises(IllegalMove, match=r"action 67: knock is illegal for seat \d: the knock rule is off"):
        env.step(67)
    assert same(list(gym_steps(env)), list(gym_steps(twin)))


def test_gymnasium_substitutes_the_lowest_legal_action_warns_once_and_counts_by_episode():
    env, twin = make(on_illegal="substitute"), make()
    env.reset(seed=0)
    twin.reset(seed=0)
    with pytest.warns(UserWarning, match="the knock rule is off.*lowest legal action") as warned:
        for count in (1, 2, 3):
            *result, info = env.step(67)
            assert same(result, twin.step(twin.action_masks().argmax())[:4])
            assert info["illegal_actions"] == count
        assert env.reset()[1]["illegal_actions"] == 0
        env.step(67)
    assert [warning.filename for warning in warned] == [__file__]


def test_aec_counts_substitutes_for_each_agent():
    env = mexitrain_env.env(on_illegal="substitute")
    env.reset(seed=0)
    first = env.game.legal_moves()[0]
    with pytest.warns(UserWarning, match="lowest legal action"):
        env.step(67)
    assert env.game.history == [[(0, first)]]
    assert [info["illegal_actions"] for info in env.infos.values()] == [1, 0, 0, 0]


def test_anything_before_reset():
    aec, one, many = (
        mexitrain_env.env(render_mode="ansi"),
        make(render_mode="ansi"),
        make_vec(2, render_mode="ansi"),
    )
    calls = [
        *(lambda: aec.step(0), aec.last, aec.state, aec.hidden_hands, aec.render),
        *(lambda: aec.observe("player_0"), lambda: next(aec.agent_iter())),
        *(lambda: one.step(0), one.action_masks, one.hidden_hands, one.render),
        *(lambda: many.step([0, 0]), many.action_masks, many.render),
    ]
    for call in calls:
        with pytest.raises(MexitrainError, match=r"call reset\(\) before the first"):
            call()
    with pytest.raises(AttributeError, match=r"call reset\(\) first"):
        _ = aec.game


def test_aec_after_the_end():
    env = mexitrain_env.env(episode="round")
    env.reset(seed=0)
    for agent, last, _ in aec_steps(env):
        if last[2]:
            with pytest.raises(IllegalMove, match=f"is over, so {agent}'s only action is None, not 66"):
                env.step(66)
    for call in (lambda: env.step(None), lambda: env.step(0), env.last):
        with pytest.raises(MexitrainError, match=r"the episode is over.*Call reset\(\)"):
            call()


@pytest.mark.parametrize("on_illegal", ["raise", "substitute", "forfeit"])
def test_gymnasium_after_the_end(on_illegal):
    env = make(on_illegal=on_illegal)
    env.reset(seed=0)
    list(gym_steps(env))
    with pytest.raises(MexitrainError, match=r"the episode is over\. Call reset\(\)"):
        env.step(66)


@pytest.mark.parametrize("build", [mexitrain_env.env, make, lambda **keywords: make_vec(2, **keywords)])
@pytest.mark.filterwarnings("ignore:.*not in the possible render_modes")
@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"players": 9}, "players must be a whole number from 2 to 8, not 9"),
        ({"players": 6, "max_pip": 6}, "Give a hand_size from 1 to 4"),
        ({"rules": "tabletop"}, "rules must be a Rules object"),
        ({"rules": {"playrs": 3}}, "players"),
        ({"knok": True}, "unknown keyword 'knok'. Did you mean 'knock'"),
        ({"rewards": "win"}, "unknown keyword 'rewards'. Did you mean 'reward'"),
        ({"observation": "planer"}, "Did you mean 'planner'"),
        ({"episode": "game"}, "Choose from: match, round"),
        ({"reward": None}, "Choose from: margin, pips, win"),
        ({"skip_forced": "no"}, "skip_forced must be True or False"),
        ({"on_illegal": "ignore"}, "Choose from: raise, substitute"),
        ({"render_mode": "rgb"}, "Choose from: ansi, rgb_array, human"),
    ],
)
def test_keywords(build, keywords, message):
    with pytest.raises(MexitrainError, match=message):
        build(**keywords)


@both_envs
def test_a_bad_seed_leaves_the_episode_in_play(build):
    env = build()
    env.reset(seed=0)
    game = env.game
    for seed in (-1, 1.5, "0"):
        with pytest.raises(MexitrainError, match="seed must be a whole number of at least 0"):
            env.reset(seed=seed)
    assert env.game is game


def test_an_unknown_agent():
    env = mexitrain_env.env()
    env.reset()
    for method in (env.observe, env.action_space, env.observation_space):
        with pytest.raises(MexitrainError, match="unknown agent 'player_4'"):
            method("player_4")
