"""The Gymnasium env's opponents, and the episodes that they leave the learner no choice in."""

import itertools
from collections import Counter

import gymnasium
import pytest

import mexitrain_env
from mexitrain_env import Game, IllegalMove, MexitrainError, load_bot
from mexitrain_env.bots.compiled import CompiledBot
from mexitrain_env.bots.model_file import write_model
from tests.support import untrained_model

from .support import ENV_ID, NO_CHOICE, Spy, gym_steps, make, returns_of


def test_each_other_seat_makes_the_moves_of_its_bot(tmp_path):
    write_model(path := tmp_path / "my rival.safetensors", untrained_model())
    for opponents, names in [
        (None, ["strategist"] * 3),
        (["greedy", path, load_bot("strategist")], ["greedy", path, "strategist"]),
    ]:
        env = make(opponents, episode="match", rounds=2)
        learner, bots = env.reset(seed=1)[1]["seat"], [load_bot(name) for name in names]
        list(gym_steps(env))
        game = Game(env.rules, seed=1)
        for seat, move in [step for steps in env.game.history for step in steps]:
            assert seat == learner or move == bots[(seat - learner) % 4 - 1].choose(game.view(seat))
            game.play(move)


def test_a_pool_fills_each_seat_afresh_in_each_episode_in_proportion():
    once, twice = Spy(), Spy()
    env = make(None, opponent_pool=[once, twice, twice], seat=0, max_pip=6, rounds=1, knock=True)
    env.reset(seed=0)
    lineups = Counter()
    for _ in range(200):
        env.reset()
        once.views.clear()
        list(gym_steps(env))
        lineups[frozenset(view.seat for view in once.views)] += 1
    assert len(lineups) == 8
    assert sum(len(seats) * count for seats, count in lineups.items()) / 600 == pytest.approx(1 / 3, abs=0.06)


def test_a_subclass_of_bot_is_asked_for_its_moves():
    class Counting(CompiledBot):
        calls = itertools.count()

        def choose(self, view):
            next(self.calls)
            return super().choose(view)

    env = make(bot := Counting("greedy-v1"))
    seat = env.reset(seed=0)[1]["seat"]
    list(gym_steps(env))
    assert next(bot.calls) == sum(mover != seat for mover, _ in env.game.history[0])


@pytest.mark.parametrize(("move", "message"), [("knock", "the knock rule is off"), (None, "is not a move")])
def test_an_opponents_illegal_move_is_blamed_on_it(move, message):
    opponent = Spy()
    env = gymnasium.make(ENV_ID, opponents=opponent, seat=0, rounds=1)
    env.reset(seed=0)
    opponent.answer = lambda view: move
    with pytest.raises(MexitrainError, match=f"the opponent Spy in seat 1: .*{message}"):
        list(gym_steps(env))
    with pytest.raises(MexitrainError, match=r"an opponent failed to move\. Call reset"):
        env.step(0)
    opponent.answer = lambda view: view.legal_moves()[0]
    env.reset()
    assert list(gym_steps(env))[-1][2]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"opponents": "stratgist"}, "Did you mean 'strategist'"),
        ({"opponents": ["greedy", "random"]}, "lists 2 for 3 .*opponent_pool"),
        ({"opponents": 3}, r"an object with choose\(view\).*not 3"),
        ({"opponents": dict}, r"has no choose\(view\) method"),
        ({"opponents": "greedy", "opponent_pool": ["random"]}, "not both"),
        ({"opponent_pool": []}, "opponent_pool must be a list"),
        ({"opponent_pool": "greedy"}, "opponent_pool must be a list"),
        ({"oponents": "greedy"}, "Did you mean 'opponents'"),
        ({"seat": 4}, "seat must be a whole number from 0 to 3"),
        ({"seat": -1}, "seat must be a whole number from 0 to 3"),
    ],
)
def test_bad_lineups(keywords, message):
    with pytest.raises(MexitrainError, match=message):
        gymnasium.make(ENV_ID, **keywords)


@pytest.mark.parametrize("build", [gymnasium.make, gymnasium.make_vec])
def test_a_rival_that_cannot_read_the_table_is_refused_at_once(build, tmp_path):
    write_model(path := tmp_path / "flat.safetensors", untrained_model(observation="basic"))
    with pytest.raises(MexitrainError, match="this table has 5 players"):
        build(ENV_ID, opponents=path, players=5)


def test_an_episode_with_no_choice_is_shown_and_paid_and_never_dealt_again():
    env, without_choice = make(rules=NO_CHOICE), 0
    passing = env.layout.actions - 2
    for seed in range(30):
        observation, info = env.reset(seed=seed)
        first_deal = Game(NO_CHOICE, seed, only_round=env.game.round)
        assert env.game.to_record()["deals"] == first_deal.to_record()["deals"]
        if env.game.over:
            without_choice += 1
            assert observation[env.layout.slices["phase"]].tolist() == [0, 0, 0, 0, 1]
            assert info["action_mask"].nonzero()[0].tolist() == [passing]
            with pytest.raises(IllegalMove, match="ended before there was any choice"):
                env.step(0)
            _, reward, terminated, _, _ = env.step(passing)
            assert terminated
            assert reward == pytest.approx(returns_of(env.game, "margin")[info["seat"]])
    assert without_choice > 5


def test_some_agent_always_has_a_choice_because_the_first_tile_fits_two_trains():
    env = mexitrain_env.env(NO_CHOICE, episode="round", skip_forced=True)
    for seed in range(200):
        env.reset(seed=seed)
        assert env.last()[0]["action_mask"].sum() > 1
