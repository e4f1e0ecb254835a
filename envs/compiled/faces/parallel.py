"""A simultaneous compiled game as a PettingZoo Parallel env."""

from collections.abc import Mapping
from typing import Any

from pettingzoo import ParallelEnv

from envs.compiled.faces.face import Face
from envs.errors import UnsupportedError, UserError
from envs.loading import GameSource

Observations = dict[str, Any]
Infos = dict[str, dict[str, Any]]


class CompiledParallelEnv(Face, ParallelEnv):  # type: ignore[misc]
    def __init__(self, game: GameSource, render_mode: str | None = None, **options: Any) -> None:
        super().__init__(game, render_mode, **options)
        if self._spec.turn_based:
            raise UnsupportedError(
                f"{self._spec.name} is played in turns, so make it with aec_env. For a Parallel "
                "env that ignores the actions of waiting agents, pass that to "
                "pettingzoo.utils.turn_based_aec_to_parallel."
            )

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        self._begin(seed)
        return self._observations(), {agent: {} for agent in self.agents}

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        agents = self.agents
        if not agents:
            raise self._not_playing()
        if not isinstance(actions, Mapping) or actions.keys() != self.action_spaces.keys():
            raise UserError(f"step() takes a dict of an action for each of {agents}: {actions!r}.")
        for seat, agent in enumerate(agents):
            self._choose(seat, actions[agent])
        rewards, terminated, truncated = self._play()
        if terminated or truncated:
            self.agents = []
        ends = dict.fromkeys(agents, terminated), dict.fromkeys(agents, truncated)
        return self._observations(), rewards, *ends, {agent: {} for agent in agents}

    def _observations(self) -> Observations:
        acting, agents = bool(self.agents), enumerate(self.possible_agents)
        return {agent: self._observation(seat, acting) for seat, agent in agents}
