"""The speed of a user's network as a bot, beside a bare loop round it, and the cost of sampling."""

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

from mexitrain_env import Batch, Policy, Rules, load_bot
from mexitrain_env.core.table import Array
from mexitrain_env.evaluation import evaluate
from mexitrain_env.evaluation.arena import Arena

ENV_ID, GAMES, UNITS = "mexitrain_env:MexicanTrain-v0", 1024, 64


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


class RecurrentScorer:
    """A GRU of 64 units reads the sum of the legal moves' codes, and its state joins each move's score."""

    def __init__(self) -> None:
        self._encode, self._gru = torch.nn.Linear(20, UNITS), torch.nn.GRUCell(UNITS, UNITS)
        self._head, self.decisions = torch.nn.Linear(UNITS, 1), 0

    @torch.no_grad()
    def __call__(self, observations: Array, masks: Array, state: Array) -> tuple[Array, Array]:
        self.decisions += len(masks)
        legal, scores = masks.nonzero(), np.full(masks.shape, -np.inf, np.float32)
        rows = observations[:, -masks.shape[1] * 20 :].reshape(*masks.shape, 20)[legal]
        codes, games = self._encode(torch.from_numpy(rows)).relu(), torch.from_numpy(legal[0])
        new = self._gru(torch.zeros(state.shape).index_add(0, games, codes), torch.from_numpy(state))
        scores[legal] = self._head((codes + new[games]).relu()).squeeze(1).numpy()
        return scores, new.numpy()


def by_hand(scorer: Scorer | RecurrentScorer) -> Callable[[Array, Array, Array, Array], Array]:
    """Return the least that a user's own loop must do to turn a step into actions."""
    games, states = np.arange(GAMES), np.zeros((GAMES, Rules().players, UNITS), np.float32)

    def act(observations: Array, masks: Array, seats: Array, done: Array) -> Array:
        if isinstance(scorer, Scorer):
            return scorer(observations, masks).argmax(axis=1)
        states[done] = 0
        scores, states[games, seats] = scorer(observations, masks, states[games, seats])
        return scores.argmax(axis=1)

    return act


def batch_loop(scorer: Scorer | RecurrentScorer) -> Callable[[], None]:
    batch, act = Batch(num_games=GAMES, seed=0), by_hand(scorer)
    step = batch.reset()

    def run() -> None:
        nonlocal step
        for _ in range(80):
            step = batch.step(act(step.observation, step.action_mask, step.seat, step.done))

    return run


def vector_loop(
    scorer: Scorer | RecurrentScorer, opponents: str | Policy, steps: int, mode: str
) -> Callable[[], None]:
    envs, act = gymnasium.make_vec(ENV_ID, GAMES, opponents=opponents, autoreset_mode=mode), by_hand(scorer)
    (observations, info), done = envs.reset(seed=0), np.zeros(GAMES, bool)

    def run() -> None:
        nonlocal observations, done, info
        for _ in range(steps):
            actions = act(observations, info["action_mask"], info["seat"], done)
            observations, _, done, _, info = envs.step(actions)

    return run


def peak_megabytes(matches: int) -> float:
    evaluate(Policy(Scorer()), matches=matches, threads=1)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10


def spread(values: list[float], form: str) -> str:
    low, middle, high = statistics.quantiles(values, n=4)
    return f"{middle:{form}} ({low:{form}} to {high:{form}})"


def compare_with_bare_loops(scorer: Scorer | RecurrentScorer, policy: Policy, repeats: int) -> None:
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
    print(f"\n| {policy.name} | Decisions a second | Ratio to the bare loop |\n| --- | ---: | ---: |")
    for name, measured in rates.items():
        if name.startswith("a "):
            bare = measured
        ratios = [one / other for one, other in zip(measured[1:], bare[1:], strict=True)]
        print(f"| {name} | {spread(measured[1:], ',.0f')} | {spread(ratios, '.2f')} |")


def seconds_a_move(name: str, temperature: float) -> float:
    arena = Arena([load_bot(name, temperature=temperature)] * 4, Rules(), seed=0, threads=1)
    began = time.process_time()
    moves = arena.play(range(64)).steps.sum()
    return (time.process_time() - began) / moves


def compare_sampling(repeats: int) -> None:
    print("\n| Bot in every seat | Time a move at temperature 1, as a ratio to 0 |\n| --- | ---: |")
    for name in ("greedy", "strategist", "easy", "champion"):
        ratios = [seconds_a_move(name, 1) / seconds_a_move(name, 0) for _ in range(1 + repeats)]
        print(f"| {name} | {spread(ratios[1:], '.2f')} |")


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

    scorer, recurrent = Scorer(), RecurrentScorer()
    compare_with_bare_loops(scorer, Policy(scorer), repeats)
    compare_with_bare_loops(recurrent, Policy(recurrent, initial_state=np.zeros(UNITS, np.float32)), repeats)
    compare_sampling(repeats)


if __name__ == "__main__":
    main()
