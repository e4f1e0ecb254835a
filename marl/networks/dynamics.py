"""A learned model of one agent's world, in which any other agents are part of the scenery."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn
from torch.nn import functional

from envs.arrays import Array, Floats, Ints
from envs.spec import GameSpec
from marl.networks.dense import LINEAR, RELU, Layer, dense, matrix
from marl.networks.network import seeded
from marl.networks.normaliser import LIMIT, Moments
from marl.replay import Transitions

SMALLEST_SPREAD = 1e-3


class Dynamics(nn.Module):
    """From a view, an action's code and the role: the view's change, the reward, and the end.

    A Discrete action's code is one-hot, and a Box's runs from −1 to 1 between its bounds.
    """

    def __init__(self, spec: GameSpec, width: int, depth: int, seed: int = 0) -> None:
        super().__init__()
        self.shape, self.discrete = {"width": width, "depth": depth}, spec.discrete
        space: Any = spec.agents[0].action_space
        self.code_size = int(spaces.flatdim(space))
        if not self.discrete:
            low, high = space.low.ravel(), space.high.ravel()
            self._centre, self._reach = (low + high) / 2, (high - low) / 2
        roles = [spec.roles.index(agent.role) for agent in spec.agents]
        self._roles = np.eye(len(spec.roles), dtype=np.float32)[roles, 1:]
        size = spec.observation_size
        sizes = size + self.code_size + self._roles.shape[1], *[width] * depth, size + 2
        with seeded(seed):
            self.matrices = nn.ParameterList(matrix(*pair) for pair in pairwise(sizes))
        self._layers = list(map(Layer, self.matrices, [*[RELU] * depth, LINEAR]))
        self.views, self.outcomes = Moments(size), Moments(size + 1)

    def actions_of(self, codes: Floats) -> Array:
        if self.discrete:
            return np.asarray(codes.argmax(axis=1), np.int32)
        return np.asarray(self._centre + self._reach * codes, np.float32)

    def codes_of(self, actions: Array) -> Floats:
        if self.discrete:
            return np.asarray(actions[:, None] == np.arange(self.code_size), np.float32)
        return np.asarray((actions - self._centre) / np.maximum(self._reach, 1e-12), np.float32)

    def track(self, drawn: Transitions) -> None:
        """Update the units in which views are read and outcomes are predicted."""
        self.views.update(self._tensor(drawn.before.observations))
        self.outcomes.update(self._outcomes(drawn))
        for moments in self.views, self.outcomes:
            moments.spread.clamp_(min=SMALLEST_SPREAD)

    def loss(self, drawn: Transitions) -> Tensor:
        """The squared error of changes and rewards, and the cross-entropy of endings."""
        views = (self._tensor(drawn.before.observations) - self.views.mean) / self.views.spread
        others = self.codes_of(drawn.actions), self._roles[drawn.before.agents]
        outputs, ended = self._predict(views, *map(self._tensor, others)), self._tensor(drawn.ended)
        targets = (self._outcomes(drawn) - self.outcomes.mean) / self.outcomes.spread
        errors = (outputs[:, :-1] - targets).square()
        return (
            (errors[:, :-1].mean(dim=1) * (1 - ended)).mean()
            + errors[:, -1].mean()
            + functional.binary_cross_entropy_with_logits(outputs[:, -1], ended)
        )

    @torch.inference_mode()
    def returns(self, observations: Array, agents: Ints, plans: Floats) -> Floats:
        """Imagine (horizon, M, P, code) plans from M views, and return their (M, P) returns."""
        count, mean, spread = plans.shape[2], self.outcomes.mean, self.outcomes.spread
        views = (self._tensor(observations.repeat(count, 0)) - self.views.mean) / self.views.spread
        roles = self._tensor(self._roles[agents].repeat(count, 0))
        drift, scale = mean[:-1] / self.views.spread, spread[:-1] / self.views.spread
        total, going = views.new_zeros(len(views)), views.new_ones(len(views))
        for codes in self._tensor(plans).flatten(1, 2):
            outputs = self._predict(views, codes, roles)
            total.addcmul_(going, mean[-1] + spread[-1] * outputs[:, -2])
            going *= outputs[:, -1].neg().sigmoid_()
            views.addcmul_(outputs[:, :-2], scale).add_(drift)
        return total.view(-1, count).numpy(force=True)

    def _predict(self, views: Tensor, codes: Tensor, roles: Tensor) -> Tensor:
        return dense(torch.cat([views.clamp(-LIMIT, LIMIT), codes, roles], dim=1), self._layers)

    def _outcomes(self, drawn: Transitions) -> Tensor:
        changes = self._tensor(drawn.after.observations) - self._tensor(drawn.before.observations)
        return torch.cat([changes, self._tensor(drawn.rewards)[:, None]], dim=1)

    def _tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.views.mean.device)
