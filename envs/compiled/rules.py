"""A compiled game: a spec, and a few functions over one flat state array."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import DTypeLike

from envs.arrays import Array
from envs.errors import UnsupportedError, UserError, check_range
from envs.spec import GameSpec

EVERYONE = 0
TERMINATED = -1
TRUNCATED = -2
MAX_STATE_SIZE = 1 << 24


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The functions are compiled by Numba. Options that they close over become constants.

    Agents are numbered in the spec's order. Every array is one-dimensional, and each one that a
    function is to fill arrives as zeros. Mark a helper function with `@rule`.
    """

    spec: GameSpec
    state_size: int
    state_dtype: DTypeLike = np.int8
    start: Callable[[Array, Array], None]
    """`start(state, chance)` sets up an episode."""
    turn: Callable[[Array], int]
    """`turn(state)` is the agent to move, EVERYONE, TERMINATED or TRUNCATED."""
    legal: Callable[[Array, int, Array], None] | None = None
    """`legal(state, agent, mask)` marks the legal actions. Without it, all are always legal."""
    apply: Callable[[Array, Array, Array, Array], None]
    """`apply(state, actions, rewards, chance)` plays a step, and fills in each agent's reward.

    In a turn-based game the mover's action is `actions[0]`; otherwise there is one per agent.
    """
    observe: Callable[[Array, int, Array], None]
    """`observe(state, agent, observation)` writes what any agent sees, even once play is over."""
    scripted: Callable[[Array, int, Array], int] | None = None
    """`scripted(state, agent, chance)` is the action of a sensible fixed player."""
    painter: str | Callable[[GameSpec], Any] | None = None
    """Makes the game's painter from its spec; as `module:name`, it is imported only to draw."""

    def __post_init__(self) -> None:
        check_range("state_size", self.state_size, 1, MAX_STATE_SIZE)
        names = self.spec.agent_names
        if not names or len(set(names)) < len(names):
            raise UserError(f"A game needs agents, each with a name of its own, not {names}.")
        for agent in self.spec.agents:
            seen, acts = agent.observation_space, agent.action_space
            boxed = isinstance(seen, spaces.Box) and agent.observation_size > 0
            if not (boxed and isinstance(acts, spaces.Discrete) and acts.start == 0):
                raise UnsupportedError(
                    "A compiled game has Box observations and Discrete actions that count from 0, "
                    f"but {agent.name} has {seen} and {acts}."
                )
