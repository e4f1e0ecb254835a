"""What the prediction methods share: watching a policy play, and a table of what it is worth."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np
from gymnasium import spaces

from envs.errors import UnsupportedError, UserError, check_range
from envs.game import Game
from envs.spec import GameSpec
from marl.experience import Choice, Experience
from marl.learners.learner import Setup
from marl.policy import Decisions, Policy
from marl.tabular.play import Play, PlaySettings, are_final, choice_of, with_envs
from marl.tabular.table import DEFAULT_ROWS, REST, Table, table_needs, unmet


class StateValues:
    """Each agent's estimated return from each view that it has met."""

    def __init__(self, spec: GameSpec) -> None:
        if objection := unmet(table_needs(spec)):
            raise UnsupportedError(f"A table cannot hold {spec.name}: it needs {objection}.")
        self._spec, self.table = spec, Table(spec, DEFAULT_ROWS, values=(), counts=())

    def of(self, observation: Any, agent: str | None = None) -> float:
        """Return the value of an observation as the env gives it; NaN if nothing is known of it."""
        spec = self._spec
        if agent is None and len(spec.agents) > 1:
            raise UserError(f"Say whose value is wanted: one of {', '.join(spec.agent_names)}.")
        index = spec.agent_index(agent or spec.agent_names[0])
        seat, seen = (
            spec.agents[index],
            np.zeros((1, spec.observation_size), spec.observation_dtype),
        )
        try:
            flat = np.asarray(spaces.flatten(seat.observation_space, observation))
            seen[0, : seat.observation_size] = flat.reshape(seat.observation_size)
        except (ValueError, TypeError, LookupError):
            raise UserError(f"{seat.name} observes {seat.observation_space}.") from None
        row = self.table.find_observed(seen, np.array([index]))[0]
        known = row != REST and self.table["counts"][row] > 0
        return float(self.table["values"][row]) if known else np.nan


class Follower:
    """Plays a given policy in a rollout, and numbers its views if there is a table."""

    def __init__(self, policy: Policy, table: Table | None = None) -> None:
        self.policy, self._table, self.memory_size = policy, table, policy.memory_size

    def choose(self, decisions: Decisions, rng: np.random.Generator) -> Choice:
        states = 0 if self._table is None else self._table.admit(decisions)
        if are_final(decisions):
            return choice_of(decisions, np.zeros(len(decisions), np.int32), states=states)
        actions, memory = self.policy.act(decisions, rng)
        return choice_of(decisions.with_memory(memory), actions, states=states)


def watch(
    game: Game, policy: Policy, steps: int, seed: int, table: Table | None = None
) -> Iterator[tuple[Experience, float]]:
    """Yield the experience of `policy` in every seat, with the share of the steps already used."""
    check_range("steps", steps, 1, 10**15)
    envs = with_envs(PlaySettings(), game, steps // 8).envs
    with closing(Play(Setup(game, seed=seed), Follower(policy, table), envs, lag=16)) as play:
        rng, used = np.random.default_rng(seed), 0
        while used < steps:
            experience, _, played = play.collect(rng, (steps - used).__le__)
            yield experience, used / steps
            used += played
