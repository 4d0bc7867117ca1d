"""The kernels' observations and actions, against the same built from a View in plain Python."""

import itertools

import numpy as np
from hypothesis import given

from mexitrain_env import Game
from mexitrain_env.encoding.feature_names import PLANNER_WIDTH
from mexitrain_env.encoding.layout import Layout
from mexitrain_env.game.kernels import move_for_action
from mexitrain_env.game.notation import decode_move, full_set
from mexitrain_env.game.state import PHASES
from tests.core.strategies import any_rules, examples, random_play, seeds
from tests.game.probes import features_of, observation_of


def trains_from(view):
    players = view.rules.players
    return [*((view.seat + places) % players for places in range(players)), "m"]


def action_for(view, move):
    numbers, trains = view.rules.max_pip + 1, trains_from(view)
    if move.tile is None:
        return len(trains) * numbers + ["draw", "pass", "knock"].index(move.kind)
    return trains.index(move.train) * numbers + move.tile.far


def expected_parts(view):
    rules, data, trains = view.rules, view.to_dict(), trains_from(view)
    seats, one_hot, sizes, hand = trains[:-1], np.eye(rules.max_pip + 1), view.hand_sizes, view.hand
    laid = {
        (view.engine, view.engine),
        *(tile.high_first() for tile in itertools.chain(*view.trains.values())),
    }
    bounds = np.array(data["evidence"]["may_hold"])
    moves = np.zeros((Layout("planner", rules.players, rules.max_pip).actions, PLANNER_WIDTH))
    moves[[action_for(view, move) for move in view.legal_moves()]] = features_of(view)[:, :PLANNER_WIDTH]
    return {
        "hand": [tile in hand for tile in full_set(rules.max_pip)],
        "table": [tile in laid for tile in full_set(rules.max_pip)],
        "ends": one_hot[list(map(view.ends.get, trains))],
        "pending": [train == view.pending_double for train in trains],
        "markers": [seat in view.open_trains for seat in seats],
        "to_move": [seat == view.to_move for seat in seats],
        "hand_sizes": [sizes[seat] * 4 / rules.set_size for seat in seats],
        "totals": [min(view.totals[seat] / (50 * rules.max_pip), 4) for seat in seats],
        "lacks": [(sizes[seat] - bounds[seat]) / max(sizes[seat], 1) for seat in seats[1:]],
        "engine": one_hot[view.engine],
        "phase": [phase == view.phase for phase in PHASES],
        "boneyard": [view.boneyard * 4 / rules.set_size],
        "rounds_left": [view.rounds_left / rules.max_pip],
        "first_turn": [data["turn"] < rules.players],
        "moves": moves,
    }


@examples(25)
@given(any_rules(), seeds)
def test_each_named_slice_holds_what_the_view_says(rules, seed):
    layout = Layout("planner", rules.players, rules.max_pip)
    for made, game in enumerate(random_play(Game(rules, seed), seed)):
        if game.over or made % 13 == seed % 13:
            view = game.view(game.seat if made % 3 else made % rules.players)
            (planner, mask), (basic, basic_mask) = observation_of(view), observation_of(view, "basic")
            for name, expected in expected_parts(view).items():
                part = planner[layout.slices[name]].reshape(layout.shapes[name])
                assert np.allclose(part, expected, atol=1e-6), name
            assert np.array_equal(basic, planner[: len(basic)]) and np.array_equal(mask, basic_mask)
            if not game.over:
                actions = mask.nonzero()[0].tolist()
                assert actions == [action_for(view, move) for move in view.legal_moves()]
                assert [
                    decode_move(move_for_action(view.state.tables, one)) for one in actions
                ] == view.legal_moves()


@examples(10)
@given(any_rules(), seeds)
def test_full_is_features_and_then_the_slices_of_history(rules, seed):
    layout, history = (Layout(kind, rules.players, rules.max_pip) for kind in ("full", "history"))
    assert list(layout.slices)[-3:] == ["moves", "history", "history_cut"]
    for made, game in enumerate(random_play(Game(rules, seed, only_round=0), seed)):
        view = game.view(game.seat if made % 3 and not game.over else made % rules.players)
        moves_made = view.observe("history")[0][history.slices["history"].start :]
        full = view.observe("full")[0]
        assert np.array_equal(full, np.concatenate([view.observe("features")[0], moves_made]))
        assert layout.bounds[0] <= full.min() and full.max() <= layout.bounds[1]
