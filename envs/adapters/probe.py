"""A little seeded random play, to learn what an environment does not declare."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from envs.adapters.actions import draw
from envs.adapters.coding import Codec, checked_agent
from envs.adapters.driver import AgentId, Driver, Turn
from envs.adapters.failures import play_failure
from envs.adapters.share import checked_reward, checked_turn
from envs.errors import UserError
from envs.spec import Agent

# Play is bounded by counts and never by time, so that every machine infers the same.
MAX_EPISODES = 24
MAX_DECISIONS = 1500
MAX_OBSERVED = 50_000_000


@dataclass
class Episode:
    agents: dict[AgentId, Agent] = field(default_factory=dict)
    rewards: list[dict[AgentId, float]] = field(default_factory=list)
    """What each agent received at each step."""
    first_views: dict[AgentId, int] = field(default_factory=dict)
    """A hash of the observation of each agent that acts at the first step."""
    most_alive: int = 0
    finished: bool = False


class Probe:
    def __init__(self, driver: Driver, game: str) -> None:
        self.episodes: list[Episode] = []
        self._driver, self._rng = driver, np.random.default_rng(0)
        self._codecs: dict[AgentId, Codec] = {}
        self._durations: list[float] = []
        self._decisions = self._observed = self._steps = 0
        while len(self.episodes) < MAX_EPISODES and not self._spent():
            seed, self._steps = len(self.episodes), 0
            try:
                self._play(seed)
            except UserError:
                raise
            except Exception as error:
                raise play_failure(game, seed, self._steps, error) from error
        self.step_seconds = statistics.median(self._durations)
        self.slowest_seconds = max(self._durations)

    def _spent(self) -> bool:
        return self._decisions >= MAX_DECISIONS or self._observed >= MAX_OBSERVED

    def _play(self, seed: int) -> None:
        episode, self._codecs = Episode(), {}
        self.episodes.append(episode)
        turn = self._timed(self._driver.reset, seed)
        while turn.alive:
            actions = self._choose(turn, episode)
            if self._spent() and episode.rewards:
                return
            self._steps += 1
            turn = self._timed(self._driver.step, actions)
            paid = {agent: checked_reward(agent, value) for agent, value in turn.rewards.items()}
            episode.rewards.append(paid)
        episode.finished = True

    def _timed(self, call: Callable[[Any], Turn], argument: Any) -> Turn:
        started = time.perf_counter()
        turn = call(argument)
        self._durations.append(time.perf_counter() - started)
        return checked_turn(turn)

    def _choose(self, turn: Turn, episode: Episode) -> dict[AgentId, object]:
        episode.most_alive = max(episode.most_alive, len(turn.alive))
        for agent in turn.alive:
            if agent not in episode.agents:
                episode.agents[agent] = checked_agent(str(agent), *self._driver.spaces(agent))
                self._codecs[agent] = Codec(episode.agents[agent])
        actions = {}
        for agent, (observation, info) in turn.views.items():
            codec = self._codecs[agent]
            seen = np.zeros(codec.agent.observation_size, np.float32)
            mask = np.zeros(sum(codec.agent.choices), np.bool_)
            codec.write_view(observation, info, seen, mask)
            actions[agent] = codec.read_action(draw(codec.agent, mask[None], self._rng)[0])
            if not episode.rewards:
                episode.first_views[agent] = hash(seen.tobytes())
            self._decisions += 1
            self._observed += len(seen)
        return actions
