"""Holding transitions back until their episode is over."""

from collections.abc import Mapping

import numpy as np

from envs.arrays import Array, Bools, Ints
from envs.distinct import Numbering
from envs.jit import kernel
from marl.state import State, expect
from marl.tabular.play import Transitions


@kernel
def _finished(seats: Ints, last: Bools, longest: int) -> Bools:
    """Cut each episode that reaches `longest`, and flag the transitions of all that are over."""
    lengths = np.zeros(seats.max() + 1, np.int64)
    for at in range(len(seats)):
        last[at] |= lengths[seats[at]] + 1 == longest
        lengths[seats[at]] = 0 if last[at] else lengths[seats[at]] + 1
    over, finished = np.zeros(len(lengths), np.bool_), np.empty(len(seats), np.bool_)
    for at in range(len(seats) - 1, -1, -1):
        over[seats[at]] |= last[at]
        finished[at] = over[seats[at]]
    return finished


class WholeEpisodes:
    """An episode is cut, as by a time limit, after each `longest` decisions of an agent."""

    def __init__(self, agents: int, longest: int) -> None:
        self._agents, self._longest = agents, longest
        self._held: Transitions | None = None

    def add(self, steps: Transitions) -> Transitions:
        """Return the episodes that these transitions complete, one after another."""
        if not len(steps.states):
            return steps
        if self._held is not None:
            steps = Transitions._make(map(np.concatenate, zip(self._held, steps, strict=True)))
        seats = self._seats(steps)
        finished = _finished(seats, steps.last, self._longest)
        self._held = _taken(steps, np.flatnonzero(~finished))
        over = np.flatnonzero(finished)
        return _taken(steps, over[np.argsort(seats[over], kind="stable")])

    def state(self) -> State:
        return {} if self._held is None else self._held._asdict()

    def restore(self, state: Mapping[str, Array]) -> None:
        self._held = Transitions(**state) if state else None
        if self._held is not None:
            expect(len({column.shape for column in self._held}) == 1, "columns of one length")
            expect(np.all(self._seats(self._held) >= 0), "seats of the batch")

    def _seats(self, steps: Transitions) -> Ints:
        return np.asarray(steps.envs * self._agents + steps.agents)


def _taken(steps: Transitions, rows: Ints) -> Transitions:
    return Transitions._make(column.take(rows) for column in steps)


def first_visits(episodes: Transitions, visited: Ints) -> Bools:
    """Flag where each of the numbers `visited` first comes up in its episode."""
    numbers: Ints = np.cumsum(episodes.last) - episodes.last
    _, firsts = Numbering().add((numbers << 32 | visited).astype(np.uint64))
    flags = np.zeros(len(visited), np.bool_)
    flags[firsts] = True
    return flags
