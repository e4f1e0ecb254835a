"""The table: a row for each view met in play, up to a limit."""

from collections.abc import Iterator, Mapping

import numpy as np
from gymnasium import spaces

from envs.arrays import Array, Floats, Ints
from envs.batch import NOBODY
from envs.distinct import view_keys
from envs.spec import GameSpec
from marl.policies.table import TablePolicy
from marl.policy import Decisions
from marl.state import expect
from marl.tabular.play import are_final
from marl.view_memory import FIRST_ROOM, ViewMemory

MAX_OBSERVATION_SIZE = 4096
WHITE = 255
MAX_BYTES = 1 << 28
DEFAULT_ROWS = 1 << 18
REST = 0
"""The row shared by all the views for which there was no room."""


def has_real_numbers(spec: GameSpec) -> bool:
    """Card and board games may hold their few positions in floats, so they do not count."""
    if spec.turn_based or spec.perfect_recall or spec.perfect_information:
        return False
    return any(box.low.dtype.kind == "f" and (box.low < box.high).any() for box in _boxes(spec))


def _has_pictures(spec: GameSpec) -> bool:
    return any(box.high.ndim > 1 and (box.high == WHITE).all() for box in _boxes(spec))


def _boxes(spec: GameSpec) -> Iterator[spaces.Box]:
    parts = [agent.observation_space for agent in spec.agents]
    while parts:
        if isinstance(space := parts.pop(), spaces.Box):
            yield space
        elif isinstance(space, spaces.Dict | spaces.Tuple):
            parts += space.values() if isinstance(space, spaces.Dict) else space


def unmet(needs: Mapping[str, bool]) -> str | None:
    return " and ".join(need for need, met in needs.items() if not met) or None


def basic_needs(spec: GameSpec) -> dict[str, bool]:
    small = spec.observation_size <= MAX_OBSERVATION_SIZE
    return {
        "Discrete actions": spec.discrete,
        f"observations of at most {MAX_OBSERVATION_SIZE:,} numbers": small,
    }


def table_needs(spec: GameSpec) -> dict[str, bool]:
    countable = "whole-number observations (linear_sarsa takes real ones)"
    return basic_needs(spec) | {
        countable: not has_real_numbers(spec),
        "observations other than pictures": not _has_pictures(spec),
    }


class Table(ViewMemory):
    """Rows keep their numbers. The columns are float64, since they sum millions of samples."""

    def __init__(self, spec: GameSpec, most_rows: int, **shapes: tuple[int, ...]) -> None:
        super().__init__(spec)
        self._columns |= {name: np.zeros((FIRST_ROOM, *shape)) for name, shape in shapes.items()}
        row_bytes = sum(column[0].nbytes for column in self._columns.values())
        self._most_rows = min(most_rows + 1, MAX_BYTES // row_bytes)
        self._by_observation: dict[int, int] = {}
        self._indexed = 0
        blank = np.zeros((1, spec.observation_size), spec.observation_dtype)
        self.rows_of(blank, np.ones((1, spec.mask_size), np.bool_), np.array([NOBODY]))

    def find(self, decisions: Decisions) -> Ints:
        """Return each view's row, or REST."""
        keys = view_keys(decisions.observations, decisions.masks, decisions.agents)
        return self._numbering.find(keys).clip(min=REST)

    def admit(self, decisions: Decisions) -> Ints:
        """Return each view's row, adding new ones while there is room."""
        if not are_final(decisions):
            rows = self.find(decisions)
        else:  # Their masks are not known.
            rows = self.find_observed(decisions.observations, decisions.agents)
        if len(new := np.flatnonzero(rows == REST)[: self._most_rows - len(self)]):
            added = decisions.rows(new)
            self.rows_of(added.observations, added.masks, added.agents)
            rows = np.where(rows == REST, self.find(decisions), rows)
        return rows

    def find_observed(self, observations: Array, agents: Ints) -> Ints:
        """Return the newest row with each observation, whatever its mask, or REST."""
        fresh = slice(self._indexed, len(self))
        keys = _unmasked_keys(self["observations"][fresh], self["agents"][fresh])
        self._by_observation.update(zip(keys, range(fresh.start, fresh.stop), strict=True))
        self._indexed = len(self)
        found = [
            self._by_observation.get(key, REST) for key in _unmasked_keys(observations, agents)
        ]
        return np.array(found, np.int32)

    def policy(self, probabilities: Floats) -> TablePolicy:
        keys, dtype = self._numbering.keys.copy(), self["observations"].dtype
        return TablePolicy(keys, probabilities.astype(np.float32), dtype, recalls=False)

    def expect_pairs(self, states: Array, actions: Array) -> None:
        """Compiled loops trust their indices, so those from a checkpoint are checked first."""
        for numbers, limit in zip((states, actions), self["masks"].shape, strict=True):
            expect(np.all((numbers >= 0) & (numbers < limit)), "states and actions of the table")

    def restore(self, state: Mapping[str, Array]) -> None:
        for name, column in self._columns.items():
            layout = (len(state["keys"]), *column.shape[1:]), column.dtype
            expect((state[name].shape, state[name].dtype) == layout, f"{name} for each row")
        super().restore(state)
        expect(len(self) == len(state["keys"]) > REST, "distinct rows")
        self._by_observation, self._indexed = {}, 0


def _unmasked_keys(observations: Array, agents: Ints) -> list[int]:
    keys: list[int] = view_keys(observations, np.zeros((len(agents), 1), np.bool_), agents).tolist()
    return keys
