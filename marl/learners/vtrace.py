"""Off-policy actor-critic with clipped importance weights (V-trace), as in IMPALA.

A copy of the network plays, and gets the learner's weights only now and then.
"""

from dataclasses import dataclass

import numpy as np
import torch

from envs.arrays import Floats
from marl.experience import Experience
from marl.learners.a2c import A2c
from marl.learners.learner import Setup
from marl.learners.policy_gradient import GradientSettings, PolicyGradient
from marl.learners.rollout_learner import Stage
from marl.returns import vtrace
from marl.settings import ranged


@dataclass(frozen=True)
class VtraceSettings(GradientSettings):
    """Actor-critic that corrects for stale play."""

    lag: int = ranged(4, 1, 10**9)
    """Updates between copies of the weights to the policy that plays."""
    clip: float = ranged(1.0, 0.01, 100.0)
    """The largest importance weight."""


class Vtrace(PolicyGradient):
    Settings = VtraceSettings
    resolved = staticmethod(A2c.resolved)

    def __init__(self, setup: Setup, given: VtraceSettings) -> None:
        super().__init__(setup, self.resolved(given, setup.game, setup.responding), lagging=True)

    def update(
        self, experience: Experience, stage: Stage, rng: np.random.Generator
    ) -> dict[str, float]:
        values, logs = self._appraise(experience)
        weights = np.exp(np.minimum(logs - experience.log_probabilities, 20))
        weights = weights.clip(max=self.settings.clip)
        gains = vtrace(experience.rewards, values, experience.following, weights, stage.discount)
        figures = self.ascend(experience, gains, values + gains, stage, rng)
        if (self.updates + 1) % self.settings.lag == 0:
            self.acting.load_state_dict(self.network.state_dict())
        return figures | {"importance_weight": float(weights.mean())}

    @torch.no_grad()
    def _appraise(self, experience: Experience) -> tuple[Floats, Floats]:
        """Return the learner's own values, and its log-probabilities of what was played."""
        network, decisions = self.network, experience.decisions()
        outputs = network.forward(decisions)
        policy = network.distribution(outputs, decisions)
        values = network.returns.mean + network.returns.spread * outputs.values
        logs = policy.log_probability(network.tensor(experience.actions))
        return values.numpy(force=True), logs.numpy(force=True)
