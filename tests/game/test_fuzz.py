"""The only outcomes of a reader are the right value or our own clear error."""

import functools
import itertools
import json
import re

import numpy as np
import pytest

from mexitrain_env import Game, Move, Rules, Tile, View
from mexitrain_env.encoding.feature_names import FEATURE_LIMIT
from mexitrain_env.files import parse_json
from mexitrain_env.game.notation import full_set
from tests.core.strategies import random_play
from tests.game.fuzzing import damage, fuzz, must, mutate
from tests.game.probes import all_made_of
from tests.game.test_records import RECORD, TEXT
from tests.support import TABLES, TABLETOP_TABLES


def numbers_in(written):
    return [int(digits) for digits in re.findall(r"\d+", str(written))]


def same_tiles(read, written):
    return sorted(sorted(numbers_in(tile)) for tile in read) == sorted(map(sorted, map(numbers_in, written)))


def read_notation(rng):
    tile = f"{rng.randrange(19)}-{rng.randrange(19)}"
    reader, text = rng.choice([(Tile, tile), (Move, f"{tile}@{rng.choice('07m')}"), (Move, "knock")])
    text = damage(rng, text)
    value = reader.parse(text)
    assert numbers_in(value) == numbers_in(text)
    assert re.findall("[a-z]", str(value)) == re.findall("[a-z]", text)
    assert must(reader.parse, str(value)) == value


def read_record(rng):
    if rng.random() < 0.3:
        data = parse_json(damage(rng, TEXT.encode(rng.choice(["utf-8", "utf-16"]))), "record")
    else:
        data = mutate(rng, RECORD)
    record = Game.from_record(data).to_record()
    assert must(Game.from_record, record).to_record() == record
    data = {key.strip().lower(): value for key, value in data.items()}
    for read, written in zip(record["deals"], data["deals"], strict=False):
        assert all(same_tiles([one], [other]) for one, other in zip(read, written, strict=True))
    moves = zip(itertools.chain(*record["moves"]), itertools.chain(*data["moves"]), strict=True)
    assert all(same_tiles([read], [written]) for read, written in moves)


@functools.cache
def real_views():
    games = (Game(rules, seed=1, only_round=1) for rules in [*TABLES, *TABLETOP_TABLES])
    return [game.view(game.seat).to_dict(history=True) for begun in games for game in random_play(begun)]


def invented_view(rng):
    """Well-formed but never played: a hand and trains of any length, with any evidence."""
    players, max_pip = rng.choice([2, 2, 3, 8]), rng.choice([6, 18])
    rules = Rules(players, max_pip, hand_size=1, strict_doubles=rng.random() < 0.5, knock=True)
    loose = rng.sample(full_set(max_pip)[:-1], rules.set_size - 1)
    trains = [[] for _ in range(players + 1)]
    for train in rng.choices(trains, k=rng.randrange(rules.set_size - players)):
        end = train[-1][1] if train else max_pip
        for tile in [tile for tile in loose if end in tile and tile.near != tile.far][:1]:
            loose.remove(tile)
            train.append([end, tile.pips - end])
    sizes = [1] * players
    for seat in rng.choices([0, 0, 0, *range(players)], k=rng.randint(0, len(loose) - players)):
        sizes[seat] += 1
    bounds = [[rng.choice([0, *[1, held, held, 126] * 4]) for _ in range(max_pip + 1)] for held in sizes]
    return {
        "rules": rules.to_dict(),
        "seat": 0,
        "round": 0,
        "hand": [list(tile) for tile in loose[: sizes[0]]],
        "trains": trains[:-1],
        "mexican": trains[-1],
        "open_trains": rng.sample(range(players), rng.randint(0, players)),
        "hand_sizes": sizes,
        "evidence": {"may_hold": [[126] * (max_pip + 1), *bounds[1:]]},
    }


def read_view(rng):
    if rng.random() < 0.2:
        data = invented_view(rng)
    else:
        # With fewer fields that can contradict each other, more damage reaches the kernels.
        optional = ["evidence", "boneyard", "turn", "pending_double"] if rng.random() < 0.5 else []
        optional += ["history"] if rng.random() < 0.6 else []
        data = mutate(
            rng, {key: value for key, value in rng.choice(real_views()).items() if key not in optional}
        )
    view = View.from_dict(data)
    read = view.to_dict()
    assert same_tiles(read["hand"], data["hand"]) and same_tiles(read["mexican"], data.get("mexican", []))
    assert all(read[key] == value for key, value in data.items() if type(value) is int)
    made = must(all_made_of, view)
    assert all(
        abs(np.frombuffer(floats, np.float32)).max(initial=0) <= FEATURE_LIMIT for floats in made[0][:2]
    )
    assert all_made_of(must(View.from_dict, json.loads(json.dumps(read)))) == made
    if view.rules.max_pip <= 12:  # With a large set, it can take a second to refuse a view.
        world = view.sample_game(0)
        assert world.view(view.seat) == view
        *_, world = itertools.islice(random_play(world), 10)


def test_the_notation_reader():
    fuzz(read_notation, 5000)


@pytest.mark.slow
def test_the_record_reader():
    fuzz(read_record, 600)


@pytest.mark.slow
def test_the_view_reader_lets_nothing_through_that_upsets_a_kernel():
    fuzz(read_view, 800)
