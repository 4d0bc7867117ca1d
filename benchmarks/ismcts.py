"""OpenSpiel's IS-MCTS, with random rollouts, against three strategists in one-round matches.

python benchmarks/ismcts.py [SIMULATIONS [MATCHES]]
"""

from __future__ import annotations

import argparse
import time
from typing import Any

import numpy as np
from open_spiel.python.algorithms import ismcts, mcts

from mexitrain_env import Rules
from mexitrain_env.envs.openspiel import OpenSpielPlayer
from mexitrain_env.evaluation import evaluate

SEED = 1
EXPLORATION = 0.5  # UCT's constant: about twice the spread of a round's returns


def main(simulations: int, matches: int) -> None:
    def searcher(game: Any, _seat: int, seed: int) -> Any:
        rng = np.random.RandomState(seed)
        rollouts = mcts.RandomRolloutEvaluator(1, rng)
        bot = ismcts.ISMCTSBot(game, rollouts, EXPLORATION, simulations, random_state=rng)
        bot.set_resampler(lambda state, seat: state.resample_from_infostate(seat, rng.random))  # to seed it
        return bot

    print(f"| On the same {matches} rounds | Margin | CPU |\n| --- | ---: | ---: |")
    search = OpenSpielPlayer(searcher, name=f"IS-MCTS, {simulations} simulations a move")
    for player in ("random", "greedy", search):
        began = time.process_time()
        result = evaluate(player, "strategist", rules=Rules(rounds=1), matches=matches, seed=SEED, threads=1)
        margin = f"{result.margin:+.1f} ± {result.margin_ci[1] - result.margin:.1f}"
        print(f"| {result.bot.name} | {margin} | {time.process_time() - began:.0f} s |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("simulations", nargs="?", type=int, default=30, help="for each move")
    parser.add_argument("matches", nargs="?", type=int, default=120, help="for each player")
    main(**vars(parser.parse_args()))
