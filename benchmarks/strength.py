"""A rival's strength at many tables, or with `baselines`, that of every built-in player over several seeds.

python benchmarks/strength.py [RIVAL] [ROW ...]
python benchmarks/strength.py medium tabletop "8 players"
python benchmarks/strength.py baselines
"""

from __future__ import annotations

import argparse
import sys

import numpy as np

from mexitrain_env import Rules
from mexitrain_env.errors import unknown_name
from mexitrain_env.evaluation import Evaluation, evaluate
from mexitrain_env.evaluation.api import LADDER
from mexitrain_env.game.rules import PRESETS, SWITCHES

TABLES = {
    **{f"{players} players": Rules(players=players) for players in (2, 3, 6, 8)},
    **{f"double-{max_pip}": Rules(max_pip=max_pip) for max_pip in (6, 9, 15, 18)},
    **{name: Rules.from_dict({name: True}) for name in (*SWITCHES, *PRESETS)},
}
MATCHES, SEED = 4000, 1
BASELINE_SEEDS = range(5)


def show(name: str, result: Evaluation) -> None:
    margin = f"{result.margin:+.2f} ± {result.margin_ci[1] - result.margin:.2f}"
    wins = "{:.1%} ({:.1%} to {:.1%})".format(result.win_rate, *result.win_rate_ci)
    print(f"| {name} | {margin} | {wins} |", flush=True)


def show_baselines() -> None:
    """Print the table of docs/reporting.md. Different seeds share no deals, so their results are pooled."""
    print(f"| Player | Margin | Win rate | {' | '.join(f'Seed {seed}' for seed in BASELINE_SEEDS)} |")
    print("| --- |" + " ---: |" * (2 + len(BASELINE_SEEDS)))
    for bot in reversed(LADDER):
        results = [evaluate(bot, seed=seed) for seed in BASELINE_SEEDS]
        margins, half_widths = np.array([(one.margin, one.overall["margin"].half_width) for one in results]).T
        pooled = f"{margins.mean():+.2f} ± {np.linalg.norm(half_widths) / len(results):.2f}"
        cells = [
            pooled,
            f"{np.mean([one.win_rate for one in results]):.1%}",
            *(f"{one:+.2f}" for one in margins),
        ]
        print(f"| {bot} | {' | '.join(cells)} |", flush=True)


def main(rival: str, rows: list[str]) -> None:
    if rival == "baselines":
        return show_baselines()
    if unknown := set(rows) - set(TABLES):
        sys.exit(str(unknown_name("row", min(unknown), TABLES)))
    print("| Against strategists | Margin | Matches won |\n| --- | ---: | ---: |")
    for name in rows or TABLES:
        show(name, evaluate(rival, "strategist", rules=TABLES[name], matches=MATCHES, seed=SEED))
    if rows:
        return
    print("\n| At the default table | Margin | Matches won |\n| --- | ---: | ---: |")
    for against in ("greedy", "random"):
        for bot in (rival, "strategist"):
            show(f"{bot} against {against}", evaluate(bot, against, matches=MATCHES, seed=SEED))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rival", nargs="?", default="champion", help="a player, or `baselines`")
    parser.add_argument("rows", nargs="*", help="the tables to play at (default: all)")
    main(**vars(parser.parse_args()))
