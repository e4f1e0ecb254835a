"""A bounded memory with one row for each distinct view met in play."""

from collections.abc import Mapping

import numpy as np

from envs.arrays import Array, Bools, Ints
from envs.distinct import Numbering, view_keys
from envs.spec import GameSpec
from marl.policy import Decisions
from marl.state import State

FIRST_ROOM = 1024


class ViewMemory:
    """Holds each view, and the caller's columns, whose rows start as zeros like those given."""

    def __init__(self, spec: GameSpec, **rows: Array) -> None:
        self._numbering = Numbering()
        self._columns = {
            "observations": np.zeros((FIRST_ROOM, spec.observation_size), spec.observation_dtype),
            "masks": np.zeros((FIRST_ROOM, spec.mask_size), np.bool_),
            "agents": np.zeros(FIRST_ROOM, np.int32),
            **{name: np.zeros((FIRST_ROOM, *one.shape), one.dtype) for name, one in rows.items()},
        }

    def __len__(self) -> int:
        return len(self._numbering)

    def __getitem__(self, name: str) -> Array:
        """Return a column to read or write; adding rows may move it."""
        return self._columns[name][: len(self)]

    def rows_of(self, observations: Array, masks: Bools, agents: Ints) -> Ints:
        """Return each view's row, adding those that are new."""
        rows, new = self._numbering.add(view_keys(observations, masks, agents))
        if len(new):
            self._make_room()
            for name, given in ("observations", observations), ("masks", masks), ("agents", agents):
                self[name][-len(new) :] = given[new]
        return rows

    def decisions(self, rows: Ints) -> Decisions:
        no_memory = np.empty((len(self), 0), np.float32)
        return Decisions(self["observations"], self["masks"], self["agents"], no_memory).rows(rows)

    def keep(self, rows: Ints) -> None:
        """Forget all other rows, and renumber these in order."""
        self.restore({name: column[rows] for name, column in self.state().items()})

    def state(self) -> State:
        return {name: self[name] for name in self._columns} | {"keys": self._numbering.keys}

    def restore(self, state: Mapping[str, Array]) -> None:
        self._numbering = Numbering()
        self._numbering.add(state["keys"])
        self._columns = {name: state[name].copy() for name in self._columns}

    def _make_room(self) -> None:
        for name, column in self._columns.items():
            if len(column) < len(self):
                self._columns[name] = np.zeros((2 * len(self), *column.shape[1:]), column.dtype)
                self._columns[name][: len(column)] = column
