"""Picking a move from scores: the best one, or a sample from their softmax."""

from __future__ import annotations

import numpy as np

from ..core.intrinsics import stack_array
from ..core.jit import kernel
from ..core.rng import fold_in, uniform
from ..core.table import MAX_MOVES, Array


@kernel
def next_bits(rng_key: Array) -> int:
    """Advance the random stream whose key is `rng_key[0]`, and return 63 random bits."""
    rng_key[0] = fold_in(rng_key[0], 0)
    return rng_key[0]


@kernel
def draw_uniforms(rng_key: Array, uniforms: Array) -> None:
    """Fill `uniforms` with numbers in [0, 1) from one stream."""
    for row in range(len(uniforms)):
        uniforms[row] = uniform(next_bits(rng_key))


@kernel
def pick_index(scores: Array, temperature: float, draw: float) -> int:
    """Sample an index from softmax(scores / temperature), given a uniform `draw`.

    At temperature 0, return the first of the best scores.
    """
    best = 0
    for index in range(1, len(scores)):
        if scores[index] > scores[best]:
            best = index
    if temperature == 0:
        return best
    cumulative, total = stack_array(MAX_MOVES, np.float64), 0.0
    for index in range(len(scores)):
        # Equal scores are not subtracted, since they may be infinite.
        gap = 0.0 if scores[index] == scores[best] else np.float64(scores[index]) - scores[best]
        total += np.exp(np.float32(gap / temperature))
        cumulative[index] = total
    chosen = 0
    for index in range(len(scores) - 1):
        chosen += cumulative[index] <= draw * total
    return chosen


@kernel
def pick_actions(scores: Array, legal: Array, temperature: float, draws: Array, actions: Array) -> int:
    """Write a legal action for each row of scores. Return the first row with a NaN score, or -1."""
    candidates, values = stack_array(MAX_MOVES, np.int64), stack_array(MAX_MOVES, np.float64)
    for row in range(len(actions)):
        count = 0
        for action in range(scores.shape[1]):
            if legal[row, action]:
                if np.isnan(scores[row, action]):
                    return row
                candidates[count], values[count] = action, scores[row, action]
                count += 1
        actions[row] = candidates[pick_index(values[:count], temperature, draws[row])]
    return -1
