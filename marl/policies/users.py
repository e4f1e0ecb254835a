"""A user's function as a policy."""

import contextlib
import inspect
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from gymnasium import spaces

from envs.adapters.user_code import absolute_name
from envs.arrays import Array, Floats
from envs.errors import UnsupportedError, UserError
from envs.names import join_options, split_options
from envs.options import checked_options
from envs.spec import GameSpec
from marl.policy import Decisions, Stored
from marl.sampling import normalised, sample
from marl.user_code import load_function

FIRST_CHECKS = 256


class UsersPolicy:
    """Calls `function(observation, mask, agent)` for one decision at a time.

    It returns an action. In a discrete game it may return each action's probability instead.
    """

    memory_size = 0

    def __init__(
        self, name: str, function: Callable[[Any, Array, str], Any], spec: GameSpec
    ) -> None:
        self._name, self._function, self._spec = name, function, spec
        self._checks = 0

    @classmethod
    def named(cls, text: str, spec: GameSpec) -> Self:
        name, options = split_options(text)
        return cls.of(absolute_name(name), load_function(name), options, spec)

    @classmethod
    def of(
        cls, name: str, given: Callable[..., Any], options: dict[str, Any], spec: GameSpec
    ) -> Self:
        """Take the function itself, or a factory that returns it and may ask for the `spec`."""
        parameters = inspect.signature(given).parameters
        needed = [key for key, item in parameters.items() if item.default is item.empty]
        if len(set(needed) - {"spec", *options}) == 3:
            function = partial(given, **options)
        else:
            supplied = {"spec": spec} if "spec" in parameters else {}
            function = given(**checked_options(given, options | supplied))
        if not callable(function):
            raise UserError(f"{name} must be, or return, a function of (observation, mask, agent).")
        return cls(join_options(name, options), function, spec)

    def stored(self) -> Stored:
        return Stored({"kind": "user", "name": self._name}, {})

    def act(self, decisions: Decisions, rng: np.random.Generator) -> tuple[Array, Floats]:
        if self._spec.discrete:
            return sample(self._table(decisions), rng), decisions.memory
        actions = np.zeros((len(decisions), *self._spec.action_shape), np.float32)
        for at, action in enumerate(actions):
            chosen = np.ravel(self._ask(decisions, at))
            action[: len(chosen)] = chosen
        return actions, decisions.memory

    def probabilities(self, decisions: Decisions) -> Floats:
        """Raises UnsupportedError if the function is seen to make random choices of its own."""
        table = self._table(decisions)
        repeats = max(1, (FIRST_CHECKS - self._checks) // len(decisions))
        self._checks += repeats * len(decisions)
        for _ in range(repeats):
            if not np.array_equal(table, self._table(decisions)):
                raise UnsupportedError(
                    f"{self._name} gives different answers to one observation, so its "
                    "probabilities are unknown. Return the probabilities, not a drawn action."
                )
        return table

    def _ask(self, decisions: Decisions, at: int) -> Any:
        agent = self._spec.agents[decisions.agents[at]]
        flat = decisions.observations[at, : agent.observation_size].copy()
        mask = decisions.masks[at, : sum(agent.choices)].astype(np.int8)
        observation = spaces.unflatten(agent.observation_space, flat)
        try:
            with contextlib.redirect_stdout(sys.stderr):
                return self._function(observation, mask, agent.name)
        except Exception as error:
            raise UserError(f"{self._name} raised {error!r} as {agent.name}.") from error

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
                    f"{self._name} returned {answer.tolist()} for {agent.name}. It must "
                    f"be one of the legal actions {np.flatnonzero(mask).tolist()}, or "
                    f"{agent.choices[0]} probabilities that sum to 1 over them."
                )
        return normalised(table, decisions.masks)
