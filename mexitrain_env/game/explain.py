"""Why a move was refused, in words. The kernels decide; this only finds the reason."""

from __future__ import annotations

from collections.abc import Callable

from ..errors import IllegalMove
from .notation import Move, Tile, Train
from .view import View


def illegal_move(view: View, move: Move) -> IllegalMove:
    """The error for a move that the mover, whose view this is, may not make."""
    if view.over:
        return IllegalMove(f"{move} is illegal: the game is over. Start a new one")
    legal = ", ".join(map(str, view.legal_moves()))
    return IllegalMove(
        f"{move} is illegal for seat {view.seat}: {reason_against(view, move)}. Legal: {legal}"
    )


def train_in_words(train: Train) -> str:
    return "the Mexican train" if train == "m" else f"train {train}"


def reason_against(view: View, move: Move, name: Callable[[Train], str] = train_in_words) -> str:
    """Why the mover may not make a move, as a clause. `name` says what a train is called."""
    if view.phase == "knock":
        return "with one tile left, a knock or a pass comes first"
    if move.tile is not None and move.train is not None:
        return _against_play(view, move.tile, move.train, name)
    if move.kind == "knock":
        return (
            "a knock comes straight after a play that leaves one tile"
            if view.rules.knock
            else "the knock rule is off"
        )
    if view.phase == "chain":
        return "there is no draw in an opening chain"
    if view.legal_moves()[0].kind == "play":
        return "it has a tile that fits, and must play"
    if not view.hand:
        return "its last tile was a double, so it must draw to cover it"
    if move.kind == "pass":
        return "it must draw before it passes"
    return "it has already drawn this turn" if view.phase == "drawn" else "the boneyard is empty"


def _against_play(view: View, tile: Tile, train: Train, name: Callable[[Train], str]) -> str:
    ends, pending = view.ends, view.pending_double
    if train not in ends:
        return f"there is no train {train} at a table of {view.rules.players}"
    if pending is not None and train != pending:
        return f"the {ends[pending]}-{ends[pending]} on {name(pending)} must be covered first"
    if view.phase == "chain" and train != view.seat:
        return "an opening chain goes on its own train only"
    if view.rules.own_train_first and view.first_turn and train not in (view.seat, pending):
        return "a first turn is played on one's own train only"
    if train not in (view.seat, "m", pending, *view.open_trains):
        return f"{name(train)} is closed"
    if tile.high_first() not in view.hand:
        return f"it does not hold the {tile.high_first()}"
    return f"{name(train)} ends in {ends[train]}"
