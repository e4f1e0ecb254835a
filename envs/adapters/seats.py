"""Which of a spec's agents each of an environment's agents is."""

from collections.abc import Sequence
from typing import NamedTuple

from envs.adapters.coding import Codec, checked_agent
from envs.adapters.driver import AgentId, Driver
from envs.adapters.failures import BrokenContractError
from envs.spec import GameSpec


class Seat(NamedTuple):
    number: int
    codec: Codec


class ListedSeats:
    """The environment lists its agents, and each has the seat of its name."""

    def __init__(self, spec: GameSpec, agent_ids: Sequence[AgentId]) -> None:
        seats = [Seat(number, Codec(agent)) for number, agent in enumerate(spec.agents)]
        self._seats = dict(zip(agent_ids, seats, strict=True))

    def take(self, agent: AgentId, driver: Driver, taken: dict[AgentId, Seat]) -> Seat:
        if agent not in self._seats:
            raise BrokenContractError(f"{agent} joined, but is not in possible_agents")
        return self._seats[agent]


class OpenSeats:
    """The environment makes up agents as it goes. Each takes the first seat that is free."""

    def __init__(self, spec: GameSpec) -> None:
        self._spec = spec

    def take(self, agent: AgentId, driver: Driver, taken: dict[AgentId, Seat]) -> Seat:
        count, seat = len(self._spec.agents), self._spec.agents[0]
        free = set(range(count)) - {other.number for other in taken.values()}
        if not free:
            raise BrokenContractError(
                f"{agent} joined, but all {count} seats are taken; raise the option max_agents"
            )
        own = checked_agent(str(agent), *driver.spaces(agent))
        fewer_choices = self._spec.discrete and len(own.choices) == 1
        acts_alike = own.action_space == seat.action_space or (
            fewer_choices and own.action_space.shape == () and own.choices <= seat.choices
        )
        if own.observation_size > seat.observation_size or not acts_alike:
            raise BrokenContractError(
                f"{agent} joined with {own.observation_space} and {own.action_space}, which don't "
                f"fit a seat's {seat.observation_space} and {seat.action_space}; "
                "give the env possible_agents"
            )
        return Seat(min(free), Codec(own))
