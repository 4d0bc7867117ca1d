"""The move service under load: errors, requests a second, and the server's memory.

It starts `mexitrain serve` on loopback, and fails on any error or if memory does not stay flat.
Run it with: python benchmarks/service.py
"""

from __future__ import annotations

import contextlib
import http.client
import itertools
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import click
import numpy as np
import psutil

from mexitrain_env import Game, Rules, load_bot

BOT = "champion"
SLOW_BOT = "grandmaster"
SLOW_CASES = 20
MEMORY_SAMPLES = 6
FLAT_MEGABYTES = 5.0


class Case(NamedTuple):
    body: bytes
    move: str


class Outcomes(NamedTuple):
    seconds: list[float]  # of each request that got the right move
    errors: list[str]
    refusals: list[float]  # the seconds that each 429 took


def cases(name: str, history: bool = False) -> Iterator[Case]:
    """Yield the positions of one match at the default table, with the move that a bot makes in each."""
    game, bot = Game(Rules(), seed=0), load_bot(name)
    while not game.over:
        view = game.view(game.seat)
        move = str(bot.choose(view))
        yield Case(json.dumps({"view": view.to_dict(history=history), "rival": name}).encode(), move)
        game.play(move)


@contextlib.contextmanager
def running_server() -> Iterator[tuple[psutil.Process, int]]:
    command = [sys.executable, "-m", "mexitrain_env", "serve", "--port", "0"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen([*command, "--data-dir", folder], stdout=subprocess.PIPE, text=True) as server,
    ):
        try:
            announced = server.stdout.readline() if server.stdout else ""
            if not announced:
                raise click.ClickException("the server did not start")
            yield psutil.Process(server.pid), int(announced.rsplit(":", 1)[1])
        finally:
            server.terminate()


def client(port: int, asked: list[Case], first: int, until: float) -> Outcomes:
    """Send one request after another on one connection. After a refusal, wait as long as it says."""
    seen = Outcomes([], [], [])
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=90)) as connection:
        while (began := time.perf_counter()) < until:
            case = asked[(first + len(seen.seconds) + len(seen.errors)) % len(asked)]
            try:
                connection.request("POST", "/v1/move", case.body, {"content-type": "application/json"})
                response = connection.getresponse()
                answer = response.read()
            except (OSError, http.client.HTTPException) as error:
                seen.errors.append(repr(error))
                connection.close()
                continue
            if response.status == 200 and json.loads(answer)["move"] == case.move:
                seen.seconds.append(time.perf_counter() - began)
            elif response.status == 429:
                seen.refusals.append(time.perf_counter() - began)
                time.sleep(float(response.headers["retry-after"]))
            else:
                seen.errors.append(f"status {response.status}, expected {case.move}: {answer[:200]!r}")
    return seen


def report(name: str, outcomes: list[Outcomes], elapsed: float) -> None:
    times = [taken for seen in outcomes for taken in seen.seconds]
    refusals = [taken for seen in outcomes for taken in seen.refusals]
    errors = [error for seen in outcomes for error in seen.errors]
    click.echo(
        f"{name}, {len(outcomes)} clients for {elapsed:.1f} s: {len(times):,} right answers, "
        f"{len(refusals):,} refusals, {len(errors):,} errors"
    )
    if errors:
        raise click.ClickException(f"the first error was: {errors[0]}")
    click.echo(f"  {len(times) / elapsed:,.0f} answers a second")
    for kind, taken in (("answer", times), ("refusal", refusals)):
        if taken:
            median, slow = np.percentile(taken, [50, 99]) * 1000
            click.echo(f"  each {kind} took {median:.1f} ms at the median, {slow:.1f} at the 99th percentile")


@click.command()
@click.option("--clients", default=20, show_default=True, type=click.IntRange(1, 500))
@click.option("--seconds", default=30.0, show_default=True, type=click.FloatRange(min=1))
@click.option(
    "--slow-clients", default=0, type=click.IntRange(0, 500), help=f"More, that ask the {SLOW_BOT}."
)
def main(clients: int, seconds: float, slow_clients: int) -> None:
    """Load the move service, and check every answer against the same bot in this process.

    \b
    Example:
      python benchmarks/service.py --seconds 5
      python benchmarks/service.py --slow-clients 30
    """
    asked, megabytes = list(cases(BOT)), []
    hard = list(itertools.islice(cases(SLOW_BOT, history=True), SLOW_CASES if slow_clients else 0))
    with running_server() as (server, port), ThreadPoolExecutor(clients + slow_clients) as pool:
        if hard:  # Its first move loads its kernels, which is no growth under load.
            client(port, hard, 0, time.perf_counter() + 0.1)
        began = time.perf_counter()
        running = [
            pool.submit(client, port, its_cases, len(its_cases) * index // count, began + seconds)
            for its_cases, count in ((asked, clients), (hard, slow_clients))
            for index in range(count)
        ]
        for _ in range(MEMORY_SAMPLES):
            time.sleep(seconds / MEMORY_SAMPLES)
            megabytes.append(server.memory_info().rss / 2**20)
        outcomes = [future.result() for future in running]
        elapsed = time.perf_counter() - began

    report(BOT, outcomes[:clients], seconds)
    if slow_clients:
        report(SLOW_BOT, outcomes[clients:], elapsed)
    if any(seen.refusals for seen in outcomes[:clients]):
        raise click.ClickException(f"the {BOT} has no rate limit, and yet was refused")
    growth = megabytes[-1] - megabytes[0]
    samples = " ".join(f"{size:.1f}" for size in megabytes)
    click.echo(f"server memory every {seconds / MEMORY_SAMPLES:.1f} s: {samples} MB ({growth:+.1f})")
    if growth > FLAT_MEGABYTES:
        raise click.ClickException(f"memory grew by more than {FLAT_MEGABYTES:g} MB")


if __name__ == "__main__":
    main()
