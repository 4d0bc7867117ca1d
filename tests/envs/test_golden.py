"""What the v0 envs show and pay never changes: a change needs a new version.

A line gives the action, the reward, the legal actions and checksums of the observation's two parts.
`python -m tests.envs.test_golden` writes the traces that are missing.
"""

import zlib
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import mexitrain_env
from tests.support import ALL_HOUSE_RULES

from .support import ENV_ID

GOLDEN = Path(__file__).with_name("golden")
SMALL = {"players": 3, "max_pip": 6, "rounds": 2, **ALL_HOUSE_RULES}


def checksum(floats):
    return f"{zlib.crc32(np.rint(floats * np.float64(4096)).astype('<i4').tobytes()):08x}"


def seen(layout, observation, mask):
    basic, moves = np.split(observation, [layout.slices["first_turn"].stop])
    return f"basic {checksum(basic)} moves {checksum(moves)} legal {','.join(map(str, np.flatnonzero(mask)))}"


def choose(mask, turn):
    legal = np.flatnonzero(mask)
    return legal[turn % len(legal)]


def aec_trace():
    for keywords in (
        {"rounds": 2},
        SMALL | {"reward": "pips"},
        SMALL | {"reward": "win", "skip_forced": True},
    ):
        env = mexitrain_env.env(**keywords)
        env.reset(seed=1)
        yield f"\n{keywords}"
        for turn, agent in enumerate(env.agent_iter()):
            observation, reward, over, _, _ = env.last()
            action = None if over else choose(observation["action_mask"], turn)
            shown = seen(env.layout, *observation.values())
            yield f"{agent} reward {reward:+.4f} state {checksum(env.state())} {shown} -> {action}"
            env.step(action)


LEARNER_KEYWORDS = [
    {"opponents": "greedy"},
    {"opponent_pool": ["random", "greedy"], "episode": "match", "reward": "win", **SMALL},
    {"opponents": "random", "observation": "basic", "skip_forced": False, "reward": "pips"},
]


def gymnasium_trace():
    for keywords in LEARNER_KEYWORDS:
        env = gymnasium.make(ENV_ID, **keywords)
        for seed in (1, None, None):
            (observation, info), over, turn = env.reset(seed=seed), False, 0
            yield f"\n{keywords} seed {seed} seat {info['seat']}"
            yield seen(env.layout, observation, info["action_mask"])
            while not over:
                action, turn = choose(info["action_mask"], turn), turn + 1
                observation, reward, over, _, info = env.step(action)
                yield f"{action} -> reward {reward:+.4f} {seen(env.layout, observation, info['action_mask'])}"


def vector_trace():
    for keywords in LEARNER_KEYWORDS:
        envs = gymnasium.make_vec(ENV_ID, 2, **keywords)
        _, info = envs.reset(seed=1)
        yield f"\n{keywords}"
        for turn in range(30):
            actions = [choose(mask, turn) for mask in info["action_mask"]]
            observations, rewards, done, _, info = envs.step(actions)
            for game in range(2):
                shown = seen(envs.layout, observations[game], info["action_mask"][game])
                paid = f"reward {rewards[game]:+.4f} done {done[game]:d}"
                yield f"env {game}: {actions[game]} -> {paid} {shown}"


TRACES = {"aec-v0.txt": aec_trace, "gymnasium-v0.txt": gymnasium_trace, "vector-v0.txt": vector_trace}


@pytest.mark.parametrize("name", TRACES)
def test_the_trace_is_unchanged(name):
    assert "\n".join(TRACES[name]()).splitlines() == (GOLDEN / name).read_text(encoding="utf-8").splitlines()


if __name__ == "__main__":
    for name, trace in TRACES.items():
        if not (GOLDEN / name).exists():
            (GOLDEN / name).write_text("\n".join(trace()) + "\n", encoding="utf-8")
