"""A player inside the user's own PettingZoo or Gymnasium loop."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from envs.adapters.actions import draw
from envs.adapters.coding import Codec
from envs.adapters.failures import BrokenContractError
from envs.errors import UnsupportedError, UserError
from envs.spec import GameSpec
from marl.policies.fixed import ScriptedPolicy, UniformPolicy
from marl.policies.mixture import Mixture
from marl.policy import Decisions, Policy

View = tuple[Any, Any]
"""An observation and an info, as an env gives them. Either may hold the `action_mask`."""


class Actor:
    """Acts in one env, and keeps each agent's memory until `reset`."""

    def __init__(self, policy: Policy, spec: GameSpec, seed: int | None = None) -> None:
        if _is_scripted(policy):
            raise UnsupportedError("A game's script reads its state, so it cannot act elsewhere.")
        self._policy, self._spec, self._rng = policy, spec, np.random.default_rng(seed)
        self._codecs = [Codec(agent) for agent in spec.agents]
        self._memory = np.zeros((len(spec.agents), policy.memory_size), np.float32)

    def reset(self) -> None:
        """Forget the episode. Call it whenever the env is reset."""
        self._memory[:] = 0

    def act(self, agent: Any, observation: Any, info: Any = None) -> Any:
        """Return one agent's action, as a member of its action space."""
        return self.act_all([agent], {agent: observation}, {agent: info})[agent]

    def take_turn(self, env: Any) -> Any:
        """Return the action for an AEC env's selected agent: None, once that agent is done."""
        observation, _, terminated, truncated, info = env.last()
        if terminated or truncated:
            self._memory[self._spec.agent_index(str(env.agent_selection))] = 0
            return None
        return self.act(env.agent_selection, observation, info)

    def act_all(
        self,
        agents: Iterable[Any],
        observations: Mapping[Any, Any],
        infos: Mapping[Any, Any] | None = None,
    ) -> dict[Any, Any]:
        """Return the actions of a Parallel env's `agents`. One with no observation waits."""
        seats = {self._spec.agent_index(str(one)): one for one in agents if one in observations}
        if not seats:
            return {}
        views = {at: (observations[one], (infos or {}).get(one)) for at, one in seats.items()}
        decisions = decisions_from(self._spec, self._codecs, views)
        acting = decisions.agents.tolist()
        if isinstance(self._policy, UniformPolicy):  # In a batch, it has the batch draw for it.
            pairs = zip(acting, decisions.masks, strict=True)
            actions = [draw(self._spec.agents[at], mask[None], self._rng)[0] for at, mask in pairs]
        else:
            asked = decisions.with_memory(self._memory[acting])
            chosen, self._memory[acting] = self._policy.act(asked, self._rng)
            actions = list(chosen.reshape(len(acting), -1))
        return {
            seats[at]: self._codecs[at].read_action(action)
            for at, action in zip(acting, actions, strict=True)
        }


def decisions_from(spec: GameSpec, codecs: list[Codec], views: Mapping[int, View]) -> Decisions:
    """Lay agents' views out as one env of a batch would, with no memory."""
    agents = np.array(sorted(views), np.int32)
    observations = np.zeros((len(agents), spec.observation_size), spec.observation_dtype)
    masks = np.zeros((len(agents), spec.mask_size), np.bool_)
    try:
        for row, agent in enumerate(agents.tolist()):
            codecs[agent].write_view(*views[agent], observations[row], masks[row])
    except BrokenContractError as error:
        raise UserError(f"This is no decision in {spec.name}: {error}.") from None
    memory = np.empty((len(agents), 0), np.float32)
    return Decisions(observations, masks, agents, memory, slots=agents)


def _is_scripted(policy: Policy) -> bool:
    if isinstance(policy, Mixture):
        return any(map(_is_scripted, policy.members))
    return isinstance(policy, ScriptedPolicy)
