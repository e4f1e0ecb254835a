"""Model-based control: fit a neural model to all play so far, and play by planning with it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from envs.errors import UnsupportedError
from envs.game import Game
from envs.spec import GameSpec
from marl.experience import Experience
from marl.learners.learner import Setup
from marl.learners.rollout_learner import MAX_NORM, RolloutLearner, Stage
from marl.networks.dynamics import Dynamics
from marl.networks.optimiser import Optimiser
from marl.policies.planner import LEAST_EFFORT, MOST_EFFORT, Effort, Planner
from marl.replay import Replay
from marl.settings import NetworkSettings, filled, ranged

MAX_NUMBERS = 256
"""In a view, and in an action's code."""


@dataclass(frozen=True)
class CemSettings:
    """A learned dynamics model, and planning by the cross-entropy method."""

    envs: int | None = ranged(None, 1, 1 << 12)
    """Envs played side by side."""
    rollout: int = ranged(64, 1, 1 << 20)
    """The learner's decisions between fits of the model."""
    fit_steps: int = ranged(32, 1, 10_000)
    """Gradient steps after each rollout."""
    minibatch: int = ranged(256, 1, 1 << 16)
    """Replayed decisions in each gradient step."""
    replay: int = ranged(1 << 16, 16, 1 << 26)
    """How many of the latest decisions are kept."""
    learning_rate: float = ranged(5e-3, 0.0, 1.0)
    """The first rate; it falls to 3% of that as the budget is spent."""
    horizon: int = ranged(16, LEAST_EFFORT.horizon, MOST_EFFORT.horizon)
    """Decisions in a plan. Rewards beyond it count for nothing."""
    candidates: int = ranged(64, LEAST_EFFORT.candidates, MOST_EFFORT.candidates)
    """Plans imagined at a time; the best eighth shape the next draw."""
    refinements: int = ranged(2, LEAST_EFFORT.refinements, MOST_EFFORT.refinements)
    """Draws of plans for each decision."""

    @property
    def discount(self) -> float:
        """A plan's rewards all count alike."""
        return 1.0


class Cem(RolloutLearner):
    Settings = CemSettings

    @staticmethod
    def objection(spec: GameSpec, network: NetworkSettings) -> str | None:
        space = spec.agents[0].action_space
        bounded = isinstance(space, spaces.Box) and space.is_bounded()
        if not (spec.discrete or bounded) or any(a.action_space != space for a in spec.agents):
            return "one action space for all agents, which is Discrete or a bounded Box"
        if max(spec.observation_size, spaces.flatdim(space)) > MAX_NUMBERS:
            return f"at most {MAX_NUMBERS} observed numbers, and as many actions"
        if network != NetworkSettings(width=network.width, depth=network.depth):
            return "a plain network, with no options but width and depth"
        return None

    @staticmethod
    def resolved(settings: Any, game: Game, responding: bool, most_steps: int | None = None) -> Any:
        return filled(settings, envs=max(len(game.spec.sides), 4 // game.spec.slots))

    def __init__(self, setup: Setup, given: CemSettings) -> None:
        settings, spec = self.resolved(given, setup.game, setup.responding), setup.game.spec
        model = self._model = Dynamics(spec, setup.network.width, setup.network.depth, setup.seed)
        if setup.init is not None:
            if not isinstance(setup.init, Planner) or setup.init.model.shape != model.shape:
                raise UnsupportedError(
                    "cem can start only from a cem player with this run's network width and depth."
                )
            model.load_state_dict(setup.init.model.state_dict())
        self._optimiser = Optimiser(model.to(setup.device), MAX_NORM)
        self._replay = Replay(spec, 0, settings.replay)
        effort = Effort(settings.horizon, settings.candidates, settings.refinements)
        planner = Planner(model, effort)
        kept: dict[str, Any] = {"optimiser": self._optimiser, "replay": self._replay}
        super().__init__(setup, settings, planner, planner, model=model, **kept)
        self.rounds = 1  # Planning makes even a short rollout long.

    def update(
        self, experience: Experience, stage: Stage, rng: np.random.Generator
    ) -> dict[str, float]:
        settings, model, replay = self.settings, self._model, self._replay
        replay.add(experience._replace(memory=experience.memory[:, :0]))
        model.track(replay.sample(settings.minibatch, rng))
        for _ in range(settings.fit_steps):
            loss = model.loss(replay.sample(settings.minibatch, rng))
            self._optimiser.step(loss, stage.rate)
        return {"model_loss": loss.item()}
