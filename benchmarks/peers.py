"""Random legal play in other libraries, each by the fastest route that we know."""

from __future__ import annotations

import random
from collections.abc import Callable
from typing import Any, NamedTuple

BATCH = 1024


class Workload(NamedTuple):
    """`run` plays for a fraction of a second, and returns its steps."""

    name: str
    observation: int
    actions: int
    run: Callable[[], int]


def open_spiel() -> Workload:
    import pyspiel
    from open_spiel.python.observation import make_observation

    game = pyspiel.load_game("crazy_eights")
    observer, actions = make_observation(game), game.num_distinct_actions()

    def run() -> int:
        steps, draw, observe = 0, random.random, observer.set_from
        while steps < 20_000:
            state = game.new_initial_state()
            while (player := state.current_player()) != terminal:
                legal = state.legal_actions()
                if player >= 0:  # Chance nodes, whose outcomes are equally likely here, are not steps.
                    observe(state, player)
                    mask = bytearray(actions)  # Quicker than legal_actions_mask().
                    for action in legal:
                        mask[action] = 1
                    steps += 1
                state.apply_action(legal[int(draw() * len(legal))])
        return steps

    terminal = int(pyspiel.PlayerId.TERMINAL)
    return Workload("OpenSpiel crazy_eights", observer.tensor.size, actions, run)


def pgx(in_one_loop: bool) -> Workload:
    """One compiled call for a whole loop of steps, or else one for each step."""
    import jax
    from pgx import make
    from pgx.experimental import auto_reset

    env, steps = make("connect_four"), 200
    step_all = jax.vmap(auto_reset(env.step, env.init))

    def step(carry: Any) -> Any:
        state, key = carry
        key, for_actions, for_resets = jax.random.split(key, 3)
        noise = jax.random.uniform(for_actions, state.legal_action_mask.shape, minval=1e-6)
        actions = (noise * state.legal_action_mask).argmax(axis=1)
        return step_all(state, actions, jax.random.split(for_resets, BATCH)), key

    def workload(route: str, advance: Callable[[Any], Any], calls: int) -> Workload:
        key = jax.random.key(0)
        carry = (jax.vmap(env.init)(jax.random.split(key, BATCH)), key)

        def run() -> int:
            nonlocal carry
            for _ in range(calls):
                carry = advance(carry)
            jax.block_until_ready(carry)
            return steps * BATCH

        return Workload(f"pgx connect_four, {route}", carry[0].observation[0].size, env.num_actions, run)

    loop = jax.jit(lambda carry: jax.lax.fori_loop(0, steps, lambda _, inner: step(inner), carry))
    return (
        workload("compiled loop", loop, 1) if in_one_loop else workload("a call a step", jax.jit(step), steps)
    )


def aec(name: str, env: Any, least_steps: int) -> Workload:
    """Any PettingZoo env, in the usual loop."""

    def run() -> int:
        steps = 0
        while steps < least_steps:
            env.reset()
            for _ in env.agent_iter():
                observation, _, terminated, truncated, _ = env.last()
                if terminated or truncated:
                    env.step(None)
                else:
                    legal = observation["action_mask"].nonzero()[0]
                    env.step(legal[int(random.random() * len(legal))])
                    steps += 1
        return steps

    env.reset(seed=0)
    seen = env.observe(env.agent_selection)
    return Workload(name, seen["observation"].size, seen["action_mask"].size, run)


def pettingzoo() -> Workload:
    from pettingzoo.classic.connect_four import connect_four

    return aec("PettingZoo connect_four", connect_four.env(), 2000)
