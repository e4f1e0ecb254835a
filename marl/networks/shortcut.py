"""A plain network's passes on a CPU, without torch, whose calls would be much of the cost.

Plain is one path, one vector of observations, Discrete actions and no memory.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from envs.arrays import Array, Bools, Floats, Ints
from envs.jit import kernel
from envs.memory_views import row
from marl.networks.blueprint import Blueprint
from marl.networks.dense import Layer, Pass, evaluated, layout_for
from marl.networks.dense_kernels import Layout
from marl.networks.normaliser import LIMIT, Normaliser
from marl.policy import Decisions


def is_plain(blueprint: Blueprint) -> bool:
    encoders = [part.encoder for path in blueprint.paths for part in path.parts]
    return encoders == ["mlp"] and blueprint.discrete and not blueprint.memory_size


@kernel
def _inputs(
    observations: Array, agents: Ints, active: Bools, shift: Floats, scale: Floats, roles: Floats
) -> Floats:
    size, limit = len(shift), np.float32(LIMIT if active.any() else np.inf)
    inputs = np.empty((len(agents), size + roles.shape[1]), np.float32)
    for at in range(len(agents)):
        seen, line = row(observations, at, size), row(inputs, at, inputs.shape[1])
        for feature in range(size):
            value = shift[feature] + np.float32(seen[feature]) * scale[feature]
            line[feature] = limit if value > limit else -limit if value < -limit else value
        for role in range(roles.shape[1]):
            line[size + role] = roles[agents[at], role]
    return inputs


class Shortcut:
    """Holds views of the network's tensors, so it follows them as they learn."""

    def __init__(
        self, normaliser: Normaliser, roles: Floats, stacks: Sequence[Sequence[Layer]]
    ) -> None:
        """`stacks` are the policy's layers, and then a separate critic's."""
        tensors = normaliser.active, normaliser.shift, normaliser.scale
        self._scaling = *(one.numpy() for one in tensors), roles
        self._stacks = [
            ([one.matrix.detach().numpy() for one in layers], layout_for(layers))
            for layers in stacks
            if layers
        ]
        self._first = stacks[0][0].matrix
        self._address = self._first.data_ptr()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of the network must make its own."""
        return type(None), ()

    @property
    def stale(self) -> bool:
        """Whether the weights have moved, as they do when an optimiser gathers them."""
        return self._first.data_ptr() != self._address

    def inputs(self, decisions: Decisions) -> Floats:
        observations = np.ascontiguousarray(decisions.observations)
        return _inputs(observations, decisions.agents.astype(np.int32, copy=False), *self._scaling)

    def outputs(self, decisions: Decisions) -> Floats:
        """Return each decision's value, and then its logits."""
        inputs = self.inputs(decisions)
        return _joined([evaluated(layout, inputs, weights) for weights, layout in self._weights()])

    def taped(self, decisions: Decisions) -> tuple[Floats, Callable[[Floats], Floats]]:
        """Return the outputs, and the function from slopes at them to the stacks' gradient."""
        inputs, stacks = self.inputs(decisions), self._weights()
        policy, *critic = (Pass(layout, inputs, weights) for weights, layout in stacks)

        def gradient_of(slopes: Floats) -> Floats:
            gradient = np.empty(sum(len(weights) for weights, _ in stacks), np.float32)
            if critic:
                critic[0].backward(slopes[:, :1], gradient[len(stacks[0][0]) :])
                slopes = slopes * (np.arange(slopes.shape[1]) > 0)
            policy.backward(slopes, gradient)
            return gradient

        return _joined([one.outputs for one in (policy, *critic)]), gradient_of

    def _weights(self) -> list[tuple[Floats, Layout]]:
        return [(np.concatenate(matrices, axis=None), layout) for matrices, layout in self._stacks]


def _joined(outputs: list[Floats]) -> Floats:
    """A separate critic's values replace the policy's own."""
    if len(outputs) > 1:
        outputs[0][:, :1] = outputs[1]
    return outputs[0]
