"""The grandmaster's gain over the champion, and its time for a decision.

python benchmarks/grandmaster.py --against strategist --rounds 400 [--budget N] [--rules '{"players": 2}']

The gain in a round is the sum, over the moves where the grandmaster departs from the champion, of how much
better its move is if the champion plays on from there (the performance difference lemma). Each advantage is
measured by rollouts against the real opponents. Their deals come from a Markov chain that starts at the real
deal and keeps exactly the deals in which those opponents would have made their moves. The real deal is
itself a fair draw from these, so every deal of the chain is too, however slowly it mixes. The estimate
therefore has no bias, and far less noise than a score.

With --log FILE, each finished round is added to that file, and a later run with the same settings goes on
from there. Use a new file after any change to the code.
"""

from __future__ import annotations

import argparse
import itertools
import json
import time
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from mexitrain_env import Game, Move, Rules, load_bot
from mexitrain_env.bots.search import BUDGET, Grandmaster
from mexitrain_env.bots.search.metropolis import MetropolisSampler
from mexitrain_env.bots.search.opponent_models import OpponentModel
from mexitrain_env.bots.search.rollouts import roll_out
from mexitrain_env.bots.search.worlds import worlds_from
from mexitrain_env.core.rng import fold_in
from mexitrain_env.game.notation import encode_move

BATCHES_TO_JUDGE = 20


def advantage(game: Game, move: Move, over: Move, against: str, seed: int) -> float:
    """Estimate how many pips better one move is than another, against the real opponents."""
    exact = OpponentModel(against, epsilon=float(against == "random"))
    batches = worlds_from(MetropolisSampler(game, game.seat, (exact,), seed), game.view(game.seat))
    moves = np.array([encode_move(move), encode_move(over)])
    margins = [
        roll_out(worlds, moves, fold_in(seed, index))[0]
        for index, worlds in enumerate(itertools.islice(batches, BATCHES_TO_JUDGE))
    ]
    ours, theirs = np.concatenate(margins).mean(axis=0)
    return float(ours - theirs)


def play_round(index: int, rules: dict[str, Any], against: str, budget: int, seed: int) -> dict[str, Any]:
    """Play one round. Every engine, and every place in the playing order, comes up equally often."""
    table = Rules.from_dict(rules)
    game = Game(table, fold_in(seed, index), only_round=index % table.round_count)
    seat, grandmaster = (game.round + index) % table.players, Grandmaster(seed=index, budget=budget)
    champion, opponent = load_bot("champion"), load_bot(against, index)
    seconds: list[float] = []
    advantages = []
    while not game.over:
        view = game.view(game.seat)
        if game.seat != seat or len(view.legal_moves()) == 1:
            game.play(opponent.choose(view))
            continue
        start = time.process_time()
        move = grandmaster.choose(view)
        seconds.append(time.process_time() - start)
        if move != (usual := champion.choose(view)):
            rng_key = fold_in(fold_in(seed + 1, index), len(seconds))
            advantages.append(advantage(game, move, usual, against, rng_key))
        game.play(move)
    return {"seconds": seconds, "advantages": advantages}


def summary(rounds: list[dict[str, Any]]) -> str:
    """Give the gain with its 95% Student interval, and the CPU time of the decisions."""
    gains = [sum(one["advantages"]) for one in rounds]
    seconds = np.concatenate([one["seconds"] for one in rounds])
    changed = sum(len(one["advantages"]) for one in rounds) / len(seconds)
    return (
        f"{len(rounds)} rounds: gain {np.mean(gains):+.2f} ± "
        f"{stats.t.ppf(0.975, len(gains) - 1) * stats.sem(gains):.2f} pips a round; changed {changed:.0%} of "
        f"{len(seconds)} choices, in {seconds.mean() * 1e3:.0f} ms each and {seconds.max() * 1e3:.0f} at most"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--against", default="strategist", choices=["random", "greedy", "strategist", "champion"]
    )
    parser.add_argument("--rounds", type=int, default=400)
    parser.add_argument("--budget", type=int, default=BUDGET)
    parser.add_argument("--rules", type=json.loads, default={}, help="as JSON")
    parser.add_argument("--seed", type=int, default=1, help="the search was tuned on seeds from 1000 up")
    parser.add_argument("--log", type=Path, metavar="FILE", help="keep the rounds here, to resume from")
    settings = vars(parser.parse_args())
    count, log = settings.pop("rounds"), settings.pop("log")

    lines = log.read_text().splitlines() if log and log.exists() else []
    rounds = [one for one in map(json.loads, lines) if one["settings"] == settings]
    if len(rounds) < count:
        # Compile the kernels before anything is timed.
        play_round(0, settings["rules"], settings["against"], budget=2000, seed=0)
    while len(rounds) < count:
        rounds.append({"settings": settings, **play_round(len(rounds), **settings)})
        if log:
            with log.open("a") as file:
                print(json.dumps(rounds[-1]), file=file)
        if len(rounds) % 25 == 0 and len(rounds) < count:
            print(summary(rounds), flush=True)
    print(summary(rounds))


if __name__ == "__main__":
    main()
