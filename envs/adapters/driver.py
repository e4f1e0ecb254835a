"""The one interface to which every library's environment is reduced."""

from collections.abc import Collection, Hashable, Mapping
from typing import Any, NamedTuple, Protocol

from gymnasium import spaces

AgentId = Hashable


class Turn(NamedTuple):
    """An environment after a reset or a step, in its own agent ids and values."""

    views: Mapping[AgentId, tuple[Any, Any]]
    """The observation and info of each agent that must act now."""
    alive: Collection[AgentId]
    """Agents that act or wait. The episode is over once there are none."""
    rewards: Mapping[AgentId, Any] = {}
    terminated: Collection[AgentId] = ()
    truncated: Mapping[AgentId, Any] = {}
    """The last observation, or None, of each agent that has just been cut short."""


class Driver(Protocol):
    env: Any
    turn_based: bool

    def possible_agents(self) -> list[AgentId] | None:
        """Return every agent that can take part, if the environment lists them."""

    def spaces(self, agent: AgentId) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        """Return an agent's observation space and action space."""

    def reset(self, seed: int) -> Turn: ...

    def step(self, actions: dict[AgentId, Any]) -> Turn: ...

    def render(self) -> Any:
        """Return an RGB frame or text, or None if there is neither."""

    def close(self) -> None: ...


class Maker(Protocol):
    """Makes one copy of an environment. It is pickled to reach a worker process."""

    def __call__(self, render: bool = False) -> Driver: ...
