"""Plain Adam. A step gains less than one of `Optimiser`'s, at a small part of the cost."""

import math
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from envs.arrays import Array, Floats
from envs.jit import kernel
from marl.networks.optimiser import BETAS, clipping, flatten
from marl.state import State, copy_into


@kernel
def _turn_into_step(
    gradient: Floats, mean: Floats, square: Floats, clip: float, rate: float
) -> None:
    """The floor keeps the moments of unused weights from becoming denormal, which is slow."""
    first, second, floor = np.float32(1 - BETAS[0]), np.float32(1 - BETAS[1]), np.float32(1e-16)
    for at in range(len(gradient)):
        slope = np.float32(clip) * gradient[at]
        mean[at] += first * (slope + floor - mean[at])
        square[at] += second * (slope * slope + floor - square[at])
        gradient[at] = np.float32(rate) * mean[at] / np.sqrt(square[at])


class Adam:
    """Its moments stay on the CPU, whatever the device."""

    def __init__(self, module: nn.Module, max_norm: float) -> None:
        self.weights, self._max_norm = flatten(module), max_norm
        self._moments = np.zeros((2, len(self.weights)), np.float32)
        self._steps = np.zeros(1, np.int64)

    def descend(self, gradient: Tensor, rate: float) -> None:
        """Use up `gradient`, or raise DivergedError and leave the weights as they were."""
        slopes = gradient.numpy(force=True)
        clip = clipping(math.sqrt(np.square(slopes).sum()), self._max_norm)
        self._steps[0] = count = self._steps.item() + 1
        first, second = 1 - BETAS[0] ** count, 1 - BETAS[1] ** count
        _turn_into_step(
            slopes, self._moments[0], self._moments[1], clip, rate * second**0.5 / first
        )
        self.weights -= torch.from_numpy(slopes).to(self.weights.device)

    def state(self) -> State:
        return {"moments": self._moments, "steps": self._steps}

    def restore(self, state: Mapping[str, Array]) -> None:
        copy_into(self.state(), state)
