"""How long each recipe trains by the wall clock, and how strong its rival is, beside another commit.

python benchmarks/learning.py [quick] [selfplay] [strong] [--beside COMMIT] [--beside-seeds N] [--keep FOLDER]

A time covers the whole `mexitrain train` command with a filled cache, from start-up to the closing summary.
Each rival then plays three strategists, on deals that no other run and no training has used.
"""

from __future__ import annotations

import argparse
import math
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from checkouts import Checkout, checkouts

from mexitrain_env.evaluation import Evaluation, evaluate

RECIPES = ("quick", "selfplay", "strong")
SEEDS = (101, 102, 103)  # The recipes were not tuned on these.
MATCHES = 12_000
# Some commits find their commands by entry points, which only an installed copy has.
TRAIN = "from mexitrain_training.cli import command; command()"
WARM_UP = ("steps=1", "evaluation.matches=4")


def seconds_to_train(checkout: Checkout, recipe: str, out: Path, *settings: str) -> float:
    command = [sys.executable, "-c", TRAIN, recipe, "--out", str(out), "--overwrite"]
    command += [f"--set={setting}" for setting in settings]
    began = time.perf_counter()
    done = subprocess.run(command, env=checkout.environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{checkout.name} failed to train {recipe}:\n{done.stderr}")
    return time.perf_counter() - began


def row(recipe: str, tree: str, runs: list[tuple[float, Evaluation]]) -> str:
    """The interval is that of the deals. The runs' own margins show the luck of training."""
    seconds, margins = [run[0] for run in runs], [run[1].margin for run in runs]
    half_width = math.hypot(*(result.margin_ci[1] - result.margin for _, result in runs)) / len(runs)
    return (
        f"| `{recipe}` | {tree} "
        f"| {statistics.mean(seconds):.0f} s ({min(seconds):.0f} to {max(seconds):.0f}) "
        f"| {statistics.mean(margins):+.2f} ± {half_width:.2f} "
        f"| {', '.join(f'{margin:+.2f}' for margin in margins)} "
        f"| {statistics.mean(result.win_rate for _, result in runs):.1%} |"
    )


def measure(recipe: str, trees: list[Checkout], beside_seeds: int, folder: Path, settings: list[str]) -> None:
    runs: list[list[tuple[float, Evaluation]]] = [[] for _ in trees]
    for index, tree in enumerate(trees):
        seconds_to_train(tree, recipe, folder / f"warm-up-{index}", *settings, *WARM_UP)
    for number, seed in enumerate(SEEDS):  # In turns, so that a change of load affects both trees.
        for index, tree in enumerate(trees if number < beside_seeds else trees[:1]):
            out = folder / f"{'beside-' * index}{recipe}-{seed}"
            seconds = seconds_to_train(tree, recipe, out, *settings, f"seed={seed}")
            result = evaluate(out, "strategist", matches=MATCHES, seed=seed)
            runs[index].append((seconds, result))
            print(
                f"{tree.name}, {recipe}, seed {seed}: {seconds:.1f} s, {result.margin:+.2f}", file=sys.stderr
            )
    for tree, own in zip(trees, runs, strict=True):
        print(row(recipe, tree.name, own), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("recipes", nargs="*", default=RECIPES, help="the rows to run (default: all)")
    parser.add_argument("--beside", metavar="COMMIT", help="also train quick and selfplay at this commit")
    parser.add_argument("--beside-seeds", type=int, choices=(1, 2, 3), default=3, help="its number of runs")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the run folders here")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="for every run")
    given = parser.parse_args()
    print("| Recipe | Code | Time | Mean margin | Margins of the runs | Matches won |")
    print("| --- | --- | ---: | ---: | --- | ---: |")
    with checkouts(given.beside) as trees, tempfile.TemporaryDirectory() as temporary:
        for recipe in given.recipes:
            having_it = trees[:1] if recipe == "strong" else trees
            measure(recipe, having_it, given.beside_seeds, given.keep or Path(temporary), given.set)


if __name__ == "__main__":
    main()
