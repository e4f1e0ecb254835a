"""A Gymnasium environment as a game with one agent."""

from typing import Any

import gymnasium
from gymnasium import spaces

from envs.adapters.driver import AgentId, Turn

AGENT = "agent_0"


class GymnasiumDriver:
    turn_based = False

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        self.env: Any = env

    def possible_agents(self) -> list[AgentId]:
        return [AGENT]

    def spaces(self, agent: AgentId) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        return self.env.observation_space, self.env.action_space

    def reset(self, seed: int) -> Turn:
        observation, info = self.env.reset(seed=seed)
        return Turn({AGENT: (observation, info)}, [AGENT])

    def step(self, actions: dict[AgentId, Any]) -> Turn:
        observation, reward, terminated, truncated, info = self.env.step(actions[AGENT])
        if terminated:
            return Turn({}, [], {AGENT: reward}, terminated=[AGENT])
        if truncated:
            return Turn({}, [], {AGENT: reward}, truncated={AGENT: observation})
        return Turn({AGENT: (observation, info)}, [AGENT], {AGENT: reward})

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()
