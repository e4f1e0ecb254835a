"""Advantage actor-critic: one policy gradient step on each short rollout."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from envs.game import Game
from marl.experience import Experience
from marl.learners.learner import Setup
from marl.learners.policy_gradient import (
    GradientSettings,
    PolicyGradient,
    gradient_defaults,
)
from marl.learners.rollout_learner import Stage, sized
from marl.returns import advantages
from marl.settings import ranged


@dataclass(frozen=True)
class A2cSettings(GradientSettings):
    """Advantage actor-critic."""

    gae_lambda: float = ranged(1.0, 0.0, 1.0)
    """How far advantages look ahead before trusting the critic; 1 is to the rollout's end."""


class A2c(PolicyGradient):
    Settings = A2cSettings

    @staticmethod
    def resolved(settings: Any, game: Game, responding: bool, most_steps: int | None = None) -> Any:
        rollout, rate = (2048, 1e-2) if game.compiled else (128, 4e-3)
        run = 8 if game.spec.turn_based or game.spec.perfect_recall else 32
        settings = sized(settings, game, most_steps, rollout, run)
        return gradient_defaults(settings, game, responding, rate)

    def __init__(self, setup: Setup, given: A2cSettings) -> None:
        super().__init__(setup, self.resolved(given, setup.game, setup.responding))

    def update(
        self, experience: Experience, stage: Stage, rng: np.random.Generator
    ) -> dict[str, float]:
        values, horizon = experience.values, (stage.discount, self.settings.gae_lambda)
        gains = advantages(experience.rewards, values, experience.following, *horizon)
        return self.ascend(experience, gains, values + gains, stage, rng)
