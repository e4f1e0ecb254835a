"""A policy that draws one of its members for each episode, independently in each seat."""

from collections.abc import Sequence

import numpy as np

from envs.arrays import Array, Floats
from marl.policy import Decisions, Policy, Storable, Stored
from marl.sampling import sample
from marl.state import nested


class Mixture:
    def __init__(self, members: Sequence[Policy], weights: Floats) -> None:
        """`weights` is (A, members): each agent's chance of drawing each member."""
        used = np.flatnonzero(weights.any(axis=0))
        self.members, self.weights = [members[index] for index in used.tolist()], weights[:, used]
        self.memory_size = 1 + max(member.memory_size for member in self.members)

    def act(self, decisions: Decisions, rng: np.random.Generator) -> tuple[Array, Floats]:
        memory = decisions.memory.copy()
        fresh = memory[:, 0] == 0
        memory[fresh, 0] = 1 + sample(self.weights, rng, decisions.agents[fresh])
        chosen, order = [], []
        for number, member in enumerate(self.members, 1):
            if len(rows := np.flatnonzero(memory[:, 0] == number)):
                own = slice(1, 1 + member.memory_size)
                asked = decisions.rows(rows).with_memory(memory[rows, own])
                actions, memory[rows, own] = member.act(asked, rng)
                chosen.append(actions)
                order.append(rows)
        return np.concatenate(chosen)[np.argsort(np.concatenate(order))], memory

    def stored(self) -> Stored:
        parts = [member.stored() for member in self.members if isinstance(member, Storable)]
        assert len(parts) == len(self.members)
        arrays = nested(**{str(index): member.arrays for index, member in enumerate(parts)})
        description = {"kind": "mixture", "members": [member.description for member in parts]}
        return Stored(description, {"weights": self.weights, **arrays})
