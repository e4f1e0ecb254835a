"""One controller for a whole team: it sees all their observations and picks their joint action."""

import math
from dataclasses import replace

import numpy as np
from gymnasium import spaces

from envs.arrays import Array, Floats, Ints
from envs.errors import UnsupportedError
from envs.spec import GameSpec
from marl.objectives import teams_of
from marl.policy import Decisions, Storable, Stored

MAX_JOINT_ACTIONS = 4096


class JointView:
    """A game as the controllers see it. Each team's first agent, its captain, stands for it."""

    def __init__(self, spec: GameSpec) -> None:
        if spec.turn_based or not spec.discrete:
            raise UnsupportedError("A joint controller needs simultaneous, Discrete actions.")
        self._game, agents = spec, list(spec.agents)
        self._teams = {team[0]: np.array(team) for team in teams_of(spec)}
        self._choices = np.array([agent.choices[0] for agent in agents])
        for team in self._teams.values():
            if (count := math.prod(self._choices[team].tolist())) > MAX_JOINT_ACTIONS:
                raise UnsupportedError(
                    f"A team has {count:,} joint actions, over the limit of {MAX_JOINT_ACTIONS:,}."
                )
            seen = spaces.Box(-np.inf, np.inf, (len(team) * spec.observation_size,))
            for at in team:
                chosen = spaces.Discrete(count)
                agents[at] = replace(agents[at], observation_space=seen, action_space=chosen)
        self.spec = replace(spec, agents=tuple(agents), entity_sets=False)

    def merge(self, decisions: Decisions) -> Decisions:
        """Return one decision for each team."""
        merged = decisions.rows(self._captains(decisions))
        observations = np.zeros((len(merged), self.spec.observation_size), np.float32)
        masks = np.zeros((len(merged), self.spec.mask_size), np.bool_)
        for team, teams, members in self._lineups(decisions):
            seen = decisions.observations[members].reshape(len(teams), -1)
            observations[teams, : seen.shape[1]] = seen
            legal = np.ones((len(teams), 1), np.bool_)
            for choices, rows in zip(self._choices[team], members.T, strict=True):
                own = decisions.masks[rows, :choices]
                legal = (legal[:, :, None] & own[:, None]).reshape(len(teams), -1)
            masks[teams, : legal.shape[1]] = legal
        return replace(merged, observations=observations, masks=masks)

    def split(self, decisions: Decisions, joint: Array, kept: Floats) -> tuple[Array, Floats]:
        """Return each agent's part of its team's action; the captain keeps the memory."""
        actions, memory = np.zeros(len(decisions), np.int32), decisions.memory.copy()
        memory[self._captains(decisions)] = kept
        for team, teams, members in self._lineups(decisions):
            actions[members.T] = np.unravel_index(joint[teams], self._choices[team].tolist())
        return actions, memory

    def _captains(self, decisions: Decisions) -> Ints:
        return np.flatnonzero(np.isin(decisions.agents, list(self._teams)))

    def _lineups(self, decisions: Decisions) -> list[tuple[Ints, Ints, Ints]]:
        """For each team: its agents, its merged rows, and its members' rows for each of those."""
        assert decisions.slots is not None
        captains, lineups, complete = self._captains(decisions), [], True
        for captain, team in self._teams.items():
            if len(teams := np.flatnonzero(decisions.agents[captains] == captain)):
                wanted = decisions.slots[captains[teams], None] + (team - captain)
                members = np.searchsorted(decisions.slots, wanted)
                complete &= np.array_equal(decisions.slots.take(members, mode="clip"), wanted)
                lineups.append((team, teams, members))
        if not complete or sum(members.size for *_, members in lineups) != len(decisions):
            raise UnsupportedError("A joint controller must play its whole team at every step.")
        return lineups


class JointPolicy:
    def __init__(self, controller: Storable, spec: GameSpec) -> None:
        self.controller, self._view = controller, JointView(spec)
        self.memory_size = controller.memory_size

    def act(self, decisions: Decisions, rng: np.random.Generator) -> tuple[Array, Floats]:
        return self._view.split(decisions, *self.controller.act(self._view.merge(decisions), rng))

    def stored(self) -> Stored:
        description, arrays = self.controller.stored()
        return Stored({"kind": "joint", "controller": description}, arrays)
