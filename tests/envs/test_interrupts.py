"""After any exception, a step has happened whole or not at all, or else steps are refused until reset."""

import copy
import itertools
import sys
import threading

import numpy as np
import pytest

import mexitrain_env
from mexitrain_env import Batch, MexitrainError, Policy
from tests.game.probes import refused

from .support import Spy, make, make_sb3, make_vec, same

SMALL = {"max_pip": 6, "players": 2, "hand_size": 3, "observation": "basic"}


def first(_observations, masks):
    return masks


def step_batch(batch):
    return batch.step(np.isfinite(batch.scores("random")).argmax(axis=1))


def step_aec(env):
    observation, reward, over, _, _ = env.last()
    env.step(None if over else observation["action_mask"].argmax())
    if not env.agents:
        env.reset()
    return observation, reward


def step_learners(envs):
    return envs.step(envs.action_masks().argmax(axis=-1))[:3]


def step_with_a_forfeit(envs):
    *result, infos = envs.step([envs.layout.actions - 1, *envs.action_masks().argmax(axis=1)[1:]])
    return result, infos["illegal_actions"]


def reset(env):
    if hasattr(env, "step_wait"):
        env.seed(1)
        return env.reset()
    return env.reset(seed=1)


ENVS = {
    "batch": (lambda: Batch(num_games=3, **SMALL), step_batch),
    "aec": (lambda: mexitrain_env.env(episode="round", skip_forced=True, **SMALL), step_aec),
    "single": (lambda: make(Policy(first), episode="match", **SMALL), step_learners),
    "next step": (lambda: make_vec(4, **SMALL), step_learners),
    "same step": (lambda: make_vec(4, Policy(first), autoreset_mode="SameStep", **SMALL), step_learners),
    "forfeits": (lambda: make_vec(4, on_illegal="forfeit", **SMALL), step_with_a_forfeit),
    "sb3": (lambda: make_sb3(4, **SMALL), step_learners),
}


def interrupt_at(line, call):
    """Raise Ctrl-C before that many lines of our code have run, and say whether they did."""
    lines = itertools.count()

    def trace(frame, event, _argument):
        if "mexitrain_" not in frame.f_code.co_filename and "/sb3/" not in frame.f_code.co_filename:
            return None
        if event == "line" and next(lines) == line:
            raise KeyboardInterrupt
        return trace

    sys.settrace(trace)
    try:
        call()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(None)
    return False


@pytest.mark.filterwarnings("ignore:.*forfeits its episode")
@pytest.mark.parametrize("name", ENVS)
def test_ctrl_c_at_any_line_of_a_step(name):
    build, step = ENVS[name]
    start = build()
    first_shown = reset(start)
    twin = copy.deepcopy(start)
    expected = [step(twin) for _ in range(4)]
    outcomes = set()
    for line in itertools.count(step=2):
        env = copy.deepcopy(start)
        if not interrupt_at(line, lambda: step(env)):  # noqa: B023
            break
        try:
            following = [step(env) for _ in range(3)]
        except MexitrainError as error:
            assert "was interrupted" in str(error) and "Call reset()" in str(error)
            outcomes.add("refused")
            assert same(reset(env), first_shown) and same([step(env) for _ in range(4)], expected)
        else:
            assert same(following, expected[:3]) or same(following, expected[1:])
            outcomes.add("went on")
    assert outcomes == {"refused", "went on"}


def test_an_interrupted_vector_env_must_be_reset_whole():
    envs = make_vec(4, Spy(), autoreset_mode="Disabled", seat=0)
    envs.reset(seed=0)
    envs.opponents.answer = lambda view: sys.exit(3)
    with refused("game 0: the opponent Spy in seat 1: the bot raised SystemExit: 3"):
        step_learners(envs)
    for call in (envs.state, envs.action_masks, lambda: envs.scores("greedy")):
        with refused("an opponent failed to move. Call reset()"):
            call()
    with refused("so this reset() must reset every env"):
        envs.reset(options={"reset_mask": np.array([True, False, True, True])})


def test_what_an_opponent_raises_is_the_cause_of_the_envs_error():
    env = make(opponent := Spy(), seat=1)
    opponent.answer = lambda view: {}["mine"]
    with pytest.raises(MexitrainError, match=r"the opponent Spy in seat .*KeyError: 'mine'") as failure:
        for seed in range(10):
            env.reset(seed=seed)
    assert isinstance(failure.value.__cause__, KeyError)


@pytest.mark.parametrize("build", [lambda: Batch(num_games=2), lambda: make_vec(2), make])
def test_a_second_thread_is_refused_and_the_first_is_unharmed(build):
    env, twin, inside, tried = build(), build(), threading.Event(), threading.Event()
    reset(env), reset(twin)
    actions = np.isfinite(twin.scores("random")).argmax(axis=-1)
    games = env._core.simulator
    advance, results = games.advance, []

    def slow_advance(*arguments):
        inside.set()
        assert tried.wait(60)
        advance(*arguments)

    games.advance = slow_advance
    thread = threading.Thread(target=lambda: results.append(env.step(actions)))
    thread.start()
    try:
        assert inside.wait(60)
        for call in (lambda: env.step(actions), env.reset, env.state):
            with refused("another thread is using these games"):
                call()
    finally:
        tried.set()
        thread.join(60)
    assert same(results, [twin.step(actions)])
    assert same(env.reset(), twin.reset())
