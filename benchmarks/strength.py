"""A rival against strategists at many tables, and against weaker bots beside the strategist.

python benchmarks/strength.py [RIVAL] [ROW ...]
python benchmarks/strength.py medium tabletop "8 players"
"""

from __future__ import annotations

import sys

from mexitrain_env import Rules
from mexitrain_env.core.declarations import PRESETS, SWITCHES
from mexitrain_env.errors import unknown_name
from mexitrain_env.evaluation import Evaluation, evaluate

TABLES = {
    **{f"{players} players": Rules(players=players) for players in (2, 3, 6, 8)},
    **{f"double-{max_pip}": Rules(max_pip=max_pip) for max_pip in (6, 9, 15, 18)},
    **{name: Rules.from_dict({name: True}) for name in (*SWITCHES, *PRESETS)},
}
MATCHES, SEED = 4000, 1


def show(name: str, result: Evaluation) -> None:
    margin = f"{result.margin:+.2f} ± {result.margin_ci[1] - result.margin:.2f}"
    wins = "{:.1%} ({:.1%} to {:.1%})".format(result.win_rate, *result.win_rate_ci)
    print(f"| {name} | {margin} | {wins} |", flush=True)


def main(rival: str = "champion", *rows: str) -> None:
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
    main(*sys.argv[1:])
