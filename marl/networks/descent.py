"""Gradient descent from a loss's slopes at a network's outputs.

A plain network then needs no autograd, whose calls would be much of the cost.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from envs.arrays import Bools, Floats, Ints
from envs.jit import kernel
from marl.networks.adam import Adam
from marl.networks.network import Network
from marl.networks.optimiser import Optimiser, flat_gradient
from marl.networks.shortcut import is_plain
from marl.policy import Decisions
from marl.settings import Method


@kernel
def _summed(slopes: Floats, copies: Ints, count: int) -> Floats:
    sums = np.zeros((count, slopes.shape[1]), np.float32)
    for at in range(len(copies)):
        for column in range(slopes.shape[1]):
            sums[copies[at], column] += slopes[at, column]
    return sums


def trained_part(network: Network) -> nn.Module:
    """Return a network's weights in the order of its gradient."""
    if not is_plain(network.blueprint):
        return network
    return nn.ParameterList(layer.matrix for layer in network.stacks[0] + network.critics[0])


class Descent:
    def __init__(self, network: Network, method: Method, max_norm: float) -> None:
        self._network, self._trained = network, trained_part(network)
        self.optimiser = (Adam if method == "adam" else Optimiser)(self._trained, max_norm)

    def outputs(
        self, decisions: Decisions, starts: Bools | None = None
    ) -> tuple[Floats, Callable[[Floats], Tensor]]:
        """Return `Network.outputs`, and the function from slopes at those to the gradient."""
        network = self._network
        if not (way := network.shortcut()):
            joined = network.forward(decisions, starts).joined()
            return joined.numpy(force=True), lambda slopes: flat_gradient(
                (joined * network.tensor(slopes)).sum(), self._trained
            )
        distinct, copies = network.distinct(decisions)
        outputs, gradient_of = way.taped(distinct)
        if copies is None:
            return outputs, lambda slopes: torch.from_numpy(gradient_of(slopes))
        return outputs.take(copies, axis=0), lambda slopes: torch.from_numpy(
            gradient_of(_summed(slopes, copies, len(distinct)))
        )
