"""Converting between deals as users write them and decks as the kernels store them."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np

from ..errors import MexitrainError, shown
from .notation import Tile, decode_tile, encode_tile, full_set
from .rules import Rules


def tiles_of(deck: bytes) -> list[Tile]:
    """Return the tiles of a stored deck, in order."""
    return [decode_tile(code) for code in np.frombuffer(deck, np.int16).tolist()]


def check_deals(rules: Rules, deals: Any, rounds: range, allow_fewer: bool) -> list[bytes]:
    """Return a deck for each of a user's deals, or raise an error that names the tiles at fault."""
    if not isinstance(deals, list | tuple) or not all(isinstance(deal, list | tuple) for deal in deals):
        raise MexitrainError(
            f"deals must be a list that holds a list of tiles for each round, not {shown(deals)}"
        )
    if len(deals) > len(rounds) or (len(deals) < len(rounds) and not allow_fewer):
        raise MexitrainError(
            f"deals: there are {len(deals)} for {len(rounds)} rounds. Give one for each round, "
            "set `rounds` to match, or add a seed that deals the remaining rounds"
        )
    decks = []
    for index, deal in enumerate(deals):
        try:
            decks.append(_check_deal(rules, deal, engine=rules.max_pip - rounds[index]))
        except MexitrainError as error:
            raise MexitrainError(f"deals[{index}]: {error}") from None
    return decks


def _check_deal(rules: Rules, deal: Any, engine: int) -> bytes:
    tiles = [Tile.parse(tile).high_first() for tile in deal]
    given, needed = Counter(tiles), Counter(full_set(rules.max_pip))
    if not rules.dealt_engine:
        del needed[Tile(engine, engine)]
    faults = {
        "repeats": [tile for tile, count in given.items() if count > 1],
        "must not have": [tile for tile in given if tile not in needed],
        "is missing": list(needed - given),
    }
    found = [f"{fault} {_some(culprits)}" for fault, culprits in faults.items() if culprits]
    if found:
        raise MexitrainError(
            f"it {' and '.join(found)}. A deal lists each tile of the double-{rules.max_pip} set once, "
            f"{'including' if rules.dealt_engine else 'except'} the engine, {engine}-{engine}"
        )
    return np.array([encode_tile(tile) for tile in tiles], np.int16).tobytes()


def _some(tiles: list[Tile]) -> str:
    return ", ".join(map(str, tiles[:5])) + (f" and {len(tiles) - 5} more" if len(tiles) > 5 else "")
