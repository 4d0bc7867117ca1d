"""How fast evaluation is: the champion against three strategists, batched and through `Game` and `choose`.

Run it with: python benchmarks/arena.py
"""

from __future__ import annotations

import multiprocessing
import resource
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import click

from mexitrain_env import Game, Rules, load_bot
from mexitrain_env.evaluation import evaluate
from mexitrain_env.evaluation.arena import deal_seed
from mexitrain_env.simulation.threads import check_threads

BOT, RIVAL, RULES, SEED = "champion", "strategist", Rules(), 0
CHOOSE, REPEATS = "`Game` and `choose`", 3


def through_choose(matches: int) -> tuple[float, float]:
    """The loop that a user would write, on the arena's own deals. Return its seconds and the bot's pips."""
    bot, rival, pips = load_bot(BOT), load_bot(RIVAL), 0
    began = time.perf_counter()
    for match in range(matches):
        deal, seat = divmod(match, RULES.players)
        game = Game(RULES, deal_seed(SEED, deal))
        while not game.over:
            game.play((bot if game.seat == seat else rival).choose(game.view(game.seat)))
        pips += game.totals[seat]
    return time.perf_counter() - began, pips / (matches * RULES.round_count)


def batched(matches: int, threads: int) -> tuple[float, float]:
    """All of `evaluate`, loading and statistics included."""
    began = time.perf_counter()
    result = evaluate(BOT, RIVAL, rules=RULES, matches=matches, seed=SEED, threads=threads)
    return time.perf_counter() - began, result.pips_per_round


def peak_megabytes(matches: int, threads: int) -> float:
    batched(matches, threads)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):.1f} ({min(values):.1f} to {max(values):.1f})"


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
    print(f"{BOT} against three of {RIVAL}: {matches:,} matches, {rounds:,} rounds; median and range\n")
    print("| path | seconds | rounds/s | against `choose` |\n| --- | ---: | ---: | ---: |")
    for name, times in seconds.items():
        ratios = [slow / fast for slow, fast in zip(seconds[CHOOSE], times, strict=True)]
        print(f"| {name} | {spread(times)} | {rounds / statistics.median(times):,.0f} | {spread(ratios)} |")
    print("\n| matches | peak memory, MB |\n| ---: | ---: |")
    for count in (matches, 10 * matches):
        print(f"| {count:,} | {peaks[count]:.0f} |")


if __name__ == "__main__":
    main()
