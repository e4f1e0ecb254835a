"""A compiled game as a PettingZoo AEC env."""

from typing import Any

from pettingzoo import AECEnv

from envs.compiled.faces.face import Face


class CompiledAecEnv(Face, AECEnv):  # type: ignore[misc]
    """In a simultaneous game, actions are held back until the last agent has chosen."""

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._begin(seed)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = self.terminations.copy()
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._over = False
        self._select(self._batch.current.actors.item(0))

    def observe(self, agent: str) -> Any:
        self._require_start("observe")
        seat = self._spec.agent_index(agent)
        acting = not self._over and (seat == self._seat or not self._spec.turn_based)
        return self._observation(seat, acting)

    def last(self, observe: bool = True) -> Any:
        self._require_start("last")
        return super().last(observe)

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self._require_start("agent_iter")
        return super().agent_iter(max_iter)

    def step(self, action: Any) -> None:
        if not self.agents:
            raise self._not_playing()
        if self._over:
            self._was_dead_step(action)
            return
        self._choose(self._seat, action)
        self._cumulative_rewards[self.agent_selection] = 0.0
        following = (self._seat + 1) % len(self.agents)
        if following and not self._spec.turn_based:
            self.rewards = dict.fromkeys(self.agents, 0.0)
            self._select(following)
            return
        self.rewards, terminated, truncated = self._play()
        self._accumulate_rewards()
        if terminated or truncated:
            self._over = True
            self.terminations = dict.fromkeys(self.agents, terminated)
            self.truncations = dict.fromkeys(self.agents, truncated)
        self._select(following if self._over else self._batch.current.actors.item(0))

    def _select(self, seat: int) -> None:
        self._seat, self.agent_selection = seat, self.possible_agents[seat]
