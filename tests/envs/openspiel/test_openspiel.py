import copy
import functools
import itertools
import pickle
import random
from collections import Counter

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms import ismcts, mcts
from open_spiel.python.observation import make_observation

from mexitrain_env import Game, IllegalMove, MexitrainError, Policy, Rules, SeatedBot, View, load_bot
from mexitrain_env.envs.openspiel import MexitrainBot, OpenSpielPlayer
from mexitrain_env.evaluation import evaluate
from mexitrain_env.game.notation import full_set
from mexitrain_env.game.rules import RULES, SWITCHES
from tests.support import ROOT

SMALL = {"players": 3, "max_pip": 6, "rounds": 2}
TABLETOP = {"dealt_engine": True, "own_train_first": True, "opening_chain": True}
TABLES = [
    {"rounds": 1},
    SMALL | dict.fromkeys(SWITCHES, True) | {"free_doubles": False, "hand_size": 3},
    SMALL | {"players": 2, "knock": True, "free_doubles": True, "hand_size": 13},
    {"players": 8, "max_pip": 9, "only_round": 5, "observation": "history"} | TABLETOP,
    {"players": 2, "max_pip": 3, "hand_size": 3},
]
every_table = pytest.mark.parametrize(
    "parameters", TABLES, ids=["usual", "switches", "full hands", "eight", "tiny"]
)


def load(parameters):
    return pyspiel.load_game("mexican_train", parameters)


def random_states(game, seed):
    """Every state of one game, the last included."""
    state, rng = game.new_initial_state(), random.Random(seed)
    while not state.is_terminal():
        yield state
        state = state.child(rng.choice(state.legal_actions()))
    yield state


def first_decision(game):
    return next(state for state in random_states(game, 0) if not state.is_chance_node())


def knowledge(state, seat):
    return (
        state.information_state_string(seat),
        state.information_state_tensor(seat),
        state.observation_string(seat),
        state.observation_tensor(seat),
    )


@every_table
def test_openspiels_own_checks_pass(parameters):
    pyspiel.random_sim_test(load(parameters), num_sims=1, serialize=True, verbose=False)


def test_every_rule_is_a_parameter_with_our_default():
    game = pyspiel.load_game("mexican_train")
    assert set(game.get_parameters()) == {*RULES, "only_round", "observation"}
    assert game.rules == Rules()
    assert pyspiel.load_game("mexican_train(players=3,knock=True)").rules == Rules(players=3, knock=True)


@every_table
def test_chance_can_deal_a_game_that_then_goes_as_ours_does(parameters):
    spiel, bot = load(parameters), load_bot("random", seed=1)
    game = Game(spiel.rules, seed=1, only_round=parameters.get("only_round"))
    state, names, decks = spiel.new_initial_state(), list(map(str, full_set(spiel.rules.max_pip))), {}
    while not game.over:
        if game.round not in decks:
            decks[game.round] = iter(game.to_record()["deals"][-1])
        while state.is_chance_node():
            state.apply_action(names.index(next(decks[game.round])))
        view = game.view(game.seat)
        observation, mask = view.observe(parameters.get("observation", "planner"))
        assert state.view(state.current_player()) == view
        assert state.observation_tensor() == observation.tolist()
        assert state.legal_actions_mask() == mask.tolist()
        move = bot.choose(view)
        assert state.action_to_string(view.action_of(move)) == str(move)
        state.apply_action(view.action_of(move))
        game.play(move)
    totals = np.array(game.totals)
    assert state.is_terminal()
    assert state.returns() == pytest.approx(((totals.sum() - totals) / (len(totals) - 1) - totals) / 100)


def test_each_tile_that_leaves_the_boneyard_is_a_chance_node_over_all_that_are_left():
    game, penalties = load(TABLES[1] | {"rounds": 1}), 0
    for seed in range(4):
        asked_to_knock = False
        for state in random_states(game, seed):
            taken = [step.action for step in state.full_history() if step.player < 0]
            if state.is_chance_node():
                left = [tile for tile in range(28) if tile not in taken]
                assert state.chance_outcomes() == [(tile, 1 / len(left)) for tile in left]
                penalties += asked_to_knock
            else:
                assert state.view(0).boneyard == 28 - len(taken)
                asked_to_knock = state.view(0).phase == "knock"
    assert penalties


@every_table
def test_a_resampled_state_looks_the_same_to_its_seat_alone(parameters):
    game, rng, changed = load(parameters), random.Random(0), []
    for state in list(random_states(game, 2))[::-2]:
        seat = rng.randrange(game.num_players())
        other = state.resample_from_infostate(seat, rng.random)
        assert knowledge(other, seat) == knowledge(state, seat)
        assert other.current_player() == state.current_player()
        assert other.returns() == state.returns()
        if state.current_player() >= 0:
            assert len(other.history()) == len(state.history())
            changed.append(
                knowledge(other, seat - 1 if seat else 1) != knowledge(state, seat - 1 if seat else 1)
            )
    assert np.mean(changed) > 0.4


def test_a_resampled_state_depends_on_nothing_hidden():
    rng = random.Random(0)
    for state in random_states(load(TABLES[1] | {"rounds": 1}), 3):
        twins = state, state.resample_from_infostate(0, rng.random)
        one, other = (twin.resample_from_infostate(0, lambda: 0.25).history() for twin in twins)
        assert one == other


def test_resampling_deals_each_unseen_tile_to_a_rival_equally_often():
    state, rng = first_decision(load({"players": 2, "max_pip": 6, "hand_size": 9})), random.Random(0)
    counts = Counter(
        tile for _ in range(400) for tile in state.resample_from_infostate(0, rng.random).history()[9:]
    )
    assert len(counts) == 18
    assert all(160 < count < 240 for count in counts.values())


def test_the_information_state_recalls_everything_as_a_string_and_as_a_tensor():
    game = load(TABLES[1] | {"observation": "basic"})
    observer, recalled = make_observation(game, pyspiel.IIGObservationType(perfect_recall=True)), {}
    for seed in range(3):
        for parent in random_states(game, seed):
            for state in map(parent.child, parent.legal_actions()[:3]):
                observer.set_from(state, 0)
                text, tensor = (
                    state.information_state_string(0),
                    observer.tensor[game.layout.size :].tobytes(),
                )
                assert text.startswith(parent.information_state_string(0))
                assert recalled.setdefault(tensor, text) == text
    assert len(set(recalled.values())) == len(recalled) > 200


def test_a_seat_recalls_the_tile_that_it_drew_and_no_rival_sees_it():
    game = load(SMALL)
    state = next(one for one in random_states(game, 0) if one.is_chance_node() and "draw" in str(one))
    drawer = state.full_history()[-1].player
    one, other = map(state.child, state.legal_actions()[:2])
    for seat in range(3):
        same = [a == b for a, b in zip(knowledge(one, seat), knowledge(other, seat), strict=True)]
        assert same == [seat != drawer] * 4


@pytest.mark.parametrize(
    "duplicate",
    [
        lambda state: state.clone(),
        lambda state: state.get_game().deserialize_state(state.serialize()),
        lambda state: pickle.loads(pickle.dumps(state)),
        lambda state: pickle.loads(pickle.dumps(state.get_game())).deserialize_state(state.serialize()),
        copy.deepcopy,
    ],
    ids=["clone", "serialize", "pickle", "pickled game", "deepcopy"],
)
def test_a_copy_is_the_same_and_goes_its_own_way(duplicate):
    for state in list(random_states(load(TABLES[1]), 4))[:-1:7]:
        before, twin = (str(state), state.history(), knowledge(state, 1)), duplicate(state)
        assert (str(twin), twin.history(), knowledge(twin, 1)) == before
        twin.apply_action(action := twin.legal_actions()[-1])
        assert (str(state), state.history(), knowledge(state, 1)) == before
        assert str(twin) == str(state.child(action))


def test_a_stored_state_opens():
    text = (ROOT / "tests" / "data" / "formats" / "openspiel-state-v1.txt").read_text()
    game, state = pyspiel.deserialize_game_and_state(text)
    replayed = functools.reduce(pyspiel.State.child, state.history(), game.new_initial_state())
    assert state.view(0).round == 1
    assert str(state) == str(replayed)


@pytest.mark.parametrize(
    ("parameters", "error", "words"),
    [
        ({"knocks": True}, pyspiel.SpielError, "Unknown parameter 'knocks'.* knock,"),
        ({"knock": 1}, pyspiel.SpielError, "Wrong type for parameter knock"),
        ({"players": 9}, MexitrainError, "players must be"),
        ({"hand_size": -1}, MexitrainError, "hand_size"),
        ({"rounds": 2, "only_round": 2}, MexitrainError, "only_round must be"),
        ({"observation": "plan"}, MexitrainError, "planner"),
        ({"free_doubles": True, "strict_doubles": True}, MexitrainError, "contradict"),
    ],
)
def test_a_bad_parameter_is_named(parameters, error, words):
    with pytest.raises(error, match=words):
        load(parameters)


def test_an_illegal_action_is_refused_and_changes_nothing():
    states = list(random_states(load(SMALL), 0))
    for state in states[1], first_decision(load(SMALL)), states[-1]:
        before = str(state), state.history()
        for action in {*range(-2, 40)} - {-1, *state.legal_actions()}:
            with pytest.raises(IllegalMove):
                state.apply_action(action)
        assert (str(state), state.history()) == before
    with pytest.raises(MexitrainError, match="being dealt"):
        states[1].view(0)


def test_an_observer_of_another_kind_is_not_offered():
    game = load(SMALL)
    public = pyspiel.IIGObservationType(True, False, pyspiel.PrivateInfoType.NONE)
    assert make_observation(game, public) is None
    assert make_observation(game).dict["hand"].shape == (28,)
    with pytest.raises(MexitrainError, match="no parameters"):
        game.make_observer({"observation": "basic"})


def searcher(game, seat, seed):
    rng = np.random.RandomState(seed)
    return ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, rng), 0.5, 10, random_state=rng)


def test_ismcts_plays_in_openspiel_and_in_evaluate():
    game = load({"players": 2, "max_pip": 6, "rounds": 1} | TABLETOP)
    bots = [searcher(game, seat, seat) for seat in range(2)]
    assert sum(pyspiel.evaluate_bots(game.new_initial_state(), bots, 0)) == pytest.approx(0)
    result = evaluate(OpenSpielPlayer(searcher), "random", rules=Rules(2, 6, rounds=2), matches=2)
    assert (result.matches, result.bot.name) == (2, "searcher")


class Strategist(pyspiel.Bot):
    def step(self, state):
        view = state.view(state.current_player())
        return view.action_of(load_bot("strategist").choose(view))


def test_a_seated_bot_is_shown_the_real_position():
    settings = {"rules": Rules(**SMALL | TABLETOP, knock=True), "matches": 6}
    result = evaluate(OpenSpielPlayer(lambda *_: Strategist()), "greedy", **settings)
    assert result.margin == evaluate("strategist", "greedy", **settings).margin


def test_a_bot_that_follows_the_game_is_told_every_action_and_its_luck_is_seeded():
    def margin(seed):
        player = OpenSpielPlayer(pyspiel.make_stateful_random_bot)  # It raises if it is out of step.
        return evaluate(player, rules=Rules(**SMALL), matches=3, seed=seed).margin

    assert margin(0) == margin(0) != margin(1)


class Spy(pyspiel.Bot):
    """It plays the first legal action, and keeps every state that it is given."""

    def __init__(self, states):
        super().__init__()
        self.states = states

    def step(self, state):
        self.states.append(state)
        return state.legal_actions()[0]


def given_and_real_states(parameters, **settings):
    """Seat 0 is an OpenSpielPlayer that sees only views of a real OpenSpiel game."""
    given, rng = [], random.Random(0)
    player, state = OpenSpielPlayer(lambda *_: Spy(given), **settings), load(parameters).new_initial_state()
    while not state.is_terminal():
        action = rng.choice(state.legal_actions())
        if state.current_player() == 0:
            action = state.view(0).action_of(player.choose(state.view(0)))
            if given:
                yield given.pop(), state
        state = state.child(action)


@pytest.mark.parametrize("rules", [{}, TABLETOP | {"knock": True}], ids=["usual", "switches"])
def test_in_the_middle_of_a_match_a_bot_gets_the_match(rules):
    pairs = list(given_and_real_states(SMALL | {"rounds": 4} | rules))
    assert pairs[-1][1].view(0).round == 3
    for given, real in pairs:
        assert str(given.get_game()) == str(real.get_game())
        assert given.observation_tensor() == real.observation_tensor()
        assert len(given.information_state_tensor()) == len(real.information_state_tensor())
        # Only the moves that follow the seat's last one in a finished round are missing.
        ours, whole = (state.information_state_string().split("\n") for state in (given, real))
        assert ours[-3:] == whole[-3:]
        for line, full in zip(ours, whole, strict=True):
            assert line == full or (line.startswith("moves:") and " 0:" not in full.removeprefix(line))


def test_a_state_in_the_middle_of_a_match_can_be_resampled_and_played_out():
    given, real = list(given_and_real_states(SMALL))[-1]
    state = given.resample_from_infostate(0, random.Random(0).random)
    assert knowledge(state, 0) == knowledge(given, 0)
    while not state.is_terminal():
        state = state.child(state.legal_actions()[0])
    assert (np.array(state.view(0).totals) >= real.view(0).totals).all() and any(real.view(0).totals)
    with pytest.raises(MexitrainError, match="cannot be serialised"):
        given.serialize()


def test_a_player_that_joins_a_match_late_still_gives_the_totals():
    *_, real = (s for s in random_states(load(SMALL), 0) if s.current_player() == 0 and s.legal_actions()[1:])
    given = []
    OpenSpielPlayer(lambda *_: Spy(given)).choose(real.view(0))
    assert given[0].view(0) == real.view(0) and real.view(0).round == 1
    assert len(given[0].information_state_tensor()) == len(real.information_state_tensor())


def test_a_bot_that_was_trained_on_one_round_gets_one_round_at_a_time():
    trained = load(SMALL | {"rounds": 1, "observation": "basic"})
    given, real = list(given_and_real_states(SMALL, game=trained))[-1]
    assert len(given.information_state_tensor()) == trained.information_state_tensor_size()
    assert (given.view(0).hand, given.view(0).totals) == (real.view(0).hand, [0, 0, 0])
    with pytest.raises(MexitrainError, match="trained on matches of 3 rounds"):
        list(given_and_real_states(SMALL, game=load(SMALL | {"rounds": 3})))


def test_a_recurrent_policy_plays_in_openspiel_as_it_does_in_a_game():
    def count_decisions(_observations, masks, state):
        return np.cos(np.arange(masks.shape[1]) * (1 + state)), state + 1

    policy = Policy(count_decisions, "basic", initial_state=np.zeros(1), reset_state="match")
    bot, state = MexitrainBot(policy, 0), load(SMALL).new_initial_state()
    others = [pyspiel.make_uniform_random_bot(seat, seat) for seat in (1, 2)]
    pyspiel.evaluate_bots(state, [bot, *others], 0)
    game, seated = (
        Game(state.get_game().rules, deals=state.node.game.to_record()["deals"]),
        SeatedBot(policy, 0),
    )
    for seat, move in itertools.chain(*state.node.game.history):
        assert seat or seated.choose(game) == move
        game.play(move)
    assert game.over


def test_a_sampling_bot_draws_afresh_in_openspiel_and_follows_its_seed():
    state = next(
        s for s in random_states(load(SMALL), 0) if s.current_player() == 0 and s.legal_actions()[1:]
    )

    def actions(seed):
        bot = MexitrainBot(load_bot("greedy", temperature=100.0), 0, seed)
        return [bot.step(state) for _ in range(30)]

    assert actions(0) == actions(0) != actions(1)
    assert set(actions(0)) == set(state.legal_actions())


def test_the_player_refuses_what_it_cannot_use():
    with pytest.raises(MexitrainError, match=r"function of \(game, seat, seed\)"):
        OpenSpielPlayer(Strategist())
    game, player = Game(seed=0), OpenSpielPlayer(searcher)
    with pytest.raises(MexitrainError, match="no history"):
        player.choose(View.from_dict(game.view(0).to_dict()))
    with pytest.raises(MexitrainError, match="no move to choose"):
        player.choose(game.view(1))
