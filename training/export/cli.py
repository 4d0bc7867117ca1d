"""`mexitrain export`"""

from __future__ import annotations

from importlib import resources
from pathlib import Path

import click

from mexitrain_env.bots.loading import SHIPPED_RIVALS, load_rival
from mexitrain_env.bots.rival_file import save_rival
from mexitrain_env.bots.run_folder import BEST_RIVAL, list_checkpoints
from mexitrain_env.cli.naming import check_output, force_option, short_name
from mexitrain_env.errors import MexitrainError
from mexitrain_env.files import write_atomically

from .javascript import javascript_module
from .onnx_model import onnx_model

_FORMATS = ("safetensors", "js", "onnx")
_BY_SUFFIX = {f".{name}": name for name in _FORMATS} | {".mjs": "js"}


@click.command()
@click.argument("source", metavar="RIVAL")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write.  [default: the rival's name and the format's suffix, in this folder]",
)
@click.option(
    "--format",
    "asked",
    type=click.Choice(_FORMATS, case_sensitive=False),
    help="The kind of file.  [default: by the suffix of --out, or else safetensors]",
)
@force_option
def command(source: str, out: Path | None, asked: str | None, force: bool) -> None:
    """Write a rival as one file: for Python, for JavaScript or as ONNX.

    RIVAL is a run folder, a checkpoint, a rival file, a MaskablePPO .zip or a shipped rival's name.
    A checkpoint's trainer state is left out.

    \b
    Example:
      mexitrain export runs/quick --out quick.safetensors
      mexitrain export champion --format js
      mexitrain export champion --out champion.onnx
    """
    rival = load_rival(source)
    if out is None:
        out = Path(f"{short_name(source)}.{asked or 'safetensors'}")
    chosen = _format_for(out, asked)
    check_output(out, force, *_files_behind(source))
    if chosen == "safetensors":
        save_rival(out, rival)
    else:
        write_atomically(out, javascript_module(rival) if chosen == "js" else onnx_model(rival))
    click.echo(f"Wrote {out}: {out.stat().st_size / 1000:,.0f} kB, checksum {rival.checksum[:12]}")


def _files_behind(source: str) -> list[Path]:
    """The files that a name or a path stands for, and the rest of its run."""
    path, name = Path(source), source.strip().lower()
    if name in SHIPPED_RIVALS:
        return [Path(str(resources.files("mexitrain_checkpoints")), f"{name}.safetensors")]
    return [path, path / BEST_RIVAL, *list_checkpoints(path).values()]


def _format_for(out: Path, asked: str | None) -> str:
    implied = _BY_SUFFIX.get(out.suffix.lower())
    if asked and implied and asked != implied:
        raise MexitrainError(
            f"{out}: its suffix means {implied}, but --format is {asked}. Change one of them"
        )
    chosen = asked or implied
    if chosen is None:
        raise MexitrainError(
            f"{out}: its name gives no format. End it in {', '.join(_BY_SUFFIX)}, or add --format"
        )
    return chosen
