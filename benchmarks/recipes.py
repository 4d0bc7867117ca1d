"""Train each recipe of docs/recipes on one thread, and evaluate it against three strategists.

python benchmarks/recipes.py [RECIPE ...]

Each has a process of its own, whose CPU time includes the imports. Run `mexitrain compile` first.
"""

from __future__ import annotations

import argparse
import contextlib
import multiprocessing
import runpy
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch

from mexitrain_env.evaluation import evaluate

FOLDER = Path(__file__).parents[1] / "docs" / "recipes"
RECIPES = (
    "selfplay_ppo",
    "imitation",
    "recurrent_ppo",
    "sb3_ppo",
    "torchrl_ppo",
    "tianshou_ppo",
    "q_learning",
)
MATCHES, SEED = 8000, 1  # The recipes were tuned on other seeds, for training and for evaluation.


def measure(name: str, **keywords: bool) -> str:
    torch.set_num_threads(1)
    recipe = runpy.run_path(str(FOLDER / f"{name}.py"))
    with contextlib.redirect_stdout(sys.stderr):
        policy = recipe["train"](**keywords)
    seconds = time.process_time()
    result = evaluate(policy, "strategist", matches=MATCHES, seed=SEED, threads=1)
    margin = f"{result.margin:+.2f} ± {result.margin_ci[1] - result.margin:.2f}"
    name += "".join(f", {key}={value}" for key, value in keywords.items())
    return f"| {name} | `{policy.observation}` | {recipe['STEPS']:,} | {seconds:.0f} s | {margin} |"


def main(names: list[str]) -> None:
    if unknown := set(names) - set(RECIPES):
        sys.exit(f"unknown recipe {', '.join(unknown)}. Choose from: {', '.join(RECIPES)}")
    print("| Recipe | Observation | Steps | CPU | Margin |\n| --- | --- | ---: | ---: | ---: |")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in names or RECIPES:
            print(pool.submit(measure, name).result(), flush=True)
            if name == "recurrent_ppo":
                print(pool.submit(measure, name, memory=False).result(), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("recipes", nargs="*", help="the rows to run (default: all)")
    main(parser.parse_args().recipes)
