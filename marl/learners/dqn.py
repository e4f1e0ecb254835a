"""Deep Q-learning, with a replay memory, a target network and ε-greedy exploration.

The network's two heads make a duelling Q(s, a) = V(s) + A(s, a) − max A(s, ·). So V is the best
action's value, and the greedy policy is the one that takes the largest of the logits A.
"""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from envs.arrays import Bools, Floats, Ints
from envs.game import Game
from envs.spec import GameSpec
from marl.learners.learner import Report, Setup
from marl.learners.policy_gradient import TRACKED_ROWS, standardised
from marl.learners.rollout_learner import (
    MAX_NORM,
    NOT_RECURRENT,
    RolloutLearner,
    RolloutSettings,
    Stage,
    most_rows,
    sized,
)
from marl.learners.starting import first_network
from marl.networks import history
from marl.networks.network import Network
from marl.networks.optimiser import Optimiser
from marl.networks.policy import NetworkPolicy
from marl.policy import Decisions
from marl.replay import Replay
from marl.rollout import Choice, Experience
from marl.sampling import sample
from marl.settings import NetworkSettings, filled, ranged

REPLAY_BYTES = 1 << 27


@dataclass(frozen=True)
class DqnSettings(RolloutSettings):
    """Deep Q-learning."""

    fit_steps: int = ranged(8, 1, 10_000)
    """Gradient steps after each rollout."""
    minibatch: int | None = ranged(None, 1, 1 << 16)
    """Replayed decisions in each gradient step."""
    replay: int | None = ranged(None, 16, 1 << 26)
    """How many of the latest decisions are kept."""
    target_period: int = ranged(2, 1, 10**9)
    """Rollouts between copies of the weights to the target network."""
    exploration: float = ranged(0.05, 0.0, 1.0)
    """The final chance of a random action."""
    exploring_share: float = ranged(0.2, 0.0, 1.0)
    """The share of the budget over which that chance falls from 1."""


class Dqn(RolloutLearner):
    Settings = DqnSettings

    @staticmethod
    def objection(spec: GameSpec, network: NetworkSettings) -> str | None:
        if not spec.discrete:
            return "Discrete actions"
        return NOT_RECURRENT if network.recurrent else None

    @staticmethod
    def resolved(settings: Any, game: Game, responding: bool, most_steps: int | None = None) -> Any:
        settings = sized(settings, game, most_steps, 2048 if game.compiled else 64, run=8)
        return filled(
            settings,
            minibatch=512 if game.compiled else 128,
            replay=min(1 << 17, most_rows(game.spec, REPLAY_BYTES)),
            learning_rate=2e-3,
        )

    def __init__(self, setup: Setup, given: DqnSettings) -> None:
        settings = self.resolved(given, setup.game, setup.responding)
        network = self._network = first_network(setup)
        self._target = NetworkPolicy(copy.deepcopy(network))
        self._optimiser, self._explorer = Optimiser(network, MAX_NORM), _Explorer(network)
        self._replay = Replay(setup.game.spec, network.blueprint.memory_size, settings.replay)
        super().__init__(
            setup,
            settings,
            NetworkPolicy(network, greedy=True),
            self._explorer,
            network=network,
            target=self._target.network,
            optimiser=self._optimiser,
            replay=self._replay,
        )

    def iterate(
        self, progress: float, rng: np.random.Generator, enough: Callable[[int], bool]
    ) -> Report:
        last, share = self.settings.exploration, self.settings.exploring_share
        self._explorer.chance = 1 - (1 - last) * progress / share if progress < share else last
        return super().iterate(progress, rng, enough)

    def update(
        self, experience: Experience, stage: Stage, rng: np.random.Generator
    ) -> dict[str, float]:
        settings, network = self.settings, self._network
        self._replay.add(experience)
        if stage.rescaling:
            network.track(experience.decisions().rows(slice(TRACKED_ROWS)))
        # The target network holds still, so one pass serves all the steps.
        drawn = self._replay.sample(settings.fit_steps * settings.minibatch, rng)
        ahead = np.where(drawn.ended, 0, self._target.values(drawn.after))
        returns = drawn.rewards + stage.discount * ahead
        if stage.rescaling:
            offsets = [ends.head.detach()[:, 1:] for ends in network.ends]
            network.returns.follow(network.tensor(returns), network.value_heads(), offsets)
        targets = standardised(network, returns)

        for first in range(0, len(returns), settings.minibatch):
            rows = slice(first, first + settings.minibatch)
            values = self._action_values(drawn.before.rows(rows), drawn.actions[rows])
            loss = torch.nn.functional.mse_loss(values, targets[rows])
            self._optimiser.step(loss, stage.rate)
        if (self.updates + 1) % settings.target_period == 0:
            self._target.network.load_state_dict(network.state_dict())
        return {"value_loss": loss.item(), "exploration": self._explorer.chance}

    def _action_values(self, decisions: Decisions, actions: Ints) -> torch.Tensor:
        outputs = self._network.forward(decisions)
        best = _greedy(outputs.policy.numpy(force=True), decisions.masks)
        pairs = outputs.policy.gather(1, self._network.tensor(np.stack([actions, best], axis=1)))
        return outputs.values + pairs[:, 0] - pairs[:, 1]


def _greedy(logits: Floats, masks: Bools) -> Ints:
    return np.asarray(np.where(masks, logits, -np.inf).argmax(axis=1))


class _Explorer:
    """Takes a uniformly random legal action by `chance`, and else the greedy one."""

    def __init__(self, network: Network) -> None:
        self._network, self.chance = network, 1.0
        self.memory_size = network.blueprint.memory_size

    @torch.inference_mode()
    def choose(self, decisions: Decisions, rng: np.random.Generator) -> Choice:
        outputs, masks = self._network.forward(decisions), decisions.masks
        exploring = rng.random(len(decisions)) < self.chance
        best = _greedy(outputs.policy.numpy(force=True), masks)
        actions = np.where(exploring, sample(masks, rng), best)
        hidden, unused = decisions.memory[:, :0], np.zeros(len(actions), np.float32)
        memory = history.push(
            self._network.blueprint, decisions.memory, hidden, decisions.observations, actions
        )
        return Choice(actions, memory, unused, unused)
