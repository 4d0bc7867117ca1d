"""A saved game, a move at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import click

from ...game.game import Game, from_the_start
from ...game.notation import Tile
from ...game.view import View
from ...render.text import render_text
from .words import deal_in_words, move_in_words, seat_labels

_KEYS = "Enter: next, b: back, r: next round, a number: that step, q: quit"


class Scene(NamedTuple):
    """The table at one moment, in the form that the renders take, and the move that led to it."""

    view: View
    hands: list[list[Tile]] | None
    caption: str = ""
    names: Sequence[str] | None = None


def scenes_of(game: Game, seat: int | None = None, names: Sequence[str] | None = None) -> Iterator[Scene]:
    """Each deal, and the table after each move. Given a seat, the other hands lie face down in play."""
    replay, labels = from_the_start(game), seat_labels(game.view(0), names)

    def scene(caption: str) -> Scene:
        return Scene(replay.view(seat or 0), _hands(replay) if seat is None else None, caption, names)

    for index, moves in enumerate(game.history):
        yield scene(deal_in_words(replay.view(0), labels) or "The deal")
        for mover, move in moves:
            caption = f"{labels[mover]} {move_in_words(replay.view(mover), move)}"
            replay.play(move)
            yield round_end(replay, caption, names) if len(replay.scores) > index else scene(caption)


def round_end(game: Game, caption: str = "", names: Sequence[str] | None = None) -> Scene:
    """How the last finished round was left, with every hand face up and the match's totals."""
    finished = game.finished_round(-1)
    view = View.from_dict(finished.view(0).to_dict() | {"totals": game.totals})
    return Scene(view, _hands(finished), caption, names)


def scene_text(scenes: Sequence[Scene], place: int) -> str:
    view, hands, caption, names = scenes[place]
    return f"\nStep {place} of {len(scenes) - 1}: {caption}\n{render_text(view, hands, names=names)}"


def step_through(scenes: Sequence[Scene]) -> None:
    """Show the scenes as the person asks, until they quit, go past the last or the input ends."""
    place: int | None = 0
    while place is not None and place < len(scenes):
        click.echo(scene_text(scenes, place))
        place = _ask_where(scenes, place)


def _ask_where(scenes: Sequence[Scene], place: int) -> int | None:
    while True:
        try:
            answer = click.prompt(f"[{_KEYS}]", "", show_default=False, prompt_suffix=" ").strip().lower()
        except click.Abort:
            answer = "q"
        if answer in ("q", "quit"):
            return None
        if answer in ("", "n", "next"):
            return place + 1
        if answer in ("b", "back"):
            return max(place - 1, 0)
        if answer in ("r", "round"):
            later = (
                index for index, scene in enumerate(scenes) if scene.view.round > scenes[place].view.round
            )
            return next(later, len(scenes) - 1)
        if answer in map(str, range(len(scenes))):
            return int(answer)
        click.echo(f"That is not one of the keys, nor a step from 0 to {len(scenes) - 1}.")


def _hands(game: Game) -> list[list[Tile]]:
    return [game.hand(seat) for seat in range(game.rules.players)]
