"""What both renders say about a table, and which hands they may show."""

from __future__ import annotations

from collections.abc import Sequence

from rich.cells import cell_len

from ..errors import MexitrainError
from ..game.explain import train_in_words
from ..game.notation import Tile
from ..game.view import View

LONGEST_NAME = 14  # in columns, of which a letter such as 李 takes two

_TASKS = {
    "turn": "to move",
    "drawn": "to move, after a draw",
    "chain": "to go on with the opening chain, or pass",
    "knock": "to knock, or pass",
}


def seat_names(view: View, names: Sequence[str] | None) -> list[str]:
    """Short, printable names."""
    if names is None:
        return [f"Seat {seat}" for seat in range(view.rules.players)]
    _check_one_each(view, "names", names)
    return [_short("".join(letter if letter.isprintable() else " " for letter in name)) for name in names]


def faces_up(view: View, hands: Sequence[Sequence[Tile]] | None) -> dict[int, Sequence[Tile]]:
    """The hands that lie face up, by seat."""
    if hands is None:
        return {view.seat: view.hand}
    _check_one_each(view, "hands", hands)
    return dict(enumerate(hands))


def heading(view: View) -> str:
    return f"Round {view.round + 1} of {view.rules.round_count}"


def status(view: View, names: Sequence[str]) -> str:
    """Who must do what."""
    if view.over:
        out = [name for name, held in zip(names, view.hand_sizes, strict=True) if not held]
        return f"{out[0]} went out" if out else "The round is blocked"
    pending = view.pending_double
    if pending is None or view.phase == "knock":
        at_home = view.rules.own_train_first and view.first_turn and view.phase in ("turn", "drawn")
        return f"{names[view.to_move]} {_TASKS[view.phase]}{', on their own train' if at_home else ''}"
    number = view.ends[pending]
    return f"{names[view.to_move]} to cover the {number}-{number} on {train_in_words(pending)}"


def counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'' if count == 1 else 's'}"


def _short(name: str) -> str:
    """The end of a long name is kept, because that is where paths differ."""
    if cell_len(name) <= LONGEST_NAME:
        return name
    end = name[2 - LONGEST_NAME :]
    while cell_len(end) > LONGEST_NAME - 2:
        end = end[1:]
    return ".." + end


def _check_one_each(view: View, name: str, values: Sequence[object]) -> None:
    if len(values) != view.rules.players:
        raise MexitrainError(f"{name} has {len(values)} entries for {view.rules.players} players")
