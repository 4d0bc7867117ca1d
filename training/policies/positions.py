"""A fixed sample of real positions, for scaling a network's inputs and for checking its export."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from mexitrain_env import Game, Rules, View, load_bot

_FIRST_SEED = 7_000_000_000  # This is far from the seeds that people evaluate on.
_RANDOM_EVERY = 5  # Every fifth move is random, so that the positions are not only those of good play.


def sample_views(rules: Rules, count: int, stride: int = 1) -> list[View]:
    """Return the mover's view at every `stride`th decision with a choice. Each call gives the same views."""
    return list(itertools.islice(_choices(rules), 0, count * stride, stride))


def _choices(rules: Rules) -> Iterator[View]:
    strategist, random = load_bot("strategist"), load_bot("random", seed=_FIRST_SEED)
    turns = itertools.cycle([strategist] * (_RANDOM_EVERY - 1) + [random])
    for seed in itertools.count(_FIRST_SEED):
        game = Game(rules, seed)
        while not game.over:
            view = game.view(game.seat)
            # A table with hands of one tile may hardly ever offer a choice.
            if len(view.legal_moves()) > 1 or rules.tiles_each == 1:
                yield view
            game.play(next(turns).choose(view))
