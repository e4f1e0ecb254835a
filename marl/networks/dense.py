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
    RESTART,
    TANH,
    Layout,
    aligned,
)

__all__ = [
    "LINEAR", "NORMED_RELU", "RELU", "TANH",
    "Layer", "Pass", "dense", "evaluated", "layout_for", "matrix", "unfused",
]  # fmt: skip

# Below this many multiplications, waking a thread costs more than it saves.
WORK_PER_THREAD = 1 << 21

# Once glibc has freed a block this large, it keeps smaller ones for reuse. Otherwise each pass
# takes its tape fresh from the kernel, and spends most of its time on page faults.
np.empty(31 << 20, np.uint8)

_layout_of = cache(kernels.layout_of)


class Layer(NamedTuple):
    matrix: Tensor
    """(inputs + 1, outputs); the last row is the bias."""
    kind: int
    """LINEAR, RELU, TANH, or NORMED_RELU: layer norm without gain or bias, then ReLU."""


def matrix(inputs: int, outputs: int) -> nn.Parameter:
    bound = 1 / math.sqrt(inputs)
    return nn.Parameter(torch.empty(inputs + 1, outputs).uniform_(-bound, bound))


def layout_for(*stacks: Sequence[Layer]) -> Layout:
    """Stacks share their inputs, and a later one's outputs replace the first of an earlier's."""
    sizes: list[int] = []
    kinds: list[int] = []
    for layers in stacks:
        sizes += layers[0].matrix.shape[0] - 1, *(one.matrix.shape[1] for one in layers)
        kinds += RESTART, *(one.kind for one in layers)
    return _layout_of(tuple(sizes), tuple(kinds[1:]))


def dense(inputs: Tensor, layers: Sequence[Layer]) -> Tensor:
    if not inputs.is_cpu or torch.compiler.is_exporting():
        return unfused(inputs, layers)
    matrices, layout = [one.matrix for one in layers], layout_for(layers)
    if inputs.shape[1] != layout.sizes[0]:  # The kernels check no bounds.
        raise ValueError(f"These layers take {layout.sizes[0]} inputs, not {inputs.shape[1]}.")
    if torch.is_grad_enabled() and (inputs.requires_grad or matrices[0].requires_grad):
        outputs: Tensor = _Fused.apply(layout, inputs, *matrices)  # type: ignore[no-untyped-call]
        return outputs
    return torch.from_numpy(evaluated(layout, *_arrays(inputs, matrices)))


def unfused(inputs: Tensor, layers: Sequence[Layer]) -> Tensor:
    for weights, kind in layers:
        inputs = torch.addmm(weights[-1], inputs, weights[:-1])
        if kind == NORMED_RELU:
            inputs = functional.layer_norm(inputs, inputs.shape[1:], eps=EPSILON)
        if kind != LINEAR:
            inputs = inputs.tanh() if kind == TANH else inputs.relu()
    return inputs


def evaluated(layout: Layout, inputs: Floats, weights: Floats) -> Floats:
    """`dense` in NumPy, where `weights` are the matrices laid end to end."""
    if _parts(len(inputs), layout) == 1:
        return kernels.evaluate(inputs, weights, layout)
    return Pass(layout, inputs, weights, taped=False).outputs


class Pass:
    """A forward pass that, if `taped`, keeps what the backward one needs."""

    def __init__(self, layout: Layout, inputs: Floats, weights: Floats, taped: bool = True) -> None:
        self._layout, self._packed = layout, kernels.packed_from(weights, layout)
        rows, self._parts = len(inputs), _parts(len(inputs), layout)
        blocks = -(-rows // BLOCK) if taped else self._parts
        self._tape = aligned(blocks * layout.outputs[-1]).reshape(blocks, layout.outputs[-1])
        self.outputs = np.empty((rows, layout.columns), np.float32)
        arrays = inputs.ravel(), self._packed, layout, self._tape, self.outputs.ravel()
        if self._parts > 1:
            kernels.forward_in_threads(self._parts, *arrays)
        else:
            kernels.forward(0, 1, *arrays)

    def backward(self, slopes: Floats, gradient: Floats, to_inputs: bool = False) -> Floats:
        """From slopes at the outputs, fill in the weights' `gradient`; return any at the inputs."""
        layout, packed, parts = self._layout, self._packed, self._parts
        below = np.empty((len(slopes) * to_inputs, layout.sizes[0]), np.float32)
        totals = aligned(parts * len(packed)).reshape(parts, -1)
        flipped = kernels.transposed(packed, layout, to_inputs)
        scratch = aligned(3 * parts * BLOCK * layout.widths.max())
        arrays = slopes.ravel(), flipped, layout, self._tape, scratch, totals, below.ravel()
        if parts > 1:
            kernels.backward_in_threads(parts, *arrays)
        else:
            kernels.backward(0, 1, *arrays)
        kernels.repack(gradient, totals.sum(axis=0) if parts > 1 else totals[0], layout, True)
        return below


def _parts(rows: int, layout: Layout) -> int:
    if rows < 2 * BLOCK:
        return 1
    most = rows * int(layout.weights[-1]) // WORK_PER_THREAD
    return max(1, min(torch.get_num_threads(), most, rows // BLOCK))


def _arrays(inputs: Tensor, matrices: Sequence[Tensor]) -> tuple[Floats, Floats]:
    weights = np.concatenate([one.numpy(force=True).ravel() for one in matrices])
    return np.ascontiguousarray(inputs.numpy(force=True)), weights


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, layout: Layout, inputs: Tensor, *matrices: Tensor) -> Tensor:
        context.kept = Pass(layout, *_arrays(inputs, matrices)), [one.shape for one in matrices]
        return torch.from_numpy(context.kept[0].outputs)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (made, shapes), wanted = context.kept, context.needs_input_grad[1]
        counts = [shape.numel() for shape in shapes]
        flat = torch.empty(sum(counts))
        below = made.backward(gradients[0].numpy(force=True), flat.numpy(), wanted)
        matrices = (one.view(shape) for one, shape in zip(flat.split(counts), shapes, strict=True))
        return None, torch.from_numpy(below) if wanted else None, *matrices
