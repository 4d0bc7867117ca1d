"""Stepping through a saved game."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import click

from ...game.explain import deal_in_words
from ...game.game import Game, View, all_hands, from_the_start
from ...game.notation import Move, Tile
from ...render.text import render_text
from .words import move_in_words, seat_labels

_KEYS = "Enter: next, b: back, r: next round, a number: that step, q: quit"


class Scene(NamedTuple):
    """The table at one step of a replay.

    Attributes:
        view: The position.
        hands: Every seat's tiles, or None to show only the view's own.
        caption: What has just happened.
        names: A name for each seat, if the record has them.
        move: The move that was made next in this round, if any.
    """

    view: View
    hands: list[list[Tile]] | None
    caption: str = ""
    names: Sequence[str] | None = None
    move: Move | None = None


def scenes_of(game: Game, seat: int | None = None, names: Sequence[str] | None = None) -> Iterator[Scene]:
    """Yield a scene for each deal and each move. Given a seat, hide the other hands until a round ends."""
    replay, labels = from_the_start(game), seat_labels(game.view(0), names)

    def scene(caption: str, move: Move | None) -> Scene:
        hands = all_hands(replay) if seat is None else None
        return Scene(replay.view(seat or 0), hands, caption, names, move)

    for index, moves in enumerate(game.history):
        caption = deal_in_words(replay.view(0), labels) or "The deal"
        for mover, move in moves:
            yield scene(caption, move)
            caption = f"{labels[mover]} {move_in_words(replay.view(mover), move)}"
            replay.play(move)
        yield round_end(replay, caption, names) if len(replay.scores) > index else scene(caption, None)


def round_end(game: Game, caption: str = "", names: Sequence[str] | None = None) -> Scene:
    """Return how the last finished round was left, with every hand face up and the match's totals."""
    finished = game.finished_round(-1)
    view = View.from_dict(finished.view(0).to_dict() | {"totals": game.totals})
    return Scene(view, all_hands(finished), caption, names)


def scene_text(scenes: Sequence[Scene], step: int) -> str:
    """Draw one step, under its number and its caption."""
    view, hands, caption, names, _ = scenes[step]
    return f"\nStep {step} of {len(scenes) - 1}: {caption}\n{render_text(view, hands, names=names)}"


def step_through(scenes: Sequence[Scene], start: int) -> None:
    """Show the scenes as the person asks, until they quit or go past the last, or the input ends."""
    step: int | None = start
    while step is not None and step < len(scenes):
        click.echo(scene_text(scenes, step))
        step = _ask_where(scenes, step)


def _ask_where(scenes: Sequence[Scene], step: int) -> int | None:
    while True:
        try:
            answer = click.prompt(f"[{_KEYS}]", "", show_default=False, prompt_suffix=" ").strip().lower()
        except click.Abort:
            answer = "q"
        if answer in ("q", "quit"):
            return None
        if answer in ("", "n", "next"):
            return step + 1
        if answer in ("b", "back"):
            return max(step - 1, 0)
        if answer in ("r", "round"):
            later = (
                index for index, scene in enumerate(scenes) if scene.view.round > scenes[step].view.round
            )
            return next(later, len(scenes) - 1)
        if answer in map(str, range(len(scenes))):
            return int(answer)
        click.echo(f"That is not one of the keys, nor a step from 0 to {len(scenes) - 1}.")
