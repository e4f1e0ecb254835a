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

Scaling = tuple[Bools, Floats, Floats, Floats]
"""Which features are normalised, their shifts and scales, and each agent's role inputs."""


def is_plain(blueprint: Blueprint) -> bool:
    encoders = [part.encoder for path in blueprint.paths for part in path.parts]
    return encoders == ["mlp"] and blueprint.discrete and not blueprint.memory_size


@kernel
def scaled_inputs(observations: Array, agents: Ints, scaling: Scaling) -> Floats:
    active, shift, scale, roles = scaling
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
        shift, scale = normaliser.shift.numpy(), normaliser.scale.numpy()
        self._scaling: Scaling = normaliser.active.numpy(), shift, scale, roles
        self._matrices = [one.matrix.detach().view(-1).numpy() for own in stacks for one in own]
        self._layout = layout_for(*filter(None, stacks))
        self._first = stacks[0][0].matrix
        self._address = self._first.data_ptr()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of the network must make its own."""
        return type(None), ()

    @property
    def stale(self) -> bool:
        """Whether the weights have moved, as they do when an optimiser gathers them."""
        return self._first.data_ptr() != self._address

    def parts(self) -> tuple[Scaling, Floats, Layout]:
        """Return the network as it is now, for compiled code."""
        return self._scaling, np.concatenate(self._matrices), self._layout

    def inputs(self, decisions: Decisions) -> Floats:
        observations = np.ascontiguousarray(decisions.observations)
        agents = decisions.agents.astype(np.int32, copy=False)
        return scaled_inputs(observations, agents, self._scaling)

    def outputs(self, decisions: Decisions) -> Floats:
        """Return each decision's value, and then its logits."""
        return evaluated(self._layout, self.inputs(decisions), np.concatenate(self._matrices))

    def taped(self, decisions: Decisions) -> tuple[Floats, Callable[[Floats], Floats]]:
        """Return the outputs, and the function from slopes at them to the stacks' gradient."""
        weights = np.concatenate(self._matrices)
        made = Pass(self._layout, self.inputs(decisions), weights)

        def gradient_of(slopes: Floats) -> Floats:
            gradient = np.empty_like(weights)
            made.backward(slopes, gradient)
            return gradient

        return made.outputs, gradient_of
