import random

import numpy as np
import pytest

from mexitrain_env import Rules, Tile
from mexitrain_env.core.table import MAX_NUMBERS
from mexitrain_env.encoding import chain as search
from mexitrain_env.encoding.chain import CHAIN, PATIENT, SEARCH_BUDGET, TILE_WORTH, find_chain
from mexitrain_env.game.notation import full_set, masks_of
from mexitrain_env.game.rules import new_tables
from tests.core.position import tiles


def found(hand, start, per_tile=TILE_WORTH, horizon=PATIENT, finder=find_chain, **rules):
    """The CHAIN record and its tiles, which are checked to be a chain from that hand."""
    table, record = (
        new_tables(Rules(**rules), 1).view(np.recarray)[0],
        np.zeros(1, CHAIN).view(np.recarray)[0],
    )
    masks = np.array(masks_of(hand, MAX_NUMBERS), np.int32)
    finder(table, masks, start, per_tile, horizon, record)
    numbers = record.numbers.tolist()
    chain = [Tile(*numbers[place : place + 2]) for place in range(record.tiles)]
    used = {tile.high_first() for tile in chain}
    assert numbers[0] == start and used <= set(hand) and len(used) == len(chain)
    assert masks.tolist() == masks_of(hand, MAX_NUMBERS)
    return record, chain


def every_chain(hand, end):
    yield []
    for tile in hand:
        if end in tile:
            laid = Tile(end, tile.pips - end)
            for rest in every_chain([other for other in hand if other != tile], laid.far):
                yield [laid, *rest]


def value(chain, per_tile, horizon):
    turns = np.cumsum([0, *(tile.near != tile.far for tile in chain)])
    return sum(
        (per_tile + tile.pips) * max(horizon - turn, 1) for tile, turn in zip(chain, turns, strict=False)
    )


@pytest.mark.slow
@pytest.mark.parametrize(("max_pip", "size"), [(6, 8), (9, 11), (12, 15), (18, 15)])
def test_the_search_matches_brute_force(max_pip, size):
    rng = random.Random(max_pip)
    for _ in range(40):
        hand, start = rng.sample(full_set(max_pip), size), rng.randint(0, max_pip)
        chains = list(every_chain(hand, start))
        for weights in [(2, 4), (TILE_WORTH, PATIENT)]:
            record, chain = found(hand, start, *weights, max_pip=max_pip)
            assert record.value == value(chain, *weights) == max(value(other, *weights) for other in chains)
            assert record.pips == sum(tile.pips for tile in chain)
        # Patience only decides between chains of nearly equal worth.
        assert value(chain, TILE_WORTH, 0) >= 0.98 * max(value(other, TILE_WORTH, 0) for other in chains)


@pytest.mark.parametrize(
    ("hand", "chain", "turns"),
    [
        ("3-2 1-1", "", 0),
        ("12-5 5-5 5-3", "12-5 5-5 5-3", 2),
        ("12-5 5-5", "12-5 5-5", 2),
        ("12-11 12-1 1-0", "12-1 1-0", 2),
        ("12-11 12-1 11-1", "12-11 11-1 1-12", 3),
    ],
)
def test_chains_and_their_turns(hand, chain, turns):
    record, laid = found(tiles(hand), 12)
    assert (" ".join(map(str, laid)), record.turns) == (chain, turns)


def test_the_double_blank_is_worth_shedding_when_it_scores_50():
    hand = tiles("12-0 0-0 12-11 11-10")
    assert found(hand, 12)[1][-1] == (11, 10)
    assert found(hand, 12, double_blank_50=True)[1][-1] == (0, 0)


def test_the_budget_bounds_the_work_on_60_tiles_of_double_18(monkeypatch):
    """The kernel's own source is run as Python, so that its steps can be counted."""
    steps = []

    def highest_bit(mask):
        steps.append(mask)
        assert len(steps) <= SEARCH_BUDGET <= 10_000
        return int(mask).bit_length() - 1

    def as_python(table, masks, *arguments):
        with monkeypatch.context() as patch:
            patch.setattr(search, "highest_bit", highest_bit)
            patch.setattr(search, "stack_array", lambda size, dtype: np.zeros(size, dtype).view(np.recarray))
            for name in (
                "copy_tiles",
                "add_tile",
                "remove_tile",
                "tile_score",
                "_ways_on",
                "_measure",
                "has",
            ):
                patch.setattr(search, name, widened(getattr(search, name).py_func))
            find_chain.py_func(table, masks, *arguments)

    def widened(function):  # Kernels do their sums in 64 bits, whatever they read.
        def plain(thing):
            return int(thing) if isinstance(thing, np.integer) else thing

        return lambda *arguments: plain(function(*map(plain, arguments)))

    hand = random.Random(0).sample(full_set(18), 60)
    _, chain = found(hand, 18, max_pip=18)
    assert found(hand, 18, finder=as_python, max_pip=18)[1] == chain
    assert len(steps) == SEARCH_BUDGET
    assert len(chain) >= 40
