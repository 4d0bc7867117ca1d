"""Time mexitrain beside its peers, or beside another commit, on a quiet Linux machine.

pip install ".[peers,train,web]"
python benchmarks/speed.py
python benchmarks/speed.py --beside 42ae025 --only steps startup    # about 3 minutes

A figure is the median of its turns, with the quartiles. A ratio is this tree's figure divided by the
other commit's, taken turn by turn.
"""

from __future__ import annotations

import argparse
import contextlib
import itertools
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial

import peers
import starting
import workloads
from checkouts import Checkout, checkouts
from peers import Workload

Figures = list[float]  # one for each turn
Trees = Sequence[Checkout]  # this one first


def in_turns(turns: Sequence[Sequence[Callable[[], float]]], repeats: int) -> list[list[Figures]]:
    """Figures by row and tree. Taking turns lets a drift in the machine's speed hit all alike."""
    figures: list[list[Figures]] = [[[] for _ in row] for row in turns]
    for repeat in range(repeats):
        for row, found in zip(turns, figures, strict=True):
            for tree in range(len(row))[:: -1 if repeat % 2 else 1]:
                found[tree].append(row[tree]())
    return figures


def measure(
    trees: Trees,
    makers: Sequence[Callable[[], Workload]],
    repeats: int,
    clock: Callable[[], float] = time.process_time,
) -> list[list[Figures]]:
    """Print and return steps a second, by workload and tree."""
    with contextlib.ExitStack() as stack:
        calls = [stack.enter_context(tree.worker()) for tree in trees]
        labels = [[call(workloads.prepare, maker) for call in calls] for maker in makers]
        turns = [
            [partial(call, workloads.rate, index, clock) for call in calls] for index in range(len(makers))
        ]
        rates = in_turns(turns, repeats)
    print_heading(["workload", "observation", "actions"], trees, "a second")
    for (label, *_), row in zip(labels, rates, strict=True):
        print_row([str(cell or "") for cell in label], row, ",.0f")
    print()
    return rates


def print_heading(columns: list[str], trees: Trees, unit: str) -> None:
    columns = [*columns, *(f"{tree.name}, {unit}" for tree in trees), *["ratio"] * (len(trees) - 1)]
    print(f"\n| {' | '.join(columns)} |\n| --- |{' ---: |' * (len(columns) - 1)}")


def print_row(cells: list[str], row: list[Figures], form: str) -> None:
    ratio = [spread(ratios(*row), ".2f")] if len(row) > 1 else []
    print(f"| {' | '.join([*cells, *(spread(figures, form) for figures in row), *ratio])} |", flush=True)


def spread(values: Sequence[float], form: str) -> str:
    if len(values) == 1:
        return f"{values[0]:{form}} (measured once)"
    low, middle, high = statistics.quantiles(values, n=4, method="inclusive")
    return f"{middle:{form}} ({low:{form}} to {high:{form}})"


def ratios(first: Figures, second: Figures) -> Figures:
    return [one / other for one, other in zip(first, second, strict=True)]


def compare(what: str, trees: Trees, first: list[Figures], second: list[Figures]) -> None:
    for tree, one, other in zip(trees, first, second, strict=True):
        print(f"{what}, {tree.name}: {spread(ratios(one, other), '.2f')} times", flush=True)


def steps(trees: Trees, repeats: int) -> None:
    """The workloads that training waits for."""
    vectors = [partial(workloads.vector_env, opponents) for opponents in ("strategist", "champion")]
    measure(trees, [workloads.DEFAULT_BATCH, workloads.FEATURES_BATCH, *vectors], 3 * repeats)


def envs(trees: Trees, repeats: int) -> None:
    """The other environments."""
    singles = [partial(workloads.single_env, opponents) for opponents in ("strategist", "champion")]
    measure(trees, [workloads.BASIC_BATCH, *singles, workloads.aec], repeats)


def bots(trees: Trees, repeats: int) -> None:
    names = ("strategist", "champion")
    kinds = (workloads.evaluation, workloads.choosing, partial(workloads.choosing, huge=True))
    measure(trees, [partial(kind, name) for kind in kinds for name in names], repeats)
    measure(trees[:1], [workloads.rollout], repeats)
    with trees[0].worker() as call:
        for name, huge in itertools.product(names, (False, True)):
            times = [1000 * seconds for seconds in call(workloads.seconds_to_choose, name, huge, 2 * repeats)]
            what = f"one choice by {name} at {workloads.table_name(huge)}"
            print(f"{what}: {spread(times, '.3f')} ms; slowest of {len(times):,}: {max(times):.2f} ms")


def threads(trees: Trees, repeats: int) -> None:
    kinds = (workloads.DEFAULT_BATCH, partial(workloads.evaluation, "strategist"))
    makers = [partial(kind, threads=count) for kind in kinds for count in (1, 2)]
    one, two, evaluate_one, evaluate_two = measure(trees, makers, repeats, time.perf_counter)
    compare("Batch, two threads against one by the wall clock", trees, two, one)
    compare("evaluate, two threads against one by the wall clock", trees, evaluate_two, evaluate_one)


def scaling(trees: Trees, repeats: int) -> None:
    sizes = (peers.BATCH, 65_536)
    for name, kind in ("basic", workloads.BASIC_BATCH), ("planner", workloads.DEFAULT_BATCH):
        small, large = measure(trees[:1], [partial(kind, games=games) for games in sizes], repeats)
        compare(f"cost of a {name} step at 65,536 games against 1,024", trees[:1], small, large)
    with trees[0].worker() as call:
        for games in sizes:
            print(f"state of {games:,} games: {call(workloads.bytes_per_game, games):.0f} bytes each")


def against_peers(trees: Trees, repeats: int) -> None:
    ours: list[Callable[[], Workload]] = [
        workloads.DEFAULT_BATCH,
        workloads.BASIC_BATCH,
        workloads.aec,
        workloads.arena,
    ]
    theirs: list[Callable[[], Workload]] = [
        peers.open_spiel,
        peers.pettingzoo,
        partial(peers.pgx, in_one_loop=False),
        partial(peers.pgx, in_one_loop=True),
    ]
    trees = trees[:1]
    default, basic, aec, arena, spiel, zoo, *routes = measure(trees, [*ours, *theirs], repeats)
    pgx = max(routes, key=lambda rates: statistics.median(rates[0]))
    for name, batch in ("planner", default), ("basic", basic):
        compare(f"Batch, {name}, against OpenSpiel", trees, batch, spiel)
        compare(f"Batch, {name}, against pgx's faster route", trees, batch, pgx)
    compare("AEC env against PettingZoo", trees, aec, zoo)
    compare("arena against OpenSpiel", trees, arena, spiel)


def startup(trees: Trees, repeats: int) -> None:
    """A new process's first Gymnasium step. It runs with each cache that it has just filled."""
    with tempfile.TemporaryDirectory() as folder:
        caches: dict[str, str] = {}

        def start(tree: Checkout, cold: bool) -> float:
            if cold:
                caches[tree.name] = tempfile.mkdtemp(dir=folder)
            environment = tree.environment | {"MEXITRAIN_CACHE": caches[tree.name]}
            return starting.cpu_seconds(starting.FIRST_STEP, environment)

        print_heading(["a new process's first Gymnasium step"], trees, "CPU seconds")
        for name, cold, turns in ("empty cache", True, repeats // 3), ("filled cache", False, repeats):
            (row,) = in_turns([[partial(start, tree, cold) for tree in trees]], turns)
            print_row([name], row, ".2f")


def compiling(trees: Trees, _repeats: int) -> None:
    """`mexitrain compile` from an empty cache, once."""
    with tempfile.TemporaryDirectory() as cache:
        seconds = starting.cpu_seconds(starting.COMPILE, trees[0].environment | {"MEXITRAIN_CACHE": cache})
    print(f"\nmexitrain compile: {seconds:.0f} CPU seconds")


def main() -> None:
    in_order = (steps, envs, bots, threads, scaling, against_peers, startup, compiling)
    parts = {part.__name__: part for part in in_order}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--beside", metavar="COMMIT", help="also run another commit of this clone, in turns")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument(
        "--repeats",
        type=int,
        choices=range(3, 100),
        default=11,
        metavar="3..99",
        help="turns of each workload; `steps` gets three times as many, and a cold start a third",
    )
    arguments = parser.parse_args()
    cores = os.sched_getaffinity(0)
    with checkouts(arguments.beside) as trees:
        for name in arguments.only:
            os.sched_setaffinity(0, cores if name == "threads" else {max(cores)})
            parts[name](trees, arguments.repeats)


if __name__ == "__main__":
    main()
