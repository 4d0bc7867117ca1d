"""`mexitrain serve`."""

from __future__ import annotations

import contextlib
import importlib.util
import ipaddress
from pathlib import Path

import click
import platformdirs

from ..errors import MexitrainError, missing_extra, printable
from ..play.registry import MAX_QUEUE, Registry
from .players import BOT_HELP, load_players, player_options


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free port."
)
@click.option(
    "--rival",
    "rivals",
    multiple=True,
    metavar="[NAME=]BOT",
    help=f"Offer this bot, and suggest it for new matches: {BOT_HELP}. May be repeated.",
)
@click.option(
    "--temperature",
    type=float,
    default=0.0,
    help="Let each --rival sample its moves at this temperature. The default, 0, plays the best move.",
)
@click.option(
    "--data-dir",
    type=click.Path(path_type=Path),
    envvar="MEXITRAIN_DATA_DIR",
    show_envvar=True,
    help="The folder in which matches are kept. By default, one in your user data folder.",
)
@click.option(
    "--max-games",
    type=click.IntRange(min=1),
    default=100,
    show_default=True,
    help="How many matches are held in memory. Any other is read from disk when it is needed.",
)
@click.option(
    "--max-queue",
    type=click.IntRange(min=1),
    default=MAX_QUEUE,
    show_default=True,
    help="How many requests may wait for a slow bot. More are refused with 429.",
)
@click.option(
    "--allow-host",
    "host_names",
    multiple=True,
    metavar="NAME",
    help="Also answer to this host name, beside localhost and any IP address. May be repeated.",
)
@player_options
def command(
    host: str,
    port: int,
    rivals: tuple[str, ...],
    temperature: float,
    data_dir: Path | None,
    max_games: int,
    max_queue: int,
    host_names: tuple[str, ...],
    trust: bool,
    normalizers: tuple[str, ...],
) -> None:
    """Serve the browser table and the move service.

    \b
    Example:
      mexitrain serve
      mexitrain serve --port 9000 --rival mine=runs/quick
    """
    if not all(map(importlib.util.find_spec, ("fastapi", "uvicorn"))):
        raise missing_extra("mexitrain serve", "web")
    if not host.strip():  # A socket takes an empty host to mean every address.
        raise MexitrainError("--host is empty. Give an address, such as 127.0.0.1")
    if temperature and not rivals:
        raise MexitrainError("--temperature applies to each --rival, and none is given. Add --rival champion")
    from ..play.web import server
    from ..play.web.store import MAX_MATCHES, MatchStore

    folder = (data_dir or platformdirs.user_data_path("mexitrain", False) / "matches").expanduser().absolute()
    with server.listen(host, port) as listener:
        registry = Registry(rivals, lambda bots: load_players(bots, trust, normalizers, temperature))
        with contextlib.closing(MatchStore(folder, registry, max_games)) as store:
            try:
                store.open()
                keeping = f"Up to {MAX_MATCHES:,} matches are saved in {printable(str(folder))}."
            except MexitrainError as error:
                if data_dir:
                    raise
                # The move service needs no folder, so several can run at once, or with a read-only home.
                click.echo(f"{error}.", err=True)
                keeping = "No match can be played until the data folder can be used. The move service works."
            server.warm_up(registry)
            app = server.create_app(registry, store, (host, *host_names), max_queue)
            address = server.address_of(listener)
            if not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
                click.echo("Other machines can reach this server, and it has no login.", err=True)
            # Ctrl+C is the usual way to stop, not a failure.
            with contextlib.suppress(KeyboardInterrupt):
                click.echo(
                    f"Play at {address}\n"
                    f"Move service: POST {address}/v1/move, described at {address}/docs\n"
                    f"{keeping} Ctrl+C stops the server."
                )
                server.run(app, listener)
