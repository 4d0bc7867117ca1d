"""What every real view satisfies, beyond having well-formed trains.

Each check is a necessary condition only: nothing here searches for a game that leads to the view.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from ..core.scoring import DOUBLE_BLANK_PENALTY
from ..errors import MexitrainError
from .notation import Tile, full_set
from .view import View


def require(condition: object, field: str, cause: str) -> None:
    if not condition:
        raise MexitrainError(f"{field}: {cause}")


def check_nobody_is_out(view: View) -> None:
    uncovered = view.phase == "turn" and view.pending_double is not None
    owes_a_cover = view.rules.cover_last_double and uncovered and view.boneyard
    for seat, held in enumerate(view.hand_sizes):
        in_play = held or (owes_a_cover and seat == view.to_move)
        require(in_play or view.over, "hand_sizes", "a seat with no tiles has ended the round")


def check_counts(view: View) -> None:
    rules, taken = view.rules, tiles_taken(view)
    dealt = f"each seat was dealt {rules.tiles_each} tiles"
    fix = "Check the counts and the trains, or set hand_size in the rules"
    require(
        taken >= 0,
        "hand_sizes",
        f"{dealt}, but the hands and the trains have {-taken} fewer in all, "
        f"so the boneyard would be larger than it began. {fix}",
    )
    gained = sum(max(held - rules.tiles_each, 0) for held in view.hand_sizes)
    require(
        gained <= taken,
        "hand_sizes",
        f"{dealt}, so these hands need {gained} from the boneyard, which has lost {taken}. {fix}",
    )
    require(
        len(view.open_trains) <= taken or not view.boneyard,
        "open_trains",
        f"a train opens only after a draw, and the boneyard has lost {taken} tiles. {fix}",
    )
    finished = view.round + view.over
    pips = rules.set_size * rules.max_pip + DOUBLE_BLANK_PENALTY * rules.double_blank_50
    require(sum(view.totals) <= finished * pips, "totals", f"{finished} finished rounds cannot score so much")


def check_phase(view: View) -> None:
    mover, pending, trains = view.to_move, view.pending_double, view.trains
    require(
        pending in (None, "m", mover, *view.open_trains),
        "open_trains",
        f"seat {pending} cannot leave an uncovered double on its train without a marker. Add it",
    )
    if view.phase == "drawn":
        require(tiles_taken(view), "phase", "'drawn' needs a tile to have left the boneyard")
        fitting = {move.tile.high_first() for move in view.legal_moves() if move.tile}
        require(len(fitting) < 2, "phase", "after a draw only the tile just drawn can fit, but several do")
    elif view.phase == "knock":
        require(
            view.rules.knock and view.hand_sizes[mover] == 1 and any(trains.values()),
            "phase",
            "'knock' needs the knock rule, and a play that left one tile in the mover's hand",
        )
    elif view.phase == "chain":
        laid = trains[mover] and trains[mover][-1].near != trains[mover][-1].far
        require(
            view.rules.opening_chain and laid and pending is None and mover not in view.open_trains,
            "phase",
            "'chain' needs the opening_chain rule, and a non-double just laid on the mover's train",
        )
    elif view.over:
        out = [seat for seat, held in enumerate(view.hand_sizes) if not held]
        stuck = not out and not view.boneyard and len(view.open_trains) == view.rules.players
        require(out == [mover] or stuck, "phase", "'over' needs the mover to be out, or a blocked table")
        require(not view.rounds_left, "rounds_left", "no round follows a game that is over")


def check_turn(view: View, turn: int) -> None:
    rules, players, mover = view.rules, view.rules.players, view.to_move
    starter = mover - turn if rules.dealt_engine else view.round
    due = (starter + turn) % players
    require(due == mover, "turn", f"turn {turn} of this round is seat {due}'s, not {mover}'s")
    require(turn < players or view.phase != "chain", "turn", "an opening chain comes only in a first turn")
    for seat in seats_that_moved(view):
        require((seat - starter) % players <= turn, "turn", f"seat {seat} has moved before its first turn")
    require(
        turn >= players or not (rules.own_train_first and view.trains["m"]),
        "turn",
        "under own_train_first, nobody plays on the Mexican train in a first turn",
    )


def seats_that_moved(view: View) -> list[int]:
    """The seats that have visibly had a turn in this round."""
    trains, markers, dealt = view.trains, view.open_trains, view.rules.tiles_each
    return [
        seat
        for seat, held in enumerate(view.hand_sizes)
        if trains[seat] or seat in markers or (held < dealt - 1 if view.rules.dealt_engine else held != dealt)
    ]


def check_draws(view: View, draws: list[int]) -> None:
    total, taken = sum(draws), tiles_taken(view)
    require(
        total <= taken,  # It may be less: a penalty tile is not a draw, and evidence may be partial.
        "evidence.draws",
        f"they add up to {total}, but the boneyard has lost {taken} tiles",
    )


def check_streaks(view: View, streaks: list[int]) -> None:
    trains = view.trains
    for seat, streak in enumerate(streaks):
        laid = len(trains[seat])
        require(streak <= laid, f"evidence.own_streak[{seat}]", f"that train has only {laid} tiles")


def check_may_hold(view: View, may_hold: list[list[int]]) -> None:
    hand, sizes = view.hand, view.hand_sizes
    for number, count in _showing(hand).items():
        bound = may_hold[view.seat][number]
        require(
            count <= bound,
            f"evidence.may_hold[{view.seat}]",
            f"allows {bound} tiles with a {number}, but hand has {count}",
        )
    seen = {tile.high_first() for tiles in view.trains.values() for tile in tiles}
    unseen = set(full_set(view.rules.max_pip)) - seen - {Tile(view.engine, view.engine), *hand}
    rivals = {seat: bounds for seat, bounds in enumerate(may_hold) if seat != view.seat}
    for seat, bounds in rivals.items():
        allowed = sum(1 for a, b in unseen if bounds[a] and bounds[b])
        require(
            sizes[seat] <= min(allowed, sum(bounds)),
            f"evidence.may_hold[{seat}]",
            f"leaves too few unseen tiles for a hand of {sizes[seat]}",
        )
    for number, count in _showing(unseen).items():
        places = view.boneyard + sum(min(bounds[number], sizes[seat]) for seat, bounds in rivals.items())
        require(
            count <= places,
            "evidence.may_hold",
            f"leaves {places} places for the {count} unseen tiles with a {number}",
        )


def tiles_taken(view: View) -> int:
    """How many tiles have left the boneyard."""
    rules = view.rules
    return rules.deck_size - rules.players * rules.tiles_each - view.boneyard


def _showing(tiles: Iterable[Tile]) -> Counter[int]:
    return Counter(number for tile in tiles for number in set(tile))
