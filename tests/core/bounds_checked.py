"""The tests that need NUMBA_BOUNDSCHECK=1 from the start. `test_bounds.py` runs them in a new process."""

import sys

import click
import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks import soak
from mexitrain_env import Game, Rules
from mexitrain_env.bots import compiled
from mexitrain_env.core.jit import kernel
from mexitrain_env.core.table import MEXICAN
from tests.game.fuzzing import fuzz
from tests.game.test_fuzz import read_view


def test_the_rules_observations_features_and_all_bots_stay_in_bounds():
    result = CliRunner().invoke(soak.main, "--steps 200000 --tables 100", catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert "No fault in 200,000 steps at 100 tables" in result.output


def test_every_view_that_is_accepted_stays_in_bounds():
    fuzz(read_view, 300)


def test_the_bounds_check_can_fail():
    game = Game(seed=0)
    game.state.hands = game.state.hands[
        :, :12
    ].copy()  # The engine, 12, is now one past the end of each hand.
    with pytest.raises(IndexError):
        game.legal_moves()


@kernel
def one_too_many(player, weights, table, hand, log, moves, scores):
    scores[0] = moves[len(moves)]


def test_a_bad_index_in_a_scorer_is_raised_and_not_only_printed(monkeypatch):
    monkeypatch.setitem(compiled.HEURISTICS, "greedy-v1", one_too_many)
    monkeypatch.setattr(sys, "unraisablehook", lambda _details: None)
    game = Game(seed=0)
    with pytest.raises(IndexError):
        compiled.CompiledBot("greedy-v1").rank(game.view(game.seat))


def lose_a_tile(table, hands, deck):
    deck[-1] = deck[-2]


def miscount(table, hands, deck):
    table["lengths"][MEXICAN] += 1


def mislead(table, hands, deck):
    table["may_hold"] = -1


def stall(table, hands, deck):
    table["turn"] = 10_000


def overrun(table, hands, deck):
    table["ends"] = 13


def score_below_zero(table, hands, deck):
    table["totals"] = -10_000


@pytest.mark.parametrize(
    ("sabotage", "report"),
    [
        (lose_a_tile, "a tile is lost"),
        (miscount, "a count of tiles is wrong"),
        (mislead, "than may_hold allows"),
        (stall, "does not end"),
        (overrun, "an index is out of bounds"),
        (score_below_zero, "out of range"),
    ],
)
def test_the_soak_catches_a_broken_invariant(sabotage, report):
    rules, rng = Rules(), np.random.default_rng(0)
    tables, hands, deck, _ = state = soak.new_state(rules)
    soak.soak(rules, state, rng, 10)
    sabotage(tables[0], hands, deck)
    with pytest.raises(click.ClickException, match=report):
        soak.soak(rules, state, rng, 1)
