"""The gradient step that REINFORCE, A2C and V-trace share. They differ in their advantages."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from envs.arrays import Floats
from envs.game import Game
from marl.experience import Experience
from marl.learners.learner import Setup
from marl.learners.policy_slopes import Bonus, add_value_slopes, policy_slopes
from marl.learners.rollout_learner import (
    MAX_NORM,
    TRACKED_ROWS,
    RolloutLearner,
    RolloutSettings,
    Stage,
    standardised,
)
from marl.learners.starting import first_network
from marl.minibatches import minibatches
from marl.networks.descent import Descent
from marl.networks.policy import NetworkPolicy
from marl.returns import OPEN
from marl.settings import Method, filled, ranged


@dataclass(frozen=True)
class BonusSettings(RolloutSettings):
    barrier: float | None = ranged(None, 0.0, 10.0)
    """The first weight of a log-barrier that keeps every legal action in play."""
    entropy: float = ranged(0.0, 0.0, 10.0)
    """The first weight of an entropy bonus. Both weights fall with the learning rate."""


@dataclass(frozen=True)
class GradientSettings(BonusSettings):
    optimiser: Method = "soap"
    """soap learns more from each gradient step, and adam takes them sooner."""


def barrier_for(game: Game, responding: bool) -> float:
    """A rival who adapts punishes a policy that settles early, so duels get a high barrier."""
    return 0.2 if game.spec.setting == "adversarial" and not responding else 0.02


def gradient_defaults(settings: Any, game: Game, responding: bool, soap_rate: float) -> Any:
    rate = soap_rate if settings.optimiser == "soap" else 2e-3
    return filled(settings, learning_rate=rate, barrier=barrier_for(game, responding))


def bonus_at(stage: Stage, settings: Any) -> Bonus:
    return Bonus(settings.barrier * stage.cooling, settings.entropy * stage.cooling)


class PolicyGradient(RolloutLearner):
    """Ascends A log π(a) − c (V − G)² and a bonus, with A scaled to a mean square of 1."""

    def __init__(self, setup: Setup, settings: Any, lagging: bool = False) -> None:
        """If `lagging`, a copy of the network plays, and the subclass keeps it up to date."""
        self.network = first_network(setup)
        self.acting = copy.deepcopy(self.network) if lagging else self.network
        self._descent = Descent(self.network, settings.optimiser, MAX_NORM)
        super().__init__(
            setup,
            settings,
            NetworkPolicy(self.network),
            NetworkPolicy(self.acting),
            viewpoint=None,
            network=self.network,
            optimiser=self._descent.optimiser,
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
        network, rows, starts = self.network, np.flatnonzero(experience.following != OPEN), None
        if network.blueprint.settings.recurrent:
            ((rows, starts),) = minibatches(experience, len(rows), True, rng)
        decisions, gains = experience.decisions().rows(rows), gains[rows]
        if stage.rescaling:
            network.track(decisions.rows(slice(TRACKED_ROWS)))
            if returns is not None:
                network.returns.follow(network.tensor(returns[rows]), network.value_heads())
        if returns is not None and len(rows) > 1:
            gains -= gains.sum() / len(rows)  # A young critic is off by much the same everywhere.
        gains /= np.sqrt(gains @ gains / len(rows)) + 1e-8

        outputs, gradient_of = self._descent.outputs(decisions, starts)
        actions, bonus = experience.actions[rows], bonus_at(stage, self.settings)
        slopes, entropy, _ = policy_slopes(network, outputs, decisions, actions, gains, bonus)
        figures = {"entropy": entropy}
        if returns is not None:
            figures["value_loss"] = add_value_slopes(
                slopes, outputs, standardised(network, returns[rows])
            )
        self._descent.optimiser.descend(gradient_of(slopes), stage.rate)
        return figures
