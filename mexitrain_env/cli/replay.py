"""`mexitrain replay`"""

from __future__ import annotations

import sys
from pathlib import Path

import click
from click.core import ParameterSource

from ..bots.loading import load_bot
from ..bots.search import BUDGET
from ..errors import MexitrainError, printable
from ..files import check_output, read_json, write_atomically
from ..game.checks import check_integer
from ..play.seating import open_record, person_in
from ..play.terminal.replay import Scene, scene_text, scenes_of, step_through
from ..play.terminal.review import find_mistakes, review_text
from ..play.terminal.words import result_in_words, score_sheet, seat_labels
from .options import force_option

_LONGEST_PACE = 60_000
_PACES_AT_A_ROUNDS_END = 5


@click.command()
@click.argument("record", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--round", "only_round", type=int, help="Show one round: 1 is the first.  [default: all]")
@click.option("--seat", type=int, help="Show only this seat's hand until a round ends.  [default: all hands]")
@click.option("--step", type=int, help="Open the position at this step: 0 is the deal.")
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
@click.option(
    "--review",
    is_flag=True,
    help="List the costliest decisions of --seat, which defaults to the person's seat or else 0.",
)
@click.option(
    "--budget",
    metavar="N",
    default=str(BUDGET),
    show_default=True,
    help="The review's search budget for each decision. More gives narrower intervals.",
)
@click.option(
    "--top", type=click.IntRange(1), default=5, show_default=True, help="The most decisions that it lists."
)
def command(
    record: Path,
    only_round: int | None,
    seat: int | None,
    step: int | None,
    at_once: bool,
    gif: Path | None,
    pace: int,
    force: bool,
    review: bool,
    budget: str,
    top: int,
) -> None:
    """Step through a saved game, review it, or write it as a GIF.

    \b
    Example:
      mexitrain replay mexitrain-game.json --step 40
      mexitrain replay mexitrain-game.json --review
      mexitrain replay mexitrain-game.json --round 1 --gif round-1.gif
    """
    _check_flags({"--step": step is not None, "--all": at_once, "--gif": gif is not None, "--review": review})
    if gif is not None:
        check_output(gif, force=force, sources=[record])
    game, seating = open_record(read_json(record), str(record))
    names = [sitter.name for sitter in seating] if seating else None
    labels = seat_labels(game.view(0), names)
    if seat is not None:
        check_integer("--seat", seat, 0, game.rules.players - 1)
    elif review:
        seat = person_in(seating) if seating else 0
    scenes = list(scenes_of(game, seat, names))
    if only_round is not None:
        check_integer("--round, for this record,", only_round, scenes[0].view.round + 1, game.round + 1)
        scenes = [scene for scene in scenes if scene.view.round + 1 == only_round]

    if review:
        mistakes = find_mistakes(scenes, load_bot(f"grandmaster:budget={budget}"), _show_progress)
        click.echo(err=True)
        click.echo(review_text(scenes, mistakes, labels[scenes[0].view.seat], top))
        return
    if gif is not None:
        _write_gif(gif, scenes, pace)
        return
    if at_once:
        click.echo("\n".join(scene_text(scenes, index) for index in range(len(scenes))))
    else:
        step_through(scenes, check_integer("--step, for this record,", step or 0, 0, len(scenes) - 1))
    ending = result_in_words(game, labels) if game.over else "The match is not finished"
    click.echo("\n".join(["", *score_sheet(game, labels), ending]))


def _check_flags(modes: dict[str, bool]) -> None:
    given = [flag for flag, is_given in modes.items() if is_given]
    if len(given) > 1:
        raise MexitrainError(f"{' and '.join(given)} show the game in different ways. Give only one of them")
    for name in ("budget", "top"):
        is_given = click.get_current_context().get_parameter_source(name) is not ParameterSource.DEFAULT
        if is_given and not modes["--review"]:
            raise MexitrainError(f"--{name} is a setting of the review. Add --review, or leave it out")


def _show_progress(number: int, total: int) -> None:
    click.echo(f"\rReviewing decision {number} of {total}", nl=False, err=True)


def _write_gif(path: Path, scenes: list[Scene], pace: int) -> None:
    from ..render.gif import encode_gif
    from ..render.image import render_image

    with click.progressbar(scenes, label="Drawing", file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        content = encode_gif(
            (render_image(view, hands, names=names), pace * (_PACES_AT_A_ROUNDS_END if view.over else 1))
            for view, hands, _, names, _ in bar
        )
    write_atomically(path, content)
    click.echo(f"Wrote {printable(path)}: {len(scenes)} frames, {len(content) / 1e6:.1f} MB")
