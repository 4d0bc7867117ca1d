"""The move service under load: errors, requests a second, and the server's memory.

It starts `mexitrain serve` on loopback, and fails on any error or if memory does not stay flat.
Run it with: python benchmarks/service.py
"""

from __future__ import annotations

import contextlib
import http.client
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import click
import numpy as np
import psutil

from mexitrain_env import Game, Rules, load_bot

RIVAL = "champion"
MEMORY_SAMPLES = 6
FLAT_MEGABYTES = 5.0


class Case(NamedTuple):
    body: bytes
    move: str


class Tally(NamedTuple):
    seconds: list[float]  # of each request that got the right move
    errors: list[str]


def cases() -> list[Case]:
    """Every position of one match at the default table, with the move that the rival makes there."""
    game, bot, found = Game(Rules(), seed=0), load_bot(RIVAL), []
    while not game.over:
        view = game.view(game.seat)
        found.append(
            Case(json.dumps({"view": view.to_dict(), "rival": RIVAL}).encode(), str(bot.choose(view)))
        )
        game.play(found[-1].move)
    return found


@contextlib.contextmanager
def running_server() -> Iterator[tuple[psutil.Process, int]]:
    command = [sys.executable, "-m", "mexitrain_env", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            announced = server.stdout.readline() if server.stdout else ""
            if not announced:
                raise click.ClickException("the server did not start")
            yield psutil.Process(server.pid), int(announced.rsplit(":", 1)[1])
        finally:
            server.terminate()


def client(port: int, asked: list[Case], first: int, until: float) -> Tally:
    """Ask on one kept-alive connection, again as soon as each answer has come."""
    tally = Tally([], [])
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=10)) as connection:
        while (began := time.perf_counter()) < until:
            case = asked[(first + len(tally.seconds) + len(tally.errors)) % len(asked)]
            try:
                connection.request("POST", "/v1/move", case.body, {"content-type": "application/json"})
                response = connection.getresponse()
                answer = response.read()
            except (OSError, http.client.HTTPException) as error:
                tally.errors.append(repr(error))
                connection.close()
                continue
            if response.status == 200 and json.loads(answer)["move"] == case.move:
                tally.seconds.append(time.perf_counter() - began)
            else:
                tally.errors.append(f"status {response.status}, expected {case.move}: {answer[:200]!r}")
    return tally


@click.command()
@click.option("--clients", default=20, show_default=True, type=click.IntRange(1, 500))
@click.option("--seconds", default=30.0, show_default=True, type=click.FloatRange(min=1))
def main(clients: int, seconds: float) -> None:
    """Load the move service, and check every answer against the rival in this process.

    \b
    Example:
      python benchmarks/service.py --seconds 5
    """
    asked, megabytes = cases(), []
    with running_server() as (server, port), ThreadPoolExecutor(clients) as pool:
        began = time.perf_counter()
        firsts = [len(asked) * index // clients for index in range(clients)]
        running = [pool.submit(client, port, asked, first, began + seconds) for first in firsts]
        for _ in range(MEMORY_SAMPLES):
            time.sleep(seconds / MEMORY_SAMPLES)
            megabytes.append(server.memory_info().rss / 2**20)
        tallies = [future.result() for future in running]
        elapsed = time.perf_counter() - began

    times = [taken for tally in tallies for taken in tally.seconds]
    errors = [error for tally in tallies for error in tally.errors]
    growth = megabytes[-1] - megabytes[0]
    click.echo(f"{clients} clients for {elapsed:.1f} s: {len(times):,} right answers, {len(errors):,} errors")
    if errors:
        raise click.ClickException(f"the first error was: {errors[0]}")
    median, slow = np.percentile(times, [50, 99]) * 1000
    click.echo(f"{len(times) / elapsed:,.0f} requests a second")
    click.echo(f"each took {median:.1f} ms at the median, and {slow:.1f} ms at the 99th percentile")
    samples = " ".join(f"{size:.1f}" for size in megabytes)
    click.echo(f"server memory every {seconds / MEMORY_SAMPLES:.1f} s: {samples} MB ({growth:+.1f})")
    if growth > FLAT_MEGABYTES:
        raise click.ClickException(f"memory grew by more than {FLAT_MEGABYTES:g} MB")


if __name__ == "__main__":
    main()
