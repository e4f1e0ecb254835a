"""Policies that learn nothing: uniform play, a game's own script, and a user's function."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from envs.arrays import Array, Floats
from envs.errors import UserError
from envs.spec import GameSpec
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


class FunctionPolicy:
    """Calls `function(observation, mask, agent)` for one decision at a time.

    It returns an action. In a discrete game it may return each action's probability instead.
    """

    memory_size = 0

    def __init__(self, function: Callable[[Any, Array, str], Any], spec: GameSpec) -> None:
        self._function, self._spec = function, spec

    def act(self, decisions: Decisions, rng: np.random.Generator) -> tuple[Array, Floats]:
        if self._spec.discrete:
            return sample(self._table(decisions), rng), decisions.memory
        actions = np.zeros((len(decisions), *self._spec.action_shape), np.float32)
        for at, action in enumerate(actions):
            chosen = np.ravel(self._ask(decisions, at))
            action[: len(chosen)] = chosen
        return actions, decisions.memory

    def probabilities(self, decisions: Decisions) -> Floats:
        """Raises a UserError if the function is seen to make random choices of its own."""
        table = self._table(decisions)
        for _ in range(max(2, 256 // len(decisions))):
            if not np.array_equal(table, self._table(decisions)):
                raise UserError(
                    "The player's function gives different answers to one observation, so its "
                    "probabilities are unknown. Return the probabilities, not a drawn action."
                )
        return table

    def _ask(self, decisions: Decisions, at: int) -> Any:
        agent = self._spec.agents[decisions.agents[at]]
        flat = decisions.observations[at, : agent.observation_size].copy()
        mask = decisions.masks[at, : sum(agent.choices)].astype(np.int8)
        return self._function(spaces.unflatten(agent.observation_space, flat), mask, agent.name)

    def _table(self, decisions: Decisions) -> Floats:
        table = np.zeros(decisions.masks.shape)
        for at, (weights, mask) in enumerate(zip(table, decisions.masks, strict=True)):
            answer = np.asarray(self._ask(decisions, at))
            agent = self._spec.agents[decisions.agents[at]]
            if answer.shape == () and answer.dtype.kind in "iub" and 0 <= answer < len(mask):
                weights[int(answer)] = 1
            elif answer.shape == agent.choices and answer.dtype.kind in "iubf":
                weights[: len(answer)] = answer
            if not (abs(weights.sum() - 1) < 1e-4 and weights.min() >= 0) or weights[~mask].any():
                raise UserError(
                    f"The player's function returned {answer.tolist()} for {agent.name}. It must "
                    f"be one of the legal actions {np.flatnonzero(mask).tolist()}, or "
                    f"{agent.choices[0]} probabilities that sum to 1 over them."
                )
        return normalised(table, decisions.masks)


def _at_slots(actions: Array, decisions: Decisions) -> Array:
    return actions.reshape(-1, *actions.shape[2:])[decisions.slots]
