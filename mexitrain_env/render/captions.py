"""The wording that the text and the image share, and which hands they may show."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..errors import MexitrainError

if TYPE_CHECKING:
    from ..game.game import View
    from ..game.notation import Tile, Train

LONGEST_NAME = 14  # in terminal columns; a letter such as 李 takes two

_TASKS = {
    "turn": "to move",
    "drawn": "to move, after a draw",
    "chain": "to go on with the opening chain, or pass",
    "knock": "to knock, or pass",
}


def seat_names(view: View, names: Sequence[str] | None) -> list[str]:
    """Return a short, printable name for each seat."""
    if names is None:
        return [f"Seat {seat}" for seat in range(view.rules.players)]
    _check_one_each(view, "names", names)
    return [_short("".join(letter if letter.isprintable() else " " for letter in name)) for name in names]


def faces_up(view: View, hands: Sequence[Sequence[Tile]] | None) -> dict[int, Sequence[Tile]]:
    """Return the hands to show, by seat. Without `hands`, that is only the view's own."""
    if hands is None:
        return {view.seat: view.hand}
    _check_one_each(view, "hands", hands)
    return dict(enumerate(hands))


def heading(view: View) -> str:
    """Say which round it is, counting from 1."""
    return f"Round {view.round + 1} of {view.rules.round_count}"


def status(view: View, names: Sequence[str]) -> str:
    """Say who must do what, or how the round ended."""
    if view.over:
        out = [name for name, held in zip(names, view.hand_sizes, strict=True) if not held]
        return f"{out[0]} went out" if out else "The round is blocked"
    pending = view.pending_double
    if pending is None or view.phase == "knock":
        at_home = view.rules.own_train_first and view.first_turn and view.phase in ("turn", "drawn")
        return f"{names[view.to_move]} {_TASKS[view.phase]}{' (own train only)' if at_home else ''}"
    number = view.ends[pending]
    double = f"the {number}-{number} on {train_in_words(pending)}"
    if int(view.state.table["played"][number]).bit_count() > view.rules.max_pip:
        return f"{names[view.to_move]} to move; no tile is left to cover {double}"
    return f"{names[view.to_move]} to cover {double}"


def train_in_words(train: Train) -> str:
    """Name a train in a sentence."""
    return "the Mexican train" if train == "m" else f"train {train}"


def counted(count: int, thing: str) -> str:
    """Return a count with its noun, such as "1 tile" or "3 tiles"."""
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def _short(name: str) -> str:
    """Shorten a name, keeping its end because that is where paths differ."""
    from rich.cells import cell_len  # `Game` imports this module, and Rich is slow to import.

    if cell_len(name) <= LONGEST_NAME:
        return name
    end = name[2 - LONGEST_NAME :]
    while cell_len(end) > LONGEST_NAME - 2:
        end = end[1:]
    return ".." + end


def _check_one_each(view: View, name: str, values: Sequence[object]) -> None:
    if len(values) != view.rules.players:
        raise MexitrainError(f"{name} has {len(values)} entries for {view.rules.players} players")
