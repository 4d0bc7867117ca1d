"""A multilayer perceptron, run in kernels.

A layer is computed one SIMD vector of units at a time, and only over the inputs that are not zero.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..core.intrinsics import LANES, add_scaled, copy_vector, lowest_bit, nonzero_lanes, stack_array
from ..core.jit import float_kernel, kernel
from ..core.table import Array, Record
from ..encoding.feature_names import FEATURE_COUNT, FEATURES

MAX_LAYERS = 8
MAX_WIDTH = 1024

NETWORK = np.dtype(
    [
        ("start", "i8"),  # where its weights begin: each layer's matrix, and then its biases
        ("layers", "i8"),
        ("widths", "i8", (MAX_LAYERS + 1,)),  # of the input, then of each layer
        ("tanh", "?"),  # whether the activation is tanh, and not ReLU
    ],
    align=True,
)

# This many moves go through a layer together, while its weights are in the CPU's fastest cache.
_TOGETHER = 8
_SUMS = _TOGETHER * MAX_WIDTH
_CHANGES = _TOGETHER * FEATURE_COUNT + LANES


@float_kernel
def run_network(network: Record, weights: Array, inputs: Array, outputs: Array) -> None:
    """Write the outputs for one row of inputs."""
    matrix, biases = _first_layer(network, weights)
    sums = stack_array(MAX_WIDTH, np.float32)
    _multiply(inputs, 1, network.widths[0], matrix, biases, sums)
    _finish(network, weights, 1, sums, outputs)


@float_kernel
def score_rows(network: Record, weights: Array, rows: Array, scores: Array) -> None:
    """Run a move scorer on each row of features of one decision.

    The moves share most features. So the first layer is computed once for the first move, and each move
    then adds only its differences from that one.
    """
    matrix, biases = _first_layer(network, weights)
    common, sums = stack_array(MAX_WIDTH, np.float32), stack_array(_SUMS, np.float32)
    changes = stack_array(_CHANGES, np.float32)
    _multiply(rows, 1, FEATURE_COUNT, matrix, biases, common)
    for first in range(0, len(scores), _TOGETHER):
        count = min(len(scores) - first, _TOGETHER)
        for move in range(count):
            row, change = rows[(first + move) * FEATURE_COUNT :], changes[move * FEATURE_COUNT :]
            for column in range(FEATURE_COUNT):
                change[column] = row[column] - rows[column]
        _multiply(changes, count, FEATURE_COUNT, matrix, common[: len(biases)], sums)
        _finish(network, weights, count, sums, scores[first:])


@kernel
def _whole_vectors(width: int) -> int:
    return width + LANES - 1 & -LANES


@kernel
def _first_layer(network: Record, weights: Array) -> tuple[Array, Array]:
    width = _whole_vectors(network.widths[1])
    end = network.start + network.widths[0] * width
    return weights[network.start : end], weights[end : end + width]


@float_kernel
def _finish(network: Record, weights: Array, count: int, sums: Array, outputs: Array) -> None:
    """Take `count` rows of the first layer's sums through the other layers."""
    spare = stack_array(_SUMS, np.float32)
    width = _whole_vectors(network.widths[1])
    at = network.start + (network.widths[0] + 1) * width
    for layer in range(2, network.layers + 1):
        _activate(sums[: count * width], network.tanh)
        if layer == network.layers and network.widths[layer] == 1:
            for row in range(count):
                outputs[row] = _dot(sums[row * width :], weights[at : at + width]) + weights[at + width]
            return
        depth, width = width, _whole_vectors(network.widths[layer])
        biases = at + depth * width
        _multiply(sums, count, depth, weights[at:biases], weights[biases : biases + width], spare)
        sums, spare, at = spare, sums, biases + width
    wanted = network.widths[network.layers]
    for row in range(count):
        for unit in range(wanted):
            outputs[row * wanted + unit] = sums[row * width + unit]


@float_kernel
def _activate(sums: Array, tanh: bool) -> None:
    if tanh:
        for unit in range(len(sums)):
            sums[unit] = np.tanh(sums[unit])
    else:
        for unit in range(len(sums)):
            sums[unit] = max(sums[unit], np.float32(0))


@float_kernel
def _dot(inputs: Array, weights: Array) -> np.float32:
    total = np.float32(0)
    for unit in range(len(weights)):
        total += inputs[unit] * weights[unit]
    return total


@float_kernel
def _multiply(inputs: Array, count: int, depth: int, matrix: Array, biases: Array, sums: Array) -> None:
    """For `count` rows of `depth` inputs, write a row of sums as wide as the biases."""
    vector = stack_array(LANES, np.float32)
    for unit in range(0, len(biases), LANES):
        for row in range(count):
            copy_vector(biases, unit, vector, 0)
            for first in range(0, depth, LANES):
                active = _nonzero(inputs, row * depth + first, min(depth - first, LANES))
                while active:
                    column = first + lowest_bit(active)
                    active &= active - 1
                    add_scaled(vector, inputs[row * depth + column], matrix, unit * depth + column * LANES)
            copy_vector(vector, 0, sums, row * len(biases) + unit)


@kernel
def _nonzero(inputs: Array, at: int, count: int) -> int:
    """Return a bit mask of the inputs that are not zero, among `count` of them from index `at`."""
    if at + LANES <= len(inputs):
        return nonzero_lanes(inputs, at) & (2 << count - 1) - 1
    bits = 0
    for index in range(count):
        bits |= (inputs[at + index] != 0) << index
    return bits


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
    parts = []
    for index, (matrix, (_, biases)) in enumerate(zip(matrices, layers, strict=True)):
        # Units that are always zero fill up the last vector of each layer.
        depth, width = matrix.shape
        filled = np.pad(matrix, [(0, -depth % LANES if index else 0), (0, -width % LANES)])
        is_one_sum = width == 1 and 0 < index == len(layers) - 1
        blocks = [filled[:, 0]] if is_one_sum else np.hsplit(filled, filled.shape[1] // LANES)
        parts += [*(block.ravel() for block in blocks), np.pad(biases, (0, -width % LANES))]
    return parts
