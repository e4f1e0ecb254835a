"""Running means and variances, kept as buffers so that they freeze with a player."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

LIMIT = 10.0


class Moments(nn.Module):
    """The mean and spread of each feature, weighing earlier batches by `keep` at each update."""

    mean: Tensor
    variance: Tensor
    spread: Tensor
    count: Tensor

    def __init__(self, size: int, keep: float = 1.0) -> None:
        super().__init__()
        self.keep = keep
        for name, value in ("mean", 0.0), ("variance", 1.0), ("spread", 1.0):
            self.register_buffer(name, torch.full((size,), value))
        self.register_buffer("count", torch.zeros(1, dtype=torch.float64))

    @torch.no_grad()
    def update(self, values: Tensor) -> None:
        if not len(values):
            return
        self.count.mul_(self.keep).add_(len(values))
        share = len(values) / float(self.count)
        mean = values.mean(dim=0)
        variance, shift = (values - mean).square().mean(dim=0), mean - self.mean
        self.variance.lerp_(variance, share).add_(shift.square(), alpha=share * (1 - share))
        self.mean.add_(shift, alpha=share)
        self.spread.copy_((self.variance + 1e-8).sqrt())


class ReturnScale(Moments):
    """The units in which a network learns values, as in PopArt."""

    def __init__(self) -> None:
        super().__init__(1, keep=0.9)

    def units(self) -> tuple[float, float]:
        """Return the mean and the spread. As attributes, they take far longer to find."""
        buffers: Any = self._buffers
        return buffers["mean"].item(), buffers["spread"].item()

    @torch.no_grad()
    def follow(
        self, returns: Tensor, heads: Iterable[Tensor], offsets: Iterable[Tensor] = ()
    ) -> None:
        """Adapt to new returns, and rescale the (inputs + 1, n) heads so that no value changes.

        Otherwise values that are learned from values would grow with their own scale.
        `offsets` are heads whose outputs are added to a value.
        """
        mean, spread = self.mean.clone(), self.spread.clone()
        self.update(returns[:, None])
        # Returns that have all been equal so far say nothing of the scale.
        self.spread.copy_(torch.where(self.variance > 0, self.spread, spread))
        for head in heads:
            head *= spread / self.spread
            head[-1] += (mean - self.mean) / self.spread
        for head in offsets:
            head *= spread / self.spread


class Normaliser(nn.Module):
    """Standardises the features marked `active`, and passes the others as they are."""

    active: Tensor
    shift: Tensor
    scale: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.moments = Moments(size)
        self.register_buffer("active", torch.zeros(size, dtype=torch.bool))
        self.register_buffer("shift", torch.zeros(size))
        self.register_buffer("scale", torch.ones(size))

    def update(self, values: Tensor) -> None:
        if self.active.any():
            self.moments.update(values)
            self.scale.copy_(torch.where(self.active, 1 / self.moments.spread, 1))
            self.shift.copy_(torch.where(self.active, -self.moments.mean * self.scale, 0))

    def forward(self, values: Tensor) -> Tensor:
        if torch.compiler.is_exporting():  # A graph cannot branch on a tensor's values.
            return self._standardised(values).where(self.active.any(), values)
        return self._standardised(values) if self.active.any() else values

    def _standardised(self, values: Tensor) -> Tensor:
        return torch.addcmul(self.shift, values, self.scale).clamp_(-LIMIT, LIMIT)
