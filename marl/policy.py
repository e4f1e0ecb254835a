"""The seam between whoever runs a game and whatever acts in it."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from envs.arrays import Array, Bools, Floats, Ints
from envs.batch import Batch


@dataclass(slots=True)  # Not frozen, which would make one six times as slow to build.
class Decisions:
    """M moments at which an agent must act, laid out as in a Step."""

    observations: Array
    """(M, D)"""
    masks: Bools
    """(M, K)"""
    agents: Ints
    """(M,)"""
    memory: Floats
    """(M, memory_size) what each agent kept from its last decision; zeros as an episode starts."""
    batch: Batch | None = None
    """The batch being played, for the few policies that read the game's state."""
    slots: Ints | None = None
    """(M,) where in that batch each decision is: env * S + slot."""

    def __len__(self) -> int:
        return len(self.agents)

    def rows(self, chosen: Ints | slice) -> "Decisions":
        slots = None if self.slots is None else self.slots[chosen]
        arrays: tuple[Array, ...] = self.observations, self.masks, self.agents, self.memory
        observations, masks, agents, memory = (
            array[chosen] if isinstance(chosen, slice) else array.take(chosen, axis=0)
            for array in arrays
        )
        return Decisions(observations, masks, agents, memory, self.batch, slots)

    def with_memory(self, memory: Floats) -> "Decisions":
        return replace(self, memory=memory)


class Policy(Protocol):
    @property
    def memory_size(self) -> int:
        """How many numbers each agent carries from one decision to its next."""

    def act(self, decisions: Decisions, rng: np.random.Generator) -> tuple[Array, Floats]:
        """Return an action for each decision, and the memory to keep."""


@runtime_checkable
class Stochastic(Protocol):
    """A policy that can state exactly how it chooses among discrete actions."""

    def probabilities(self, decisions: Decisions) -> Floats:
        """Return (M, K) probabilities, which are 0 for illegal actions."""


@runtime_checkable
class Remembering(Protocol):
    """A policy whose memory follows from what it saw and did, so that a tree can replay it."""

    def remember(self, decisions: Decisions, actions: Array) -> Floats:
        """Return the memory that `act` would keep after choosing `actions`."""


@runtime_checkable
class Valuing(Protocol):
    def values(self, decisions: Decisions) -> Floats | None:
        """Return (M,) estimates of the return still to come, if the policy has learned any."""


class Stored(NamedTuple):
    """A policy as plain data: nothing in it is code."""

    description: dict[str, Any]
    """What JSON can hold; its `kind` says how to read the rest."""
    arrays: dict[str, Array]


@runtime_checkable
class Storable(Policy, Protocol):
    def stored(self) -> Stored: ...
