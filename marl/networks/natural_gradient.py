"""Solving F x = g for a policy's Fisher matrix F, without ever forming F."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from marl.errors import DivergedError
from marl.networks.distributions import Distribution
from marl.networks.optimiser import flat_gradient

NUDGE = 2e-3
"""Far enough to rise above float32 rounding, and near enough that few ReLUs change sides."""

Product = Callable[[Tensor], Tensor]


def fisher(
    module: nn.Module, weights: Tensor, policy: Callable[[], Distribution], damping: float
) -> Product:
    """Return v ↦ (F + damping) v, where `weights` is the flattened module that `policy` reads.

    F is the Hessian of the mean KL(π ‖ π at other weights), whose gradient is 0 at π's own. So F v
    is that gradient a small way along v, over the distance, and needs no second derivatives.
    """
    centre = weights.clone()
    with torch.no_grad():
        here = policy()

    def product(vector: Tensor) -> Tensor:
        distance = NUDGE / max(float(vector.norm()), 1e-20)
        weights.add_(vector, alpha=distance)
        slope = flat_gradient(here.divergence(policy()).mean(), module)
        weights.copy_(centre)
        return slope / distance + damping * vector

    return product


def conjugate_gradient(product: Product, target: Tensor, steps: int) -> Tensor:
    """Return x with product(x) ≈ target, for a symmetric, positive definite product."""
    solution, residual, direction = torch.zeros_like(target), target, target
    error = first_error = float(residual @ residual)
    if not math.isfinite(error):
        raise DivergedError(f"The update diverged: its gradient's norm is {error}.")
    for _ in range(steps):
        image = product(direction)
        curvature = float(direction @ image)
        if error <= 1e-10 * first_error or curvature <= 0:
            break
        solution = solution + error / curvature * direction
        residual = residual - error / curvature * image
        error, previous = float(residual @ residual), error
        direction = residual + error / previous * direction
    return solution
