"""Temporal-difference learning: each estimate moves toward a reward plus the next estimate."""

import numpy as np

from envs.arrays import Bools, Floats
from envs.errors import check_range
from envs.jit import inline, kernel
from envs.loading import GameSource, load_game
from marl.policy import Policy
from marl.returns import ENDED
from marl.tabular.action_values import best_value, move
from marl.tabular.control import ActionValueLearner
from marl.tabular.play import Transitions, transitions
from marl.tabular.prediction import StateValues, watch
from marl.tabular.schedules import cooled


@kernel
def _td_zero(
    steps: Transitions, values: Floats, counts: Floats, step_size: float, discount: float
) -> None:
    """V(S) ← V(S) + α [R + γ V(S') − V(S)]"""
    for at in range(len(steps.states)):
        after = steps.next_states[at]
        ahead = 0.0 if after == ENDED else values[after]
        move(values, counts, steps.states[at], steps.rewards[at] + discount * ahead, step_size)


def td_zero(
    game: GameSource,
    policy: Policy,
    steps: int,
    *,
    discount: float = 1.0,
    step_size: float = 0.1,
    seed: int = 0,
) -> StateValues:
    """Estimate the values of `policy`, which takes every seat. The step size falls to 0."""
    check_range("discount", discount, 0, 1)
    check_range("step_size", step_size, 0, 1)
    loaded = load_game(game)
    result = StateValues(loaded.spec)
    for experience, progress in watch(loaded, policy, steps, seed, table := result.table):
        played = transitions(experience, experience.values)
        rates = cooled(step_size, progress), float(discount)
        _td_zero(played, table["values"], table["counts"], *rates)
    return result


@kernel
def _sarsa(
    steps: Transitions, values: Floats, counts: Floats, _: Bools, step_size: float, discount: float
) -> None:
    """Q(S, A) ← Q(S, A) + α [R + γ Q(S', A') − Q(S, A)]"""
    for at in range(len(steps.states)):
        after = steps.next_states[at]
        ahead = 0.0 if after == ENDED else values[after, steps.next_actions[at]]
        pair = steps.states[at], steps.actions[at]
        move(values, counts, pair, steps.rewards[at] + discount * ahead, step_size)


class Sarsa(ActionValueLearner):
    """On-policy: it learns the values of the policy that it plays, exploration included."""

    def update(self, steps: Transitions, rng: np.random.Generator) -> None:
        _sarsa(steps, *self.estimates())


@inline
def q_target(values: Floats, masks: Bools, reward: float, after: int, discount: float) -> float:
    """R + γ max Q(S', a)"""
    return reward + (0.0 if after == ENDED else discount * best_value(values, masks, after))


@kernel
def _q_learning(
    steps: Transitions,
    values: Floats,
    counts: Floats,
    masks: Bools,
    step_size: float,
    discount: float,
) -> None:
    """Q(S, A) ← Q(S, A) + α [R + γ max Q(S', a) − Q(S, A)]"""
    for at in range(len(steps.states)):
        target = q_target(values, masks, steps.rewards[at], steps.next_states[at], discount)
        move(values, counts, (steps.states[at], steps.actions[at]), target, step_size)


class QLearning(ActionValueLearner):
    """Off-policy: it learns the values of the greedy policy, whatever it plays."""

    def update(self, steps: Transitions, rng: np.random.Generator) -> None:
        _q_learning(steps, *self.estimates())
