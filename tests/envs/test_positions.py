"""Starting from any position."""

import numpy as np
import pytest

import mexitrain_env
from mexitrain_env import Batch, Game, Rules, load_bot
from mexitrain_env.encoding.observations import OBSERVERS
from tests.game.probes import refused

from .support import aec_steps, gym_steps, make, make_sb3, make_vec, pick, same

RULES = Rules(players=3, max_pip=9, rounds=3, knock=True)


def played(moves, seed=0, rules=RULES, **keywords):
    game, bot = Game(rules, seed, **keywords), load_bot("random", seed)
    while not game.over and (moves > 0 or len(game.legal_moves()) < 2):
        game.play(bot.choose(game.view(game.seat)))
        moves -= 1
    return game


def with_given_deals(moves):
    """Its second round is dealt from a list, and its third from its seed."""
    return played(moves, 5, deals=played(10**6, seed=9).to_record()["deals"][:2])


@pytest.mark.parametrize("observation", OBSERVERS)
def test_a_batch_plays_on_as_copies_would_and_leaves_the_originals(observation):
    games = [played(0), played(110, 1), with_given_deals(9), played(12, 2, only_round=1)]
    records, copies = [game.to_record() for game in games], [game.clone() for game in games]
    batch, rng = (
        Batch(RULES, 4, 0, observation=observation, skip_forced=False, reward="pips"),
        np.random.default_rng(0),
    )
    step, paid = batch.reset(games=games), np.zeros((4, 3))
    while live := [(index, game) for index, game in enumerate(copies) if not game.over]:
        before, step = step, batch.step(actions := pick(step.action_mask, rng))
        for index, game in live:
            view = game.view(game.seat)
            assert same([before.observation[index], before.action_mask[index]], view.observe(observation))
            game.play(view.move_of(actions[index]))
            paid[index] += step.rewards[index]
            assert step.done[index] == game.over
    gained = np.array([copy.totals for copy in copies]) - [game.totals for game in games]
    assert paid == pytest.approx(-gained / 100, abs=1e-5) and any(games[1].totals)
    assert [game.to_record() for game in games] == records


@pytest.mark.parametrize("seat", [None, 2])
def test_the_learner_takes_the_seat_to_move_unless_its_seat_is_fixed(seat):
    game, env = with_given_deals(21), make(rules=RULES, seat=seat, reward="pips")
    record = game.to_record()
    observation, info = env.reset(seed=0, options={"game": game})
    assert game.seat != 2 and info["seat"] == (game.seat if seat is None else seat)
    assert same(observation, env.game.view(info["seat"]).observe()[0])
    paid = sum(step[1] for step in gym_steps(env))
    assert env.game.over and env.game.to_record()["deals"][:2] == record["deals"]
    assert env.game.history[0][: len(game.history[0])] == game.history[0]
    assert paid == pytest.approx(-env.game.totals[info["seat"]] / 100)
    assert game.to_record() == record
    env.reset()
    assert len(env.game.history) == 1 and not env.game.view(0).rounds_left


def test_the_aec_env_pays_only_for_what_is_scored_after_the_position():
    game, env = played(110, 1), mexitrain_env.env(RULES, reward="pips")
    record = game.to_record()
    env.reset(options={"game": game})
    assert same(list(env.last()[0].values()), game.view(game.seat).observe())
    paid = sum(last[1] for agent, last, _ in aec_steps(env) if agent == "player_0")
    assert paid == pytest.approx((game.totals[0] - env.game.totals[0]) / 100, abs=1e-5)
    assert game.to_record() == record


def test_the_vector_envs_take_one_position_or_one_each():
    games = [played(5, seed) for seed in range(3)]
    expected = [game.view(game.seat).observe()[0] for game in games]
    envs = make_vec(3, rules=RULES)
    assert same(envs.reset(options={"games": games})[0], expected)
    some = {"game": games[0], "reset_mask": np.array([False, False, True])}
    assert same(envs.reset(options=some)[0], [*expected[:2], expected[0]])
    sb3 = make_sb3(3, rules=RULES)
    sb3.set_options([{"game": game} for game in games])
    assert same(sb3.reset(), expected)
    assert [game.to_record() for game in sb3.get_attr("game")] == [game.to_record() for game in games]
    assert not same(sb3.reset(), expected)


def test_the_usual_number_of_rounds_spelled_out_is_the_same_rules():
    game = Game(Rules(rounds=13, hand_size=15), seed=1)
    assert same(make().reset(options={"game": game})[0], game.view(0).observe()[0])


@pytest.mark.parametrize(
    ("position", "said"),
    [
        (
            Game(Rules(players=3, max_pip=9, rounds=3)),
            "other rules than the env's: it has knock=False for True",
        ),
        (Game(Rules(players=8, max_pip=18)), "players=8 for 3"),
        (lambda: played(10**6), "is over"),
        ("game.json", "must be a Game"),
    ],
)
def test_a_bad_position_changes_nothing(position, said):
    position = position() if callable(position) else position
    for build, reset in [
        (lambda: Batch(RULES, 2), lambda batch: batch.reset(5, games=[Game(RULES), position])),
        (lambda: mexitrain_env.env(RULES), lambda env: env.reset(5, {"game": position})),
        (lambda: make(rules=RULES), lambda env: env.reset(seed=5, options={"game": position})),
        (lambda: make_vec(2, rules=RULES), lambda env: env.reset(seed=5, options={"game": position})),
    ]:
        env, twin = build(), build()
        env.reset(seed=0), twin.reset(seed=0)
        with refused(said):
            reset(env)
        assert same([env.state(), env.reset(), env.state()], [twin.state(), twin.reset(), twin.state()])


def test_the_wrong_number_of_positions():
    with refused("1 positions for 2 games"):
        Batch(RULES, 2).reset(games=[Game(RULES)])
    with refused("games must be a list of Games"):
        Batch(RULES, 1).reset(games=Game(RULES))
    with refused("not both"):
        make_vec(1).reset(options={"game": Game(), "games": [Game()]})
