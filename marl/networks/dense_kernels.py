"""Dense layers, forward and backward, a block of rows at a time so that all stays in the cache.

Layer l has `sizes[l]` inputs, and is a matrix whose last row is the bias. In `packed` weights, and
in a block of the `tape` that the backward pass reads, every width is padded with zeros.

A layer of kind RESTART has no weights. It ends one stack and begins another on the same inputs,
whose outputs replace the first of the earlier stack's.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from envs.arrays import Floats, Ints
from envs.jit import inline, kernel, prange, threaded_kernel
from envs.memory_views import row
from marl.networks.matmul import PADDING, multiply

LINEAR, RELU, NORMED_RELU, TANH, RESTART = range(5)
EPSILON = 1e-5
BLOCK = 64
CACHE_LINE = 16

# Sums may be reordered, so that they vectorise; NaN still behaves as NaN.
_kernel = partial(kernel, fastmath={"reassoc": True, "contract": True, "nsz": True})


class Layout(NamedTuple):
    sizes: Ints
    kinds: Ints
    widths: Ints
    """`sizes`, padded."""
    weights: Ints
    """Where each layer starts in the packed weights, and then their end."""
    outputs: Ints
    """Where the inputs, then each layer's outputs, start in a block of tape, and then its end."""
    normed: Ints
    """Where a normalised layer keeps its values before the ReLU, followed by each row's scale."""
    columns: int
    """How many outputs a row has."""


def layout_of(sizes: tuple[int, ...], kinds: tuple[int, ...]) -> Layout:
    widths = -(-np.array(sizes) // PADDING) * PADDING
    weights = np.cumsum([0, *(widths[:-1] + 1) * widths[1:] * (np.array(kinds) != RESTART)])
    kept = BLOCK * (widths[1:] + 1) * (np.array(kinds) == NORMED_RELU)
    normed = np.cumsum([0, *kept])
    outputs = normed[-1] + np.cumsum([0, *BLOCK * widths])
    columns = sizes[(*kinds, RESTART).index(RESTART)]
    return Layout(np.array(sizes), np.array(kinds), widths, weights, outputs, normed, columns)


@inline
def _borrowed(array: Floats) -> Floats:
    """Slices of this count no references, for which threads would otherwise compete."""
    return row(array, 0, array.size)


@kernel
def aligned(size: int) -> Floats:
    """Return room that starts on a cache line, so that no vector straddles two."""
    room = np.empty(size + CACHE_LINE, np.float32)
    start = -(np.int64(room.ctypes.data) // 4) % CACHE_LINE
    return room[start : start + size]


@inline
def _copy(
    target: Floats, target_row: int, source: Floats, source_row: int, rows: int, size: int
) -> None:
    for line in range(rows):
        for at in range(size):
            target[np.uint64(line * target_row + at)] = source[np.uint64(line * source_row + at)]


@_kernel
def repack(flat: Floats, packed: Floats, layout: Layout, unpack: bool) -> None:
    """Copy the layers' matrices, laid end to end, into their padded places, or back."""
    start = 0
    for layer in range(len(layout.kinds)):
        if layout.kinds[layer] == RESTART:
            continue
        inputs, size, width = layout.sizes[layer], layout.sizes[layer + 1], layout.widths[layer + 1]
        for padded_row, rows in (0, inputs), (layout.widths[layer], 1):
            plain, padded = flat[start:], packed[layout.weights[layer] + padded_row * width :]
            if unpack:
                _copy(plain, size, padded, width, rows, size)
            else:
                _copy(padded, width, plain, size, rows, size)
            start += rows * size


# Sums must stay inline. As kernels, they round differently when compiled and when read from the
# cache, and a resumed run would not repeat.
@inline
def _normalise(values: Floats, kept: Floats, size: int) -> float:
    mean = variance = np.float32(0)
    for at in range(size):
        mean += values[at]
    mean /= np.float32(size)
    for at in range(size):
        variance += (values[at] - mean) * (values[at] - mean)
    scale = np.float32(1) / np.sqrt(variance / np.float32(size) + np.float32(EPSILON))
    for at in range(size):
        kept[at] = values[at] = (values[at] - mean) * scale
    return float(scale)


@inline
def _normalise_backward(gradient: Floats, kept: Floats, scale: float, size: int) -> None:
    mean = along = np.float32(0)
    for at in range(size):
        mean += gradient[at]
        along += gradient[at] * kept[at]
    mean, along = mean / np.float32(size), along / np.float32(size)
    for at in range(size):
        gradient[at] = scale * (gradient[at] - mean - kept[at] * along)


@inline
def _tanh(value: np.float32) -> np.float32:
    """Lambert's continued fraction, cut at nine terms: within 1e-5, and it vectorises."""
    f = np.float32
    value = f(6.3) if value > f(6.3) else f(-6.3) if value < f(-6.3) else value
    square = value * value
    above = (((square + f(990)) * square + f(135135)) * square + f(4729725)) * square
    below = (((f(45) * square + f(13860)) * square + f(945945)) * square + f(16216200)) * square
    return value * (above + f(34459425)) / (below + f(34459425))


# These loops are kernels of their own, since LLVM does not vectorise them within a large one.
@_kernel
def _activate(kind: int, values: Floats) -> None:
    if kind == TANH:
        for at in range(len(values)):
            values[at] = _tanh(values[at])
    elif kind != LINEAR:
        for at in range(len(values)):
            values[at] *= np.float32(values[at] > 0)


@_kernel
def _activate_backward(kind: int, values: Floats, gradient: Floats) -> None:
    if kind == TANH:
        for at in range(len(values)):
            gradient[at] *= np.float32(1) - values[at] * values[at]
    elif kind != LINEAR:
        for at in range(len(values)):
            gradient[at] *= np.float32(values[at] > 0)


@_kernel
def _add_rows(total: Floats, table: Floats, rows: int) -> None:
    for line in range(rows):
        values = row(table, line, len(total))
        for at in range(len(total)):
            total[at] += values[at]


@inline
def _is_first(kinds: Ints, layer: int) -> bool:
    return bool(layer == 0 or kinds[layer - 1] == RESTART)


@inline
def _is_last(kinds: Ints, layer: int) -> bool:
    return bool(layer + 1 == len(kinds) or kinds[layer + 1] == RESTART)


@_kernel
def forward(
    part: int, parts: int, inputs: Floats, packed: Floats, layout: Layout, tape: Floats, out: Floats
) -> None:
    """Compute a part of the rows. A `tape` with one block for each part is only scratch space."""
    sizes, kinds, widths, weights, outputs, normed, columns = layout
    inputs, packed, out = _borrowed(inputs), _borrowed(packed), _borrowed(out)
    count = len(out) // columns
    blocks = -(-count // BLOCK)
    for block in range(blocks * part // parts, blocks * (part + 1) // parts):
        own = row(tape, block if len(tape) == blocks else part, outputs[-1])
        first, rows = block * BLOCK, min(BLOCK, count - block * BLOCK)
        whole = -(-rows // PADDING) * PADDING
        for layer in range(-1, len(kinds)):
            values, width = own[outputs[layer + 1] :], widths[layer + 1]
            if layer < 0 or kinds[layer] == RESTART:
                values[: whole * width] = 0
                _copy(values, width, inputs[first * sizes[0] :], sizes[0], rows, sizes[0])
                continue
            matrix, below = packed[weights[layer] :], own[outputs[layer] :]
            bias = matrix[widths[layer] * width :]
            multiply(
                values, bias, below, matrix, (whole, sizes[layer], width), (0, widths[layer], 1)
            )
            if kinds[layer] == NORMED_RELU:
                kept = own[normed[layer] :]
                for line in range(rows):
                    scale = _normalise(
                        values[line * width :], kept[line * width :], sizes[layer + 1]
                    )
                    kept[BLOCK * width + line] = scale
            _activate(kinds[layer], values[: rows * width])
            if _is_last(kinds, layer):
                _copy(out[first * columns :], columns, values, width, rows, sizes[layer + 1])


@kernel
def packed_from(flat: Floats, layout: Layout) -> Floats:
    packed = aligned(layout.weights[-1])
    packed[:] = 0
    repack(flat, packed, layout, False)
    return packed


@kernel
def evaluate_packed(inputs: Floats, packed: Floats, layout: Layout) -> Floats:
    """The whole forward pass in one call, on one thread and without a tape."""
    outputs = np.empty((len(inputs), layout.columns), np.float32)
    scratch = aligned(layout.outputs[-1]).reshape(1, -1)
    forward(0, 1, inputs.ravel(), packed, layout, scratch, outputs.ravel())
    return outputs


@kernel
def evaluate(inputs: Floats, flat: Floats, layout: Layout) -> Floats:
    return evaluate_packed(inputs, packed_from(flat, layout), layout)


@_kernel
def transposed(packed: Floats, layout: Layout, to_inputs: bool) -> Floats:
    """Return the packed weights, with each matrix that the backward pass reads transposed."""
    flipped = aligned(len(packed))
    for layer in range(len(layout.kinds)):
        if layout.kinds[layer] == RESTART or (_is_first(layout.kinds, layer) and not to_inputs):
            continue
        rows, width = layout.widths[layer], layout.widths[layer + 1]
        to, of = flipped[layout.weights[layer] :], packed[layout.weights[layer] :]
        for column in range(width):
            for line in range(rows):
                to[np.uint64(column * rows + line)] = of[np.uint64(line * width + column)]
    return flipped


@_kernel
def backward(
    part: int,
    parts: int,
    above: Floats,
    flipped: Floats,
    layout: Layout,
    tape: Floats,
    scratch: Floats,
    totals: Floats,
    below: Floats,
) -> None:
    """Put a part's weight gradients in `totals[part]`, and any for the inputs in `below`."""
    sizes, kinds, widths, weights, outputs, normed, columns = layout
    count, total, widest = len(above) // columns, row(totals, part, weights[-1]), widths.max()
    gradient, spare = (
        row(scratch, 3 * part, BLOCK * widest),
        row(scratch, 3 * part + 1, BLOCK * widest),
    )
    zeros, flipped = row(scratch, 3 * part + 2, BLOCK * widest)[:widest], _borrowed(flipped)
    total[:], zeros[:] = 0, 0
    for block in range(len(tape) * part // parts, len(tape) * (part + 1) // parts):
        own, first = row(tape, block, outputs[-1]), block * BLOCK
        rows = min(BLOCK, count - first)
        whole, replaced = -(-rows // PADDING) * PADDING, 0
        for layer in range(len(kinds) - 1, -1, -1):
            if kinds[layer] == RESTART:
                continue
            values, width, inputs = own[outputs[layer + 1] :], widths[layer + 1], widths[layer]
            if _is_last(kinds, layer):
                gradient[: whole * width] = 0
                given, size = above[first * columns + replaced :], sizes[layer + 1]
                _copy(gradient[replaced:], width, given, columns, rows, size - replaced)
                replaced = size
            _activate_backward(kinds[layer], values[: rows * width], gradient)
            if kinds[layer] == NORMED_RELU:
                kept = own[normed[layer] :]
                for line in range(rows):
                    at, scale = line * width, kept[BLOCK * width + line]
                    _normalise_backward(gradient[at:], kept[at:], scale, sizes[layer + 1])
            matrix = total[weights[layer] :]
            multiply(
                matrix,
                matrix,
                own[outputs[layer] :],
                gradient,
                (inputs, rows, width),
                (width, 1, inputs),
            )
            _add_rows(matrix[inputs * width : (inputs + 1) * width], gradient, rows)
            if len(below) or not _is_first(kinds, layer):
                shape = whole, sizes[layer + 1], inputs
                multiply(spare, zeros, gradient, flipped[weights[layer] :], shape, (0, width, 1))
                gradient, spare = spare, gradient
        if len(below):
            _copy(below[first * sizes[0] :], sizes[0], gradient, widths[0], rows, sizes[0])


@threaded_kernel
def forward_in_threads(
    parts: int, inputs: Floats, packed: Floats, layout: Layout, tape: Floats, out: Floats
) -> None:
    for part in prange(parts):
        forward(int(np.int64(part)), parts, inputs, packed, layout, tape, out)


@threaded_kernel
def backward_in_threads(
    parts: int,
    above: Floats,
    flipped: Floats,
    layout: Layout,
    tape: Floats,
    scratch: Floats,
    totals: Floats,
    below: Floats,
) -> None:
    for part in prange(parts):
        backward(int(np.int64(part)), parts, above, flipped, layout, tape, scratch, totals, below)
