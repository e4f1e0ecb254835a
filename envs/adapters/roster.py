"""The fixed list of agents that a spec needs, also for an environment that keeps none."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from envs.adapters.coding import checked_agent
from envs.adapters.driver import AgentId, Driver
from envs.adapters.probe import Episode
from envs.errors import UnsupportedError, check_range
from envs.spec import Agent

MAX_AGENTS = 1024


def listed_agents(driver: Driver) -> dict[AgentId, Agent]:
    """Return the agents that the environment lists, which may be none."""
    ids = driver.possible_agents() or []
    check_range("The number of possible_agents", len(ids), 0, MAX_AGENTS)
    if len(set(map(str, ids))) < len(ids):
        raise UnsupportedError(f"Each of possible_agents needs a name of its own: {ids}.")
    return {agent: checked_agent(str(agent), *driver.spaces(agent)) for agent in ids}


def regular_agents(episodes: Sequence[Episode]) -> dict[AgentId, Agent]:
    """Return the agents, if the same ones were all present together in every episode."""
    agents = episodes[0].agents
    regular = all(e.agents == agents and e.most_alive == len(agents) for e in episodes)
    return agents if regular and len(episodes) > 1 else {}


def open_seats(episodes: Sequence[Episode], count: int | None) -> tuple[Agent, ...]:
    """Return seats that fit any agent seen, by default twice as many as were alive at once."""
    seen = [agent for episode in episodes for agent in episode.agents.values()]
    if not seen:
        raise UnsupportedError("The env has no agents, even after a reset.")
    if count is None:
        count = min(max(8, 2 * max(episode.most_alive for episode in episodes)), MAX_AGENTS)
    check_range("max_agents", count, 1, MAX_AGENTS)
    seat = Agent("", "agent", _any_observation(seen), _any_action(seen))
    return tuple(replace(seat, name=f"agent_{number}") for number in range(count))


def _any_observation(agents: Sequence[Agent]) -> spaces.Space[Any]:
    if all(agent.observation_space == agents[0].observation_space for agent in agents):
        return agents[0].observation_space
    return spaces.Box(-np.inf, np.inf, (_roomy(max(a.observation_size for a in agents)),))


def _any_action(agents: Sequence[Agent]) -> spaces.Space[Any]:
    first = agents[0]
    other = next((agent for agent in agents if agent.action_space != first.action_space), None)
    if other is None:
        return first.action_space
    if all(isinstance(agent.action_space, spaces.Discrete) for agent in agents):
        return spaces.Discrete(_roomy(max(agent.choices[0] for agent in agents)))
    raise UnsupportedError(
        f"{first.name} acts in {first.action_space} and {other.name} in {other.action_space}. "
        "Without possible_agents, action spaces may differ only if all are Discrete."
    )


def _roomy(size: int) -> int:
    """The next power of two: where sizes vary, the largest has probably not been seen."""
    return 1 << size.bit_length()
