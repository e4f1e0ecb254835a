"""A learner's decisions as rows, each linked to its agent's next, and paid as rewards come."""

from typing import NamedTuple

import numpy as np

from envs.arrays import Array, Bools, Floats, Ints
from envs.batch import Step
from envs.jit import inline, kernel
from envs.memory_views import copy, row
from marl.policy import Decisions
from marl.returns import ENDED, OPEN

NO_ROW = -1

Seen = tuple[Array, Bools, Ints, Floats, Ints]
"""The observations, masks, agents, memory and slots of some `Decisions`."""


class Choice(NamedTuple):
    actions: Array
    memory: Floats
    log_probabilities: Floats
    values: Floats


class Experience(NamedTuple):
    """M of the learner's decisions, in the order made."""

    observations: Array
    masks: Bools
    agents: Ints
    memory: Floats
    envs: Ints
    actions: Array
    log_probabilities: Floats
    values: Floats
    rewards: Floats
    """All that the agent received from this decision until its next, or its end."""
    following: Ints
    """The agent's next row, ENDED or OPEN: see `marl.returns`."""
    all_observations: Array
    """(M, A, D) every agent's latest view, for a central critic; else (M, 0, D)."""
    all_actions: Array
    """(M, S, ...) the step's joint action, for a central critic; else (M, 0, ...)."""

    def decisions(self) -> Decisions:
        return Decisions(self.observations, self.masks, self.agents, self.memory)


@inline
def _put(column: Array, first: int, values: Array) -> None:
    size = column.size // len(column)
    if values.size != len(values) * size or first + len(values) > len(column):
        raise ValueError("These decisions do not fit the rollout.")
    copy(row(column, first, size), np.ascontiguousarray(values))


@kernel
def append(
    rows: Experience, first: int, seen: Seen, choice: Choice, slots: int, latest: Ints
) -> None:
    """Add open decisions from row `first` on, each linked to its agent's previous one."""
    observations, masks, agents, memory, places = seen
    _put(rows.observations, first, observations)
    _put(rows.masks, first, masks)
    _put(rows.memory, first, memory)
    _put(rows.actions, first, choice.actions.astype(rows.actions.dtype))
    for at in range(len(agents)):
        new, env, agent = first + at, places[at] // slots, agents[at]
        rows.envs[new], rows.agents[new], rows.values[new] = env, agent, choice.values[at]
        rows.log_probabilities[new] = choice.log_probabilities[at]
        rows.rewards[new], rows.following[new] = 0, OPEN
        if latest[env, agent] != NO_ROW:
            rows.following[latest[env, agent]] = new
        latest[env, agent] = new


@kernel
def credit(
    paid: Floats, step: Step, latest: Ints, rewards: Floats, following: Ints, returns: Floats
) -> bool:
    """Pay each agent's latest decision, and close it at a termination. Report any truncation."""
    cut = False
    for env in range(len(latest)):
        for agent in range(latest.shape[1]):
            returns[env, agent] += step.rewards[env, agent]
            at = latest[env, agent]
            if at != NO_ROW:
                rewards[at] += paid[env, agent]
                if step.truncated[env, agent]:
                    cut = True
                elif step.terminated[env, agent] or step.done[env]:
                    following[at], latest[env, agent] = ENDED, NO_ROW
    return cut


class Course(NamedTuple):
    """A rollout under way in self-play, for compiled code to carry on."""

    rows: Experience
    filled: int
    target: int
    most_moves: int
    latest: Ints
    returns: Floats
