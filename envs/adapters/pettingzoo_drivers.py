"""PettingZoo's AEC and Parallel environments as drivers."""

from typing import Any

from gymnasium import spaces
from pettingzoo.utils import conversions, wrappers

from envs.adapters.driver import AgentId, Driver, Turn
from envs.adapters.failures import BrokenContractError

# These only guard against what a batch never does, and every attribute read passes through each.
_GUARDS = (
    wrappers.AssertOutOfBoundsWrapper,
    wrappers.ClipOutOfBoundsWrapper,
    wrappers.OrderEnforcingWrapper,
    wrappers.TerminateIllegalWrapper,
)


def aec_driver(env: Any) -> Driver:
    env = _unguarded(env)
    if type(env) is conversions.parallel_to_aec_wrapper:
        return parallel_driver(env.env)
    return AecDriver(env)


def parallel_driver(env: Any) -> Driver:
    if type(env) is conversions.turn_based_aec_to_parallel_wrapper:
        return aec_driver(env.aec_env)
    if type(env) is conversions.aec_to_parallel_wrapper:
        env.aec_env = _unguarded(env.aec_env)
    return ParallelDriver(env)


def _unguarded(env: Any) -> Any:
    while type(env) in _GUARDS:
        env = env.env
    return env


class _PettingZooDriver:
    def __init__(self, env: Any) -> None:
        self.env = env
        self._alive: list[AgentId] = []

    def possible_agents(self) -> list[AgentId] | None:
        return list(getattr(self.env, "possible_agents", None) or ()) or None

    def spaces(self, agent: AgentId) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        return self.env.observation_space(agent), self.env.action_space(agent)

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()


class ParallelDriver(_PettingZooDriver):
    """A living agent that is given no observation waits."""

    turn_based = False

    def reset(self, seed: int) -> Turn:
        observations, infos = self.env.reset(seed=seed)
        self._alive = list(self.env.agents)
        return Turn(self._views(observations, infos), self._alive)

    def step(self, actions: dict[AgentId, Any]) -> Turn:
        observations, rewards, terminations, truncations, infos = self.env.step(actions)
        before = self._alive
        self._alive = [
            agent
            for agent in self.env.agents
            if not (terminations.get(agent) or truncations.get(agent))
        ]
        terminated, truncated = [], {}
        if self._alive != before:
            for agent in before:
                if truncations.get(agent) and not terminations.get(agent):
                    truncated[agent] = observations.get(agent)
                elif agent not in self._alive:
                    terminated.append(agent)
        return Turn(self._views(observations, infos), self._alive, rewards, terminated, truncated)

    def _views(self, observations: Any, infos: Any) -> dict[AgentId, tuple[Any, Any]]:
        infos = infos or {}
        return {
            agent: (observations[agent], infos.get(agent))
            for agent in self._alive
            if agent in observations
        }


class AecDriver(_PettingZooDriver):
    """An agent ends when its turn finds it done, so it collects all that `last()` would give it."""

    turn_based = True

    def reset(self, seed: int) -> Turn:
        self.env.reset(seed=seed)
        self._alive = []
        return self._settle({})

    def step(self, actions: dict[AgentId, Any]) -> Turn:
        (action,) = actions.values()
        env = self.env
        env.step(action)
        flagged = any(env.terminations.values()) or any(env.truncations.values())
        if flagged or env.agents != self._alive:
            return self._settle(dict(env.rewards))
        agent = env.agent_selection
        return Turn({agent: (env.observe(agent), env.infos.get(agent))}, self._alive, env.rewards)

    def _settle(self, rewards: dict[AgentId, Any]) -> Turn:
        """Step past agents that are done, up to the next one that has a choice to make."""
        env, before = self.env, self._alive
        endings: dict[AgentId, tuple[bool, Any]] = {}
        views: dict[AgentId, tuple[Any, Any]] = {}
        for _ in range(2 * len(env.agents) + 1):
            # Once all are done no more steps are taken: some envs would pay again, or never end.
            if all(map(self._is_done, env.agents)):
                break
            agent = env.agent_selection
            if not self._is_done(agent):
                views[agent] = env.observe(agent), env.infos.get(agent)
                break
            if agent in before and agent not in endings:
                endings[agent] = self._ending(agent)
            env.step(None)
        else:
            raise BrokenContractError(f"{env.agent_selection} is done, yet keeps getting the turn")
        self._alive = [
            agent
            for agent in (env.agents if views else ())
            if agent not in endings and (agent in before or not self._is_done(agent))
        ]
        for agent in before:
            if agent not in self._alive and agent not in endings:
                endings[agent] = self._ending(agent)
        terminated = [agent for agent, (cut, _) in endings.items() if not cut]
        truncated = {agent: seen for agent, (cut, seen) in endings.items() if cut}
        return Turn(views, self._alive, rewards, terminated, truncated)

    def _is_done(self, agent: AgentId) -> bool:
        return bool(self.env.terminations.get(agent) or self.env.truncations.get(agent))

    def _ending(self, agent: AgentId) -> tuple[bool, Any]:
        """Return whether an agent was cut short, and if so what it saw last."""
        cut = bool(self.env.truncations.get(agent) and not self.env.terminations.get(agent))
        return cut, self.env.observe(agent) if cut else None
