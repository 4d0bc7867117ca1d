import collections
import itertools
import math

import numpy as np
import pytest

from mexitrain_env import Game, IllegalMove, MexitrainError, Rules, Tile, View
from mexitrain_env.bots.search import Worlds, inferred_worlds, uniform_worlds
from mexitrain_env.bots.search.metropolis import CONCENTRATION, MetropolisSampler
from mexitrain_env.bots.search.opponent_models import MODELS, model_bot
from mexitrain_env.bots.search.trace import trace_of
from mexitrain_env.bots.search.worlds import worlds_from
from mexitrain_env.game.deals import tiles_of
from tests.support import TABLETOP_TABLES, positions


def chance_in_model(model, view, move):
    ranked = model_bot(model.bot).rank(view)
    chance = float(ranked[0][0] == move)
    if model.temperature:
        weights = {other: math.exp((score - ranked[0][1]) / model.temperature) for other, score in ranked}
        chance = weights[move] / sum(weights.values())
    return (1 - model.epsilon) * chance + model.epsilon / len(ranked)


def every_deal(game):
    """Each way to share the unseen tiles between seats 1 and 2, and for them to have drawn theirs."""
    size, history, real = game.rules.tiles_each, game.history[0], tiles_of(game.state.deck.tobytes())
    drawers = [seat for seat, move in history if move.kind == "draw"]
    played = {s: [m.tile.high_first() for seat, m in history if seat == s and m.tile] for s in (1, 2)}
    unseen = {*game.hand(1), *game.hand(2), *real[3 * size + len(drawers) :]}
    for first in itertools.combinations(sorted(unseen), len(game.hand(1))):
        for second in itertools.combinations(sorted(unseen - {*first}), len(game.hand(2))):
            had = {1: [*played[1], *first], 2: [*played[2], *second]}
            for draws in itertools.product(*(itertools.permutations(had[s], drawers.count(s)) for s in had)):
                dealt = [tile for s in had for tile in had[s] if tile not in draws[s - 1]]
                drawn = [iter(tiles) for tiles in draws]
                taken = [next(drawn[s - 1]) if s else real[3 * size + n] for n, s in enumerate(drawers)]
                yield real[:size] + dealt + taken + sorted(unseen - {*first, *second})


def exact_posterior(game):
    """Of the two opponents' hands, and of their models, by playing every deal in a Game."""
    priors = np.array([model.prior for model in MODELS])
    pairs = priors[:, None] * (CONCENTRATION * priors + np.eye(len(MODELS)))
    hands, models = collections.Counter(), np.zeros_like(pairs)
    for deal in every_deal(game):
        again, choices = Game(game.rules, deals=[deal], only_round=game.round), []
        try:
            for seat, move in game.history[0]:
                if seat and len(again.legal_moves()) > 1:
                    choices.append((again.view(seat), move))
                again.play(move)
        except IllegalMove:
            continue
        fits = np.ones((3, len(MODELS)))
        for view, move in choices:
            fits[view.seat] *= [chance_in_model(model, view, move) for model in MODELS]
        weights = pairs * np.outer(fits[1], fits[2])
        hands[tuple(again.hand(1)), tuple(again.hand(2))] += weights.sum()
        models += weights
    return {key: weight / models.sum() for key, weight in hands.items()}, models / models.sum()


def distance(exact, batches):
    pairs = [
        pair for w in batches for pair in zip(map(tuple, w.hands(1)), map(tuple, w.hands(2)), strict=True)
    ]
    counts = collections.Counter(pairs)
    assert set(counts) <= set(exact)
    return sum(abs(counts[key] / len(pairs) - chance) for key, chance in exact.items()) / 2


def small_position(hand_size, boneyard, draws):
    """Find one where the opponents have drawn so often, and have about a hundred possible hands."""
    for seed in itertools.count():
        for game in positions(Rules(3, 6, hand_size), seed, "strategist"):
            view = game.view(0)
            _, first, second = view.hand_sizes
            ways = math.comb(first + second + boneyard, first) * math.comb(second + boneyard, second)
            drawn = sum(seat > 0 and move.kind == "draw" for seat, move in view.history)
            if (view.boneyard, drawn) == (boneyard, draws) and 50 < ways < 220:
                return game


@pytest.mark.slow
@pytest.mark.parametrize("size", [(7, 4, 1), (8, 2, 1), (9, 0, 0)], ids=str)
def test_the_sampler_agrees_with_exact_enumeration(size):
    game = small_position(*size)
    view = game.view(0)
    hands, models = exact_posterior(game)
    sampler = MetropolisSampler(view.sample_game(0), 0, MODELS, 0)
    sampler.burn_in()
    batches = [Worlds(view, *sampler.sample(64, thinning=200)[:2], MODELS, 0) for _ in range(200)]
    assert distance(hands, batches) < 0.06
    assert distance(hands, itertools.islice(uniform_worlds(view), 10)) > 0.5
    sampled = np.concatenate([worlds.seat_models for worlds in batches])
    shares = np.histogram2d(sampled[:, 1], sampled[:, 2], np.arange(len(MODELS) + 1))[0] / len(sampled)
    assert abs(shares - models).sum() / 2 < 0.04


@pytest.mark.parametrize(
    "rules", [Rules(), Rules(2, 6, knock=True, opening_chain=True), *TABLETOP_TABLES], ids=str
)
def test_every_deal_of_the_chain_replays_to_the_view(rules):
    """The opponents are random, whom no skilled model expects."""
    for game in itertools.islice(positions(rules, 5, "random"), 3, None, 23):
        view = game.view(1)
        start = view.sample_game(0)
        sampler = MetropolisSampler(start, view.seat, MODELS, 0, 3000.0)
        before = trace_of(start, view.seat)
        worlds = next(worlds_from(sampler, view))
        moved = dict(
            zip(before.tiles["code"], before.tiles["code"][sampler.trace.places["tile"]], strict=True)
        )
        deck = np.array([moved.get(code, code) for code in start.state.deck], np.int16)
        again = Game(rules, deals=[tiles_of(deck.tobytes())], only_round=game.round)
        for _, move in view.history:
            again.play(move)
        assert again.view(1) == view
        assert [again.hand(seat) for seat in range(rules.players)] == [
            worlds.hands(seat)[-1] for seat in range(rules.players)
        ]


@pytest.mark.slow
def test_inferred_worlds_predict_a_strategists_numbers_better_than_uniform_ones():
    errors = np.zeros(2)
    for seed in range(10):
        game = next(itertools.islice(positions(Rules(), seed, "strategist"), 36, None))
        for index, sampler in enumerate((inferred_worlds, uniform_worlds)):
            holds = np.mean(
                [worlds.holds() for worlds in itertools.islice(sampler(game.view(0)), 10)], axis=0
            )
            errors[index] += ((holds - (game.state.hands != 0)) ** 2).sum()
    assert errors[0] < 0.95 * errors[1]


def test_without_a_history_the_worlds_keep_to_the_evidence():
    game = next(g for g in positions(Rules(), 2, "greedy") if g.view(0).open_trains not in ([], [0]))
    view = View.from_dict(game.view(0).to_dict())
    assert view.history is None
    holds = next(inferred_worlds(view)).holds()
    lacks = np.array(view.to_dict()["evidence"]["may_hold"]) == 0
    assert lacks[1:].any()
    assert not holds[lacks].any()


def test_worlds_of_games_must_show_the_view():
    game = Game(seed=1)
    view = game.view(0)
    worlds = Worlds.of(view, [game, view.sample_game(3)])
    assert worlds.hands(2)[0] == game.hand(2) != worlds.hands(2)[1]
    assert isinstance(worlds.hands(0)[0][0], Tile)
    for games, fault in (
        ([game, Game(seed=2)], r"games\[1\]"),
        ([], "at least one"),
        ([view], r"games\[0\]"),
    ):
        with pytest.raises(MexitrainError, match=fault):
            Worlds.of(view, games)


@pytest.mark.parametrize("sampler", [inferred_worlds, uniform_worlds])
def test_a_sampler_refuses_bad_arguments_at_once(sampler):
    with pytest.raises(MexitrainError, match="must be a View"):
        sampler(Game(seed=0))
    with pytest.raises(MexitrainError, match="seed must be"):
        sampler(Game(seed=0).view(0), -1)
    *_, game = positions(Rules(2, 6), 0)
    with pytest.raises(MexitrainError, match="game is over"):
        sampler(game.view(0))
