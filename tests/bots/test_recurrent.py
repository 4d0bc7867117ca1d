import copy
import pickle

import gymnasium
import numpy as np
import pytest

from mexitrain_env import Batch, Game, MexitrainError, Policy, Rules, load_bot
from mexitrain_env.bots.seat import SeatedBot
from mexitrain_env.encoding.layout import Layout
from mexitrain_env.evaluation.arena import Arena

ID = "mexitrain_env:MexicanTrain-v0"
RULES = Rules(players=3, max_pip=6, rounds=3)
LAYOUT = Layout("basic", 3, 6)
_RNG = np.random.default_rng(0)
_MIX = _RNG.integers(1, 1000, LAYOUT.size)
_PREFERENCES = _RNG.normal(size=(101, LAYOUT.actions))


def hashing(observations, masks, state):
    """Its state is a hash of everything that it has seen, so any mix-up changes its moves."""
    seen = np.rint(observations * 64).astype(np.int64) @ _MIX
    state = (state * 31 + seen[:, None]) % 1_000_003
    return _PREFERENCES[state[:, 0] % 101], state


def recurrent(reset_state="round", **options):
    return Policy(hashing, "basic", initial_state=np.ones(1, np.int64), reset_state=reset_state, **options)


def check_moves(game, seats, reset_state):
    """Replay a game with one state for each seat, by hand. Return how many choices were checked."""
    replay, checked = Game(game.rules, game.state.seed), 0
    for index, steps in enumerate(game.history):
        if index == 0 or reset_state == "round":
            states = {seat: np.ones((1, 1), np.int64) for seat in seats}
        for seat, move in steps:
            if seat in seats and len(replay.legal_moves()) > 1:
                observation, mask = replay.view(seat).observe("basic")
                scores, states[seat] = hashing(observation[None], mask[None], states[seat])
                assert replay.view(seat).move_of(np.where(mask, scores[0], -np.inf).argmax()) == move
                checked += 1
            replay.play(move)
    return checked


@pytest.mark.parametrize("reset_state", ["round", "match"])
def test_no_state_crosses_seats_games_or_rounds_in_evaluation(reset_state):
    games = Arena([recurrent(reset_state)] * 3, RULES, 0, 2, keep_games=True).play(range(3)).games
    assert sum(check_moves(game, range(3), reset_state) for game in games) > 200


@pytest.mark.parametrize("reset_state", ["round", "match"])
def test_an_envs_opponents_keep_their_states_through_copies_and_new_opponents(reset_state):
    env = gymnasium.make(ID, rules=RULES, episode="match", opponents=recurrent(reset_state)).unwrapped
    for seed in range(3):
        env.set_opponents(recurrent(reset_state))
        (_, info), done, steps = env.reset(seed=seed), False, 0
        while not done:
            if (steps := steps + 1) % 5 == 0:
                env = pickle.loads(pickle.dumps(env)) if steps % 2 else copy.deepcopy(env)
                env.set_opponents("greedy")
            _, _, done, _, info = env.step(int(info["action_mask"].argmax()))
        assert check_moves(env.game, {0, 1, 2} - {info["seat"]}, reset_state) > 10


@pytest.mark.parametrize("skip_forced", [False, True])
def test_a_teacher_scores_as_it_would_play_however_often_it_is_asked(skip_forced):
    teacher, batch = recurrent(), Batch(RULES, 1, episode="match", skip_forced=skip_forced)
    batch.reset(games=[Game(RULES, 5)])
    game, seats = Game(RULES, 5), [SeatedBot(teacher, seat) for seat in range(3)]
    while not game.over:
        move = seats[game.seat].choose(game)
        if not skip_forced or len(game.legal_moves()) > 1:
            scores, batch = batch.scores(teacher), copy.deepcopy(batch)
            assert np.array_equal(scores, batch.scores(teacher))
            assert game.view(game.seat).move_of(scores[0].argmax()) == move
            batch.step(scores.argmax(axis=1))
        game.play(move)


@pytest.mark.parametrize("reset_state", ["round", "match"])
def test_a_seated_bot_joins_a_resumed_game_and_follows_a_new_one(reset_state):
    seats = [SeatedBot(recurrent(reset_state), seat) for seat in range(3)]
    for seed in range(2):
        game, steps = Game(RULES, seed), 0
        while not game.over:
            if (steps := steps + 1) % 17 == 0:
                game = Game.from_record(game.to_record())
                seats[game.seat] = SeatedBot(recurrent(reset_state), game.seat)
            hint = seats[game.seat].advise(game).moves[0][0] if steps % 3 == 0 else None
            move = seats[game.seat].choose(game.clone())
            assert hint in (None, move)
            game.play(move)
        assert check_moves(game, range(3), reset_state) > 20


def test_one_view_is_refused_with_the_way_round():
    game = Game(RULES, 0)
    with pytest.raises(MexitrainError, match=r"hashing is recurrent.*SeatedBot"):
        recurrent().rank(game.view(game.seat))


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda observations, masks, state: masks, "returned no state"),
        (lambda observations, masks, state: (masks, None), "returned no state"),
        (
            lambda observations, masks, state: (masks, state[:, :1]),
            r"state that is float32 of shape \(\d+, 1\)",
        ),
        (lambda observations, masks, state: (masks, state.astype(int)), "state that is int64"),
        (lambda observations, masks, state: (masks, (state, state)), "Return one float32 array"),
        (lambda observations, masks, state: (masks, state + np.nan), "state with NaN"),
        (lambda observations, masks: masks, "raised TypeError"),
    ],
)
def test_a_bad_state_names_the_policy_and_the_cause(function, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    policy = Policy(function, name="mine", initial_state=np.zeros(2, np.float32))
    with pytest.raises(MexitrainError, match=f"policy mine.*{cause}"):
        Arena([policy, *[load_bot("greedy")] * 2], RULES, 0, 1).play(range(2))


@pytest.mark.parametrize(
    "options",
    [
        {"initial_state": "zeros"},
        {"initial_state": np.array([np.nan])},
        {"initial_state": (np.zeros(2), np.zeros(2))},
        {"initial_state": np.zeros(2), "reset_state": "never"},
    ],
)
def test_a_bad_initial_state_is_refused(options):
    with pytest.raises(MexitrainError, match=r"mine: (initial|reset)_state"):
        Policy(hashing, name="mine", **options)
