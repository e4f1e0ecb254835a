"""Dyna-Q: Q-learning from real steps, and from steps imagined by a model learned from them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from envs.arrays import Array, Bools, Floats
from envs.jit import inline, kernel
from marl.learners.learner import Setup
from marl.returns import ENDED
from marl.settings import ranged
from marl.state import State, expect
from marl.tabular.action_values import move
from marl.tabular.control import ActionValueLearner, ActionValueSettings
from marl.tabular.play import Transitions
from marl.tabular.temporal_difference import q_target

MAX_OUTCOMES, MAX_BRANCHING = 1 << 20, 64
# The model lists each S, A, S' that has been seen, with how often and for what mean reward. The
# outcomes of one S, A are linked, and row 0 stands for none.
STATE, ACTION, NEXT_STATE, TIMES, REWARD, LINK = range(6)


@inline
def _remember(
    model: Floats, size: int, heads: Floats, steps: Transitions, at: int, fading: float
) -> int:
    """Count a real step in the model, if there is room. Return the model's new size.

    The earlier outcomes of its S, A fade, since opponents change.
    """
    state, action, after = steps.states[at], steps.actions[at], steps.next_states[at]
    outcome, branches, earlier = 0, 0, int(heads[state, action])
    while earlier:
        model[earlier, TIMES] *= 1 - fading
        outcome = earlier if model[earlier, NEXT_STATE] == after else outcome
        earlier, branches = int(model[earlier, LINK]), branches + 1
    if not outcome:
        if size == len(model) or branches == MAX_BRANCHING:
            return size
        outcome, size = size, size + 1
        model[outcome, STATE], model[outcome, ACTION] = state, action
        model[outcome, NEXT_STATE], model[outcome, LINK] = after, heads[state, action]
        heads[state, action] = outcome
    model[outcome, TIMES] += 1
    model[outcome, REWARD] += (steps.rewards[at] - model[outcome, REWARD]) / model[outcome, TIMES]
    return size


@inline
def _imagine(model: Floats, first: int, fraction: float) -> int:
    """Draw one of the outcomes linked from `first`, as often as each has happened."""
    total, outcome = 0.0, first
    while outcome:
        total, outcome = total + model[outcome, TIMES], int(model[outcome, LINK])
    left, outcome = fraction * total, first
    while left >= model[outcome, TIMES] and model[outcome, LINK]:
        left, outcome = left - model[outcome, TIMES], int(model[outcome, LINK])
    return outcome


@kernel
def _dyna_q(
    steps: Transitions,
    model: Floats,
    size: int,
    heads: Floats,
    fractions: Floats,
    values: Floats,
    counts: Floats,
    masks: Bools,
    step_size: float,
    discount: float,
) -> int:
    """After each real step: learn from it, add it to the model, and plan from S, A seen before."""
    for at in range(len(steps.states)):
        target = q_target(values, masks, steps.rewards[at], steps.next_states[at], discount)
        move(values, counts, (steps.states[at], steps.actions[at]), target, step_size)
        size = _remember(model, size, heads, steps, at, step_size)
        for plan in range(fractions.shape[1]):
            seen = 1 + int(fractions[at, plan, 0] * (size - 1))
            pair = int(model[seen, STATE]), int(model[seen, ACTION])
            outcome = _imagine(model, int(heads[pair]), fractions[at, plan, 1])
            reward, after = model[outcome, REWARD], int(model[outcome, NEXT_STATE])
            move(values, counts, pair, q_target(values, masks, reward, after, discount), step_size)
    return size


@dataclass(frozen=True)
class DynaSettings(ActionValueSettings):
    """Q-learning with planning."""

    planning: int = ranged(10, 0, 1000)
    """Imagined steps after each real one."""


class DynaQ(ActionValueLearner):
    Settings = DynaSettings
    columns = (*ActionValueLearner.columns, "heads")

    def __init__(self, setup: Setup, settings: DynaSettings) -> None:
        super().__init__(setup, settings)
        # Its untouched pages take no memory.
        self._model, self._size = np.zeros((MAX_OUTCOMES, LINK + 1)), 1

    def update(self, steps: Transitions, rng: np.random.Generator) -> None:
        fractions = rng.random((len(steps.states), self.settings.planning, 2), np.float32)
        model, heads = self._model, self.table["heads"]
        self._size = _dyna_q(steps, model, self._size, heads, fractions, *self.estimates())

    def state(self) -> State:
        return super().state() | {"model": self._model[: self._size]}

    def restore(self, state: Mapping[str, Array]) -> None:
        super().restore(state)
        self._model, self._size = np.zeros(self._model.shape), len(state["model"])
        self._model[: self._size] = state["model"]
        outcomes, heads = self._model[1 : self._size], self.table["heads"]
        self.table.expect_pairs(outcomes[:, STATE], outcomes[:, ACTION])
        going_on = outcomes[outcomes[:, NEXT_STATE] != ENDED]
        self.table.expect_pairs(going_on[:, NEXT_STATE], going_on[:, ACTION])
        links = outcomes[:, LINK]
        expect(np.all((links >= 0) & (links <= np.arange(len(links)))), "links that lead back")
        expect(np.all((heads >= 0) & (heads < self._size)), "links into the model")
