"""The CPU time of one sampled game, over every fifth position of rounds that bots played.

python benchmarks/sampling.py [--beside COMMIT]
"""

from __future__ import annotations

import argparse
import contextlib
import functools
import time
from typing import Any

from checkouts import checkouts

CASES: dict[str, tuple[dict[str, Any], str]] = {
    "default, strategists": ({}, "strategist"),
    "default, random play": ({}, "random"),
    "2 players, strategists": ({"players": 2}, "strategist"),
    "8 players, strategists": ({"players": 8}, "strategist"),
    "double-18, strategists": ({"max_pip": 18}, "strategist"),
}
ROUNDS, TURNS = 40, 3


@functools.cache
def positions(case: str) -> list[Any]:
    from mexitrain_env import Game, Rules, load_bot

    settings, name = CASES[case]
    found = []
    for seed in range(ROUNDS):
        game, bot = Game(Rules(rounds=1, **settings), seed), load_bot(name, seed=seed)
        while not game.over:
            found.append(game.clone())
            game.play(bot.choose(game.view(game.seat)))
    return found[::5]


def microseconds(case: str, method: str, seed: int) -> float:
    from mexitrain_env import View

    games = positions(case)
    views = [game.view(game.seat) for game in games]
    calls: list[Any]
    if method == "resample":
        calls = [functools.partial(game.resample, game.seat) for game in games]
    else:
        calls = [
            (view if method == "history" else View.from_dict(view.to_dict())).sample_game for view in views
        ]
    calls[0](seed)
    start = time.process_time()
    for call in calls:
        call(seed)
    return (time.process_time() - start) / len(calls) * 1e6


def exact_share(case: str) -> float:
    """Return the share of the positions, with their history, that rejection sampling solves exactly."""
    from mexitrain_env.game.determinize import deals_for

    games = positions(case)
    return sum(deals_for(game.view(game.seat), 0).exact for game in games) / len(games)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", metavar="COMMIT", help="also time another commit's resample, in turns")
    with checkouts(parser.parse_args().beside) as trees, contextlib.ExitStack() as stack:
        ours, *others = (stack.enter_context(tree.worker()) for tree in trees)
        columns = [(ours, "history"), (ours, "evidence"), *((call, "resample") for call in (ours, *others))]
        names = ["sample_game", "with no history", *(f"resample, {tree.name}" for tree in trees), "exact"]
        print(f"| Mean µs | {' | '.join(names)} |\n| --- |{' ---: |' * len(names)}")
        for case in CASES:
            turns = [[call(microseconds, case, how, seed) for call, how in columns] for seed in range(TURNS)]
            means = (f"{sum(times) / TURNS:,.0f}" for times in zip(*turns, strict=True))
            print(f"| {case} | {' | '.join(means)} | {ours(exact_share, case):.1%} |", flush=True)


if __name__ == "__main__":
    import sampling  # Workers find a function by its module's name, which cannot be `__main__`.

    sampling.main()
