"""What a table holds and a view without a history may not say, guessed from the rest of it."""

from __future__ import annotations

from ..core.table import CHAIN, NEXT_SEAT, TURN
from .snapshot import Snapshot
from .view_checks import seats_that_moved


def guess_turn(view: Snapshot) -> int:
    """A later lap of the table, unless nothing shows that the mover's first turn is behind it."""
    rules, mover, trains = view.rules, view.to_move, view.trains
    # How many places before the mover each seat sits that has had a turn.
    earlier = [(mover - seat) % rules.players for seat in seats_that_moved(view)]
    place = max(earlier, default=0) if rules.dealt_engine else (mover - view.round) % rules.players
    later_lap = (
        trains[mover]
        or mover in view.open_trains
        or max(earlier, default=0) > place
        or (rules.own_train_first and trains["m"])
    )
    return place + (rules.players if later_lap and view.phase != "chain" else 0)


def guess_after_knock(view: Snapshot, streaks: list[int] | None) -> int:
    """How play goes on after the knock. A double that needs no cover is noticed only on the mover's train."""
    own = view.trains[view.to_move]
    at_home = own and (view.first_turn if streaks is None else streaks[view.to_move])
    if view.pending_double is not None or (at_home and own[-1].near == own[-1].far):
        return TURN
    return CHAIN if at_home and view.rules.opening_chain and view.first_turn else NEXT_SEAT
