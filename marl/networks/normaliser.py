"""Running means and variances, kept as buffers so that they freeze with a player."""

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

    def activate(self, features: Tensor) -> None:
        self.active.copy_(features)

    def update(self, values: Tensor) -> None:
        if self.active.any():
            self.moments.update(values)
            self.scale.copy_(torch.where(self.active, 1 / self.moments.spread, 1))
            self.shift.copy_(torch.where(self.active, -self.moments.mean * self.scale, 0))

    def forward(self, values: Tensor) -> Tensor:
        if not self.active.any():
            return values
        return torch.addcmul(self.shift, values, self.scale).clamp_(-LIMIT, LIMIT)
