"""The `mexitrain export` command."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from mexitrain_env.bots.bot import Bot
from mexitrain_env.bots.loading import (
    SHIPPED_RIVALS,
    files_behind,
    is_built_in,
    load_bot,
    names_code,
    short_name,
    split_settings,
)
from mexitrain_env.bots.network_policy import NetworkPolicy, shipped_file
from mexitrain_env.bots.onnx import OnnxPolicy
from mexitrain_env.cli.options import force_option
from mexitrain_env.cli.players import trust_option
from mexitrain_env.errors import MexitrainError, printable
from mexitrain_env.files import check_output, write_atomically

from .export.formats import BY_SUFFIX, FORMATS, only_as_onnx, write_rival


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
    type=click.Choice(FORMATS, case_sensitive=False),
    help="The kind of file.  [default: by the suffix of --out, or else safetensors]",
)
@trust_option
@click.option(
    "--normalizer",
    metavar="FILE",
    help="The pickled VecNormalize or NormalizeObservation that a zip was trained under.",
)
@force_option
def command(
    source: str, out: Path | None, asked: str | None, trust: bool, normalizer: str | None, force: bool
) -> None:
    """Write a rival as one file: for Python, for JavaScript or as ONNX.

    RIVAL is a shipped rival's name, a run folder, a checkpoint, a rival file, a MaskablePPO zip, an ONNX
    export, or module:attribute for what as_policy gave. Any network can be written as ONNX, and a move
    scorer or a plain MLP in the other formats too. A checkpoint's trainer state is left out.

    \b
    Example:
      mexitrain export runs/quick --out quick.safetensors
      mexitrain export champion --format js
      mexitrain export model.zip --normalizer stats.pkl --out mine.onnx
    """
    player = load_bot(source, trust=trust, normalizer=normalizer)
    if player.model is None and not isinstance(player, NetworkPolicy):
        raise _not_a_network(source.strip(), player)
    name = split_settings(source)[0]
    if out is None:
        out = Path(f"{short_name(name)}.{asked or 'safetensors'}")
    chosen = _format_for(out, asked)
    # An earlier export needs --force too, because it may be the only copy of another network.
    check_output(out, force=force, sources=[*_sources(name), *([Path(normalizer)] if normalizer else [])])
    checksum = _write(player, out, chosen)
    click.echo(f"Wrote {printable(str(out))}: {out.stat().st_size / 1000:,.0f} kB, checksum {checksum[:12]}")
    if player.temperature:
        click.echo(
            f"The file holds only the network. Give the temperature, {player.temperature:g}, to play it."
        )


def _write(player: Any, out: Path, chosen: str) -> str:
    if player.model is not None:
        write_rival(player.model, out, chosen)
        return player.model.checksum
    if isinstance(player, OnnxPolicy):
        if chosen != "onnx":
            raise only_as_onnx(f"{player.name}: is not a move scorer or a plain MLP", chosen)
        write_atomically(out, player.content)
        return str(player.checksum)
    from .policies.saving import write_network  # The only other kind of network is torch's.

    return write_network(player, out, chosen)


def _not_a_network(source: str, player: Bot) -> MexitrainError:
    if is_built_in(source) and not player.is_compiled:
        fault, command = "searches before it moves, which no exported file can do", "mexitrain serve"
    elif not names_code(source):
        fault, command = "is hand-written and has no network", "mexitrain serve"
    else:
        fault = "is not a network from mexitrain_training.policies.as_policy"
        command = f"mexitrain serve --rival {source}"
    return MexitrainError(
        f"{source} {fault}, so it cannot be exported. Any program can ask for its moves through the move "
        f"service: run `{command}`. The built-in rivals that can be exported are {', '.join(SHIPPED_RIVALS)}"
    )


def _sources(source: str) -> list[Path]:
    """Return the files that a name or a path stands for, and the rest of its run."""
    if (name := source.strip().lower()) in SHIPPED_RIVALS:
        return [Path(str(shipped_file(name)))]
    if names_code(source):
        return [Path(source.strip().rpartition(":")[0].removesuffix(".py") + ".py")]
    return files_behind(source)


def _format_for(out: Path, asked: str | None) -> str:
    implied = BY_SUFFIX.get(out.suffix.lower())
    if asked and implied and asked != implied:
        raise MexitrainError(
            f"{out}: its suffix means {implied}, but --format is {asked}. Change one of them"
        )
    chosen = asked or implied
    if chosen is None:
        raise MexitrainError(
            f"{out}: its name gives no format. End it in {', '.join(BY_SUFFIX)}, or add --format"
        )
    return chosen
