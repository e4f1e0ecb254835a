"""Plain Adam. A step gains less than one of `Optimiser`'s, at a small part of the cost."""

import math
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from envs.arrays import Array
from marl.errors import DivergedError
from marl.networks.optimiser import BETAS, flatten
from marl.state import State


class Adam:
    def __init__(self, module: nn.Module, max_norm: float) -> None:
        self.weights, self._max_norm = flatten(module), max_norm
        self._moments = self.weights.new_zeros(2, len(self.weights))
        self._mean, self._square = self._moments
        self._steps = np.zeros(1, np.int64)

    def step(self, gradient: Tensor, rate: float) -> None:
        """Use up `gradient`, or raise DivergedError and leave the weights as they were."""
        norm = math.sqrt(gradient @ gradient)
        if not math.isfinite(norm):
            raise DivergedError(f"The update diverged: its gradient's norm is {norm}.")
        self._steps += 1
        first, second = (1 - beta ** self._steps.item() for beta in BETAS)
        if norm > self._max_norm:
            gradient *= self._max_norm / norm
        self._mean.lerp_(gradient, 1 - BETAS[0])
        # The floor keeps the squares of unused weights from becoming denormal, which is slow.
        self._square.lerp_(gradient.square_().add_(1e-16), 1 - BETAS[1])
        self.weights.addcdiv_(self._mean, self._square.sqrt(), value=-rate * second**0.5 / first)

    def state(self) -> State:
        return {"moments": self._moments.numpy(force=True), "steps": self._steps}

    def restore(self, state: Mapping[str, Array]) -> None:
        self._moments.copy_(torch.tensor(state["moments"]))
        self._steps[:] = state["steps"]
