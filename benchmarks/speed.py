"""Time mexitrain and its peers in one run, on a quiet Linux machine.

pip install ".[peers,train]"
python benchmarks/speed.py
"""

from __future__ import annotations

import argparse
import itertools
import os
import statistics
import time
import tracemalloc
from collections.abc import Callable, Sequence

import peers
import workloads
from peers import Workload

import mexitrain_env

Rates = list[float]


def measure(
    loads: Sequence[Workload], repeats: int, clock: Callable[[], float] = time.process_time
) -> list[Rates]:
    """Steps a second. The workloads take turns, so that a drift in the machine's speed hits all alike."""
    rates: list[Rates] = [[] for _ in loads]
    for load in loads:
        load.run()  # Leaves compilation out.
    for _ in range(repeats):
        for load, measured in zip(loads, rates, strict=True):
            began = clock()
            steps = load.run()
            measured.append(steps / (clock() - began))
    print("\n| workload | observation | actions | steps/s |\n| --- | ---: | ---: | ---: |")
    for load, measured in zip(loads, rates, strict=True):
        print(
            f"| {load.name} | {load.observation or ''} | {load.actions or ''} | {spread(measured, ',.0f')} |"
        )
    print()
    return rates


def spread(values: Sequence[float], form: str) -> str:
    """The median and the quartiles."""
    low, middle, high = statistics.quantiles(values, n=4)
    return f"{middle:{form}} ({low:{form}} to {high:{form}})"


def compare(what: str, first: Rates, second: Rates, target: str) -> None:
    ratios = [one / other for one, other in zip(first, second, strict=True)]
    print(f"{what}: {spread(ratios, '.2f')} times; target {target}", flush=True)


def against_peers(repeats: int) -> None:
    ours = [
        workloads.batch(peers.BATCH, "basic"),
        peers.aec("mexitrain AEC env", mexitrain_env.env(), 20_000),
        workloads.arena(),
    ]
    batch, aec, arena, spiel, zoo, *pgx = measure(
        [*ours, peers.open_spiel(), peers.pettingzoo(), *peers.pgx_routes()], repeats
    )
    compare("Batch against OpenSpiel", batch, spiel, "25")
    compare("Batch against pgx's faster route", batch, max(pgx, key=statistics.median), "2.5")
    compare("AEC env against PettingZoo", aec, zoo, "10")
    compare("arena against OpenSpiel", arena, spiel, "12")


def threads(repeats: int) -> None:
    batches = [workloads.batch(peers.BATCH, "planner", count, 200_000) for count in (1, 2)]
    one, two, arena_one, arena_two = measure(
        [*batches, workloads.arena(1), workloads.arena(2)], repeats, time.perf_counter
    )
    compare("Batch, two threads against one, by the wall clock", two, one, "1.7")
    compare("arena, two threads against one, by the wall clock", arena_two, arena_one, "1.7")


def scaling(repeats: int) -> None:
    sizes = (1024, 8192, 65_536)
    small, _, large = measure([workloads.batch(games, "basic") for games in sizes], repeats)
    compare("cost of a step at 65,536 games against 1,024", small, large, "at most 2")
    for games in sizes:
        tracemalloc.start()
        batch = mexitrain_env.Batch(num_games=games, observation="basic")
        print(
            f"state of {batch.num_games:,} games: {tracemalloc.get_traced_memory()[0] / games:.0f} bytes each"
        )
        tracemalloc.stop()


def learners(repeats: int) -> None:
    kinds = (workloads.single_env, workloads.vector_env)
    measure([kind(opponents) for kind in kinds for opponents in ("strategist", "champion")], repeats)
    print(f"the environment's share of MaskablePPO's time: {workloads.share_of_maskable_ppo(100_000):.0%}")


def decisions(repeats: int) -> None:
    tables = {
        "the default table": mexitrain_env.Rules(),
        "60 tiles of double-18": mexitrain_env.Rules(3, 18, 60),
    }
    for name, (table, rules) in itertools.product(("strategist", "champion"), tables.items()):
        times = [1000 * seconds for seconds in workloads.seconds_to_choose(name, rules, 5 * repeats)]
        print(f"{name} at {table}: {spread(times, '.3f')} ms; slowest of {len(times):,}: {max(times):.2f} ms")


def startup(repeats: int) -> None:
    cold, warm = workloads.seconds_to_first_step(repeats)
    print(f"\na new process to its first step, cold: {cold:.1f} s; target 30")
    print(f"a new process to its first step, warm: {spread(warm, '.2f')} s; target 2")


def main() -> None:
    parts = {part.__name__: part for part in (against_peers, threads, scaling, learners, decisions, startup)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--repeats", type=int, choices=range(3, 100), default=11, metavar="3..99")
    arguments = parser.parse_args()
    cores = os.sched_getaffinity(0)
    for name in arguments.only:
        os.sched_setaffinity(0, cores if name == "threads" else {max(cores)})
        parts[name](arguments.repeats)


if __name__ == "__main__":
    main()
