"""The seam between whoever runs a game and whatever acts in it."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from envs.arrays import Array, Bools, Floats, Ints
from envs.batch import Batch


@dataclass(frozen=True)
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
class Valuing(Protocol):
    def values(self, decisions: Decisions) -> Floats | None:
        """Return (M,) estimates of the return still to come, if the policy has learned any."""
