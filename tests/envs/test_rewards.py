"""Each seat's summed reward equals its score sheet."""

import numpy as np
import pytest

import mexitrain_env
from tests.support import TABLES

from .support import NO_CHOICE, aec_steps, gym_steps, make, returns_of

every_setting = pytest.mark.parametrize(
    "keywords",
    [
        {"reward": reward, "skip_forced": skip, "episode": episode}
        for reward in ("margin", "pips", "win")
        for skip in (False, True)
        for episode in ("match", "round")
    ],
    ids=lambda keywords: "-".join(map(str, keywords.values())),
)


@every_setting
def test_every_agent_through_last_and_through_the_rewards_dict(keywords):
    for seed, rules in enumerate([*TABLES, *[NO_CHOICE] * 10]):
        env = mexitrain_env.env(rules, rounds=3, observation="basic", **keywords)
        env.reset(seed=seed)
        from_last, from_dict = dict.fromkeys(env.agents, 0.0), dict.fromkeys(env.agents, 0.0)
        for agent, (_, reward, *_), _ in aec_steps(env, seed):
            from_last[agent] += reward
            for anyone, paid in env.rewards.items():
                from_dict[anyone] += paid
        assert len(env.game.scores) == (3 if keywords["episode"] == "match" else 1)
        for paid in (from_last, from_dict):
            assert list(paid.values()) == pytest.approx(returns_of(env.game, keywords["reward"]), abs=1e-5)


@every_setting
def test_the_learner(keywords):
    for seed, rules in enumerate([*TABLES, *[NO_CHOICE] * 10]):
        env = make("random", rules=rules, rounds=3, observation="basic", **keywords)
        seat = env.reset(seed=seed)[1]["seat"]
        _, rewards, _, truncations, infos = zip(*gym_steps(env, seed), strict=True)
        assert sum(rewards) == pytest.approx(returns_of(env.game, keywords["reward"])[seat], abs=1e-5)
        assert infos[-1]["totals"].tolist() == env.game.totals
        assert not any(truncations)


def test_a_margin_is_paid_as_each_round_ends():
    env = mexitrain_env.env(rounds=3)
    env.reset(seed=0)
    paid = [list(env.rewards.values()) for _ in aec_steps(env) if any(env.rewards.values())]
    scores = np.array(env.game.scores)
    assert paid == pytest.approx(((scores.sum(1, keepdims=True) - scores) / 3 - scores) / 100, abs=1e-6)
