"""What a game declares about itself: its agents, their spaces, and its traits."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from gymnasium import spaces

from envs.errors import unknown

Setting = Literal["adversarial", "cooperative", "competitive"]
FEW_MOVES = 30


@dataclass(frozen=True)
class Agent:
    """One seat. Agents of a role are interchangeable, and must have the same spaces."""

    name: str
    role: str
    observation_space: spaces.Space[Any]
    """Without the action mask, which travels beside the observation."""
    action_space: spaces.Space[Any]
    team: str | None = None

    @cached_property
    def observation_size(self) -> int:
        """Length of the observation once `gymnasium.spaces.flatten` has laid it flat."""
        return int(spaces.flatdim(self.observation_space))

    @property
    def observation_shape(self) -> tuple[int, ...]:
        """An array's own shape. Any other observation stays flat, with its choices one-hot."""
        laid_out = isinstance(self.observation_space, spaces.Box | spaces.MultiBinary)
        return (self.observation_space.shape if laid_out else None) or (self.observation_size,)

    @cached_property
    def choices(self) -> tuple[int, ...]:
        """How many values each discrete part of an action has; empty for a Box."""
        space = self.action_space
        if isinstance(space, spaces.Discrete):
            return (int(space.n),)
        if isinstance(space, spaces.MultiDiscrete):
            return tuple(space.nvec.ravel().tolist())
        return (2,) * self.action_size if isinstance(space, spaces.MultiBinary) else ()

    @cached_property
    def action_size(self) -> int:
        """How many numbers make one action."""
        return int(np.prod(self.action_space.shape or ()))


@dataclass(frozen=True)
class GameSpec:
    """Learners and evaluators choose and refuse by these traits, never by the name."""

    agents: tuple[Agent, ...]
    setting: Setting
    """Adversarial is zero-sum, cooperative is one common goal, competitive is general-sum."""
    turn_based: bool
    """One agent acts at each step; otherwise all living agents act together."""
    perfect_information: bool = False
    perfect_recall: bool = False
    """An agent's observation tells all that it has seen and done in the episode."""
    win_or_lose: bool = False
    """Only the result counts: the side with the higher return has won, and equal ones drew."""
    entity_sets: bool = False
    """An observation is a table of entities in no order, in which a row of zeros is absent."""
    steps_per_second: float | None = None
    """The pace of a real-time game; None where the game waits for each move."""
    episode_steps: float | None = None
    """About how long an episode is, where that was measured."""
    action_names: tuple[str, ...] = ()
    version: int = 1
    """Raised when the rules change, so that players of the old rules are refused."""
    twins: tuple[str, ...] = ()
    """GAMEs with the same observations, action numbers and rewards."""
    summary: str = ""
    inferred: bool = False
    """The setting, roles and teams are guesses, so no exact figure may rest on them."""
    teams_inferred: bool = False
    """Neither the game nor the user declared the teams, so no team may deviate as one."""
    name: str = ""
    """The GAME that loads this game again, options included. The loader fills it in."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Every option of a compiled game, defaults included. The loader fills it in."""

    @cached_property
    def agent_names(self) -> tuple[str, ...]:
        return tuple(agent.name for agent in self.agents)

    @cached_property
    def roles(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(agent.role for agent in self.agents))

    @cached_property
    def sides(self) -> dict[str, tuple[int, ...]]:
        """The agents that one player controls together: each team, and each agent without one.

        Where everyone is on one team, each agent is a side, so that players can be partners.
        """
        sides: dict[str, tuple[int, ...]] = {}
        split = len({agent.team for agent in self.agents}) > 1
        for index, agent in enumerate(self.agents):
            side = agent.team if split and agent.team else agent.name
            sides[side] = (*sides.get(side, ()), index)
        return sides

    @property
    def bluffing(self) -> bool:
        """Zero-sum with secrets, so good play mixes its actions.

        They are either ones that agents can keep track of, or a few moves made blind and at once.
        """
        blind = not (self.turn_based or self.steps_per_second)
        secret = self.perfect_recall or (blind and (self.episode_steps or 0) <= FEW_MOVES)
        return self.setting == "adversarial" and secret and not self.perfect_information

    @property
    def slots(self) -> int:
        """How many agents can act in one step."""
        return 1 if self.turn_based else len(self.agents)

    @cached_property
    def discrete(self) -> bool:
        """Every agent's action is a single choice."""
        return all(isinstance(agent.action_space, spaces.Discrete) for agent in self.agents)

    @cached_property
    def observation_size(self) -> int:
        return max(agent.observation_size for agent in self.agents)

    @cached_property
    def observation_dtype(self) -> np.dtype[Any]:
        """Bytes where every agent observes bytes, such as boards and pixels; else float32."""
        kinds = {kind for agent in self.agents for kind in _dtypes(agent.observation_space)}
        for byte in np.dtype(np.int8), np.dtype(np.uint8):
            if all(np.can_cast(kind, byte) for kind in kinds):
                return byte
        return np.dtype(np.float32)

    @cached_property
    def mask_size(self) -> int:
        return max(sum(agent.choices) for agent in self.agents)

    @property
    def action_shape(self) -> tuple[int, ...]:
        """Shape of one slot's action: a scalar in a discrete game, else a padded vector."""
        return () if self.discrete else (max(agent.action_size for agent in self.agents),)

    @property
    def action_dtype(self) -> np.dtype[Any]:
        return np.dtype(np.int32 if self.discrete else np.float32)

    def agent_index(self, name: str) -> int:
        if name not in self.agent_names:
            raise unknown("agent", name, self.agent_names)
        return self.agent_names.index(name)


def _dtypes(space: spaces.Space[Any]) -> list[np.dtype[Any]]:
    """The types that the flattened parts of a space need; one-hot codes need only a bit."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.spaces.values() if isinstance(space, spaces.Dict) else space.spaces
        return [kind for part in parts for kind in _dtypes(part)]
    one_hot = isinstance(space, spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary)
    return [np.dtype(np.bool_ if one_hot else space.dtype or np.float32)]
