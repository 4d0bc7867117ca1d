"""Nothing that a seat is shown may depend on the tiles that it cannot see."""

import copy

import numpy as np
import pytest

import mexitrain_env
from mexitrain_env import Game, MexitrainError, Policy, Rules
from mexitrain_env.encoding.observations import OBSERVERS
from mexitrain_env.game.notation import masks_of
from mexitrain_env.simulation.kernels import NOOP
from tests.support import ALL_HOUSE_RULES, TABLES

from .support import FirstMove, aec_steps, gym_steps, make, same


def with_other_hidden_tiles(game, seat, rng):
    """Give the rivals any tiles at all, even after the end, where `resample` changes nothing."""
    twin, numbers = game.clone(), game.rules.max_pip + 1
    for rival in set(range(game.rules.players)) - {seat}:
        twin.state.hands[rival] = masks_of(rng.integers(numbers, size=(6, 2)).tolist(), numbers)
    rng.shuffle(twin.state.deck)
    twin.state.seed += 1
    return twin


def observe_again(env):
    with env._core.transaction("step"):
        return env._core.advance(np.array([NOOP])).observation, env._core.info(0)


def shown_with_both(env, seat, show, rng):
    game, before = env.game, show()
    env.game = with_other_hidden_tiles(game, seat, rng)
    after = show()
    env.game = game
    return before, after


@pytest.mark.parametrize("rules", TABLES)
@pytest.mark.parametrize("observation", OBSERVERS)
def test_no_agent_observes_them_on_or_off_its_turn(rules, observation):
    env, rng = mexitrain_env.env(rules, observation=observation, episode="round"), np.random.default_rng(0)
    env.reset(seed=1)
    for _ in aec_steps(env):
        for seat, agent in enumerate(env.possible_agents):
            show = lambda: (env.observe(agent), env.infos.get(agent))  # noqa: B023, E731
            assert same(*shown_with_both(env, seat, show, rng))


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_no_phase_shows_them_to_the_selected_agent_but_state_does(mode):
    env = mexitrain_env.env(players=2, max_pip=6, episode="round", render_mode=mode, **ALL_HOUSE_RULES)
    rng, phases = np.random.default_rng(0), set()
    for seed in range(2):
        env.reset(seed=seed)
        for agent, _, _ in aec_steps(env, seed):
            seat = env.possible_agents.index(agent)
            phases.add(env.game.view(seat).phase)
            show = lambda: (env.last(), env.render(), env.game.view(seat).to_dict())  # noqa: B023, E731
            assert same(*shown_with_both(env, seat, show, rng))
            assert not same(*shown_with_both(env, seat, env.state, rng))
    assert phases == {"turn", "drawn", "chain", "knock", "over"}


@pytest.mark.parametrize("rules", TABLES)
@pytest.mark.parametrize("observation", OBSERVERS)
def test_the_learner_is_not_shown_them(rules, observation):
    env = make(rules=rules, observation=observation, skip_forced=False, render_mode="ansi")
    rng = np.random.default_rng(0)
    seat = env.reset(seed=2)[1]["seat"]
    for _ in gym_steps(env):
        assert same(
            *shown_with_both(
                env,
                seat,
                lambda: (observe_again(env), env.action_masks(), env.render()),
                rng,
            )
        )


def test_an_opponent_gets_its_own_seats_view():
    opponents = [FirstMove() for _ in range(3)]
    env = make(opponents, seat=2)
    env.reset(seed=0)
    list(gym_steps(env))
    assert [{view.seat for view in one.views} for one in opponents] == [{3}, {0}, {1}]


def test_a_resampled_game_may_take_the_envs_place_and_no_other():
    env = mexitrain_env.env(rounds=2)
    env.reset(seed=0)
    steps = aec_steps(env)
    for _ in range(30):
        next(steps)
    before, game = env.last(), env.game
    env.game = game.resample(game.seat, seed=0)
    assert same(before, env.last())
    assert env.game.hand((game.seat + 1) % 4) != game.hand((game.seat + 1) % 4)
    list(steps)
    assert env.game.over and not game.over
    for other in (game, Game(Rules(players=8, max_pip=18)), None):
        with pytest.raises(MexitrainError, match="shows the same table"):
            env.game = other


def test_a_recurrent_opponent_forgets_its_true_hand_when_the_game_is_resampled():
    states = []

    def remember_the_hand(observations, masks, state):
        states.append(state[0].copy())
        return masks.astype("f4"), observations[:, :91]

    env = make(
        players=2, seat=0, opponents=Policy(remember_the_hand, "basic", initial_state=np.zeros(91, "f4"))
    )
    env.reset(seed=1)
    while len(states) < 2:
        env.step(env.action_masks().argmax())
    for game, remembers in ((env.game.resample(0, seed=0), False), (env.game.clone(), True)):
        twin = copy.deepcopy(env)
        twin.game = game
        states.clear()
        while not states:
            twin.step(twin.action_masks().argmax())
        assert states[0].any() == remembers


def test_an_opponents_object_is_reset_when_the_game_is_resampled():
    class Counting(FirstMove):
        resets = 0

        def reseed(self, seed):
            self.resets += 1

    env = make(players=2, seat=0, opponents=(opponent := Counting()))
    env.reset(seed=1)
    env.game = env.game.resample(0, seed=0)
    assert opponent.resets == 2
