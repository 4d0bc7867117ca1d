"""Random play under every setting: against the reference engine, and against what must always hold."""

import dataclasses
import itertools
import random

import pytest
from hypothesis import given

from mexitrain_env import Game, IllegalMove, Rules, Tile
from mexitrain_env.game.notation import full_set
from mexitrain_env.game.rules import RULES, SWITCHES
from tests.core.reference import Match
from tests.core.strategies import any_rules, examples, random_play, seeds


def compare_with_reference(rules, seed, reference_rules=None):
    rng = random.Random(seed)
    deals = []
    for engine in range(rules.max_pip, rules.max_pip - rules.round_count, -1):
        tiles = [tile for tile in full_set(rules.max_pip) if rules.dealt_engine or tile != (engine, engine)]
        deals.append(rng.sample(tiles, len(tiles)))
    game, match = Game(rules, deals=deals), Match(reference_rules or rules, deals)
    while not match.over:
        view, table = game.view(game.seat), match.round
        assert (game.seat, sorted(map(str, game.legal_moves()))) == (match.seat, match.legal)
        assert (set(view.open_trains), view.pending_double) == (table.open, table.double_on)
        assert (set(view.hand), view.boneyard) == (set(table.hands[match.seat]), len(table.boneyard))
        assert view.hand_sizes == list(map(len, table.hands))
        assert view.engine_laid_by == (table.starter if rules.dealt_engine else None)
        move = rng.choice(match.legal)
        game.play(move)
        match.play(move)
    assert (game.over, game.scores, game.winners) == (True, match.scores, match.winners)


@pytest.mark.slow
@examples(150)
@given(any_rules(), seeds)
def test_the_engine_agrees_with_the_reference(rules, seed):
    compare_with_reference(rules, seed)


@pytest.mark.slow
def test_they_agree_under_every_mix_of_switches():
    # The smallest set meets dead doubles, knocks and blocks most often.
    mixes = (mix for size in range(len(SWITCHES) + 1) for mix in itertools.combinations(SWITCHES, size))
    for seed, mix in enumerate(mixes):
        if not any(other in mix for name in mix for other in RULES[name].conflicts):
            compare_with_reference(Rules(2 + seed % 3, 6, **dict.fromkeys(mix, True)), seed)


@pytest.mark.parametrize("rule", SWITCHES)
def test_the_comparison_notices_each_switch(rule):
    rules = Rules(players=3, max_pip=6)
    with pytest.raises(AssertionError):
        for seed in range(10):
            compare_with_reference(dataclasses.replace(rules, **{rule: True}), seed, rules)


@examples(40)
@given(any_rules(), seeds)
def test_tiles_are_conserved_and_every_round_ends(rules, seed):
    # Each lap of the table plays a tile, draws one or opens a train, and only a play closes one.
    most_moves = rules.round_count * 3 * rules.set_size * (rules.players + 2)
    for made, game in enumerate(random_play(Game(rules, seed), seed)):
        assert made <= most_moves
        view = game.view(0)
        hands = [game.hand(seat) for seat in range(rules.players)]
        laid = [tile.high_first() for train in view.trains.values() for tile in train]
        seen = [Tile(view.engine, view.engine), *laid, *itertools.chain(*hands)]
        assert len(set(seen)) == len(seen) == rules.set_size - view.boneyard
        assert view.hand_sizes == list(map(len, hands))
        assert bool(game.legal_moves()) != game.over
    assert len(game.scores) == rules.round_count


@examples(12)
@given(any_rules(sets=[6], most_rounds=1), seeds)
def test_no_move_is_taken_that_is_not_listed(rules, seed):
    trains = [*range(min(rules.players + 1, 8)), "m"]
    for game in itertools.islice(random_play(Game(rules, seed), seed), 0, None, 3):
        legal = {(move.kind, move.tile and move.tile.high_first(), move.train) for move in game.legal_moves()}
        candidates = [*game.hand(game.seat), *game.hand(game.seat - 1 if game.seat else 1)[:2]]
        plays = [("play", tile, train) for tile in candidates for train in trains]
        for kind, tile, train in {
            *plays,
            *((word, None, None) for word in ("draw", "pass", "knock")),
        } - legal:
            with pytest.raises(IllegalMove):
                game.play(f"{tile}@{train}" if tile else kind)


@examples(40)
@given(any_rules(), seeds)
def test_may_hold_is_a_true_bound(rules, seed):
    for game in random_play(Game(rules, seed), seed):
        table = game.state.tables[0]
        counts = [[mask.bit_count() for mask in hand] for hand in game.state.hands.tolist()]
        assert (table["may_hold"][: rules.players, : rules.max_pip + 1] >= counts).all()
