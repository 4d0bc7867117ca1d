"""`mexitrain serve`."""

from __future__ import annotations

import contextlib
import importlib.util
import ipaddress

import click

from ..errors import MexitrainError, missing_extra
from ..play.offer import MAX_QUEUE, Registry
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
    help=f"Offer this rival, and suggest it for new matches: {BOT_HELP}. May be repeated.",
)
@click.option(
    "--max-games",
    type=click.IntRange(min=1),
    default=100,
    show_default=True,
    help="The cap on live games. At the cap a new game is refused, and none is dropped.",
)
@click.option(
    "--max-queue",
    type=click.IntRange(min=1),
    default=MAX_QUEUE,
    show_default=True,
    help="How many requests may wait for a rival that thinks on its own thread. More are refused with 429.",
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
    from ..play.web import server

    with server.listen(host, port) as listener:
        offer = Registry(rivals, lambda bots: load_players(bots, trust, normalizers))
        server.warm_up(offer)
        app = server.create_app(offer, max_games, (host, *host_names), max_queue)
        address = server.address_of(listener)
        if not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
            click.echo("Other machines can reach this server, and it has no login.", err=True)
        # Ctrl+C is the usual way to stop, not a failure.
        with contextlib.suppress(KeyboardInterrupt):
            click.echo(
                f"Play at {address}\n"
                f"Move service: POST {address}/v1/move, described at {address}/docs\n"
                f"It holds up to {max_games} live games, in memory. Ctrl+C stops it and ends them."
            )
            server.new_server(app).run([listener])
