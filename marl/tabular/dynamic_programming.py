"""Dynamic programming: sweeps of expected updates over a model that is given, not learned."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from envs.arrays import Array, Floats
from envs.errors import UserError, check_range
from envs.game import Game
from envs.spec import GameSpec
from marl.learners.learner import Report, Setup
from marl.policies.table import TablePolicy
from marl.policy import Policy
from marl.sampling import normalised
from marl.settings import NetworkSettings, filled, ranged
from marl.state import State, nested, part
from marl.tabular.mdp import Mdp, model_needs
from marl.tabular.play import Play, PlaySettings, with_envs
from marl.tabular.prediction import Follower
from marl.tabular.schedules import discount_for
from marl.tabular.table import unmet

SETTLED, TIED = 1e-12, 1e-8
"""Differences in value, as shares of the largest value."""
MAX_SWEEPS, MAX_IMPROVEMENTS = 200_000, 1000


class Solution(NamedTuple):
    values: Floats
    """(S,)"""
    probabilities: Floats
    """(S, K) an optimal policy, which is uniform among actions that are equally good."""


def policy_evaluation(mdp: Mdp, policy: Policy | Floats, discount: float = 1.0) -> Floats:
    """Return the (S,) values of a policy: v(s) ← Σ π(a | s) q(s, a), until they settle."""
    check_range("discount", discount, 0, 1)
    averaging = mdp.averaging(mdp.probabilities(policy))
    rewards, onward = averaging @ mdp.rewards.ravel(), discount * averaging @ mdp.transitions
    return _settled(lambda values: rewards + onward @ values, len(rewards))


def policy_iteration(mdp: Mdp, discount: float = 0.99) -> Solution:
    """From uniform play, evaluate the policy and make it greedy, until that changes nothing."""
    policy = normalised(mdp.masks, mdp.masks)
    for _ in range(MAX_IMPROVEMENTS):
        values = policy_evaluation(mdp, policy, discount)
        improved = _greedy(mdp, mdp.action_values(values, discount))
        if improved[policy > 0].all():
            return Solution(values, improved)
        policy = improved
    raise UserError("Policy iteration goes round in circles in this game. Use value iteration.")


def value_iteration(mdp: Mdp, discount: float = 0.99) -> Solution:
    """v(s) ← max q(s, a), until the values settle."""
    check_range("discount", discount, 0, 1)
    values = _settled(lambda old: _best(mdp, mdp.action_values(old, discount)), len(mdp.starts))
    return Solution(values, _greedy(mdp, mdp.action_values(values, discount)))


def _settled(sweep: Callable[[Floats], Floats], states: int) -> Floats:
    values: Floats = np.zeros(states)
    for _ in range(MAX_SWEEPS):
        old, values = values, sweep(values)
        if np.abs(values - old).max() <= SETTLED * np.abs(values).max():
            return values
    raise UserError(f"The values have not settled after {MAX_SWEEPS:,} sweeps. Lower the discount.")


def _best(mdp: Mdp, action_values: Floats) -> Floats:
    """The highest legal value for the first agent, and the lowest for its opponent."""
    signs = 1 - 2 * mdp.views.agents
    own = np.where(mdp.masks, signs[:, None] * action_values, -np.inf)
    return np.asarray(signs * own.max(axis=1))


def _greedy(mdp: Mdp, action_values: Floats) -> Floats:
    best = _best(mdp, action_values)
    tied = np.abs(action_values - best[:, None]) <= TIED * np.abs(best).max()
    return normalised(tied & mdp.masks, mdp.masks)


@dataclass(frozen=True)
class PlanningSettings(PlaySettings):
    """Dynamic programming on the game's own model."""

    discount: float | None = ranged(None, 0.0, 1.0)
    """γ, per step: 1 with perfect information, else 0.99."""


class Planner:
    """It solves the model before the run starts, and spends its steps on playing the solution."""

    Settings = PlanningSettings
    meets_opponents = warm_starts = False
    solve: Callable[[Mdp, float], Solution]

    @staticmethod
    def objection(spec: GameSpec, network: NetworkSettings) -> str | None:
        return unmet(model_needs(spec))

    @staticmethod
    def resolved(
        settings: PlanningSettings, game: Game, responding: bool, most_steps: int | None = None
    ) -> Any:
        return with_envs(filled(settings, discount=discount_for(game.spec)), game, most_steps)

    def __init__(self, setup: Setup, given: PlanningSettings) -> None:
        settings, self._mdp = self.resolved(given, setup.game, False), Mdp.of(setup.game)
        self._solution = self.solve(self._mdp, settings.discount)
        self.policy = self._mdp.policy(self._solution.probabilities)
        self._play = Play(setup, Follower(self.policy), settings.envs, lag=32)

    def iterate(
        self, progress: float, rng: np.random.Generator, enough: Callable[[int], bool]
    ) -> Report:
        start_value = float(self._mdp.starts @ self._solution.values)
        report = self._play.iterate(lambda _: None, rng, enough)
        return report._replace(metrics={"views": len(self._mdp.starts), "value": start_value})

    def freeze(self) -> TablePolicy:
        return self.policy

    def state(self) -> State:
        return nested(play=self._play.state())

    def restore(self, state: Mapping[str, Array]) -> None:
        self._play.restore(part(state, "play"))

    def close(self) -> None:
        self._play.close()


class PolicyIteration(Planner):
    solve = staticmethod(policy_iteration)


class ValueIteration(Planner):
    solve = staticmethod(value_iteration)
