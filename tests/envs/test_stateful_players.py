"""Opponents and teachers that remember or sample, in every env."""

import copy
import pickle
import threading

import numpy as np
import pytest

from mexitrain_env import Batch, Game, Policy, Rules, SeatedBot, load_bot
from mexitrain_env.encoding.layout import Layout
from tests.game.probes import refused
from tests.support import DATA

from .support import FirstMove, gym_steps, make, make_sb3, make_vec, pick, same, vector_steps

RULES = Rules(players=3, max_pip=6, rounds=3)
KEYWORDS = {"rules": RULES, "episode": "match", "observation": "basic"}
LAYOUT = Layout("basic", 3, 6)

both_copies = pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]
)


def hash_of_all_seen(observations, masks, state):
    """Scores that depend on every hand that this row has been shown, in order."""
    hands = observations[:, LAYOUT.slices["hand"]].astype(np.int64) @ np.arange(1, 29) ** 2
    state = (31 * state + hands[:, None]) % 10_007
    return np.sin(state * np.arange(1, masks.shape[1] + 1)), state


def recurrent(**keywords):
    return Policy(hash_of_all_seen, "basic", initial_state=np.zeros(1, np.int64), **keywords)


class Counter:
    """Its move depends on how many it has made in this episode."""

    def reseed(self, seed):
        self.moves, self.seat = 0, None

    def choose(self, view):
        assert self.seat in (None, view.seat)
        self.moves, self.seat = self.moves + 1, view.seat
        return view.legal_moves()[self.moves % len(view.legal_moves())]


def mixed_pool():
    sampling = [recurrent(temperature=0.5), load_bot("strategist", temperature=5.0)]
    return {"opponents": None, "opponent_pool": [recurrent(reset_state="match"), *sampling, Counter]}


@pytest.mark.parametrize("reset_state", ["round", "match"])
def test_a_recurrent_opponent_plays_each_seat_as_it_would_alone(reset_state):
    policy = recurrent(reset_state=reset_state)
    env = make(policy, **KEYWORDS)
    for seed in range(3):
        agent = env.reset(seed=seed)[1]["seat"]
        list(gym_steps(env))
        game, seats = Game(RULES, seed), [SeatedBot(policy, seat) for seat in range(3)]
        for seat, move in (step for steps in env.game.history for step in steps):
            assert seat == agent or move == seats[seat].choose(game)
            game.play(move)


@pytest.mark.filterwarnings("ignore:.*forfeits its episode")
@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_a_vector_env_plays_them_as_single_envs_do_through_resets_forfeits_and_new_opponents(mode):
    keywords = KEYWORDS | mixed_pool() | {"on_illegal": "forfeit"}
    native = make_vec(5, autoreset_mode=mode, threads=2, **keywords)
    sync = make_vec(5, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **keywords)
    changes = {20: {"weights": [3, 1, 1, 1]}, 30: {"opponents": recurrent()}, 45: mixed_pool()}
    assert same(native.reset(seed=0), sync.reset(seed=0))
    rng = np.random.default_rng(0)
    for turn in range(70):
        if turn in changes:
            native.set_opponents(**changes[turn])
            sync.call("set_opponents", **changes[turn])
        masks = native.action_masks()
        actions = np.where(rng.random(5) < 0.03, masks.argmin(axis=1), pick(masks, rng))
        result = native.step(actions)
        assert same(result, sync.step(actions))
        if mode == "Disabled" and (chosen := result[2] | (rng.random(5) < 0.05)).any():
            assert same(*(envs.reset(options={"reset_mask": chosen})[0] for envs in (native, sync)))


def test_the_sb3_env_plays_them_as_the_vector_env_does():
    keywords = KEYWORDS | mixed_pool()
    sb3, envs = make_sb3(4, seed=0, **keywords), make_vec(4, autoreset_mode="SameStep", **keywords)
    assert same(sb3.reset(), envs.reset(seed=0)[0])
    teacher = recurrent()
    for _ in range(40):
        assert same(scores := envs.scores(teacher), sb3.env_method("scores", teacher))
        assert same(sb3.step(scores.argmax(axis=1))[:3], envs.step(scores.argmax(axis=1))[:3])


@both_copies
@pytest.mark.parametrize("build", [make, lambda **keywords: make_vec(4, **keywords)])
def test_a_copy_of_an_env_keeps_what_its_opponents_and_its_teacher_remember(build, duplicate):
    env, teacher = build(**KEYWORDS | mixed_pool()), recurrent(reset_state="match")

    def follow_the_teacher(env, steps):
        results = []
        for _ in range(steps):
            scores = env.scores(teacher)
            results.append((scores, env.step(scores.argmax(axis=-1))))
            if results[-1][1][2] is True:
                env.reset()
        return results

    env.reset(seed=1)
    follow_the_teacher(env, 3)
    assert same(follow_the_teacher(duplicate(env), 30), follow_the_teacher(env, 30))


@pytest.mark.parametrize("skip_forced", [True, False])
@pytest.mark.parametrize("teacher", [recurrent(), recurrent], ids=["object", "factory"])
def test_a_recurrent_teacher_advises_each_seat_as_it_would_play_there(teacher, skip_forced):
    batch = Batch(num_games=2, skip_forced=skip_forced, **KEYWORDS)
    game, seats = Game(RULES, 7), [SeatedBot(recurrent(), seat) for seat in range(3)]
    batch.reset([1, 7])
    while not game.over:
        move = seats[game.seat].choose(game)
        if len(game.legal_moves()) > 1 or not skip_forced:
            scores = batch.scores(teacher)
            assert same(scores, batch.scores(teacher))
            assert scores[1].argmax() == game.view(game.seat).action_of(move)
            batch.step(scores.argmax(axis=1))
        game.play(move)


def test_a_seed_fixes_what_a_sampling_opponent_plays():
    def play(temperature):
        envs = make_vec(8, load_bot("strategist", temperature=temperature), **KEYWORDS)
        return envs.reset(seed=0), vector_steps(envs, 10)

    assert same(play(50.0), play(50.0)) and not same(play(50.0), play(0.0))


def test_an_env_that_was_taught_by_an_unpicklable_policy_can_still_be_pickled():
    envs = make_vec(2)
    envs.reset(seed=0)
    envs.scores(Policy(lambda _, masks: masks))
    envs.scores(Policy(lambda _, masks, state: (masks, state), initial_state=np.zeros(2)))
    assert same(vector_steps(pickle.loads(pickle.dumps(envs)), 3), vector_steps(envs, 3))


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda scores, state: scores, "returned no state"),
        (lambda scores, state: (scores, state[:, 0]), "returned a state that is"),
        (lambda scores, state: (scores * np.nan, state), "returned NaN"),
    ],
)
def test_a_player_that_fails_leaves_no_half_made_step_to_play_on(spoil, said):
    broken = False

    def flaky(*arguments):
        return spoil(*hash_of_all_seen(*arguments)) if broken else hash_of_all_seen(*arguments)

    policy = Policy(flaky, "basic", initial_state=np.zeros(1, np.int64))
    envs, twin = make_vec(6, policy, **KEYWORDS), make_vec(6, recurrent(), **KEYWORDS)
    envs.reset(seed=0), twin.reset(seed=0)
    broken = True
    with refused(f"the teacher flaky in seat ...{said}"):
        envs.scores(policy)
    broken = False
    assert same(envs.scores(policy), twin.scores(recurrent()))
    assert same(vector_steps(envs, 3), vector_steps(twin, 3))
    broken = True
    with refused(f"the opponent flaky in seat ...{said}"):
        vector_steps(envs, 3)
    broken = False
    with refused("an opponent failed to move. Call reset()"):
        envs.step(np.zeros(6, int))
    assert same(*([one.reset(seed=1), vector_steps(one, 20)] for one in (envs, twin)))


@pytest.mark.parametrize(
    "opponent", [Counter(), Counter, lambda: Counter()], ids=["object", "class", "factory"]
)
def test_each_seat_of_each_game_has_its_own_player_which_is_reset_for_each_episode(opponent):
    envs, fresh = make_vec(3, opponent, **KEYWORDS), make_vec(3, Counter, **KEYWORDS)
    envs.reset(seed=5)
    vector_steps(envs, 25)  # A Counter fails if it is shown two seats in one episode.
    assert same(*([one.reset(seed=0), vector_steps(one, 25)] for one in (envs, fresh)))


def test_an_object_that_cannot_be_copied_is_refused_at_once_unless_it_fills_one_seat():
    opponent = FirstMove()
    opponent.lock = threading.Lock()
    envs, twin = make_vec(2, players=2), make_vec(2, players=2)
    envs.reset(seed=0), twin.reset(seed=0)
    for call in (lambda: make_vec(2, opponent, players=2), lambda: envs.set_opponents(opponent)):
        with refused("Give its class, or a function"):
            call()
    assert same(vector_steps(envs, 40), vector_steps(twin, 40))
    env = make(opponent, players=2)
    env.reset(seed=0)
    list(gym_steps(env))
    assert opponent.views


@both_copies
def test_a_recurrent_file_keeps_its_state_as_an_opponent_and_as_a_teacher_named_by_its_path(duplicate):
    pytest.importorskip("onnxruntime")
    path = DATA / "formats" / "export-v3-recurrent.onnx"
    loaded = load_bot(path)
    by_path, by_object = (make_vec(3, one, rules=loaded.recorded_rules) for one in (path, loaded))
    by_path.reset(seed=0), by_object.reset(seed=0)
    for turn in range(8):
        by_path = duplicate(by_path) if turn == 2 else by_path
        scores = by_object.scores(loaded)
        assert same(scores, by_path.scores(path))
        assert same(by_path.step(scores.argmax(axis=1)), by_object.step(scores.argmax(axis=1)))


def test_a_deep_copy_of_a_teacher_has_its_own_state():
    envs, teacher = make_vec(4, **KEYWORDS), recurrent()
    twin = copy.deepcopy(teacher)
    envs.reset(seed=0)
    envs.step(envs.scores(teacher).argmax(axis=1))
    assert same(envs.scores(twin), envs.scores(recurrent()))
    assert not same(envs.scores(twin), envs.scores(teacher))


@both_copies
def test_a_teacher_that_is_copied_with_its_env_keeps_its_state(duplicate):
    envs, teacher = make_vec(4, **KEYWORDS), recurrent()
    envs.reset(seed=0)
    envs.step(envs.scores(teacher).argmax(axis=1))
    copied_envs, copied_teacher = duplicate((envs, teacher))
    assert same(copied_envs.scores(copied_teacher), envs.scores(teacher))


def test_one_object_behind_several_factories_is_not_shown_several_hands():
    shared = Counter()
    env = make([lambda: shared, lambda: shared], **KEYWORDS)
    env.reset(seed=0)
    list(gym_steps(env))
    assert not hasattr(shared, "seat")


def test_a_class_that_teaches_keeps_one_object_for_the_episode():
    by_class, by_object, teacher = make_vec(2, **KEYWORDS), make_vec(2, **KEYWORDS), Counter()
    by_class.reset(seed=0), by_object.reset(seed=0)
    for _ in range(6):
        scores = by_class.scores(Counter)
        assert same(scores, by_object.scores(teacher))
        by_class.step(scores.argmax(axis=1)), by_object.step(scores.argmax(axis=1))


def test_a_seated_bot_takes_a_name():
    game = Game(RULES, 0)
    assert SeatedBot("greedy", game.seat).choose(game) == load_bot("greedy").choose(game.view(game.seat))
