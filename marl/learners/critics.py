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
from marl.experience import Experience
from marl.networks.dense import LINEAR, NORMED_RELU, RELU, Layer, dense, matrix
from marl.networks.network import load_weights, seeded, weights_of
from marl.networks.normaliser import Normaliser, ReturnScale
from marl.networks.optimiser import Optimiser
from marl.returns import advantages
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
        self.normaliser, self.returns = Normaliser(views), ReturnScale()
        self.normaliser.active.copy_(torch.tensor(spec.observation_dtype != np.int8))
        with seeded(seed):
            sizes = views + self.agents * (1 + self.choices), width, width, 1 + self.choices
            self.matrices = nn.ParameterList(matrix(*pair) for pair in pairwise(sizes))
        self.matrices[-1].detach().zero_()
        self.device = device
        self.optimiser = Optimiser(self.to(device), max_norm=1.0)

    def forward(self, inputs: Tensor) -> Tensor:
        """Action values share their first term, so what the others did is learned only once."""
        terms = dense(inputs, list(map(Layer, self.matrices, (NORMED_RELU, RELU, LINEAR))))
        return terms[:, :1] + terms[:, 1:] if self.choices else terms

    def advantages(
        self,
        experience: Experience,
        probabilities: Floats | None,
        minibatches: list[Ints],
        rate: float,
        discount: float,
        gae_lambda: float,
    ) -> Floats:
        """Return each decision's advantage, and then fit the critic to the rollout.

        The counterfactual advantage is the λ-return less Σ π(b) Q(b), with the others' actions held
        fixed. Taking Q(a) for the λ-return would pass a young critic's errors on to the policy.
        """
        views = torch.as_tensor(experience.all_observations, device=self.device).flatten(1).float()
        self.normaliser.update(views)
        inputs, taken = self._inputs(self.normaliser(views), experience)
        table = self._values(inputs)
        values = table.gather(1, taken)[:, 0].numpy(force=True)
        returns = values + advantages(
            experience.rewards, values, experience.following, discount, gae_lambda
        )
        baselines = (
            values
            if probabilities is None
            else (probabilities * table.numpy(force=True)).sum(axis=1)
        )

        targets, head = (
            torch.as_tensor(returns, device=self.device)[:, None],
            self.matrices[-1].detach(),
        )
        self.returns.follow(targets[np.concatenate(minibatches), 0], [head[:, :1]], [head[:, 1:]])
        targets = (targets - self.returns.mean) / self.returns.spread
        for rows in minibatches:
            errors = self(inputs[rows]).gather(1, taken[rows]) - targets[rows]
            self.optimiser.step(errors.square().mean(), rate)
        return np.asarray(returns - baselines)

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
