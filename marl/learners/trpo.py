"""Trust region policy optimisation: the best step along the natural gradient within a KL bound.

The critic is a network of its own, since fitting a shared trunk would move the policy too.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from envs.arrays import Array, Floats
from envs.game import Game
from envs.spec import GameSpec
from marl.experience import Experience
from marl.learners.learner import Setup
from marl.learners.policy_gradient import BonusSettings, barrier_for, bonus_at
from marl.learners.rollout_learner import (
    MAX_NORM,
    NOT_RECURRENT,
    TRACKED_ROWS,
    RolloutLearner,
    Stage,
    sized,
    standardised,
)
from marl.learners.starting import first_network
from marl.networks.distributions import Distribution
from marl.networks.natural_gradient import conjugate_gradient, fisher
from marl.networks.network import load_weights, weights_of
from marl.networks.optimiser import Optimiser, flat_gradient, flatten
from marl.networks.policy import NetworkPolicy
from marl.policy import Decisions
from marl.returns import OPEN, advantages
from marl.settings import NetworkSettings, filled, ranged

FISHER_ROWS = 1024
CRITIC_STEPS = 8
BACKTRACKS, SHRINK = 12, 0.8


@dataclass(frozen=True)
class TrpoSettings(BonusSettings):
    """Trust region policy optimisation."""

    learning_rate: float | None = ranged(None, 0.0, 1.0)
    """The critic's first rate; it falls to 3% of that as the budget is spent."""
    max_kl: float = ranged(0.01, 1e-6, 10.0)
    """The bound on an update's mean KL divergence, over the decisions of its rollout."""
    damping: float = ranged(0.1, 1e-6, 100.0)
    """Added to the diagonal of the Fisher matrix."""
    solver_steps: int = ranged(10, 1, 1000)
    """Conjugate gradient steps toward the natural gradient."""
    gae_lambda: float = ranged(0.9, 0.0, 1.0)
    """How far advantages look ahead before trusting the critic."""


class Trpo(RolloutLearner):
    Settings = TrpoSettings

    @staticmethod
    def objection(spec: GameSpec, network: NetworkSettings) -> str | None:
        return NOT_RECURRENT if network.recurrent else None

    @staticmethod
    def resolved(settings: Any, game: Game, responding: bool, most_steps: int | None = None) -> Any:
        settings = sized(
            settings, game, most_steps, 8192 if game.compiled else 1024, run=32, least=512
        )
        return filled(settings, learning_rate=5e-3, barrier=barrier_for(game, responding))

    def __init__(self, setup: Setup, given: TrpoSettings) -> None:
        self._network, self._critic = first_network(setup), first_network(setup)
        self._weights, self._optimiser = flatten(self._network), Optimiser(self._critic, MAX_NORM)
        policy = NetworkPolicy(self._network)
        super().__init__(
            setup,
            self.resolved(given, setup.game, setup.responding),
            policy,
            policy,
            network=self._network,
            critic=self._critic,
            optimiser=self._optimiser,
        )

    def update(
        self, experience: Experience, stage: Stage, rng: np.random.Generator
    ) -> dict[str, float]:
        values = NetworkPolicy(self._critic).values(experience.decisions())
        horizon = stage.discount, self.settings.gae_lambda
        gains = advantages(experience.rewards, values, experience.following, *horizon)
        rows = rng.permutation(np.flatnonzero(experience.following != OPEN))
        decisions, returns, gains = (
            experience.decisions().rows(rows),
            (values + gains)[rows],
            gains[rows],
        )
        gains = (gains - gains.mean()) / (gains.std() + 1e-8)
        figures = self._improve(decisions, experience.actions[rows], gains, stage)
        return figures | {"value_loss": self._fit_critic(decisions, returns, stage)}

    def _improve(
        self, decisions: Decisions, actions: Array, gains: Floats, stage: Stage
    ) -> dict[str, float]:
        """Maximise mean(π/π_old A) and a bonus, subject to mean KL(π_old ‖ π) ≤ max_kl."""
        settings, network, weights = self.settings, self._network, self._weights
        taken, advantage = network.tensor(actions), network.tensor(gains)
        with torch.no_grad():
            old = self._policy_at(decisions)
            old_logs = old.log_probability(taken)

        def measure() -> tuple[Tensor, float]:
            new = self._policy_at(decisions)
            surrogate = ((new.log_probability(taken) - old_logs).exp() * advantage).mean()
            return surrogate + bonus_at(stage, settings).of(new), old.divergence(new).mean().item()

        # New observation statistics move the policy too, so they must fit within the bound.
        untracked = weights_of(network)
        network.track(decisions.rows(slice(TRACKED_ROWS)))
        objective, kl = measure()
        if not kl <= settings.max_kl / 2:
            load_weights(network, untracked)
            objective, kl = measure()

        gradient, some = flat_gradient(objective, network), decisions.rows(slice(FISHER_ROWS))
        product = fisher(network, weights, lambda: self._policy_at(some), settings.damping)
        direction = conjugate_gradient(product, gradient, settings.solver_steps)
        curvature = float(direction @ product(direction))
        if curvature > 0:
            step = direction * math.sqrt(2 * settings.max_kl / curvature)
            kl = self._line_search(step, measure, objective.item()) or kl
        return {"kl": kl, "entropy": old.entropy().mean().item()}

    @torch.no_grad()
    def _line_search(
        self, step: Tensor, measure: Callable[[], tuple[Tensor, float]], to_beat: float
    ) -> float | None:
        """Shrink the step until it gains within the bound, and return its KL. Else take none."""
        start = self._weights.clone()
        for backtracks in range(BACKTRACKS):
            self._weights.copy_(start + SHRINK**backtracks * step)
            objective, kl = measure()
            if kl <= self.settings.max_kl and objective > to_beat:
                return kl
        self._weights.copy_(start)
        return None

    def _fit_critic(self, decisions: Decisions, returns: Floats, stage: Stage) -> float:
        critic, losses = self._critic, []
        critic.track(decisions.rows(slice(TRACKED_ROWS)))
        critic.returns.follow(critic.tensor(returns), critic.value_heads())
        targets = critic.tensor(standardised(critic, returns))
        for rows in np.array_split(np.arange(len(returns)), min(CRITIC_STEPS, len(returns))):
            values = critic.forward(decisions.rows(rows)).values
            loss = torch.nn.functional.mse_loss(values, targets[rows])
            self._optimiser.step(loss, stage.rate)
            losses.append(loss.item())
        return sum(losses) / len(losses)

    def _policy_at(self, decisions: Decisions) -> Distribution:
        return self._network.distribution(self._network.forward(decisions), decisions)
