"""What is frozen about a run of decisions. It uses public names, so that it runs on other commits too."""

from __future__ import annotations

import hashlib
import itertools
import random
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mexitrain_env import Batch, Game, Rules, View, load_bot
from mexitrain_env.core.table import Array

SCORE_TOLERANCE = 1e-4

_HOUSE_RULES = ("double_blank_50", "knock", "opening_chain", "strict_doubles")
_USUAL_SIZES = [
    (players, pip, None) for pip in (6, 9, 12, 15, 18) for players in range(2, 9 if pip > 6 else 5)
]

# The chain search is cut short in these, and some hands pass the size of its masks in mid-round.
_HUGE_SIZES = [(2, 18, 94), (3, 18, 60), (2, 15, 64), (2, 12, 40), (3, 12, 26), (2, 9, 24), (2, 6, 13)]
_HUGE_SHARE = 0.02
_DEFAULT_SHARE = 0.2


class Case(NamedTuple):
    rules: dict[str, Any]
    seed: int
    decisions: int


class Frozen(NamedTuple):
    digests: dict[str, str]  # of what must be the same bit for bit
    scores: Array  # the networks', for every legal move


def cases(decisions: int) -> list[Case]:
    """At least that many decisions, at every size of table, with house rules at random."""
    rng = random.Random(0)
    found = [Case({}, 0, int(decisions * _DEFAULT_SHARE) + 1)]
    for sizes, share in (_USUAL_SIZES, 1 - _DEFAULT_SHARE - _HUGE_SHARE), (_HUGE_SIZES, _HUGE_SHARE):
        for size in sizes:
            rules: dict[str, Any] = dict(zip(("players", "max_pip", "hand_size"), size, strict=True))
            rules |= {name: True for name in _HOUSE_RULES if rng.random() < 0.4}
            found.append(Case(rules, len(found), int(decisions * share / len(sizes)) + 1))
    return found


def freeze(case: Case) -> Frozen:
    """Observations come from random play in a Batch, and the rest from the views of other games."""
    digests = {name: hashlib.sha256() for name in ("features", "strategist", "greedy")}
    heuristics = {name: load_bot(name) for name in ("strategist", "greedy")}
    networks = itertools.cycle([load_bot(name) for name in ("champion", "easy", "champion", "medium")])
    layout = Batch(Rules(**case.rules), 1, observation="features").layout
    scores: list[float] = []
    for view, network in zip(itertools.islice(_views(case), case.decisions), networks, strict=False):
        observation, mask = view.observe("features")
        rows = observation[layout.slices["moves"]].reshape(layout.shapes["moves"])
        digests["features"].update(rows[mask == 1].data)
        for name, bot in heuristics.items():
            ranked = [(str(move), score) for move, score in bot.rank(view)]
            digests[name].update(repr(ranked).encode())
        scores += map(dict(network.rank(view)).__getitem__, view.legal_moves())
    found = {name: digest.hexdigest()[:16] for name, digest in digests.items()}
    found |= {kind: _digest_of_batch(case, kind) for kind in ("basic", "planner")}
    return Frozen(found, np.array(scores, np.float32))


def _views(case: Case) -> Iterator[View]:
    """Decisions with a choice, in rounds that are played by the strategist, or at random, or by both."""
    rules, rng, strategist = Rules(**case.rules), random.Random(case.seed), load_bot("strategist")
    for count in itertools.count():
        game = Game(rules, case.seed << 32 | count, only_round=count % rules.round_count)
        while not game.over:
            legal = game.legal_moves()
            move = legal[int(rng.random() * len(legal))]
            if len(legal) > 1:
                yield (view := game.view(game.seat))
                if rng.random() < count % 3 / 2:
                    move = strategist.choose(view)
            game.play(move)


def _digest_of_batch(case: Case, observation: str) -> str:
    games = case.decisions // 500 + 1
    batch = Batch(Rules(**case.rules), games, case.seed, observation=observation, episode="match")
    step, rng, digest = batch.reset(), random.Random(case.seed), hashlib.sha256()
    for _ in range(-(-case.decisions // games)):
        for array in step:
            digest.update(array.data)
        passed = step.action_mask.cumsum(axis=1)
        picks = passed[:, -1] * [rng.random() for _ in range(games)]
        step = batch.step((passed > picks[:, None]).argmax(axis=1))
    return digest.hexdigest()[:16]
