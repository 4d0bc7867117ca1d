"""`mexitrain replay`"""

from __future__ import annotations

import sys
from pathlib import Path

import click

from ..errors import MexitrainError
from ..files import read_json, write_atomically
from ..game.checks import check_integer
from ..play.seating import open_record
from ..play.terminal.replay import Scene, scene_text, scenes_of, step_through
from ..play.terminal.words import result_in_words, score_sheet, seat_labels
from .naming import check_output, force_option

_LONGEST_PACE = 60_000
_PACES_AT_A_ROUNDS_END = 5


@click.command()
@click.argument("record", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--round", "only_round", type=int, help="Show one round: 1 is the first.  [default: all]")
@click.option("--seat", type=int, help="Show only this seat's hand until a round ends.  [default: all hands]")
@click.option("--all", "at_once", is_flag=True, help="Print every step without waiting.")
@click.option("--gif", type=click.Path(dir_okay=False, path_type=Path), help="Write an animated GIF instead.")
@click.option(
    "--pace",
    type=click.IntRange(20, _LONGEST_PACE),
    default=700,
    show_default=True,
    help="Milliseconds for each move in the GIF.",
)
@force_option
def command(
    record: Path,
    only_round: int | None,
    seat: int | None,
    at_once: bool,
    gif: Path | None,
    pace: int,
    force: bool,
) -> None:
    """Step through a saved game, or write it as a GIF.

    \b
    Example:
      mexitrain replay mexitrain-game.json
      mexitrain replay mexitrain-game.json --round 1 --gif round-1.gif
    """
    if gif is not None:
        check_output(gif, force, record)
    game, seating = open_record(read_json(record), str(record))
    names = [sitter.name for sitter in seating] if seating else None
    if seat is not None:
        check_integer("--seat", seat, 0, game.rules.players - 1)
    scenes = list(scenes_of(game, seat, names))
    if only_round is not None:
        check_integer("--round, for this record,", only_round, scenes[0].view.round + 1, game.round + 1)
        scenes = [scene for scene in scenes if scene.view.round + 1 == only_round]

    if gif is not None:
        if at_once:
            raise MexitrainError("--all prints text, and --gif writes a file. Give only one of them")
        _write_gif(gif, scenes, pace)
        return
    if at_once:
        click.echo("\n".join(scene_text(scenes, place) for place in range(len(scenes))))
    else:
        step_through(scenes)
    labels = seat_labels(game.view(0), names)
    ending = result_in_words(game, labels) if game.over else "The match is not finished"
    click.echo("\n".join(["", *score_sheet(game, labels), ending]))


def _write_gif(path: Path, scenes: list[Scene], pace: int) -> None:
    from ..render.gif import encode_gif
    from ..render.image import render_image

    with click.progressbar(scenes, label="Drawing", file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        content = encode_gif(
            (render_image(view, hands, names=names), pace * (_PACES_AT_A_ROUNDS_END if view.over else 1))
            for view, hands, _, names in bar
        )
    write_atomically(path, content)
    click.echo(f"Wrote {path}: {len(scenes)} frames, {len(content) / 1e6:.1f} MB")
