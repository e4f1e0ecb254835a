"""Action distributions over M decisions. Actions are laid out as in a batch."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Protocol, Self

import numpy as np
import torch
from torch import Tensor

from envs.arrays import Array, Floats, Ints
from marl.networks.blueprint import Blueprint, Path
from marl.sampling import sample_logits

# Finite, so that 0 × log 0 is 0 and gradients stay finite.
ILLEGAL = -1e30


class Distribution(Protocol):
    def log_probability(self, actions: Tensor) -> Tensor: ...

    def entropy(self) -> Tensor: ...

    def barrier(self) -> Tensor:
        """The mean −log p of the legal actions. Unlike entropy, it pushes the rarest hardest."""

    def divergence(self, other: Self) -> Tensor:
        """KL(self ‖ other)."""

    def sample(self, rng: np.random.Generator) -> tuple[Array, Floats]:
        """Return actions, and their log-probabilities."""


class Categorical:
    def __init__(self, logits: Tensor, masks: Tensor) -> None:
        self._logits, self._masks = logits, masks

    @cached_property
    def logs(self) -> Tensor:
        """(K, M) log-probabilities: a softmax over a few trailing actions cannot be vectorised."""
        return self._logits.masked_fill(~self._masks, ILLEGAL).T.contiguous().log_softmax(dim=0)

    @property
    def probabilities(self) -> Tensor:
        return self.logs.exp().T

    def log_probability(self, actions: Tensor) -> Tensor:
        return self.logs.gather(0, actions.long()[None])[0]

    def entropy(self) -> Tensor:
        return -(self.logs.exp() * self.logs).sum(dim=0)

    def barrier(self) -> Tensor:
        legal = self._masks.T.to(self.logs.dtype, memory_format=torch.contiguous_format)
        return (self.logs * (legal / -legal.sum(dim=0))).sum(dim=0)

    def divergence(self, other: Self) -> Tensor:
        return (self.logs.exp() * (self.logs - other.logs)).sum(dim=0)

    def sample(self, rng: np.random.Generator) -> tuple[Array, Floats]:
        return sample_logits(self._logits.numpy(force=True), self._masks.numpy(force=True), rng)


class Factored:
    """Independent discrete parts, as in MultiDiscrete and MultiBinary."""

    def __init__(self, logits: Tensor, masks: Tensor, choices: Sequence[int]) -> None:
        pairs = (table[:, : sum(choices)].split(list(choices), dim=1) for table in (logits, masks))
        self.parts = [Categorical(*pair) for pair in zip(*pairs, strict=True)]

    def log_probability(self, actions: Tensor) -> Tensor:
        return _total([part.log_probability(actions[:, at]) for at, part in enumerate(self.parts)])

    def entropy(self) -> Tensor:
        return _total([part.entropy() for part in self.parts])

    def barrier(self) -> Tensor:
        return _total([part.barrier() for part in self.parts])

    def divergence(self, other: Self) -> Tensor:
        return _total(
            [own.divergence(its) for own, its in zip(self.parts, other.parts, strict=True)]
        )

    def sample(self, rng: np.random.Generator) -> tuple[Array, Floats]:
        actions, logs = zip(*(part.sample(rng) for part in self.parts), strict=True)
        return np.stack(actions, axis=1, dtype=np.float32), np.sum(logs, axis=0)


class Gaussian:
    def __init__(self, outputs: Tensor, size: int) -> None:
        self.mean, self.log_spread = outputs[:, :size], outputs[:, size : 2 * size]

    def log_probability(self, actions: Tensor) -> Tensor:
        distance = (actions[:, : self.mean.shape[1]] - self.mean) / self.log_spread.exp()
        return (-distance.square() / 2 - self.log_spread - math.log(2 * math.pi) / 2).sum(dim=1)

    def entropy(self) -> Tensor:
        return (self.log_spread + math.log(2 * math.pi * math.e) / 2).sum(dim=1)

    def barrier(self) -> Tensor:
        return torch.zeros_like(self.mean[:, 0])

    def divergence(self, other: Self) -> Tensor:
        log_ratio = self.log_spread - other.log_spread
        distance = (self.mean - other.mean) / other.log_spread.exp()
        return (((2 * log_ratio).exp() + distance.square() - 1) / 2 - log_ratio).sum(dim=1)

    def sample(self, rng: np.random.Generator) -> tuple[Array, Floats]:
        noise = rng.standard_normal(self.mean.shape, np.float32)
        actions = self.mean + self.log_spread.exp() * self.mean.new_tensor(noise)
        return actions.numpy(force=True), self.log_probability(actions).numpy(force=True)


class ByPath:
    """A distribution of its own kind for each group of agents, with actions padded alike."""

    def __init__(self, blueprint: Blueprint, outputs: Tensor, masks: Tensor, agents: Ints) -> None:
        self.shape = len(agents), blueprint.action_size
        paths = np.take(blueprint.agent_paths, agents)
        self.rows = {int(path): np.flatnonzero(paths == path) for path in np.unique(paths)}
        self.order = np.argsort(np.concatenate(list(self.rows.values())))
        self.parts = {
            path: _for_path(blueprint.paths[path], outputs[rows], masks[rows])
            for path, rows in self.rows.items()
        }

    def log_probability(self, actions: Tensor) -> Tensor:
        parts = [
            self.parts[path].log_probability(actions[rows]) for path, rows in self.rows.items()
        ]
        return torch.cat(parts)[self.order]

    def entropy(self) -> Tensor:
        return torch.cat([part.entropy() for part in self.parts.values()])[self.order]

    def barrier(self) -> Tensor:
        return torch.cat([part.barrier() for part in self.parts.values()])[self.order]

    def divergence(self, other: Self) -> Tensor:
        parts = [part.divergence(other.parts[path]) for path, part in self.parts.items()]
        return torch.cat(parts)[self.order]

    def sample(self, rng: np.random.Generator) -> tuple[Array, Floats]:
        actions, logs = np.zeros(self.shape, np.float32), np.zeros(self.shape[0], np.float32)
        for path, rows in self.rows.items():
            chosen, logs[rows] = self.parts[path].sample(rng)
            actions[rows, : chosen.shape[1]] = chosen
        return actions, logs


def _for_path(path: Path, outputs: Tensor, masks: Tensor) -> Distribution:
    if path.choices:
        return Factored(outputs, masks, path.choices)
    return Gaussian(outputs, path.action_size)


def _total(terms: list[Tensor]) -> Tensor:
    return torch.stack(terms).sum(dim=0)
