"""Critics that see more than one agent does. They serve training, and are not part of a player."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot

from envs.arrays import Array, Floats, Ints
from envs.errors import UnsupportedError
from envs.spec import GameSpec
from marl.networks.dense import LINEAR, NORMED_RELU, RELU, Layer, dense, matrix
from marl.networks.network import RETURNS_KEPT, load_weights, seeded, weights_of
from marl.networks.normaliser import Moments, Normaliser
from marl.networks.optimiser import Optimiser
from marl.returns import advantages
from marl.rollout import Experience
from marl.state import State, nested, part

MAX_INPUTS = 1 << 16


class CentralCritic(nn.Module):
    """V(every agent's view, agent), as in MAPPO.

    If `counterfactual`, as in COMA: Q(every view, the others' actions, agent, own action).
    """

    def __init__(
        self, spec: GameSpec, counterfactual: bool, width: int, seed: int, device: str
    ) -> None:
        super().__init__()
        self.agents, self.choices = len(spec.agents), spec.mask_size * counterfactual
        views = self.agents * spec.observation_size
        if counterfactual and (spec.turn_based or not spec.discrete):
            raise UnsupportedError("A counterfactual critic needs simultaneous, Discrete actions.")
        if views > MAX_INPUTS:
            raise UnsupportedError(
                f"A central critic would read {views:,} numbers, over the limit of {MAX_INPUTS:,}."
            )
        self.normaliser, self.returns = Normaliser(views), Moments(1, RETURNS_KEPT)
        self.normaliser.activate(torch.tensor(spec.observation_dtype != np.int8))
        with seeded(seed):
            sizes = views + self.agents * (1 + self.choices), width, width, self.choices or 1
            self.matrices = nn.ParameterList(matrix(*pair) for pair in pairwise(sizes))
        self.device = device
        self.optimiser = Optimiser(self.to(device), max_norm=1.0)

    def forward(self, inputs: Tensor) -> Tensor:
        return dense(inputs, list(map(Layer, self.matrices, (NORMED_RELU, RELU, LINEAR))))

    def advantages(
        self,
        experience: Experience,
        probabilities: Floats | None,
        minibatches: list[Ints],
        rate: float,
        discount: float,
        gae_lambda: float,
    ) -> Floats:
        """Fit the critic to a rollout, and return each decision's advantage.

        The counterfactual advantage is Q(a) − Σ π(b) Q(b), with the others' actions held fixed.
        """
        views = torch.as_tensor(experience.all_observations, device=self.device).flatten(1).float()
        self.normaliser.update(views)
        inputs, taken = self._inputs(self.normaliser(views), experience)
        values = self._values(inputs).gather(1, taken)[:, 0].numpy(force=True)
        gains = advantages(experience.rewards, values, experience.following, discount, gae_lambda)
        targets = torch.as_tensor(values + gains, device=self.device)[:, None]
        self.returns.update(targets[np.concatenate(minibatches)])
        targets = (targets - self.returns.mean) / self.returns.spread
        for rows in minibatches:
            errors = self(inputs[rows]).gather(1, taken[rows]) - targets[rows]
            self.optimiser.step(errors.square().mean(), rate)
        if probabilities is None:
            return gains
        table = self._values(inputs)
        own = table.gather(1, taken)[:, 0].numpy(force=True)
        return np.asarray(own - (probabilities * table.numpy(force=True)).sum(axis=1))

    def state(self) -> State:
        return nested(weights=weights_of(self), optimiser=self.optimiser.state())

    def restore(self, state: Mapping[str, Array]) -> None:
        load_weights(self, part(state, "weights"))
        self.optimiser.restore(part(state, "optimiser"))

    def _inputs(self, views: Tensor, experience: Experience) -> tuple[Tensor, Tensor]:
        """Return the critic's inputs, and which of its outputs each decision took."""
        own = one_hot(torch.as_tensor(experience.agents, device=self.device).long(), self.agents)
        if not self.choices:
            return torch.cat([views, own], dim=1), torch.zeros_like(own[:, :1])
        actions = torch.as_tensor(experience.all_actions, device=self.device).long()
        others = one_hot(actions, self.choices) * (1 - own[:, :, None])
        return torch.cat([views, own, others.flatten(1)], dim=1), (actions * own).sum(1, True)

    @torch.no_grad()
    def _values(self, inputs: Tensor) -> Tensor:
        return torch.addcmul(self.returns.mean, self(inputs), self.returns.spread)
