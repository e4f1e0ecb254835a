"""Deep Q-learning, with a replay memory, a target network and ε-greedy exploration.

The network's two heads make a duelling Q(s, a) = V(s) + A(s, a) − max A(s, ·). So V is the best
action's value, and the greedy policy is the one that takes the largest of the logits A.
"""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from envs.arrays import Bools, Floats, Ints
from envs.game import Game
from envs.jit import inline, kernel
from envs.spec import GameSpec
from marl.experience import Choice, Experience
from marl.learners.learner import Report, Setup
from marl.learners.rollout_learner import (
    MAX_NORM,
    NOT_RECURRENT,
    TRACKED_ROWS,
    RolloutLearner,
    RolloutSettings,
    Stage,
    most_rows,
    sized,
    standardised,
)
from marl.learners.starting import first_network
from marl.networks import history
from marl.networks.descent import Descent
from marl.networks.network import Network
from marl.networks.policy import NetworkPolicy
from marl.policy import Decisions
from marl.replay import Replay
from marl.sampling import draw
from marl.settings import Method, NetworkSettings, filled, ranged

REPLAY_BYTES = 1 << 27


@dataclass(frozen=True)
class DqnSettings(RolloutSettings):
    """Deep Q-learning."""

    optimiser: Method | None = None
    """soap learns more from each gradient step, and adam takes them sooner."""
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
            optimiser="soap" if game.compiled else "adam",
        )

    def __init__(self, setup: Setup, given: DqnSettings) -> None:
        settings = self.resolved(given, setup.game, setup.responding)
        network = self._network = first_network(setup)
        self._target = NetworkPolicy(copy.deepcopy(network))
        self._descent = Descent(network, settings.optimiser, MAX_NORM)
        self._explorer = _Explorer(network)
        self._replay = Replay(setup.game.spec, network.blueprint.memory_size, settings.replay)
        super().__init__(
            setup,
            settings,
            NetworkPolicy(network, greedy=True),
            self._explorer,
            network=network,
            target=self._target.network,
            optimiser=self._descent.optimiser,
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
            decisions = drawn.before.rows(rows)
            outputs, gradient_of = self._descent.outputs(decisions)
            slopes, loss = _slopes(outputs, decisions.masks, drawn.actions[rows], targets[rows])
            self._descent.optimiser.descend(gradient_of(slopes), stage.rate)
        if (self.updates + 1) % settings.target_period == 0:
            self._target.network.load_state_dict(network.state_dict())
        return {"value_loss": loss, "exploration": self._explorer.chance}


@inline
def _best(outputs: Floats, masks: Bools, at: int) -> int:
    """Return the first legal action with the largest A. A row of `outputs` is V, and then A."""
    best = -1
    for action in range(masks.shape[1]):
        if masks[at, action] and (best < 0 or outputs[at, 1 + action] > outputs[at, 1 + best]):
            best = action
    return best


@kernel
def _slopes(outputs: Floats, masks: Bools, actions: Ints, targets: Floats) -> tuple[Floats, float]:
    """Return the slopes of the mean (Q − target)² at the outputs, and that mean."""
    slopes, loss, count = np.zeros(outputs.shape, np.float32), 0.0, len(actions)
    for at in range(count):
        taken, best = 1 + actions[at], 1 + _best(outputs, masks, at)
        error = outputs[at, 0] + outputs[at, taken] - outputs[at, best] - targets[at]
        slopes[at, 0] = slopes[at, taken] = 2 * error / count
        slopes[at, best] -= slopes[at, 0]
        loss += error**2 / count
    return slopes, loss


@kernel
def _epsilon_greedy(outputs: Floats, masks: Bools, chance: float, fractions: Floats) -> Ints:
    actions = np.empty(len(masks), np.int32)
    for at in range(len(masks)):
        if fractions[at] < chance:
            actions[at] = draw(masks[at].astype(np.float32), fractions[at] / chance)
        else:
            actions[at] = _best(outputs, masks, at)
    return actions


class _Explorer:
    """Takes a uniformly random legal action by `chance`, and else the greedy one."""

    def __init__(self, network: Network) -> None:
        self._network, self.chance = network, 1.0
        self.memory_size = network.blueprint.memory_size

    def choose(self, decisions: Decisions, rng: np.random.Generator) -> Choice:
        outputs, fractions = self._network.outputs(decisions), rng.random(len(decisions))
        actions = _epsilon_greedy(outputs, decisions.masks, self.chance, fractions)
        hidden, unused = decisions.memory[:, :0], np.zeros(len(actions), np.float32)
        memory = history.push(
            self._network.blueprint, decisions.memory, hidden, decisions.observations, actions
        )
        return Choice(actions, memory, unused, unused)
