"""The pieces of a network: each path's own ends, and the trunk that paths share."""

from itertools import pairwise

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from envs.arrays import Bools
from envs.spec import Agent
from marl.networks.blueprint import Path
from marl.networks.dense import matrix
from marl.networks.encoders import Encoder, make_encoder
from marl.settings import NetworkSettings


class Ends(nn.Module):
    """The input and output layers of one path."""

    centre: Tensor
    reach: Tensor

    def __init__(self, path: Path, settings: NetworkSettings, role_inputs: int) -> None:
        super().__init__()
        self.path, width = path, settings.width
        self.encoders: list[Encoder] = [make_encoder(part, width) for part in path.parts]
        self.layers, self.spans = nn.ModuleList(self.encoders), [part.span for part in path.parts]
        frame, action = (
            sum(one.size for one in self.encoders),
            sum(path.choices) or path.action_size,
        )
        self.first = matrix(frame + settings.stack * (frame + action) + role_inputs, width)
        self.head = matrix(width, 1 + action)
        sizes = [len(self.first) - 1, *[width] * settings.depth, 1] * settings.separate_critic
        self.critic = nn.ParameterList(matrix(*pair) for pair in pairwise(sizes))
        with torch.no_grad():  # Values start at zero, and play nearly uniform.
            self.value_head().zero_()
            self.head.mul_(0.01)
        if not path.choices:
            self.log_spread = nn.Parameter(torch.full((action,), -0.5))
            self.register_buffer("centre", torch.zeros(action))
            self.register_buffer("reach", torch.ones(action))

    def value_head(self) -> Tensor:
        last: Tensor = self.critic[-1] if self.critic else self.head
        return last.detach()[:, :1]

    def prepare(self, agent: Agent, normalise: bool) -> None:
        """Fit the input and output scales to an agent's spaces."""
        flat = spaces.flatten_space(agent.observation_space)
        assert isinstance(flat, spaces.Box)
        bounds = torch.tensor(np.abs(np.array([flat.low, flat.high], np.float64)).max(axis=0))
        for span, encoder in zip(self.spans, self.encoders, strict=True):
            encoder.prepare(bounds[span], normalise)
        if isinstance(box := agent.action_space, spaces.Box):
            low, high = (torch.tensor(bound.ravel()).double() for bound in (box.low, box.high))
            bounded, nearest = (
                (high - low < 1e6) & (high > low),
                torch.zeros_like(low).clamp(low, high),
            )
            self.centre.copy_(torch.where(bounded, (low + high) / 2, nearest))
            self.reach.copy_(torch.where(bounded, (high - low) / 2, 1))

    def encode(self, flat: Tensor) -> list[Tensor]:
        return [
            one.forward(flat[:, span]) for span, one in zip(self.spans, self.encoders, strict=True)
        ]

    def decode(self, outputs: Tensor) -> Tensor:
        """Return the value, and then the logits or a Gaussian in the action's units."""
        if self.path.choices:
            return outputs
        means = self.centre + self.reach * outputs[:, 1:]
        log_spreads = (self.log_spread + self.reach.log()).expand_as(means)
        return torch.cat([outputs[:, :1], means, log_spreads], dim=1)


class Trunk(nn.Module):
    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        width = settings.width
        self.matrices = nn.ParameterList(matrix(width, width) for _ in range(settings.depth - 1))
        self.core = nn.GRU(width, width) if settings.recurrent else None

    def recur(self, features: Tensor, hidden: Tensor, starts: Bools | None) -> Tensor:
        """Return the state after each row. A run of rows begins from the `hidden` at its start."""
        assert self.core is not None
        starts = np.ones(len(features), np.bool_) if starts is None else starts
        runs, firsts = np.cumsum(starts) - 1, np.flatnonzero(starts)
        times = np.arange(len(starts)) - firsts[runs]
        padded = features.new_zeros(times.max() + 1, len(firsts), features.shape[1])
        padded[times, runs] = features
        states: Tensor = self.core(padded, hidden[firsts][None])[0]
        return states[times, runs]
