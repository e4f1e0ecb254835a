"""A run of dense layers. On a CPU it is one fused operation, several times faster than torch's."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from envs.arrays import Floats
from marl.networks import dense_kernels as kernels
from marl.networks.dense_kernels import (
    BLOCK,
    EPSILON,
    LINEAR,
    NORMED_RELU,
    RELU,
    TANH,
    Layout,
    aligned,
)

__all__ = [
    "LINEAR",
    "NORMED_RELU",
    "RELU",
    "TANH",
    "Layer",
    "dense",
    "layout_for",
    "matrix",
    "unfused",
]

# Below this many multiplications, waking a thread costs more than it saves.
WORK_PER_THREAD = 1 << 21

_layout_of = cache(kernels.layout_of)


class Layer(NamedTuple):
    matrix: Tensor
    """(inputs + 1, outputs); the last row is the bias."""
    kind: int
    """LINEAR, RELU, TANH, or NORMED_RELU: layer norm without gain or bias, then ReLU."""


def matrix(inputs: int, outputs: int) -> nn.Parameter:
    bound = 1 / math.sqrt(inputs)
    return nn.Parameter(torch.empty(inputs + 1, outputs).uniform_(-bound, bound))


def layout_for(layers: Sequence[Layer]) -> Layout:
    sizes = layers[0].matrix.shape[0] - 1, *(one.matrix.shape[1] for one in layers)
    return _layout_of(sizes, tuple(one.kind for one in layers))


def dense(inputs: Tensor, layers: Sequence[Layer]) -> Tensor:
    if not inputs.is_cpu:
        return unfused(inputs, layers)
    matrices, layout = [one.matrix for one in layers], layout_for(layers)
    if torch.is_grad_enabled() and (inputs.requires_grad or matrices[0].requires_grad):
        outputs: Tensor = _Fused.apply(layout, inputs, *matrices)  # type: ignore[no-untyped-call]
        return outputs
    return _forward(layout, inputs, matrices, taped=False)[0]


def unfused(inputs: Tensor, layers: Sequence[Layer]) -> Tensor:
    for weights, kind in layers:
        inputs = torch.addmm(weights[-1], inputs, weights[:-1])
        if kind == NORMED_RELU:
            inputs = functional.layer_norm(inputs, inputs.shape[1:], eps=EPSILON)
        if kind != LINEAR:
            inputs = inputs.tanh() if kind == TANH else inputs.relu()
    return inputs


def _parts(rows: int, packed: Floats) -> int:
    return max(
        1, min(torch.get_num_threads(), rows * len(packed) // WORK_PER_THREAD, rows // BLOCK)
    )


def _forward(
    layout: Layout, inputs: Tensor, matrices: Sequence[Tensor], taped: bool
) -> tuple[Tensor, Floats, Floats]:
    if inputs.shape[1] != layout.sizes[0]:  # The kernels check no bounds.
        raise ValueError(f"These layers take {layout.sizes[0]} inputs, not {inputs.shape[1]}.")
    flat = np.concatenate([one.numpy(force=True) for one in matrices], axis=None)
    rows, packed = inputs.shape[0], kernels.packed_from(flat, layout)
    parts = _parts(rows, packed)
    blocks = -(-rows // BLOCK) if taped else parts
    tape = aligned(blocks * layout.outputs[-1]).reshape(blocks, layout.outputs[-1])
    outputs = np.empty((rows, layout.sizes[-1]), np.float32)
    arrays = inputs.numpy(force=True).ravel(), packed, layout, tape, outputs.ravel()
    if parts > 1:
        kernels.forward_in_threads(parts, *arrays)
    else:
        kernels.forward(0, 1, *arrays)
    return torch.from_numpy(outputs), packed, tape


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, layout: Layout, inputs: Tensor, *matrices: Tensor) -> Tensor:
        outputs, packed, tape = _forward(layout, inputs, matrices, taped=True)
        context.kept = layout, packed, tape, [one.shape for one in matrices]
        return outputs

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (layout, packed, tape, shapes), wanted = context.kept, context.needs_input_grad[1]
        above, parts = gradients[0].numpy(force=True), _parts(len(gradients[0]), packed)
        below = np.empty((len(above) * wanted, layout.sizes[0]), np.float32)
        totals, flipped = (
            aligned(parts * len(packed)).reshape(parts, -1),
            kernels.transposed(packed, layout, 1 - wanted),
        )
        scratch = aligned(3 * parts * BLOCK * layout.widths.max())
        arrays = above.ravel(), flipped, layout, tape, scratch, totals, below.ravel()
        if parts > 1:
            kernels.backward_in_threads(parts, *arrays)
        else:
            kernels.backward(0, 1, *arrays)
        counts = [shape.numel() for shape in shapes]
        flat = torch.empty(sum(counts))
        kernels.repack(flat.numpy(), totals.sum(axis=0), layout, True)
        matrices = (one.view(shape) for one, shape in zip(flat.split(counts), shapes, strict=True))
        return None, torch.from_numpy(below) if wanted else None, *matrices
