"""How fast evaluation is: the champion against three strategists, batched and through `Game` and `choose`.

It also measures what keeping and saving the single matches costs, and the peak memory without them.
Run it with: python benchmarks/arena.py
"""

from __future__ import annotations

import multiprocessing
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import click

from mexitrain_env import Game, Rules, load_bot
from mexitrain_env.evaluation import evaluate
from mexitrain_env.evaluation.arena import deal_seed
from mexitrain_env.simulation.threads import check_threads

BOT, OPPONENT, RULES, SEED = "champion", "strategist", Rules(), 0
CHOOSE, REPEATS = "`Game` and `choose`", 3


def through_choose(matches: int) -> tuple[float, float]:
    """Time the loop that a user would write, on the arena's deals. Return its seconds and the bot's pips."""
    bot, opponent, pips = load_bot(BOT), load_bot(OPPONENT), 0
    began = time.perf_counter()
    for match in range(matches):
        deal, seat = divmod(match, RULES.players)
        game = Game(RULES, deal_seed(SEED, deal))
        while not game.over:
            game.play((bot if game.seat == seat else opponent).choose(game.view(game.seat)))
        pips += game.totals[seat]
    return time.perf_counter() - began, pips / (matches * RULES.round_count)


def batched(matches: int, threads: int) -> tuple[float, float]:
    """Time all of `evaluate`, loading and statistics included."""
    began = time.perf_counter()
    result = evaluate(BOT, OPPONENT, rules=RULES, matches=matches, seed=SEED, threads=threads)
    return time.perf_counter() - began, result.pips_per_round


def seconds_to_keep(matches: int) -> dict[str, float]:
    """Time one evaluation with and without its single matches, in Python and as a command."""
    command = [sys.executable, "-m", "mexitrain_env", "eval", BOT, "--matches", str(matches)]
    with tempfile.TemporaryDirectory() as folder:
        ways: dict[str, Callable[[], object]] = {
            "`evaluate`": lambda: evaluate(BOT, matches=matches),
            "`keep_games=True` and `rows`": lambda: evaluate(BOT, matches=matches, keep_games=True).rows,
            "`mexitrain eval`": lambda: subprocess.run(command, check=True, capture_output=True),
            "`--games DIR`": lambda: subprocess.run(
                [*command, "--games", folder], check=True, capture_output=True
            ),
        }
        return {name: timeit.timeit(way, number=1) for name, way in ways.items()}


def print_cost_of_keeping(matches: int) -> None:
    turns = [seconds_to_keep(matches) for _ in range(REPEATS)]
    names = list(turns[0])
    print("\n| single matches | seconds | ratio to the run without them |\n| --- | ---: | ---: |")
    for plain, keeping in zip(names[::2], names[1::2], strict=True):
        ratios = [turn[keeping] / turn[plain] for turn in turns]
        print(f"| {keeping} | {spread([turn[keeping] for turn in turns])} | {spread(ratios, 2)} |")


def peak_megabytes(matches: int, threads: int) -> float:
    batched(matches, threads)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def spread(values: list[float], digits: int = 1) -> str:
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


@click.command()
@click.option("--matches", default=2000, show_default=True, type=click.IntRange(min=4))
def main(matches: int) -> None:
    """Time both paths on the same games, and measure peak memory at ten times the matches.

    \b
    Example:
      python benchmarks/arena.py --matches 200
    """
    matches -= matches % RULES.players
    cores, rounds = check_threads(None), matches * RULES.round_count
    # A child can inherit its parent's peak, so these run first, and the first of them only compiles.
    peaks = {}
    for count in (RULES.players, matches, 10 * matches):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh_process:
            peaks[count] = fresh_process.submit(peak_megabytes, count, cores).result()
    through_choose(RULES.players)
    batched(RULES.players, cores)

    # The paths take turns, so that a drift in the machine's speed hits all alike.
    paths = {f"batched, threads={threads}": threads for threads in sorted({1, cores})}
    seconds: dict[str, list[float]] = {name: [] for name in (CHOOSE, *paths)}
    for _ in range(REPEATS):
        slow, pips = through_choose(matches)
        seconds[CHOOSE].append(slow)
        for name, threads in paths.items():
            fast, batched_pips = batched(matches, threads)
            if batched_pips != pips:
                raise click.ClickException(
                    f"the paths played different games: {batched_pips} and {pips} pips"
                )
            seconds[name].append(fast)
    print(f"{BOT} against three of {OPPONENT}: {matches:,} matches, {rounds:,} rounds; median and range\n")
    print("| path | seconds | rounds/s | against `choose` |\n| --- | ---: | ---: | ---: |")
    for name, times in seconds.items():
        ratios = [slow / fast for slow, fast in zip(seconds[CHOOSE], times, strict=True)]
        print(f"| {name} | {spread(times)} | {rounds / statistics.median(times):,.0f} | {spread(ratios)} |")
    print_cost_of_keeping(matches)
    print("\n| matches | peak memory, MB |\n| ---: | ---: |")
    for count in (matches, 10 * matches):
        print(f"| {count:,} | {peaks[count]:.0f} |")


if __name__ == "__main__":
    main()
