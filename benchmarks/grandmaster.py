"""The grandmaster's gain over the champion, its time for a decision, and how well it infers hands.

python benchmarks/grandmaster.py --against strategist --rounds 400 [--rules '{"players": 2}']

The gain in a round is the sum, over the moves where the grandmaster departs from the champion, of how much
better its move is if the champion plays on from there. Each of those is measured by rollouts against the
real rivals, in deals from a walk that starts at the real deal and keeps exactly the deals in which those
rivals would have made their moves. The real deal is itself a fair draw from them, so every deal of the
walk is too, however slowly it mixes: the estimate has no bias, and far less noise than a score.
"""

from __future__ import annotations

import argparse
import itertools
import json
import time
from collections import defaultdict

import numpy as np

from mexitrain_env import Game, Move, Rules, View, load_bot
from mexitrain_env.bots.search import Worlds, inferred_worlds
from mexitrain_env.bots.search.searching import margins, play_out
from mexitrain_env.bots.search.styles import OpponentModel
from mexitrain_env.bots.search.worlds import MetropolisSampler
from mexitrain_env.core.rng import fold_in
from mexitrain_env.core.table import Array
from mexitrain_env.encoding.beliefs import BELIEFS, form_beliefs
from mexitrain_env.evaluation.intervals import Sample, mean_interval
from mexitrain_env.game.notation import encode_move

BATCHES_TO_JUDGE, BATCHES_TO_PREDICT, PREDICT_EVERY = 20, 24, 8


def advantage(game: Game, move: Move, over: Move, rivals: str, seed: int) -> float:
    view, exactly = game.view(game.seat), OpponentModel(rivals, slip=float(rivals == "random"))
    moves = np.array([encode_move(move), encode_move(over)])
    batches = itertools.islice(
        MetropolisSampler(view, game, (exactly,), seed, np.inf).batches(), BATCHES_TO_JUDGE
    )
    scores = [
        play_out(worlds, moves, fold_in(seed, index), np.inf)[0] for index, worlds in enumerate(batches)
    ]
    ours, theirs = margins(np.concatenate(scores), view.seat).mean(axis=0)
    return ours - theirs


def log_losses(game: Game, view: View) -> tuple[float, float]:
    """Of "this rival holds this number", in nats: by the champion's beliefs, and by inference."""
    beliefs = np.zeros(1, BELIEFS)
    form_beliefs(view.state.table, view.state.hand, beliefs[0])
    batches: list[Worlds] = list(itertools.islice(inferred_worlds(view), BATCHES_TO_PREDICT))
    inferred = np.average([worlds.holds() for worlds in batches], axis=0, weights=list(map(len, batches)))
    truth, rivals = game.state.hands != 0, np.arange(view.rules.players) != view.seat

    def loss(chances: Array) -> float:
        return -np.log(np.where(truth, chances, 1 - chances).clip(0.005, 1))[rivals].mean()

    return loss(beliefs["holds"][0, : truth.shape[0], : truth.shape[1]]), loss(inferred)


def play_round(rules: Rules, against: str, seed: int, index: int) -> dict[str, list[float]]:
    """Every engine, and every place in the playing order, comes up equally often."""
    game = Game(rules, fold_in(seed, index), only_round=index % rules.round_count)
    seat = (game.round + index) % rules.players
    grandmaster, champion, rival = (load_bot(name, index) for name in ("grandmaster", "champion", against))
    found: dict[str, list[float]] = defaultdict(list)
    while not game.over:
        view = game.view(game.seat)
        if game.seat != seat or len(view.legal_moves()) == 1:
            game.play(rival.choose(view))
            continue
        start = time.process_time()
        move = grandmaster.choose(view)
        found["seconds"].append(time.process_time() - start)
        if move != (usual := champion.choose(view)):
            rng_key = fold_in(fold_in(seed + 1, index), len(found["seconds"]))
            found["advantages"].append(advantage(game, move, usual, against, rng_key))
        if (index + len(found["seconds"])) % PREDICT_EVERY == 0:
            before, after = log_losses(game, view)
            found["present"].append(before)
            found["inferred"].append(after)
        game.play(move)
    return found


def interval(values: Array, digits: int) -> str:
    mean = mean_interval(Sample(len(values), values.mean(), values.var(ddof=1)), -np.inf, np.inf)
    return f"{mean.value:+.{digits}f} ± {mean.half_width:.{digits}f}"


def summary(rounds: list[dict[str, list[float]]]) -> str:
    every = {
        key: np.concatenate([found[key] for found in rounds]) for key in ("seconds", "present", "inferred")
    }
    gains = np.array([sum(found["advantages"]) for found in rounds])
    saved = np.array([np.mean(f["present"]) - np.mean(f["inferred"]) for f in rounds if f["present"]])
    changed = sum(len(found["advantages"]) for found in rounds) / len(every["seconds"])
    return (
        f"{len(rounds)} rounds: gain {interval(gains, 2)} pips a round; changed {changed:.0%} of "
        f"{len(every['seconds'])} choices, in {every['seconds'].mean() * 1e3:.0f} ms each and "
        f"{every['seconds'].max() * 1e3:.0f} at most; log loss {every['present'].mean():.3f} to "
        f"{every['inferred'].mean():.3f}, saving {interval(saved, 3)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--against", default="strategist", choices=["random", "greedy", "strategist", "champion"]
    )
    parser.add_argument("--rounds", type=int, default=400)
    parser.add_argument("--rules", type=json.loads, default={}, help="as JSON")
    parser.add_argument("--seed", type=int, default=1, help="the search was tuned on seeds from 1000 up")
    options = parser.parse_args()
    rules, rounds = Rules.from_dict(options.rules), []
    log_losses(warm_up := Game(rules, 0), warm_up.view(warm_up.seat))
    load_bot("grandmaster").rank(warm_up.view(warm_up.seat))
    for index in range(options.rounds):
        rounds.append(play_round(rules, options.against, options.seed, index))
        if len(rounds) % 25 == 0 or len(rounds) == options.rounds:
            print(summary(rounds), flush=True)


if __name__ == "__main__":
    main()
