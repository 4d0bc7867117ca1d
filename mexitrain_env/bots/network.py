"""A rival's network, run in compiled code."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..core.jit import float_kernel
from ..core.machine import scratch
from ..core.table import Array, Record
from ..encoding.feature_names import FEATURE_COUNT, FEATURES

MAX_LAYERS = 8
MAX_WIDTH = 1024

NETWORK = np.dtype(
    [
        ("start", "i8"),  # in the weights: each layer's (inputs, outputs) matrix, then its biases
        ("layers", "i8"),
        ("widths", "i8", (MAX_LAYERS + 1,)),  # of the input, then of each layer
        ("tanh", "?"),  # between layers; else ReLU
    ],
    align=True,
)

_BUFFERS = 2 * MAX_WIDTH


@float_kernel
def run_network(network: Record, weights: Array, inputs: Array, outputs: Array) -> None:
    buffers = scratch(_BUFFERS, np.float32)
    at = network.start
    for layer in range(network.layers):
        width, is_last = network.widths[layer + 1], layer == network.layers - 1
        sums = outputs[:width] if is_last else buffers[(layer & 1) * MAX_WIDTH :][:width]
        size = len(inputs) * width
        _affine(inputs, weights[at : at + size], weights[at + size :], sums)
        at += size + width
        if not is_last:
            _activate(sums, network.tanh)
        inputs = sums


@float_kernel
def _activate(sums: Array, tanh: bool) -> None:
    if tanh:
        for unit in range(len(sums)):
            sums[unit] = np.tanh(sums[unit])
    else:
        for unit in range(len(sums)):
            sums[unit] = max(sums[unit], np.float32(0))


@float_kernel
def _affine(inputs: Array, matrix: Array, biases: Array, sums: Array) -> None:
    width = len(sums)
    if width == 1:
        total = biases[0]
        for row in range(len(inputs)):
            total += inputs[row] * matrix[row]
        sums[0] = total
        return
    for unit in range(width):
        sums[unit] = biases[unit]
    # About half of the inputs are zero. Listing the others first keeps branches out of the sums.
    active = scratch(MAX_WIDTH, np.int64)
    for first in range(0, len(inputs), MAX_WIDTH):
        count = 0
        for row in range(first, min(first + MAX_WIDTH, len(inputs))):
            active[count] = row
            count += inputs[row] != 0
        for index in range(0, count - 3, 4):
            a, b, c, d = active[index], active[index + 1], active[index + 2], active[index + 3]
            of_a, of_b, of_c, of_d = (
                matrix[a * width :],
                matrix[b * width :],
                matrix[c * width :],
                matrix[d * width :],
            )
            xa, xb, xc, xd = inputs[a], inputs[b], inputs[c], inputs[d]
            for unit in range(width):
                sums[unit] += xa * of_a[unit] + xb * of_b[unit] + xc * of_c[unit] + xd * of_d[unit]
        for index in range(count & ~3, count):
            xa, of_a = inputs[active[index]], matrix[active[index] * width :]
            for unit in range(width):
                sums[unit] += xa * of_a[unit]


@float_kernel
def score_rows(network: Record, weights: Array, rows: Array, scores: Array) -> None:
    """Run a move scorer on each row of features."""
    for index in range(len(scores)):
        row = rows[index * FEATURE_COUNT : (index + 1) * FEATURE_COUNT]
        run_network(network, weights, row, scores[index:])


def pack_network(
    layers: Sequence[tuple[Array, Array]],
    activation: str,
    features: Sequence[str] | None,
    network: Record,
    start: int,
) -> list[Array]:
    """Fill a NETWORK record, and return the weights that go at `start`. A move scorer has `features`."""
    matrices = [matrix.T for matrix, _ in layers]
    if features is not None:
        # The kernel writes the whole catalogue, so the features that it does not read weigh nothing.
        widened = np.zeros((FEATURE_COUNT, matrices[0].shape[1]), np.float32)
        widened[[FEATURES.index(name) for name in features]] = matrices[0]
        matrices[0] = widened
    network["start"], network["layers"] = start, len(matrices)
    network["widths"][: len(matrices) + 1] = [len(matrices[0]), *(matrix.shape[1] for matrix in matrices)]
    network["tanh"] = activation == "tanh"
    pairs = zip(matrices, layers, strict=True)
    return [part for matrix, (_, biases) in pairs for part in (matrix.ravel(), biases)]
