"""Sampled games: they look real, they are uniform, and they are whole games."""

import itertools
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from scipy import stats

from mexitrain_env import Batch, Game, Rules, Tile, View
from mexitrain_env.game.determinize import EXACT_TRIES, deals_for
from mexitrain_env.game.notation import decode_tile, full_set, tiles_in
from tests.core.position import after
from tests.core.reference import Round
from tests.core.strategies import any_rules, examples, finish, played, random_play, seeds
from tests.game.probes import all_made_of, refused
from tests.game.test_view import TYPED

# Rules, a seed and a number of random moves. In each, some hands can come about in more ways than others.
POSITIONS = [(Rules(2, 6, rounds=1), 34, 27), (Rules(3, 6, 4, rounds=1), 11, 18)]
# Here bounds above zero rule out most of the hands that the zeros allow.
EVIDENCE_POSITION = (Rules(3, 6, rounds=1), 29, 35)

by_either_method = pytest.mark.parametrize("tries", [EXACT_TRIES, 0], ids=["exact", "walk"])


def bare(view):
    """The view without its history."""
    return View.from_dict(view.to_dict())


@pytest.mark.slow
@examples(25)
@given(any_rules(sets=[6, 9, 12]), seeds)
def test_a_sampled_game_looks_the_same_with_or_without_a_history(rules, seed):
    for made, game in enumerate(random_play(Game(rules, seed), seed)):
        if game.over or made % 23 == seed % 23:
            real = game.view(made % rules.players)
            for view in (real, bare(real)):
                world = view.sample_game(seed)
                seen = world.view(view.seat)
                assert (seen, seen.history, all_made_of(seen)) == (view, view.history, all_made_of(real))
                assert (world.seat, world.round, world.over) == (game.seat, game.round, game.over)
                hands = [world.hand(seat) for seat in range(rules.players)]
                assert list(map(len, hands)) == view.hand_sizes
                undrawn = map(decode_tile, world.state.deck[len(world.state.deck) - view.boneyard :].tolist())
                laid = (tile.high_first() for train in view.trains.values() for tile in train)
                tiles = [(view.engine, view.engine), *itertools.chain(*hands, undrawn, laid)]
                assert sorted(tiles) == full_set(rules.max_pip)


@examples(25)
@given(any_rules(sets=[6, 9, 12], most_rounds=1), seeds)
def test_a_sampled_deal_really_leads_to_the_view(rules, seed):
    for game in itertools.islice(random_play(Game(rules, seed), seed), seed % 19, None, 19):
        if not game.over:
            world = game.view(seed % rules.players).sample_game(seed)
            replayed = Game.from_record(world.to_record())
            assert all(replayed.view(seat) == world.view(seat) for seat in range(rules.players))


def replays(rules, deal, history):
    """Does the reference engine allow every move?"""
    steps = Round(rules, 0, deal).run()
    seat, legal = next(steps)
    for mover, move in history:
        if seat != mover or move not in legal:
            return False
        seat, legal = steps.send(move)
    return True


def ways_to_share(tiles, sizes):
    """Every way to take hands of these sizes from the tiles, each with what is left over."""
    if not sizes:
        yield (), tiles
        return
    for hand in itertools.combinations(tiles, sizes[0]):
        for others, rest in ways_to_share([tile for tile in tiles if tile not in hand], sizes[1:]):
            yield (frozenset(hand), *others), rest


def unseen_by(view):
    laid = {tile.high_first() for train in view.trains.values() for tile in train}
    return sorted(set(full_set(6)) - laid - {(6, 6), *view.hand})


def every_deal(game):
    """Each deal that leads to seat 0's view, up to the order in a hand and in the boneyard that is left.

    It is given as the rivals' hands as dealt, and the tiles that they drew, in order.
    """
    view, rules, real = game.view(0), game.rules, game.to_record()["deals"][0]
    real, size = [Tile.parse(tile) for tile in real], rules.tiles_each
    history = [(seat, str(move)) for seat, move in view.history]
    drawers, rivals = [seat for seat, move in history if move == "draw"], range(1, rules.players)
    laid = {r: {m.tile.high_first() for seat, m in view.history if seat == r and m.tile} for r in rivals}
    for hands, boneyard in ways_to_share(unseen_by(view), view.hand_sizes[1:]):
        had = [hand | laid[rival] for rival, hand in zip(rivals, hands, strict=True)]
        orders = (itertools.permutations(had[rival - 1], drawers.count(rival)) for rival in rivals)
        for draws in itertools.product(*orders):
            dealt = tuple(tiles - set(drawn) for tiles, drawn in zip(had, draws, strict=True))
            piles, top = [iter(drawn) for drawn in draws], real[rules.players * size :]
            drawn = [next(piles[seat - 1]) if seat else top[place] for place, seat in enumerate(drawers)]
            if replays(rules, [*real[:size], *itertools.chain(*dealt), *drawn, *boneyard], history):
                yield dealt, tuple(tile for tile, seat in zip(drawn, drawers, strict=True) if seat)


def assert_uniform(found, possible):
    assert set(found) == set(possible)
    assert stats.chisquare(list(found.values())).pvalue > 0.001


@pytest.mark.slow
@by_either_method
@pytest.mark.parametrize(("rules", "seed", "moves"), POSITIONS)
def test_every_deal_that_leads_to_a_view_is_drawn_equally_often(rules, seed, moves, tries):
    game = played(rules, seed, moves)
    possible, size = list(every_deal(game)), rules.tiles_each
    drawers = [seat for seat, move in game.history[0] if move.kind == "draw"]
    deals = deals_for(game.view(0), 0, 40 * len(possible), tries)
    assert deals.exact == (len(deals.decks) if tries else 0)
    found = Counter()
    for deck in deals.decks.tolist():
        tiles = list(map(decode_tile, deck))
        dealt = tuple(frozenset(tiles[seat * size :][:size]) for seat in range(1, rules.players))
        drawn = zip(tiles[rules.players * size :], drawers, strict=False)
        found[dealt, tuple(tile for tile, seat in drawn if seat)] += 1
    assert_uniform(found, possible)


@by_either_method
def test_without_a_history_every_deal_that_the_evidence_allows_is_drawn_equally_often(tries):
    view = bare(played(*EVIDENCE_POSITION).view(0))
    bounds = view.to_dict()["evidence"]["may_hold"][1:]
    possible = [
        (hands, top)
        for hands, boneyard in ways_to_share(unseen_by(view), view.hand_sizes[1:])
        for top in boneyard
        if all(
            sum(number in tile for tile in hand) <= most[number]
            for hand, most in zip(hands, bounds, strict=True)
            for number in range(7)
        )
    ]
    deals = deals_for(view, 0, 20 * len(possible), tries)
    found = Counter(
        (tuple(frozenset(tiles_in(hand)) for hand in hands[1:]), decode_tile(int(deck[-view.boneyard])))
        for hands, deck in zip(deals.hands, deals.decks, strict=True)
    )
    assert_uniform(found, possible)


def test_a_rival_that_has_just_drawn_holds_at_most_one_tile_that_fits():
    game = next(game for game in random_play(Game(Rules(2, 6), 0)) if game.view(0).phase == "drawn")
    data = game.view(1 - game.seat).to_dict()
    view = View.from_dict({name: value for name, value in data.items() if name != "evidence"})
    fitting = (view.sample_game(seed).legal_moves() for seed in range(100))
    assert {len({move.tile.high_first() for move in moves if move.tile}) for moves in fitting} == {0, 1}


def test_after_a_knock_a_game_without_a_history_goes_on_as_the_real_one():
    followed = set()
    for seed in range(60):
        for game in random_play(Game(Rules(2, 6, 3, rounds=1, knock=True, opening_chain=True), seed), seed):
            view = game.view(game.seat)
            ends_in_a_double = any(
                tiles and tiles[-1].near == tiles[-1].far for tiles in view.trains.values()
            )
            if view.phase == "knock" and (view.pending_double is not None or not ends_in_a_double):
                real, world = (after(one, "knock") for one in (game.clone(), bare(view).sample_game(0)))
                assert world.view(view.seat) == real.view(view.seat)
                followed.add((real.seat == view.seat, real.view(0).phase))
    assert followed == {(False, "turn"), (True, "turn"), (True, "chain")}


def test_a_sample_depends_on_the_view_and_the_seed_alone():
    game = played(Rules(rounds=2), 0, 30)
    views = game.view(0), game.resample(0, 5).view(0)
    first, same, other = (
        finish(view.sample_game(seed)) for view, seed in zip([*views, views[0]], (0, 0, 1), strict=True)
    )
    assert first == same != other
    assert first["deals"][1] not in (other["deals"][1], finish(game)["deals"][1])


@pytest.mark.parametrize("describe", [lambda view: view, bare], ids=["history", "no history"])
def test_a_game_sampled_in_a_later_round_is_whole_but_has_no_record(describe):
    real = next(game for game in random_play(Game(Rules(3, 6, rounds=3), 1)) if game.round == 1)
    view = describe(after_random_moves(real, 6).view(0))
    world = view.sample_game(0)
    assert (world.totals, world.scores) == (real.totals, []) and any(world.totals)
    assert world.resample(0, 1).view(0) == view and world.resample(0, 1).hand(1) != world.hand(1)
    ends = [after_random_moves(game) for game in (world.clone(), pickle.loads(pickle.dumps(world)))]
    assert ends[0].view(0) == ends[1].view(0) and ends[0].view(0).history
    assert ends[0].totals == np.sum([real.totals, *ends[0].scores], axis=0).tolist()
    assert ends[0].finished_round(1).scores == ends[0].scores[1:]
    with refused("sampled from a view that does not tell how the match began"):
        world.to_record()
    if view.history is None:
        with refused("sampled from a view with no history"):
            ends[0].finished_round(0)


def after_random_moves(game, moves=10**6):
    *_, game = itertools.islice(random_play(game), moves + 1)
    return game


@pytest.mark.parametrize("describe", [lambda view: view, bare], ids=["history", "no history"])
def test_an_env_plays_on_from_a_sampled_game(describe):
    world = describe(played(Rules.tabletop(rounds=2), 0, 20).view(0)).sample_game(0)
    batch = Batch(world.rules, 1, episode="match", skip_forced=False)
    step = batch.reset(games=[world])
    while not world.over:
        view = world.view(world.seat)
        assert np.array_equal(step.observation[0], view.observe(batch.layout.observation)[0])
        move = world.legal_moves()[0]
        step = batch.step([view.action_of(move)])
        world.play(move)
    assert step.done[0]


def test_a_view_that_no_deal_fits_is_refused():
    # Either rival's hand could be filled, but together they need 10 of the 8 unseen tiles up to 3-3.
    only_low = [4, 4, 4, 0, 0, 0, 0]
    view = View.from_dict(TYPED | {"evidence": {"may_hold": [[4] * 7, [6, 6, 6, 6, 0, 0, 0], only_low]}})
    with refused("no deal fits this view...evidence.may_hold"):
        view.sample_game(0)
    with refused("seed must be a whole number"):
        View.from_dict(TYPED).sample_game(-1)


def test_a_last_penalty_tile_is_not_mistaken_for_a_draw_in_search_of_the_engine():
    """Had seat 0 drawn the engine, the hand sizes would be the same, and its last pass an ordinary one."""
    deal = "4-2 0-0 6-2 6-5 4-4 3-0 1-0 6-6 4-3 4-0 2-0 3-2 3-1 5-3 "
    deal += "6-0 5-2 6-4 2-1 6-1 2-2 6-3 3-3 5-5 5-1 5-0 1-1 5-4 4-1"
    moves = (
        "6-2@0 6-0@1 6-4@2 2-4@0 0-2@1 6-3@m 3-0@m 2-5@1 draw 0-5@m 5-6@m 5-3@1 6-1@m 4-4@0 draw pass "
        "4-0@0 1-5@m 0-1@0 3-4@1 5-5@m draw 5-4@m 1-1@0 pass"
    )
    game = Game(Rules(3, 6, 8, 1, knock=True, strict_doubles=True, dealt_engine=True), deals=[deal.split()])
    for move in moves.split():
        game.play(move)
    view = game.view(1)
    assert view.sample_game(0).view(1) == view == View.from_dict(view.to_dict(history=True))
