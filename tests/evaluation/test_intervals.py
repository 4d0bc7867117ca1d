import itertools

import numpy as np
import pytest
from scipy import stats

from mexitrain_env import Rules
from mexitrain_env.evaluation import evaluate, tournament
from mexitrain_env.evaluation.arena import Matches
from mexitrain_env.evaluation.intervals import (
    Runs,
    Sample,
    difference_over_runs,
    interquartile_mean,
    mean_over_runs,
    probability_of_improvement,
    proportion_difference,
    proportion_interval,
)
from mexitrain_env.evaluation.metrics import Sums, count_scores, count_units, estimates
from mexitrain_env.evaluation.runner import PILOT_DEALS
from mexitrain_env.simulation.kernels import BLOCKED

from .players import SHORT
from .test_arena import arena_of

TINY = Rules(max_pip=6, rounds=2)


def sample_of(values):
    return Sample(len(values), np.mean(values), np.var(values, ddof=1))


def coverage(found, truth):
    return np.mean([estimate.low <= truth <= estimate.high for estimate in found])


def margins_by_deal(bot, rival, deals, seed):
    scores = (
        arena_of([bot, *[rival] * 3], seed=seed).play(range(deals)).scores.mean(axis=1).reshape(deals, 4, 4)
    )
    own = scores.diagonal(axis1=1, axis2=2)
    return ((scores.sum(axis=2) - own) / 3 - own).mean(axis=1)


@pytest.mark.slow
def test_about_95_percent_of_intervals_cover_the_truth_for_equal_random_players():
    results = [
        evaluate("random", "random", rules=TINY, matches=400, seed=seed, threads=1) for seed in range(600)
    ]
    for measure, truth in {"margin": 0.0, "win_rate": 0.25, "mean_place": 2.5}.items():
        assert 0.925 <= coverage([result.overall[measure] for result in results], truth) <= 0.98, measure
    for measure in ("pips_per_round", "out_rate"):
        truth = np.mean([result.overall[measure].value for result in results])
        assert 0.925 <= coverage([result.overall[measure] for result in results], truth) <= 0.98, measure


@pytest.mark.slow
def test_differences_and_ratings_cover_their_long_run_values():
    settings = {"rules": TINY, "matches": 160, "threads": 1}
    gaps = [
        evaluate("greedy", "random", baseline="random", seed=seed, **settings).difference
        for seed in range(200)
    ]
    ratings = [
        tournament(["random", "greedy"], seed=seed, **settings).ratings["greedy-v1"] for seed in range(200)
    ]
    for found in ([gap["margin"] for gap in gaps], [gap["win_rate"] for gap in gaps], ratings):
        assert 0.915 <= coverage(found, np.mean([estimate.value for estimate in found])) <= 0.985


def test_the_margin_has_students_interval_over_deals():
    result = evaluate("greedy", "random", rules=SHORT, matches=80, seed=5)
    by_deal = margins_by_deal("greedy", "random", 20, seed=5)
    assert result.margin == pytest.approx(by_deal.mean())
    assert result.margin_ci == pytest.approx(list(stats.ttest_1samp(by_deal, 0).confidence_interval()))
    assert np.mean([seat["margin"].value for seat in result.by_seat]) == pytest.approx(result.margin)


def test_the_baseline_is_paired_on_the_same_deals():
    result = evaluate("strategist", "random", baseline="greedy", rules=SHORT, matches=200, seed=5)
    paired = stats.ttest_rel(
        *(margins_by_deal(bot, "random", 50, seed=5) for bot in ("strategist", "greedy"))
    )
    assert result.difference["margin"][1:] == pytest.approx(tuple(paired.confidence_interval()))
    assert result.baseline.overall == evaluate("greedy", "random", rules=SHORT, matches=200, seed=5).overall
    assert result.difference["win_rate"].value == pytest.approx(result.win_rate - result.baseline.win_rate)


@pytest.mark.parametrize(
    ("bot", "baseline", "matches", "verdict"),
    [
        ("greedy", "random", 2000, "greedy-v1 is stronger than random-v1: +"),
        ("random", "greedy", 2000, "random-v1 is weaker than greedy-v1: -"),
        ("greedy", "random", 4, "No clear difference"),
        ("greedy", "greedy", 40, "No difference"),
    ],
)
def test_verdicts(bot, baseline, matches, verdict):
    found = evaluate(bot, "random", baseline=baseline, rules=SHORT, matches=matches).verdict
    assert found.startswith(verdict) and "about these two players only" in found


def test_a_verdict_on_networks_is_not_one_on_their_methods():
    verdict = evaluate("medium", baseline="easy", rules=SHORT, matches=8).verdict
    assert "about these two networks only" in verdict and "use compare" in verdict


def test_each_measure_on_a_score_sheet_with_ties():
    rules = Rules(players=3, rounds=2)
    scores = [
        [[0, 10, 20], [10, 0, 20]],  # seat 0 shares the win
        [[0, 7, 3], [0, 5, 9]],  # seat 1 shares the last two places
        [[4, 4, 4], [6, 8, 0]],  # seat 2 wins, after a blocked round
    ]
    went_out = [[0, 1], [0, 0], [BLOCKED, 2]]
    matches = Matches(np.array(scores), np.array(went_out), np.ones(3))
    units, score_counts = count_units(matches, rules), count_scores(matches, rules)
    seats = [estimates(seat, rules) for seat in Sums.of(units, 1).rows()]
    assert {name: [seat[name].value for seat in seats] for name in seats[0]} == {
        "win_rate": [0.5, 0, 1],
        "margin": [7.5, -3, 3.5],
        "pips_per_round": [5, 6, 2],
        "out_rate": [0.5, 0, 0.5],
        "mean_place": [1.5, 2.5, 1],
    }
    assert np.repeat(np.arange(len(score_counts)), score_counts).tolist() == [0, 0, 4, 5, 7, 10]


def test_a_bot_against_itself_is_exactly_level():
    result = evaluate(
        "greedy", "greedy", rules=Rules(players=7, max_pip=6, hand_size=1, rounds=1), matches=700
    )
    assert (result.win_rate, result.margin, result.mean_place) == (1 / 7, 0, 4)


@pytest.mark.parametrize("deals", [2, 5, 30, 200])
@pytest.mark.parametrize("truth", [0.003, 0.03, 0.25, 0.97])
@pytest.mark.parametrize("independent_games", [1, 4])
def test_shares_stay_honest_near_the_ends_and_with_few_deals(deals, truth, independent_games):
    rng = np.random.default_rng(deals)
    found = [
        proportion_interval(sample_of(row))
        for row in rng.binomial(independent_games, truth, (400, deals)) / independent_games
    ]
    assert coverage(found, truth) >= 0.925
    assert all(0 <= low <= value <= high <= 1 for value, low, high in found)


def test_no_wins_at_all_still_leaves_room_for_some():
    never = sample_of(np.zeros(100))
    exact = stats.binomtest(0, 100).proportion_ci()
    assert proportion_interval(never) == pytest.approx((0, 0, exact.high), rel=0.05)
    assert proportion_difference(never, never, never, 0, 1) == pytest.approx(
        (0, -exact.high, exact.high), rel=0.05
    )


def test_one_deal_rules_out_nothing():
    result = evaluate("greedy", "random", baseline="random", rules=SHORT, matches=1)
    assert (result.matches, result.win_rate_ci, result.mean_place_ci) == (4, [0, 1], [1, 4])
    assert result.margin_ci == [-1092, 1092]  # every pip in the set
    assert "intervals are rough" in result.conditions.notes[-1]


@pytest.mark.parametrize("seed", range(3))
def test_precision_is_reached_without_much_waste(seed):
    result = evaluate("greedy", "random", rules=SHORT, precision=0.5, seed=seed)
    assert result.conditions.deals > PILOT_DEALS
    assert 0.35 < result.overall["margin"].half_width <= 0.5
    assert (
        result.overall == evaluate("greedy", "random", rules=SHORT, matches=result.matches, seed=seed).overall
    )


def test_precision_follows_the_difference_and_the_ratings():
    compared = evaluate("greedy", "random", baseline="random", rules=SHORT, precision=1)
    assert 0.7 < compared.difference["margin"].half_width <= 1
    assert (
        0.7 < tournament(["random", "greedy"], rules=SHORT, precision=1).ratings["greedy-v1"].half_width <= 1
    )


def test_ratings_are_the_least_squares_fit_to_the_cross_table():
    result = tournament(["random", "strategist", "greedy"], anchor="greedy", rules=SHORT, matches=400)
    assert list(result.ratings) == ["strategist-v1", "greedy-v1", "random-v1"]
    assert result.ratings["greedy-v1"] == (0, 0, 0)
    free = ["strategist-v1", "random-v1"]
    design = [[(name == bot) - (name == rival) for name in free] for bot, rival in result.cross_table]
    fit = np.linalg.lstsq(design, [cell.margin for cell in result.cross_table.values()], rcond=None)[0]
    assert [result.ratings[name].value for name in free] == pytest.approx(fit)
    alone = evaluate("random", "strategist", rules=SHORT, matches=400)
    assert result.cross_table["random-v1", "strategist-v1"] == alone


def simulated_runs(rng, runs, deals, between_runs, between_methods=0.0):
    """Margins of shape (runs, deals). The noise is about as large as it is in real matches."""
    training = rng.normal(0, between_runs, (runs, 1))
    return (
        training + deals + rng.normal(0, between_methods, len(deals)) + rng.normal(0, 3, (runs, len(deals)))
    )


def runs_of(margins):
    each = zip(margins.mean(axis=1), margins.var(axis=1, ddof=1), strict=True)
    return Runs([Sample(margins.shape[1], *moments) for moments in each], sample_of(margins.mean(axis=0)))


def simulated_pairs(trials, runs, between_runs, between_methods, gain=0.0):
    rng = np.random.default_rng(runs)
    for _ in range(trials):
        deals = rng.normal(0, 2, 50)
        methods = zip(np.broadcast_to(runs, 2), between_runs, strict=True)
        a, b = (simulated_runs(rng, count, deals, spread, between_methods) for count, spread in methods)
        yield runs_of(a + gain), runs_of(b), sample_of(gain + a.mean(axis=0) - b.mean(axis=0))


LUCK = {
    "training": ((2, 2), 0),
    "training of one method": ((3, 0.3), 0),
    "deals": ((0, 0), 4),
    "both": ((0.5, 0.5), 1),
}


@pytest.mark.slow
@pytest.mark.parametrize(("runs", "luck"), [*itertools.product([3, 5, 10], LUCK), ((2, 10), "training")])
def test_equal_methods_get_a_verdict_at_most_7_percent_of_the_time(runs, luck):
    pairs = list(simulated_pairs(1000, runs, *LUCK[luck]))
    assert 0.93 <= coverage([difference_over_runs(*pair, 1e3) for pair in pairs], 0) <= 0.995
    assert 0.93 <= coverage([mean_over_runs(first, 1e3) for first, _, _ in pairs], 0) <= 0.995


@pytest.mark.slow
@pytest.mark.parametrize("runs", [3, 5, 10])
def test_the_interquartile_mean_and_the_probability_of_improvement_cover_the_truth(runs):
    pairs = list(simulated_pairs(200, runs, (2, 2), 1, gain=2))
    assert coverage([interquartile_mean(first, 1e3) for first, _, _ in pairs], 2) >= 0.92
    truth = stats.norm.cdf(2 / np.hypot(2, 2))
    assert coverage([probability_of_improvement(*pair) for pair in pairs], truth) >= 0.92


@pytest.mark.parametrize(("runs", "gain"), [(3, 8), (5, 5), (10, 3.2)])
def test_a_real_gain_usually_gets_its_verdict(runs, gain):
    found = [difference_over_runs(*pair, 1e3) for pair in simulated_pairs(100, runs, (2, 2), 0, gain)]
    assert np.mean([estimate.low > 0 for estimate in found]) > 0.8


def test_without_luck_in_the_deals_the_intervals_are_scipys():
    a, b = np.array([[3.1, 2.2, 9.0, 2.9, 3.3, 2.5, 1.0, 2.7], [2.0, 2.6, 1.1, 0.3, 2.8, 1.9, 2.1, 1.4]])
    first, second = (runs_of(np.tile(means[:, None], 40)) for means in (a, b))
    paired = Sample(40, a.mean() - b.mean(), 0.0)
    welch = stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    assert difference_over_runs(first, second, paired, 1e3)[1:] == pytest.approx(tuple(welch))
    assert mean_over_runs(first, 1e3)[1:] == pytest.approx(
        tuple(stats.ttest_1samp(a, 0).confidence_interval())
    )
    trimmed = interquartile_mean(first, 1e3)
    assert trimmed.value == pytest.approx(np.mean([2.5, 2.7, 2.9, 3.1]))
    # SciPy's own interval has the older form of the standard error, which is a little smaller.
    low, high = stats.mstats.trimmed_mean_ci(a, (0.25, 0.25))
    assert trimmed.half_width == pytest.approx((high - low) / 2, rel=0.1)
    assert probability_of_improvement(first, second, paired).value == np.mean(a[:, None] > b)
    level = Runs([Sample(40, 2.6, 0.0)], Sample(40, 2.6, 0.0), is_fixed=True)
    wilson = stats.binomtest(5, 8).proportion_ci(method="wilson")
    assert probability_of_improvement(first, level, paired) == pytest.approx((5 / 8, *wilson))
