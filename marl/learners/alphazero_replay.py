"""The latest moves of games played side by side, with the targets that a network learns."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from envs.arrays import Array, Bools, Floats, Ints
from envs.spec import GameSpec
from marl.policy import Decisions
from marl.state import State

MAX_BYTES = 1 << 27
LOOKAHEAD = 24
FEWEST_ROWS = 16


class Moves(NamedTuple):
    """One move in each game, with values for the agent that made it."""

    observations: Array
    masks: Bools
    agents: Ints
    policies: Floats
    values: Floats
    """The target while no later move is known."""
    offsets: Floats
    """With `links`, the target once one is: `offsets + links × its target`."""
    links: Floats


class Replay:
    """A ring with a row for each round of moves, and a column for each game."""

    def __init__(self, spec: GameSpec, games: int, positions: int) -> None:
        size = spec.observation_size * spec.observation_dtype.itemsize + 5 * spec.mask_size + 16
        shape = max(2, min(positions, MAX_BYTES // size) // games), games
        self._moves = Moves(
            np.zeros((*shape, spec.observation_size), spec.observation_dtype),
            np.zeros((*shape, spec.mask_size), np.bool_),
            np.zeros(shape, np.int32),
            np.zeros((*shape, spec.mask_size), np.float32),
            *np.zeros((3, *shape), np.float32),
        )
        self._rows, self._games = shape
        self._rounds = 0

    def add(self, moves: Moves) -> None:
        """Keep a round of moves, and let the targets of earlier ones look ahead to it."""
        for column, new in zip(self._moves, moves, strict=True):
            column[self._rounds % self._rows] = new
        self._rounds += 1
        *_, values, offsets, links = self._moves
        for age in range(2, 1 + min(LOOKAHEAD, self._rounds, self._rows)):
            at = (self._rounds - age) % self._rows
            values[at] = offsets[at] + links[at] * values[(at + 1) % self._rows]

    def cut(self) -> None:
        """Note that the games were abandoned after the latest round."""
        at = (self._rounds - 1) % self._rows
        self._moves.offsets[at], self._moves.links[at] = self._moves.values[at], 0

    def sample(self, count: int, rng: np.random.Generator) -> tuple[Decisions, Floats, Floats]:
        """Draw positions, with their policies and values, from the later half of all play."""
        rows = min(self._rows, self._rounds, max(FEWEST_ROWS, self._rounds // 2))
        end = self._rounds * self._games
        chosen = rng.integers(end - rows * self._games, end, count) % (self._rows * self._games)
        moves = Moves._make(
            column.reshape(-1, *column.shape[2:]).take(chosen, axis=0) for column in self._moves
        )
        no_memory = np.empty((count, 0), np.float32)
        decisions = Decisions(moves.observations, moves.masks, moves.agents, no_memory)
        return decisions, moves.policies, moves.values

    def state(self) -> State:
        filled = {name: column[: self._rounds] for name, column in self._moves._asdict().items()}
        return filled | {"rounds": np.array([self._rounds])}

    def restore(self, state: Mapping[str, Array]) -> None:
        self._rounds = int(state["rounds"][0])
        for name, column in self._moves._asdict().items():
            column[: self._rounds] = state[name]
