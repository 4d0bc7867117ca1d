"""What a user's own network loses by taking a seat, against a bare loop round the same network."""

from __future__ import annotations

import multiprocessing
import resource
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import click
import gymnasium
import numpy as np
import torch

from mexitrain_env import Batch, Policy
from mexitrain_env.core.table import Array
from mexitrain_env.evaluation import evaluate

ENV_ID, GAMES = "mexitrain_env:MexicanTrain-v0", 1024


class Scorer:
    """Two layers of 64 on each legal move's planner features. It counts the decisions that it makes."""

    def __init__(self) -> None:
        torch.set_num_threads(1)
        torch.manual_seed(0)
        layers = [torch.nn.Linear(20, 64), torch.nn.ReLU(), torch.nn.Linear(64, 64), torch.nn.ReLU()]
        self._network, self.decisions = torch.nn.Sequential(*layers, torch.nn.Linear(64, 1)), 0

    @torch.no_grad()
    def __call__(self, observations: Array, masks: Array) -> Array:
        self.decisions += len(masks)
        legal, scores = masks.nonzero(), np.full(masks.shape, -np.inf, np.float32)
        rows = observations[:, -masks.shape[1] * 20 :].reshape(*masks.shape, 20)[legal]
        scores[legal] = self._network(torch.from_numpy(rows)).squeeze(1).numpy()
        return scores


def batch_loop(scorer: Scorer) -> Callable[[], None]:
    batch = Batch(num_games=GAMES, seed=0)
    step = batch.reset()

    def run() -> None:
        nonlocal step
        for _ in range(80):
            step = batch.step(scorer(step.observation, step.action_mask).argmax(axis=1))

    return run


def vector_loop(scorer: Scorer, opponents: str | Policy, steps: int, mode: str) -> Callable[[], None]:
    envs = gymnasium.make_vec(ENV_ID, GAMES, opponents=opponents, autoreset_mode=mode)
    observations, info = envs.reset(seed=0)

    def run() -> None:
        nonlocal observations, info
        for _ in range(steps):
            observations, *_, info = envs.step(scorer(observations, info["action_mask"]).argmax(axis=1))

    return run


def peak_megabytes(matches: int) -> float:
    evaluate(Policy(Scorer()), matches=matches, threads=1)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10


def spread(values: list[float], form: str) -> str:
    low, middle, high = statistics.quantiles(values, n=4)
    return f"{middle:{form}} ({low:{form}} to {high:{form}})"


@click.command(help=__doc__, epilog="Example: python benchmarks/policy.py --repeats 3 --no-memory")
@click.option("--repeats", default=9, show_default=True, type=click.IntRange(3))
@click.option("--memory/--no-memory", default=True, help="Also measure peak memory, in new processes.")
def main(repeats: int, memory: bool) -> None:
    # A child can inherit its parent's peak, so these run first, and the first of them only compiles.
    for matches in (4, 2000, 20_000) if memory else ():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh_process:
            peak = fresh_process.submit(peak_megabytes, matches).result()
        if matches > 4:
            print(f"peak memory of evaluate(policy), {matches:,} matches: {peak:.0f} MB")

    scorer = Scorer()
    policy = Policy(scorer)
    paths: dict[str, Callable[[], object]] = {
        "a make_vec loop against strategists": vector_loop(scorer, "strategist", 40, "SameStep"),
        "evaluate(policy)": lambda: evaluate(policy, matches=GAMES, threads=1),
        "a Batch loop": batch_loop(scorer),
        "make_vec(opponents=policy)": vector_loop(scorer, policy, 20, "NextStep"),
        "the same, with same-step autoreset": vector_loop(scorer, policy, 20, "SameStep"),
    }
    rates: dict[str, list[float]] = {name: [] for name in paths}
    for _ in range(1 + repeats):  # The paths take turns, and the first turn only compiles.
        for name, run in paths.items():
            scorer.decisions, began = 0, time.process_time()
            run()
            rates[name].append(scorer.decisions / (time.process_time() - began))
    print("\n| path | the network's decisions/s | to the bare loop |\n| --- | ---: | ---: |")
    for name, measured in rates.items():
        if name.startswith("a "):
            bare = measured
        ratios = [one / other for one, other in zip(measured[1:], bare[1:], strict=True)]
        print(f"| {name} | {spread(measured[1:], ',.0f')} | {spread(ratios, '.2f')} |")


if __name__ == "__main__":
    main()
