"""Adam, run along the principal axes of each weight matrix's gradients, as in SOAP.

On networks this small, the rotations cost little, and learning takes several times fewer steps.
"""

import math
from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from envs.arrays import Array
from marl.errors import DivergedError
from marl.networks.axes import Axes
from marl.state import State

BETAS = 0.55, 0.99
FIRST_REALIGNMENTS, REALIGN_EVERY, NOTE_EVERY = (2, 10, 30), 60, 3


def flatten(module: nn.Module) -> Tensor:
    """Move a module's parameters into one vector, and return it."""
    flat = nn.utils.parameters_to_vector(module.parameters()).detach()
    nn.utils.vector_to_parameters(flat, module.parameters())
    return flat


def flat_gradient(value: Tensor, module: nn.Module) -> Tensor:
    """Return a gradient laid out as `flatten` lays out the weights; 0 where they are fixed."""
    free = [one for one in module.parameters() if one.requires_grad]
    found = iter(torch.autograd.grad(value, free, materialize_grads=True))
    gradients = [next(found) if one.requires_grad else 0 * one for one in module.parameters()]
    return torch.cat([one.reshape(-1) for one in gradients])


def clipping(norm: float, max_norm: float) -> float:
    """Return the factor that brings a gradient within `max_norm`."""
    if not math.isfinite(norm):
        raise DivergedError(f"The update diverged: its gradient's norm is {norm}.")
    return max_norm / max(norm, max_norm)


class Optimiser:
    def __init__(self, module: nn.Module, max_norm: float) -> None:
        self.weights, self._max_norm = flatten(module), max_norm
        self._module, self._parameters = module, list(module.parameters())
        self._mean, self._square, self._change = self.weights.new_zeros(3, len(self.weights))
        self._steps = self.weights.new_zeros(1)
        self._changes = self._split(self._change)
        matrices = {at: one for at, one in enumerate(self._parameters) if one.ndim == 2}
        self._axes = {at: Axes(matrix.detach()) for at, matrix in matrices.items()}

    def step(self, loss: Tensor, rate: float) -> None:
        self.descend(flat_gradient(loss, self._module), rate)

    def descend(self, gradient: Tensor, rate: float) -> None:
        """Use up `gradient`, or raise DivergedError and leave the weights as they were."""
        gradients = self._split(gradient)
        count = int(self._steps)
        if count in FIRST_REALIGNMENTS or (count and count % REALIGN_EVERY == 0):
            means, squares = self._split(self._mean), self._split(self._square)
            for at, axes in self._axes.items():
                axes.realign(means[at], squares[at])
        for at, axes in self._axes.items():
            if count % NOTE_EVERY == 0:
                axes.note(gradients[at])
            gradients[at] = axes.into(gradients[at])

        gradient = torch.cat([one.reshape(-1) for one in gradients])
        gradient *= clipping(float(torch.linalg.vector_norm(gradient)), self._max_norm)
        adam(
            [self._change.zero_()], [gradient], [self._mean], [self._square], [], [self._steps],
            fused=True, lr=rate, beta1=BETAS[0], beta2=BETAS[1], eps=1e-8, weight_decay=0,
            amsgrad=False, maximize=False,
        )  # fmt: skip
        for at, axes in self._axes.items():
            self._changes[at].copy_(axes.out_of(self._changes[at]))
        self.weights += self._change

    def state(self) -> State:
        return {str(at): tensor.numpy(force=True) for at, tensor in enumerate(self._tensors())}

    def restore(self, state: Mapping[str, Array]) -> None:
        for at, tensor in enumerate(self._tensors()):
            tensor.copy_(torch.tensor(state[str(at)]))

    def _tensors(self) -> list[Tensor]:
        axes = [tensor for one in self._axes.values() for tensor in one.tensors()]
        return [self._mean, self._square, self._steps, *axes]

    def _split(self, flat: Tensor) -> list[Tensor]:
        pieces = flat.split([one.numel() for one in self._parameters])
        return [piece.view_as(one) for piece, one in zip(pieces, self._parameters, strict=True)]
