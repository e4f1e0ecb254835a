"""Policies that learn nothing: uniform play, and a game's own script."""

import numpy as np

from envs.arrays import Array, Floats
from marl.policy import Decisions, Stored
from marl.sampling import normalised, sample


class UniformPolicy:
    memory_size = 0

    def act(self, decisions: Decisions, rng: np.random.Generator) -> tuple[Array, Floats]:
        if decisions.batch is None or decisions.batch.spec.discrete:
            return sample(decisions.masks, rng), decisions.memory
        return _at_slots(decisions.batch.random_actions(), decisions), decisions.memory

    def probabilities(self, decisions: Decisions) -> Floats:
        return normalised(decisions.masks, decisions.masks)

    def stored(self) -> Stored:
        return Stored({"kind": "random"}, {})


class ScriptedPolicy:
    memory_size = 0

    def act(self, decisions: Decisions, rng: np.random.Generator) -> tuple[Array, Floats]:
        assert decisions.batch is not None
        return _at_slots(decisions.batch.scripted_actions(), decisions), decisions.memory

    def stored(self) -> Stored:
        return Stored({"kind": "scripted"}, {})


def _at_slots(actions: Array, decisions: Decisions) -> Array:
    return actions.reshape(-1, *actions.shape[2:])[decisions.slots]
