"""Explanations for people: why a move is illegal, and how a round began."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ..errors import IllegalMove
from ..render.captions import counted, train_in_words
from .notation import Move, Tile, Train
from .retracing import retrace

if TYPE_CHECKING:
    from .game import View


def illegal_move(view: View, move: Move) -> IllegalMove:
    """Return the error for an illegal move, given the mover's view."""
    if view.over:
        return IllegalMove(f"{move} is illegal: the game is over. Start a new one")
    legal = ", ".join(map(str, view.legal_moves()))
    return IllegalMove(
        f"{move} is illegal for seat {view.seat}: {reason_against(view, move)}. Legal: {legal}"
    )


def reason_against(view: View, move: Move, name: Callable[[Train], str] = train_in_words) -> str:
    """Return a clause that says why the mover may not make a move. `name` gives each train's name."""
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


def draws_for_engine(view: View) -> list[int]:
    """Count the tiles that each seat drew in search of the engine, under `dealt_engine`.

    Args:
        view: Any seat's view at any point of the round, with its history. The draw is public.

    Returns:
        A count for each seat, which includes the engine itself. All are 0 if a seat was dealt the engine.
    """
    players, state = view.rules.players, view.state
    drawn = retrace(state.tables, state.known_movers(), state.moves).engine_draws
    return [len(range((seat - view.round) % players, drawn, players)) for seat in range(players)]


def deal_in_words(view: View, names: Sequence[str]) -> str | None:
    """Tell who laid the engine and, if nobody was dealt it, how many tiles each seat drew for it.

    Args:
        view: Any seat's view at any point of the round, with its history.
        names: A name for each seat. The text is in the past tense, so "You" fits too.

    Returns:
        Whole sentences, or None without `dealt_engine`.
    """
    if view.engine_laid_by is None:
        return None
    starter, draws = names[view.engine_laid_by], draws_for_engine(view)
    if not any(draws):
        return f"{starter} laid the engine."
    order = [(view.round + place) % len(draws) for place in range(len(draws))]
    shares = [f"{names[seat]} drew {counted(draws[seat], 'tile')}" for seat in order if draws[seat]]
    return (
        f"Nobody was dealt the {view.engine}-{view.engine}, so the players drew in turn until it appeared, "
        f"and kept their tiles: {', '.join(shares)}. {starter} laid the engine."
    )
