"""REINFORCE: play whole episodes, and step along G ∇log π, less a learned baseline if asked."""

from collections.abc import Callable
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
from marl.learners.rollout_learner import ROLLOUT_BYTES, Stage, most_rows, sized
from marl.opponents import Episodes
from marl.returns import advantages
from marl.settings import filled, ranged

LONGEST_ROLLOUT = 1 << 18


@dataclass(frozen=True)
class ReinforceSettings(GradientSettings):
    """Monte Carlo policy gradient."""

    envs: int | None = ranged(None, 1, 1 << 20)
    """Episodes in each update, played side by side."""
    rollout: int | None = ranged(None, 1, 1 << 24)
    """The most decisions between updates; longer episodes are learned from in pieces."""
    baseline: bool = True
    """Subtract a learned value from each return."""


class Reinforce(PolicyGradient):
    Settings = ReinforceSettings
    restarts = False

    @staticmethod
    def resolved(settings: Any, game: Game, responding: bool, most_steps: int | None = None) -> Any:
        spec = game.spec
        length = spec.episode_steps or (8 if spec.turn_based or spec.perfect_recall else 64)
        usual = sized(
            ReinforceSettings(), game, most_steps, 4096 if game.compiled else 128, round(length)
        )
        settings = filled(
            settings,
            envs=usual.envs,
            rollout=min(LONGEST_ROLLOUT, most_rows(spec, ROLLOUT_BYTES)),
            discount=usual.discount,
        )
        return gradient_defaults(settings, game, responding, 1e-2)

    def __init__(self, setup: Setup, given: ReinforceSettings) -> None:
        super().__init__(setup, self.resolved(given, setup.game, setup.responding))
        self._alive = self.batch.reset().alive  # Every step overwrites it in place.

    def play(
        self, rng: np.random.Generator, enough: Callable[[int], bool]
    ) -> tuple[Experience, Episodes, int]:
        """Play one episode in each env. One that is over idles, which counts as no steps."""
        if not self._alive.any():
            self.batch.reset()
        steps = int(self._alive.any(axis=1).sum())

        def over(_: int) -> bool:
            nonlocal steps
            playing = int(self._alive.any(axis=1).sum())
            if not playing or enough(steps):
                return True
            steps += playing
            return False

        experience, episodes, _ = super().play(rng, over)
        return experience, episodes, steps

    def update(
        self, experience: Experience, stage: Stage, rng: np.random.Generator
    ) -> dict[str, float]:
        baselines = experience.values * self.settings.baseline
        gains = advantages(experience.rewards, baselines, experience.following, stage.discount, 1.0)
        returns = baselines + gains if self.settings.baseline else None
        return self.ascend(experience, gains, returns, stage, rng)
