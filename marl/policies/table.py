"""A policy that looks its probabilities up."""

from typing import Self

import numpy as np

from envs.arrays import Array, Floats, Ints
from envs.distinct import Numbering, view_keys
from marl.policy import Decisions, Stored
from marl.sampling import normalised, sample


def history_keys(views: Array, rows_before: Ints, actions_before: Ints) -> Array:
    """Key each view by the table row and the action that led to it (row -1 at the start)."""
    before = (rows_before + 1).astype(np.uint64) << np.uint64(32) | actions_before.astype(np.uint64)
    return np.asarray(views + before * np.uint64(0x9E3779B97F4A7C15))


class TablePolicy:
    """Has a row per view, or, if it `recalls`, per history of views and own actions.

    It plays uniformly wherever it has no row.
    """

    def __init__(self, keys: Array, table: Floats, dtype: np.dtype, recalls: bool) -> None:
        self._keys, self._table, self._dtype = keys, table, dtype
        self._numbering = Numbering()
        _, self._rows = self._numbering.add(keys)
        self.memory_size = 2 * recalls

    def act(self, decisions: Decisions, rng: np.random.Generator) -> tuple[Array, Floats]:
        rows = self._find(decisions)
        actions = sample(self._probabilities(rows, decisions), rng)
        return actions, self._memory(rows, actions)

    def probabilities(self, decisions: Decisions) -> Floats:
        return self._probabilities(self._find(decisions), decisions)

    def remember(self, decisions: Decisions, actions: Array) -> Floats:
        return self._memory(self._find(decisions), actions)

    def stored(self) -> Stored:
        description = {"kind": "table", "dtype": self._dtype.name, "recalls": self.memory_size > 0}
        return Stored(description, {"keys": self._keys, "table": self._table})

    @classmethod
    def restored(cls, stored: Stored) -> Self:
        about, arrays = stored
        return cls(arrays["keys"], arrays["table"], np.dtype(about["dtype"]), about["recalls"])

    def _find(self, decisions: Decisions) -> Ints:
        """Return each decision's row, or one past the last."""
        # A twin may hold the same observations in another type.
        observations = decisions.observations.astype(self._dtype, copy=False)
        keys = view_keys(observations, decisions.masks, decisions.agents)
        if self.memory_size:
            memory = decisions.memory.astype(np.int64)
            keys = history_keys(keys, memory[:, 0] - 1, memory[:, 1])
        numbers = self._numbering.find(keys)
        return np.where(numbers < 0, len(self._keys), self._rows.take(numbers))

    def _probabilities(self, rows: Ints, decisions: Decisions) -> Floats:
        found = self._table.take(rows, axis=0, mode="clip")
        if len(missing := np.flatnonzero(rows == len(self._keys))):
            found[missing] = normalised(decisions.masks[missing], decisions.masks[missing])
        return found

    def _memory(self, rows: Ints, actions: Array) -> Floats:
        return np.stack([rows + 1, actions], axis=1, dtype=np.float32)[:, : self.memory_size]
