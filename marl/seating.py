"""Which policy controls each agent of a batch, and what each agent remembers."""

from collections.abc import Iterator, Mapping

import numpy as np

from envs.arrays import Array, Bools, Floats, Ints
from envs.batch import NOBODY, Batch, Step
from envs.jit import inline, kernel
from envs.memory_views import copy, row
from marl.policy import Decisions, Policy


@inline
def _slots_of(controller: int, actors: Ints, controllers: Ints) -> Ints:
    slots, count = np.empty(actors.size + 1, np.int64), 0
    for env in range(len(actors)):
        for slot in range(actors.shape[1]):
            agent, slots[count] = actors[env, slot], env * actors.shape[1] + slot
            count += (agent != NOBODY) & (controllers[env, agent] == controller)
    return slots[:count]


@inline
def _rows_of(table: Array, slots: Ints) -> Array:
    size = table.shape[2]
    taken = np.empty((len(slots), size), table.dtype)
    for at in range(len(slots)):
        copy(row(taken, at, size), row(table, slots[at], size))
    return taken


@kernel
def views_of(
    controller: int, controllers: Ints, actors: Ints, observations: Array, masks: Bools
) -> tuple[Array, Bools, Ints, Ints]:
    """Return the observations, masks, agents and slots of a controller's decisions."""
    slots = _slots_of(controller, actors, controllers)
    agents = np.empty(len(slots), np.int32)
    for at in range(len(slots)):
        agents[at] = row(actors, slots[at], 1)[0]
    return _rows_of(observations, slots), _rows_of(masks, slots), agents, slots


class Seating:
    """Each policy acts for all of its agents in one call."""

    def __init__(self, batch: Batch, policies: Mapping[int, Policy], controllers: Ints) -> None:
        """`controllers`, (A,) or (N, A), holds each agent's key in `policies`.

        An agent whose key is not there is left to the caller.
        """
        shape = batch.num_envs, len(batch.spec.agents)
        self.batch = batch
        self.controllers = np.broadcast_to(controllers, shape).astype(np.int32, order="C")
        self.memory = np.zeros((*shape, 0), np.float32)
        self.policies: dict[int, Policy] = {}
        for controller, policy in policies.items():
            self.seat(controller, policy)

    def seat(self, controller: int, policy: Policy) -> None:
        self.policies[controller] = policy
        self.widen_memory(policy.memory_size)

    def widen_memory(self, size: int) -> None:
        if size > self.memory.shape[2]:
            self.memory = np.pad(self.memory, [(0, 0), (0, 0), (0, size - self.memory.shape[2])])

    def decisions(self, step: Step, controller: int, memory_size: int) -> Decisions:
        """Return what one controller must decide now. The arrays are copies."""
        seen = step.actors, step.observations, step.masks
        observations, masks, agents, slots = views_of(controller, self.controllers, *seen)
        if memory_size:
            memory = self.memory[slots // self.batch.spec.slots, agents, :memory_size]
        else:
            memory = np.empty((len(slots), 0), np.float32)
        return Decisions(observations, masks, agents, memory, self.batch, slots)

    def pending(self, step: Step) -> Iterator[tuple[Policy, Decisions]]:
        """Yield each policy that must act now, with its decisions."""
        for controller, policy in self.policies.items():
            decisions = self.decisions(step, controller, policy.memory_size)
            if len(decisions):
                yield policy, decisions

    def act(self, step: Step, rng: np.random.Generator) -> Array:
        """Return the batch's next actions, with zeros for the agents left to the caller."""
        actions = np.zeros(self.batch.action_shape, self.batch.spec.action_dtype)
        for policy, decisions in self.pending(step):
            self.commit(actions, decisions, *policy.act(decisions, rng))
        return actions

    def commit(self, actions: Array, decisions: Decisions, chosen: Array, memory: Floats) -> None:
        """Write what was chosen into the batch's `actions`, and keep the agents' memory."""
        assert decisions.slots is not None
        spec = self.batch.spec
        actions.reshape(-1, *spec.action_shape)[decisions.slots] = chosen
        if memory.shape[1]:
            self.memory[decisions.slots // spec.slots, decisions.agents, : memory.shape[1]] = memory

    def step(self, actions: Array) -> Step:
        """Step the batch. Agents whose episode ends forget it."""
        step = self.batch.step(actions)
        self.forget(step)
        return step

    def forget(self, step: Step) -> None:
        if self.memory.size:
            self.memory[step.terminated | step.truncated | step.done[:, None]] = 0
