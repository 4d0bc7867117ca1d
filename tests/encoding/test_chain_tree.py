"""The search on masks, and what is read from its tree, against the plain search."""

import random

import numpy as np
import pytest

from mexitrain_env import Rules
from mexitrain_env.core.intrinsics import stack_array
from mexitrain_env.core.jit import kernel
from mexitrain_env.core.legal import legal_moves
from mexitrain_env.core.table import MAX_MOVES, MAX_NUMBERS
from mexitrain_env.encoding.chain import (
    CHAIN,
    MASK_BITS,
    PATIENT,
    TILE_LIST,
    TILE_WORTH,
    find_chain,
    list_tiles,
)
from mexitrain_env.encoding.lookahead import OUTLOOK, PLAN, look_at_hand, plan_after, search_chain
from mexitrain_env.game.notation import full_set, masks_of
from mexitrain_env.game.rules import new_tables
from tests.support import TABLES, TABLETOP_TABLES, positions


@kernel
def search_both_ways(tables, hand, start, per_tile, horizon, chains):
    listed = stack_array(1, TILE_LIST)[0]
    list_tiles(tables[0], hand, listed)
    search_chain(tables[0], listed, hand, listed.all, start, per_tile, horizon, chains[0])
    find_chain(tables[0], hand, start, per_tile, horizon, chains[1])


@kernel
def plan_and_search_afresh(tables, hand, plans, chains):
    table, outlook, moves = tables[0], stack_array(1, OUTLOOK)[0], stack_array(MAX_MOVES, np.int64)
    look_at_hand(table, hand, table.seat, outlook)
    count = legal_moves(table, hand, moves)
    for index in range(count):
        plan = plans[index]
        plan_after(table, outlook, moves[index], plan)
        find_chain(table, plan.hand, plan.ends[table.seat], TILE_WORTH, PATIENT, chains[index])
    return count


def told(chain):
    *measures, numbers = chain.item()
    return measures, numbers[: chain["tiles"] + 1].tolist()


@pytest.mark.parametrize(
    ("max_pip", "size"),
    [(6, 3), (6, 14), (12, 15), (12, 24), (18, MASK_BITS), (18, MASK_BITS + 1), (18, 190)],
)
def test_the_search_on_masks_finds_the_same_chain_even_when_it_is_cut_short(max_pip, size):
    rng, chains = random.Random(size), np.zeros(2, CHAIN)
    tables = new_tables(Rules(2, max_pip, double_blank_50=True), 1)
    for _ in range(100):
        hand = np.array(masks_of(rng.sample(full_set(max_pip), size), MAX_NUMBERS), np.int32)
        for weights in (TILE_WORTH, PATIENT), (2, 4):
            search_both_ways(tables, hand, rng.randint(0, max_pip), *weights, chains)
            assert told(chains[0]) == told(chains[1])


@pytest.mark.parametrize("rules", [*TABLES, *TABLETOP_TABLES], ids=lambda rules: "-".join(rules.switches))
def test_the_chain_after_each_move_is_what_a_fresh_search_finds(rules):
    plans, chains = np.zeros(MAX_MOVES, PLAN), np.zeros(MAX_MOVES, CHAIN)
    for seed in range(8):
        for game in positions(rules, seed):
            view = game.view(game.seat)
            for index in range(plan_and_search_afresh(view.state.tables, view.state.hand, plans, chains)):
                assert told(plans[index]["chain"]) == told(chains[index])
