"""Ways to drive the envs, and what they should pay."""

import gymnasium
import numpy as np
import pytest

from mexitrain_env import Rules

ENV_ID = "mexitrain_env:MexicanTrain-v0"

# With one tile each, many rounds end before a given seat has a choice.
NO_CHOICE = Rules(players=3, max_pip=6, hand_size=1, rounds=3)
TINY = [
    Rules(players=2, max_pip=2, hand_size=2),
    Rules(players=3, max_pip=3, hand_size=3, knock=True, strict_doubles=True),
    Rules.tabletop(players=2, max_pip=4, hand_size=4, double_blank_50=True),
    Rules(players=8, max_pip=5, hand_size=2, opening_chain=True),
]


def make(opponents="greedy", **keywords):
    return gymnasium.make(ENV_ID, opponents=opponents, **{"on_illegal": "raise"} | keywords)


def make_vec(num_envs, opponents="greedy", **keywords):
    return gymnasium.make_vec(ENV_ID, num_envs, opponents=opponents, **{"on_illegal": "raise"} | keywords)


def pick(mask, rng):
    """A random legal action for a mask, or for each row of masks."""
    return ((1 + rng.random(mask.shape)) * mask).argmax(axis=-1)


def aec_steps(env, seed=0):
    """Play on to the end of the episode, yielding the agent, its `last()` and its action before each step."""
    rng = np.random.default_rng(seed)
    for agent in env.agent_iter():
        last = env.last()
        action = None if last[2] else pick(last[0]["action_mask"], rng)
        yield agent, last, action
        env.step(action)


def gym_steps(env, seed=0):
    """Play on to the end of the episode, yielding what each step returns."""
    rng, over = np.random.default_rng(seed), False
    while not over:
        result = env.step(pick(env.action_masks(), rng))
        over = result[2]
        yield result


def vector_steps(envs, count, seed=0):
    rng = np.random.default_rng(seed)
    return [envs.step(pick(envs.action_masks(), rng)) for _ in range(count)]


def batch_steps(batch, count, seed=0):
    rng, steps = np.random.default_rng(seed), [batch.reset()]
    for _ in range(count):
        steps.append(batch.step(pick(steps[-1].action_mask, rng)))
    return steps


def returns_of(game, reward):
    """What the score sheet of a finished game is worth to each seat."""
    totals, players = np.sum(game.scores, axis=0), game.rules.players
    if reward == "win":
        return (totals == totals.min()) / np.sum(totals == totals.min())
    return (-totals if reward == "pips" else (totals.sum() - totals) / (players - 1) - totals) / 100


def same(first, second):
    """Are two nests of arrays, dicts and sequences exactly equal?"""
    if isinstance(first, dict):
        return first.keys() == second.keys() and all(same(first[key], second[key]) for key in first)
    if isinstance(first, list | tuple) or getattr(first, "dtype", None) == np.dtype(object):
        return len(first) == len(second) and all(map(same, first, second))
    return np.array_equal(first, second)


class FirstMove:
    """A user's own opponent. Each copy has its own `views`."""

    def __init__(self):
        self.views = []

    def choose(self, view):
        self.views.append(view)
        return str(view.legal_moves()[0])


class Spy:
    """An opponent whose copies all report to one list, and all play by the original's `answer`."""

    def __init__(self):
        self.views, self.answer = [], lambda view: view.legal_moves()[0]

    def __deepcopy__(self, _memo):
        return self

    def choose(self, view):
        self.views.append(view)
        return self.answer(view)


def make_sb3(num_envs, **keywords):
    """The native SB3 env. A test that needs it is skipped where SB3 is not installed."""
    pytest.importorskip("stable_baselines3")
    from mexitrain_training.sb3.vec_env import MexicanTrainVecEnv

    return MexicanTrainVecEnv(num_envs, **keywords)
