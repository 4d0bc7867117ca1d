"""The check that a history leads to the view that it came with."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from ..errors import MexitrainError, shown
from .notation import decode_move
from .retracing import moves_seen, retrace
from .rules import copy_of, new_arrays
from .snapshot import Snapshot
from .view_checks import check_may_hold, require

_ALWAYS_COMPARED = ("trains", "mexican", "hand_sizes", "open_trains", "to_move", "phase")


def with_history(view: Snapshot, history: Sequence[tuple[int, int]], given: Collection[str]) -> Snapshot:
    """The view that the history leads to. The optional fields that were `given` must agree with it."""
    movers = tuple(seat for seat, _ in history)
    for index, seat in enumerate(movers):
        require(seat < view.rules.players, f"history[{index}]", f"there is no seat {seat}")
    seen = moves_seen(movers, [move for _, move in history])
    again, (_, hands, decks) = copy_of(view._tables), new_arrays(view.rules, 1)
    made, _ = retrace(view._tables, again, hands[0], decks[0], seen)
    again["totals"], again["scores"] = view._table["totals"], 0
    moves = tuple(seen["move"][:made].tolist())
    reached = Snapshot(view.rules, view.seat, again.tobytes(), view._hand, moves, movers[:made])
    if made < len(history):
        raise MexitrainError(f"history[{made}]: {_why_not(reached, *history[made])}")

    ours, theirs = _flat(reached), _flat(view)
    for name in (*_ALWAYS_COMPARED, *given):
        require(
            ours[name] == theirs[name],
            "history",
            f"leads to {name} {shown(ours[name])}, but the view has {shown(theirs[name])}. "
            "Give every move of this round, in order",
        )
    try:
        check_may_hold(reached, ours["evidence.may_hold"])
    except MexitrainError as error:
        raise MexitrainError(f"history: its draws and passes do not fit the hand, as {error}") from None
    return reached


def _why_not(reached: Snapshot, seat: int, move: int) -> str:
    if reached.over:
        return "the round has already ended"
    if seat != reached.to_move:
        return f"it is seat {reached.to_move}'s move there, not seat {seat}'s"
    return f"seat {seat} cannot make the move {decode_move(move)} there, whatever it holds"


def _flat(view: Snapshot) -> dict[str, Any]:
    data = view.to_dict()
    return data | {f"evidence.{name}": value for name, value in data["evidence"].items()}
