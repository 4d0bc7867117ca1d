"""Ways to drive the envs, and what they should pay."""

import gymnasium
import numpy as np

from mexitrain_env import Rules

ENV_ID = "mexitrain_env:MexicanTrain-v0"

# With one tile each, many rounds end before a given seat has a choice.
NO_CHOICE = Rules(players=3, max_pip=6, hand_size=1, rounds=3)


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
    """A user's own opponent."""

    def __init__(self):
        self.views = []

    def choose(self, view):
        self.views.append(view)
        return str(view.legal_moves()[0])
