"""Adam over one flat vector, which costs a few calls a step however many layers there are."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from envs.arrays import Array
from marl.errors import DivergedError
from marl.state import State


def flatten(module: nn.Module) -> Tensor:
    """Move a module's parameters into one vector, and return it."""
    flat = nn.utils.parameters_to_vector(module.parameters()).detach()
    nn.utils.vector_to_parameters(flat, module.parameters())
    return flat


class Optimiser:
    def __init__(self, module: nn.Module, max_norm: float, beta1: float = 0.9) -> None:
        self.weights = flatten(module)
        self._parameters = list(module.parameters())
        self._max_norm, self._beta1 = max_norm, beta1
        self._state = {
            "mean": torch.zeros_like(self.weights),
            "square": torch.zeros_like(self.weights),
            "steps": self.weights.new_zeros(1),
        }

    def step(self, loss: Tensor, rate: float) -> None:
        """Descend on `loss`, or raise DivergedError and leave the weights as they were."""
        wanted = [parameter for parameter in self._parameters if parameter.requires_grad]
        found = iter(torch.autograd.grad(loss, wanted, materialize_grads=True))
        gradient = torch.cat(
            [(next(found) if p.requires_grad else 0 * p).reshape(-1) for p in self._parameters]
        )
        norm = float(torch.linalg.vector_norm(gradient))
        if not math.isfinite(norm):
            raise DivergedError(f"The update diverged: its gradient's norm is {norm}.")
        if norm > self._max_norm:
            gradient *= self._max_norm / norm
        mean, square, steps = ([tensor] for tensor in self._state.values())
        adam(
            [self.weights], [gradient], mean, square, [], steps, fused=True, lr=rate,
            beta1=self._beta1, beta2=0.999, eps=1e-8, weight_decay=0, amsgrad=False, maximize=False,
        )  # fmt: skip

    def state(self) -> State:
        return {name: tensor.numpy(force=True) for name, tensor in self._state.items()}

    def restore(self, state: Mapping[str, Array]) -> None:
        for name, tensor in self._state.items():
            tensor.copy_(torch.tensor(state[name]))
