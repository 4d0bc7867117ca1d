"""Why a tile cannot be played, for a person who has tried to."""

from __future__ import annotations

from collections.abc import Sequence

from ..errors import MexitrainError
from ..game.explain import reason_against, train_in_words
from ..game.game import View
from ..game.notation import Move, Tile, Train


def why_not(view: View, tile: Tile, names: Sequence[str], on_train: str | None = None) -> str:
    """Explain why a tile cannot be played.

    Args:
        view: The view of the seat to move.
        tile: A tile in its hand.
        names: The name of each seat.
        on_train: The train that was tried, as a seat's number or "m". By default, each that the tile matches.

    Returns:
        A sentence for each reason.

    Raises:
        MexitrainError: If the tile is not in the hand, or can be played.
    """

    def name(train: Train) -> str:
        if train == view.seat:
            return "your train"
        return f"{names[train]}'s train" if isinstance(train, int) else train_in_words(train)

    ends, legal = view.ends, view.legal_moves()
    if on_train is None:
        trains = [train for train, end in ends.items() if end in tile]
    else:
        trains = [train for train in ends if str(train) == on_train]
    plays = [Move("play", tile if tile.near == ends[on] else Tile(*tile[::-1]), on) for on in trains]
    if tile.high_first() not in view.hand or set(plays) & set(legal):
        raise MexitrainError(f"tile: the {tile} is not in your hand, or can be played")
    if not plays:
        return f"No train ends in {' or '.join(map(str, dict.fromkeys(tile)))}."
    reasons = dict.fromkeys(reason_against(view, play, name) for play in plays)
    return " ".join(f"{reason[0].upper()}{reason[1:]}." for reason in reasons)
