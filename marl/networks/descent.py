"""Gradient descent for learners that take many small steps.

They give the loss's slope at each output. On few rows, a plain network then needs no autograd,
whose calls would be nearly all the cost.
"""

from collections.abc import Callable
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from envs.arrays import Bools, Floats
from marl.networks import dense_kernels as kernels
from marl.networks.adam import Adam
from marl.networks.dense import layout_for
from marl.networks.dense_kernels import BLOCK, Layout, aligned
from marl.networks.natural_gradient import flat_gradient
from marl.networks.network import Network, Outputs
from marl.networks.optimiser import Optimiser
from marl.networks.shortcut import is_plain
from marl.policy import Decisions

Method = Literal["adam", "soap"]

MAX_DIRECT_ROWS = 256
"""Past this, the network's own pass wins: it uses threads, and skips repeated views."""


def _forward(inputs: Floats, weights: Floats, layout: Layout) -> tuple[Floats, Floats, Floats]:
    outputs = np.empty((len(inputs), layout.sizes[-1]), np.float32)
    packed, blocks = kernels.packed_from(weights, layout), -(-len(inputs) // BLOCK)
    tape = aligned(blocks * layout.outputs[-1]).reshape(blocks, -1)
    kernels.forward(0, 1, inputs.ravel(), packed, layout, tape, outputs.ravel())
    return outputs, packed, tape


def _backward(slopes: Floats, packed: Floats, tape: Floats, layout: Layout, out: Floats) -> None:
    totals, scratch = aligned(len(packed)), aligned(3 * BLOCK * layout.widths.max())
    flipped, unwanted = kernels.transposed(packed, layout, 1), np.empty(0, np.float32)
    kernels.backward(
        0, 1, slopes.ravel(), flipped, layout, tape, scratch, totals.reshape(1, -1), unwanted
    )
    kernels.repack(out, totals, layout, True)


class Descent:
    def __init__(self, network: Network, method: Method, max_norm: float) -> None:
        self._network = network
        self._trained: nn.Module = network
        self._layout: Layout | None = None
        if is_plain(network.blueprint) and not network.blueprint.settings.separate_critic:
            layers = network._layers[0]
            self._trained = nn.ParameterList(layer.matrix for layer in layers)  # In their order.
            self._layout = layout_for(layers)
        self.optimiser = (Adam if method == "adam" else Optimiser)(self._trained, max_norm)
        self._weights = self.optimiser.weights

    def outputs(
        self, decisions: Decisions, starts: Bools | None = None
    ) -> tuple[Floats, Callable[[Floats], Tensor]]:
        """Return each decision's value and then its policy's outputs, in one (M, 1 + P) array.

        Also return the function from a loss's slopes at those to its gradient, for `step`.
        """
        network, layout = self._network, self._layout
        if layout and len(decisions) <= MAX_DIRECT_ROWS and (way := network._shortcut()):
            outputs, packed, tape = _forward(way.inputs(decisions), self._weights.numpy(), layout)

            def directly(slopes: Floats) -> Tensor:
                gradient = np.empty(self._weights.shape, np.float32)
                _backward(slopes, packed, tape, layout, gradient)
                return torch.from_numpy(gradient)

            return outputs, directly
        joined = _joined(network.forward(decisions, starts))
        return joined.numpy(force=True), lambda slopes: flat_gradient(
            (joined * network.tensor(slopes)).sum(), self._trained
        )

    def step(self, gradient: Tensor, rate: float) -> None:
        """Descend, or raise DivergedError and leave the weights as they were."""
        if isinstance(self.optimiser, Adam):
            self.optimiser.step(gradient, rate)
        else:  # It takes a loss, and this one has that gradient.
            weights = nn.utils.parameters_to_vector(self._trained.parameters())
            self.optimiser.step(weights @ gradient, rate)


def _joined(outputs: Outputs) -> Tensor:
    return torch.cat([outputs.values[:, None], outputs.policy], dim=1)


def outputs_of(network: Network, decisions: Decisions) -> Floats:
    """Return outputs laid out as in `Descent.outputs`, by the quickest way."""
    if len(decisions) <= MAX_DIRECT_ROWS and (way := network._shortcut()):
        return way.outputs(decisions)
    with torch.inference_mode():
        return _joined(network.forward(decisions)).numpy(force=True)
