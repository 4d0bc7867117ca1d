"""`seat_transitions`, against what each agent of the AEC env is told by `last()`."""

import itertools

import numpy as np
import pytest

import mexitrain_env
from mexitrain_env import Batch, Rules, seat_transitions

from .support import NO_CHOICE, pick, same


def agents_transitions(rules, keywords, seed, actions):
    """By the decision's index: observation, mask, action, reward, next observation and mask, done, seat."""
    env, decisions, found = mexitrain_env.env(rules, **keywords), enumerate(actions), {}
    only_pass = np.arange(env.layout.actions) == env.layout.actions - 2
    while True:
        env.reset(seed=seed)
        seed, waiting, owed = None, {}, dict.fromkeys(env.agents, 0.0)
        for agent in env.agent_iter():
            seen, reward, over, _, _ = env.last()
            owed[agent] += reward
            if agent in waiting:
                index, *decision = waiting.pop(agent)
                after = (0 * seen["observation"], only_pass) if over else seen.values()
                found[index] = (*decision, owed[agent], *after, over, env.possible_agents.index(agent))
                owed[agent] = 0.0
            index, action = (None, None) if over else next(decisions, (None, None))
            if not over and index is None:
                return found
            if not over:
                waiting[agent] = (index, *seen.values(), action)
            env.step(action)


@pytest.mark.parametrize(
    "rules", [Rules(rounds=2), Rules(3, 6, rounds=3, knock=True, opening_chain=True), NO_CHOICE]
)
@pytest.mark.parametrize("episode", ["round", "match"])
@pytest.mark.parametrize("skip_forced", [True, False])
def test_every_transition_is_a_seats_own(rules, episode, skip_forced):
    keywords, seeds = {"episode": episode, "skip_forced": skip_forced, "observation": "basic"}, [3, 8]
    rng, calls, yielded = np.random.default_rng(0), [], [{}, {}]

    def policy(step):
        calls.append(pick(step.action_mask, rng))
        return calls[-1]

    for rows in itertools.islice(seat_transitions(Batch(rules, 2, **keywords), policy, seeds), 300):
        for *fields, game, seat, decided_at in zip(*rows, strict=True):
            assert decided_at not in yielded[game]
            yielded[game][decided_at] = (*fields, seat)

    for game, seed in enumerate(seeds):
        expected = agents_transitions(rules, keywords, seed, [actions[game] for actions in calls])
        assert yielded[game].keys() == expected.keys()
        assert any(row[3] and row[6] for row in expected.values())
        for index, row in expected.items():
            ours = yielded[game][index]
            assert same(ours[:3] + ours[4:], row[:3] + row[4:])
            assert ours[3] == pytest.approx(row[3], abs=1e-6)
