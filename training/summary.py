"""How a finished run's rival fares against the heuristic bots."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from mexitrain_env.bots.loading import PLAIN_NAMES
from mexitrain_env.bots.run_folder import BEST_RIVAL
from mexitrain_env.evaluation import evaluate

from .recipe import Recipe


def summary_lines(folder: Path, recipe: Recipe) -> Iterator[str]:
    rival, rules = folder / BEST_RIVAL, recipe.rules.to_rules()
    yield f"Saved {rival}. On fresh deals, with 95% intervals:"
    for bot in PLAIN_NAMES:
        result = evaluate(rival, bot, rules=rules, matches=recipe.evaluation.matches, threads=recipe.threads)
        margin = "{:+6.2f} [{:+.2f}, {:+.2f}]".format(result.margin, *result.margin_ci)
        wins = "{:.1%} [{:.1%}, {:.1%}]".format(result.win_rate, *result.win_rate_ci)
        yield f"  against {bot:<10}  margin {margin} pips a round, wins {wins} of {result.matches:,} matches"
