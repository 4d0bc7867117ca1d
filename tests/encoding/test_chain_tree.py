"""The search on masks, and what is read from its tree, against the plain search."""

import random

import numpy as np
import pytest

from mexitrain_env import Rules
from mexitrain_env.core.intrinsics import stack_array
from mexitrain_env.core.jit import kernel
from mexitrain_env.core.table import MAX_NUMBERS, PASS
from mexitrain_env.encoding.chain import (
    CHAIN,
    MASK_BITS,
    PATIENT,
    TILE_WORTH,
    find_chain,
    weigh_again,
)
from mexitrain_env.encoding.lookahead import OUTLOOK, PLAN, best_hurried_chain, look_at_hand, plan_after
from mexitrain_env.game.notation import encode_move, full_set, masks_of
from mexitrain_env.game.rules import new_tables
from tests.support import TABLES, TABLETOP_TABLES, positions

HURRIED = 2, 4


@kernel
def plan_and_search_afresh(tables, hand, moves, plans, chains, hurried):
    """Plan each move, and search the hand that it leaves with patient weights and with hurried ones."""
    table, outlook = tables[0], stack_array(1, OUTLOOK)[0]
    look_at_hand(table, hand, table.seat, outlook)
    if outlook.tree.whole:
        weigh_again(outlook.tree, HURRIED[0], HURRIED[1])
    for index in range(len(moves)):
        plan = plans[index]
        plan_after(table, outlook, moves[index], plan)
        hurried[index, 0], hurried[index, 1] = best_hurried_chain(
            table, outlook, plan, HURRIED[0], HURRIED[1]
        )
        find_chain(table, plan.hand, plan.ends[table.seat], TILE_WORTH, PATIENT, chains[index, 0])
        find_chain(table, plan.hand, plan.ends[table.seat], HURRIED[0], HURRIED[1], chains[index, 1])


def check(tables, hand, moves):
    count = len(moves)
    plans, chains, hurried = np.zeros(count, PLAN), np.zeros((count, 2), CHAIN), np.zeros((count, 2), int)
    plan_and_search_afresh(tables, hand, np.array(moves), plans, chains, hurried)
    for plan, (patient, quick), found in zip(plans, chains, hurried.tolist(), strict=True):
        assert told(plan["chain"]) == told(patient)
        assert found == [quick["value"], quick["tiles"]]


def told(chain):
    *measures, numbers = chain.item()
    return measures, numbers[: chain["tiles"] + 1].tolist()


@pytest.mark.parametrize(
    ("max_pip", "size"),
    [(6, 3), (6, 14), (12, 15), (12, 24), (18, MASK_BITS), (18, MASK_BITS + 1), (18, 190)],
)
def test_the_search_on_masks_finds_the_same_chain_even_when_it_is_cut_short(max_pip, size):
    rng = random.Random(size)
    tables = new_tables(Rules(2, max_pip, double_blank_50=True), 1)
    for _ in range(100):
        hand = np.array(masks_of(rng.sample(full_set(max_pip), size), MAX_NUMBERS), np.int32)
        tables["ends"] = rng.randint(0, max_pip)
        check(tables, hand, [PASS])


@pytest.mark.parametrize("rules", [*TABLES, *TABLETOP_TABLES], ids=lambda rules: "-".join(rules.switches))
def test_the_chain_after_each_move_is_what_a_fresh_search_finds(rules):
    for seed in range(8):
        for game in positions(rules, seed):
            view = game.view(game.seat)
            check(view.state.tables, view.state.hand, [encode_move(move) for move in view.legal_moves()])
