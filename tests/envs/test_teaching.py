"""What training may use: every feature, the round's history, the critic's state, hidden hands, a teacher."""

import itertools

import numpy as np
import pytest

import mexitrain_env
from mexitrain_env import Batch, Game, Policy, Rules, View, describe_observation, load_bot
from mexitrain_env.bots.compiled import CompiledBot, PackedBots
from mexitrain_env.bots.loading import resolve
from mexitrain_env.encoding import observations
from mexitrain_env.encoding.layout import Layout
from mexitrain_env.encoding.observations import OBSERVERS
from mexitrain_env.game.notation import full_set
from mexitrain_env.game.rules import new_tables
from tests.game.probes import features_of, observation_of, refused
from tests.support import TABLES, positions, untrained_model

from .support import NO_CHOICE, TINY, FirstMove, Spy, aec_steps, make, make_vec, pick, same, vector_steps

NO_BONEYARD = Rules(players=8, max_pip=9, hand_size=6, knock=True, opening_chain=True, strict_doubles=True)


def part(view, kind, name):
    layout = Layout(kind, view.rules.players, view.rules.max_pip)
    return observation_of(view, kind)[0][layout.slices[name]].reshape(layout.shapes[name])


@pytest.mark.parametrize("kind", OBSERVERS)
@pytest.mark.parametrize("rules", [TABLES[1], TABLES[4], *TINY])
def test_a_view_observes_what_the_env_shows_within_its_bounds_and_it_can_be_put_in_words(rules, kind):
    env = mexitrain_env.env(rules, observation=kind, episode="round")
    env.reset(seed=0)
    for turn, _ in enumerate(aec_steps(env)):
        seat = turn % rules.players
        shown, view = env.observe(agent := env.possible_agents[seat]), env.game.view(seat)
        assert same(list(shown.values()), view.observe(kind)) and same(
            view.observe(kind), observation_of(view, kind)
        )
        assert env.observation_space(agent).contains(shown)
    named = [line.split(":")[0] for line in describe_observation(env.layout, shown).splitlines()]
    assert [name for name in named if not name.startswith(" ")] == list(env.layout.slices)


@pytest.mark.parametrize("rules", TABLES[:3])
def test_features_has_all_that_the_champion_reads_in_the_legal_actions_rows(rules):
    for game in positions(rules, 1):
        view = game.view(game.seat)
        rows, legal = part(view, "features", "moves"), view.observe()[1] == 1
        assert same(rows[legal], features_of(view)) and not rows[~legal].any()
        assert same(rows[:, :20], part(view, "planner", "moves"))
    assert Layout("features", 4, 12).columns == load_bot("champion").model.features


@pytest.mark.parametrize("rules", [*TABLES, NO_BONEYARD])
def test_history_has_the_rounds_moves_in_order_with_seats_counted_from_the_observer(rules):
    *_, game = positions(rules, 4)
    for seat in range(rules.players):
        view, expected = game.view(seat), []
        assert view.history == game.history[-1]
        for mover, move in view.history:
            slot = 0
            if move.tile:
                slot = rules.players if move.train == "m" else (move.train - seat) % rules.players
            expected.append(
                [
                    observations.KINDS.index(move.kind),
                    (mover - seat) % rules.players,
                    slot,
                    *(move.tile or (0, 0)),
                ]
            )
        rows = part(view, "history", "history")
        assert rows[: len(expected)].tolist() == expected and not rows[len(expected) :].any()
        assert not part(view, "history", "history_cut")


def test_a_round_too_long_for_the_rows_keeps_its_latest_moves_and_says_so():
    *_, game = positions(Rules(), 4)
    view, layout = game.view(0), Layout("history", 4, 12)
    start, moves = layout.slices["history"].start, len(view.history)
    short = np.empty(start + 10 * 5 + 1, np.float32)
    observations.observe_history(view.state.table, view.state.hand, 0, view.state.log(), short)
    assert same(short[start:-1].reshape(10, 5), part(view, "history", "history")[moves - 10 : moves])
    assert short[-1] == 1


def test_history_in_words_and_a_view_that_has_none():
    game = Game(seed=1)
    game.play(move := game.legal_moves()[0])
    words = describe_observation(Layout("history", 4, 12), game.view(1).observe("history")[0])
    assert f"history:\n  seat +3: play {move.tile} on seat +3's train\n" in words
    described = View.from_dict(game.view(1).to_dict())
    assert described.history is None and same(described.observe("features"), game.view(1).observe("features"))
    with refused("this view has no history"):
        described.observe("history")


@pytest.mark.parametrize(
    "rules", [TABLES[1], NO_BONEYARD, Rules(players=2, max_pip=6, hand_size=1, knock=True)]
)
def test_a_batch_keeps_the_history_that_a_game_does(rules):
    env = make(opponent := Spy(), rules=rules, episode="match")
    for seed in range(3):
        opponent.views.clear()
        seat = env.reset(seed=seed)[1]["seat"]
        while not env.step(env.action_masks().argmax())[2]:
            pass
        game, views = Game(rules, seed), iter(opponent.views)
        for mover, move in (step for steps in env.game.history for step in steps):
            if mover != seat:
                view = next(views)
                assert view == game.view(mover) and view.history == game.history[-1]
            game.play(move)
        assert game.over


@pytest.mark.slow
def test_state_is_what_our_own_critic_is_given():
    pytest.importorskip("torch")
    from mexitrain_training.selfplay.rollout import Rounds, play_rounds

    rules = Rules(rounds=1)
    rounds = Rounds(new_tables(rules, 1), np.zeros((1, 8), np.int64), np.array([7]))
    rollout = play_rounds(PackedBots([load_bot("champion")]), rounds, 1)
    batch = Batch(rules, 1, observation="features")
    step = batch.reset([7])
    for decision, state in zip(rollout.decisions, rollout.critic_features, strict=True):
        assert same(batch.state(), [state]) and batch.state().dtype == np.float32
        legal = np.flatnonzero(step.action_mask)
        assert same(state[:28], step.observation[0, -68 * 103 :].reshape(68, 103)[legal[0], -28:])
        step = batch.step([legal[decision["chosen"]]])
    assert step.done[0]


def test_state_shows_hidden_hands_and_is_zero_for_a_finished_game():
    game, batch = Game(seed=1), Batch(num_games=2)
    step = batch.reset(games=[game, game.resample(0, seed=1)])
    assert same(*step.observation) and not same(*batch.state())
    envs = make_vec(30, rules=NO_CHOICE, threads=2)
    over = envs.reset(seed=0)[0][:, envs.layout.slices["phase"]][:, -1] == 1
    assert same(envs.state().any(axis=1), ~over) and over.any() and np.isfinite(envs.state()).all()


@pytest.mark.parametrize(
    "teacher",
    ["champion", "strategist", "random", Policy(lambda seen, _: seen[:, :68], "history"), FirstMove()],
    ids=lambda teacher: getattr(teacher, "name", str(teacher)[:10]),
)
def test_a_teachers_scores_are_those_of_its_rank(teacher):

    native, sync = make_vec(4, observation="basic", threads=2), make_vec(4, vectorization_mode="sync")
    rng, finished = np.random.default_rng(0), 0
    native.reset(seed=0), sync.reset(seed=0)
    for _ in range(14):
        scores, masks = native.scores(teacher), native.action_masks()
        assert scores.dtype == np.float32 and same(np.isfinite(scores), masks == 1)
        assert (scores[masks == 0] == -np.inf).all()
        for row, game in zip(scores, sync.get_attr("game"), strict=True):
            view = game.view(game.seat)
            finished += game.over
            for move, score in [] if game.over else resolve(teacher).rank(view):
                assert row[view.action_of(move)] == pytest.approx(score, abs=1e-5)
        native.step(actions := pick(masks, rng)), sync.step(actions)
    assert finished


def test_a_teacher_changes_nothing_and_one_for_another_table_is_refused():
    envs, twin = make_vec(3, "random"), make_vec(3, "random")
    with refused("call reset() before the first scores()"):
        envs.scores("greedy")
    envs.reset(seed=0), twin.reset(seed=0)
    envs.scores("random")
    with refused("three: it reads the observation of 3 players"):
        envs.scores(CompiledBot("three", untrained_model(observation="basic", rules=Rules(players=3))))
    assert same(vector_steps(envs, 10), vector_steps(twin, 10))


def hands_after(game, seat):
    tiles, players = full_set(game.rules.max_pip), game.rules.players
    hands = [game.hand((seat + place) % players) for place in range(1, players)]
    return np.array([[tile in hand for tile in tiles] for hand in hands], np.int8)


@pytest.mark.parametrize("rules", [TABLES[0], TABLES[4], TINY[0]])
def test_hidden_hands_are_the_other_seats_tiles_in_playing_order_from_the_mover(rules):
    keywords = {"observation": "basic", "episode": "round", "skip_forced": True}
    aec, batch = mexitrain_env.env(rules, **keywords), Batch(rules, 2, **keywords)
    aec.reset(seed=3), batch.reset([0, 3])
    for _, (_, _, over, *_), action in itertools.islice(aec_steps(aec), 12):
        if not over:
            hands = batch.hidden_hands()
            assert (hands.shape, hands.dtype) == ((2, rules.players - 1, rules.set_size), np.int8)
            assert same(hands[1], hands_after(aec.game, aec.game.seat)) and same(hands[1], aec.hidden_hands())
            batch.step([batch.scores("greedy")[0].argmax(), action])


def test_hidden_hands_in_the_gymnasium_envs_follow_the_agent_to_the_end():
    native, sync = (make_vec(3, max_pip=6, vectorization_mode=mode) for mode in (None, "sync"))
    native.reset(seed=0), sync.reset(seed=0)
    finished = 0
    for _ in range(12):
        actions = native.action_masks().argmax(axis=1)
        sync.step(actions)
        _, _, terminated, _, infos = native.step(actions)
        expected = list(map(hands_after, sync.get_attr("game"), infos["seat"].tolist()))
        assert same(native.hidden_hands(), expected) and same(sync.call("hidden_hands"), expected)
        finished += terminated.sum()
    assert finished
