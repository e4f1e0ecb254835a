"""The gradient step that REINFORCE, A2C and V-trace share. They differ in their advantages."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn.functional import mse_loss

from envs.arrays import Floats
from envs.game import Game
from marl.learners.learner import Setup
from marl.learners.rollout_learner import MAX_NORM, RolloutLearner, RolloutSettings, Stage
from marl.learners.starting import first_network
from marl.minibatches import minibatches
from marl.networks.distributions import Distribution
from marl.networks.network import Network
from marl.networks.optimiser import Optimiser
from marl.networks.policy import NetworkPolicy
from marl.rollout import Experience
from marl.settings import filled, ranged

VALUE_WEIGHT = 0.25
TRACKED_ROWS = 2048


@dataclass(frozen=True)
class GradientSettings(RolloutSettings):
    barrier: float | None = ranged(None, 0.0, 10.0)
    """The first weight of a log-barrier that keeps every legal action in play."""
    entropy: float = ranged(0.0, 0.0, 10.0)
    """The first weight of an entropy bonus. Both weights fall with the learning rate."""


def gradient_defaults(settings: Any, game: Game, responding: bool) -> Any:
    """A rival who adapts punishes a policy that settles early, so duels get a high barrier."""
    wary = game.spec.setting == "adversarial" and not responding
    return filled(
        settings, learning_rate=1e-2 if game.compiled else 5e-3, barrier=0.2 if wary else 0.02
    )


def exploration_bonus(policy: Distribution, settings: Any, stage: Stage) -> torch.Tensor:
    bonus: torch.Tensor = policy.barrier().mean() * (-settings.barrier * stage.cooling)
    if settings.entropy:
        bonus += policy.entropy().mean() * (settings.entropy * stage.cooling)
    return bonus


def standardised(network: Network, returns: Floats) -> torch.Tensor:
    """Return value targets in the units of the network's value head."""
    scale = network.returns
    return network.tensor((returns - float(scale.mean)) / float(scale.spread))


class PolicyGradient(RolloutLearner):
    """Ascends A log π(a) − c (V − G)² and a bonus, with A scaled to a mean square of 1."""

    def __init__(self, setup: Setup, settings: Any, lagging: bool = False) -> None:
        """If `lagging`, a copy of the network plays, and the subclass keeps it up to date."""
        self.network = first_network(setup)
        self.acting = copy.deepcopy(self.network) if lagging else self.network
        self._optimiser = Optimiser(self.network, MAX_NORM)
        super().__init__(
            setup,
            settings,
            NetworkPolicy(self.network),
            NetworkPolicy(self.acting),
            network=self.network,
            optimiser=self._optimiser,
            **({"acting": self.acting} if lagging else {}),
        )

    def ascend(
        self,
        experience: Experience,
        gains: Floats,
        returns: Floats | None,
        stage: Stage,
        rng: np.random.Generator,
    ) -> dict[str, float]:
        """Take one step on a whole rollout. Without `returns`, no values are learned."""
        network = self.network
        ((rows, starts),) = minibatches(
            experience, len(gains), network.blueprint.settings.recurrent, rng
        )
        decisions, gains = experience.decisions().rows(rows), gains[rows]
        if stage.rescaling:
            network.track(decisions.rows(slice(TRACKED_ROWS)))
            if returns is not None:
                network.returns.follow(network.tensor(returns[rows]), network.value_heads())

        outputs = network.forward(decisions, starts)
        policy = network.distribution(outputs, decisions)
        logs = policy.log_probability(network.tensor(experience.actions[rows]))
        if returns is not None:  # A young critic is off by much the same amount everywhere.
            gains -= gains.mean() if len(gains) > 1 else 0
        weights = gains / (np.sqrt(gains @ gains * len(gains)) + 1e-8)
        gain = logs @ network.tensor(weights) + exploration_bonus(policy, self.settings, stage)
        figures = {"entropy": policy.entropy().mean().item()} if stage.rescaling else {}
        if returns is None:
            self._optimiser.step(-gain, stage.rate)
            return figures
        value_loss = mse_loss(outputs.values, standardised(network, returns[rows]))
        self._optimiser.step(VALUE_WEIGHT * value_loss - gain, stage.rate)
        return figures | {"value_loss": value_loss.item()}
