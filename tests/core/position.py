"""A position in a line or two, for tests of one rule, feature or choice."""

import numpy as np

from mexitrain_env import Game, Move, Rules, Tile
from mexitrain_env.core.table import MAX_NUMBERS
from mexitrain_env.game.notation import encode_move, encode_tile, full_set, masks_of, train_index


def tiles(text):
    return [Tile.parse(tile).high_first() for tile in text.split()]


def position(*hands, trains=None, markers=(), boneyard="...", first_turn=False, **rules):
    """A match of one round, with seat 0 to move and a seat for each hand.

        position("6-5 5-4", "3-3", trains={"m": "6-3"}, markers=[1], boneyard="2-1 ...", max_pip=6)

    The boneyard is drawn from the left, and its `...` stands for every tile not named elsewhere.
    Without it those tiles are out of the game, which keeps a position with an empty boneyard short.
    """
    game = Game(Rules(players=len(hands), hand_size=1, rounds=1, **rules), seed=0)
    table, top = game.state.tables[0], game.rules.max_pip
    laid = [Tile(top, top)]
    for train, text in (trains or {}).items():
        for tile in map(Tile.parse, text.split()):
            assert tile.near == table["ends"][train_index(train)]
            table["ends"][train_index(train)] = tile.far
            table["lengths"][train_index(train)] += 1
            game.state.steps.append((0, encode_move(Move("play", tile, train))))
            laid.append(tile.high_first())
    for seat, hand in enumerate(map(tiles, hands)):
        game.state.hands[seat] = masks_of(hand, top + 1)
        table["hand_sizes"][seat] = table["may_hold"][seat] = len(hand)
    undrawn = tiles(boneyard.removesuffix("..."))
    named = [*laid, *tiles(" ".join(hands)), *undrawn]
    assert len(set(named)) == len(named), "a tile is named twice"
    if boneyard.endswith("..."):
        undrawn += [tile for tile in full_set(top) if tile not in named]
    game.state.deck[len(game.state.deck) - len(undrawn) :] = np.array([encode_tile(tile) for tile in undrawn])
    table["boneyard"] = len(undrawn)
    table["played"] = masks_of(laid, MAX_NUMBERS)
    table["markers"] = sum(1 << seat for seat in markers)
    table["turn"] = 0 if first_turn else len(hands)
    return game


def after(game, moves):
    for move in moves.split():
        game.play(move)
    return game


def options(game):
    """The seat to move and its legal moves, as in `0: 6-5@0 6-5@m`."""
    return f"{game.seat}: {' '.join(sorted(map(str, game.legal_moves())))}"
