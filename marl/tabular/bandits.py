"""Bandits: each view is a bandit of its own, and an action is worth the reward that follows it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from envs.arrays import Bools, Floats, Ints
from envs.game import Game
from envs.jit import kernel
from envs.spec import GameSpec
from marl.sampling import normalised
from marl.settings import NetworkSettings, filled, ranged
from marl.tabular.action_values import move
from marl.tabular.control import TableLearner, TableSettings
from marl.tabular.play import Transitions, with_envs
from marl.tabular.table import table_needs, unmet

MOST_ENVS = 256
"""All envs choose before any has its reward, so each step of a batch is one round of learning."""


@dataclass(frozen=True)
class BanditSettings(TableSettings):
    step_size: float = ranged(0.0, 0.0, 1.0)
    """How fast old rewards are forgotten; 0 averages them all."""


@kernel
def _average(pulls: Transitions, values: Floats, counts: Floats, step_size: float) -> None:
    """Q(A) ← Q(A) + [R − Q(A)] / N(A)"""
    for at in range(len(pulls.states)):
        move(values, counts, (pulls.states[at], pulls.actions[at]), pulls.rewards[at], step_size)


class Bandit(TableLearner):
    lag = 1

    @staticmethod
    def objection(spec: GameSpec, network: NetworkSettings) -> str | None:
        roams = (
            len(spec.agents) == 1 and (spec.episode_steps or 1) > 1 and spec.observation_size > 1
        )
        delayed = spec.turn_based or spec.steps_per_second is not None or roams
        at_once = "actions that pay at once, as in a matrix game (q_learning looks ahead)"
        return unmet(table_needs(spec) | {at_once: not delayed})

    @staticmethod
    def resolved(settings: Any, game: Game, responding: bool, most_steps: int | None = None) -> Any:
        return filled(settings, envs=min(MOST_ENVS, with_envs(settings, game, most_steps).envs))

    def update(self, steps: Transitions, rng: np.random.Generator) -> None:
        _average(steps, self.table["values"], self.table["counts"], self.settings.step_size)


@dataclass(frozen=True)
class EpsilonGreedySettings(BanditSettings):
    """The ε-greedy bandit."""

    exploration: float = ranged(0.1, 0.0, 1.0)
    """ε, which is how often an action is uniformly random."""


class EpsilonGreedy(Bandit):
    Settings = EpsilonGreedySettings

    def behaviour(self, states: Ints, rng: np.random.Generator) -> Floats:
        return self.epsilon_greedy(states, self.settings.exploration)


@kernel
def _upper_bounds(
    states: Ints, values: Floats, pulls: Floats, masks: Bools, confidence: float
) -> Floats:
    """A = argmax Q(a) + c √(ln t / N(a)), with untried actions first.

    A pull counts as soon as it is chosen, so that envs side by side spread over the actions.
    """
    chosen = np.zeros((len(states), values.shape[1]), np.float32)
    for at, state in enumerate(states):
        time, best, highest = 1.0, 0, -np.inf
        for action in range(values.shape[1]):
            time += pulls[state, action]
        for action in range(values.shape[1]):
            tried, bound = pulls[state, action], np.inf
            if tried:
                bound = values[state, action] + confidence * np.sqrt(np.log(time) / tried)
            if masks[state, action] and bound > highest:
                best, highest = action, bound
        chosen[at, best] = 1
        pulls[state, best] += 1
    return chosen


@dataclass(frozen=True)
class UcbSettings(BanditSettings):
    """The upper-confidence-bound bandit."""

    confidence: float = ranged(2.0, 0.0, 1e9)
    """c, the weight of uncertainty, in units of reward."""


class Ucb(Bandit):
    Settings = UcbSettings
    columns = (*Bandit.columns, "pulls")

    def behaviour(self, states: Ints, rng: np.random.Generator) -> Floats:
        # In a fixed order, two agents would explore in lockstep, and each would only ever see
        # its own action played back at it.
        table, order = self.table, rng.permutation(len(states))
        arms = table["values"], table["pulls"], table["masks"]
        return _upper_bounds(states[order], *arms, self.settings.confidence)[np.argsort(order)]


@kernel
def _add_regrets(pulls: Transitions, matched: Floats, values: Floats, regrets: Floats) -> None:
    """Regret(a) += r(a) − Σ π(b) r(b), where π is `matched`.

    Only one action's reward is seen, so r(a) = Q(a) + [a = A] (R − Q(a)) / P(A) stands in for
    each. It is right on average, whatever Q is.
    """
    for at, state in enumerate(pulls.states):
        taken = pulls.actions[at]
        surprise = (pulls.rewards[at] - values[state, taken]) / pulls.chances[at]
        expected = matched[at, taken] * surprise
        for action in range(values.shape[1]):
            expected += matched[at, action] * values[state, action]
        for action in range(values.shape[1]):
            regrets[state, action] += values[state, action] - expected
        regrets[state, taken] += surprise


@dataclass(frozen=True)
class RegretMatchingSettings(BanditSettings):
    """Regret matching from sampled rewards."""

    step_size: float = ranged(0.01, 0.0, 1.0)
    """How fast the mean rewards, which only cut noise, follow the opponents."""
    exploration: float = ranged(1.0, 0.001, 100.0)
    """On a view's t-th visit, the action is uniformly random with this chance times t^(−1/3)."""


class RegretMatching(Bandit):
    """The player is the average of all that it has played, with later visits counting more.

    In zero-sum self-play, that average tends to an equilibrium.
    """

    Settings = RegretMatchingSettings
    columns = (*Bandit.columns, "regrets", "average")

    def _matched(self, states: Ints) -> Floats:
        """Each action in proportion to its regret, where that is positive."""
        masks = self.table["masks"][states]
        return normalised(self.table["regrets"][states].clip(min=0) * masks, masks)

    def behaviour(self, states: Ints, rng: np.random.Generator) -> Floats:
        average, masks = self.table["average"], self.table["masks"][states]
        # The t-th visit adds t to the row, whose sum is then about t² / 2.
        visits = np.sqrt(1 + 2 * average[states].sum(axis=1, keepdims=True))
        epsilon = np.minimum(1, self.settings.exploration / np.cbrt(visits))
        played: Floats = (1 - epsilon) * self._matched(states) + epsilon * normalised(masks, masks)
        np.add.at(average, states, visits * played)
        return played

    def update(self, steps: Transitions, rng: np.random.Generator) -> None:
        _add_regrets(
            steps, self._matched(steps.states), self.table["values"], self.table["regrets"]
        )
        super().update(steps, rng)

    def target(self, states: Ints) -> Floats:
        return normalised(self.table["average"][states], self.table["masks"][states])
