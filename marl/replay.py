"""A replay memory: the latest decisions, each linked to its agent's next as in a rollout."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from envs.arrays import Array, Bools, Floats
from envs.errors import UserError
from envs.spec import GameSpec
from marl.experience import Experience
from marl.policy import Decisions
from marl.returns import ENDED, OPEN
from marl.state import State

MAX_BYTES = 1 << 31


class Transitions(NamedTuple):
    before: Decisions
    actions: Array
    rewards: Floats
    after: Decisions
    """The agent's next decision, or its view at a truncation; meaningless where `ended`."""
    ended: Bools


class Replay:
    """A ring, in which a row is overwritten before the later row that it links to."""

    def __init__(self, spec: GameSpec, memory_size: int, capacity: int) -> None:
        layouts: State = {
            "observations": np.empty(spec.observation_size, spec.observation_dtype),
            "masks": np.empty(spec.mask_size, np.bool_),
            "agents": np.empty((), np.int32),
            "memory": np.empty(memory_size, np.float32),
            "actions": np.empty(spec.action_shape, spec.action_dtype),
            "rewards": np.empty((), np.float32),
            "following": np.empty((), np.int32),
        }
        row_bytes = sum(layout.nbytes for layout in layouts.values())
        if capacity * row_bytes > MAX_BYTES:
            raise UserError(
                f"A replay of {capacity:,} decisions would take {capacity * row_bytes / 2**30:.1f} "
                f"GiB, over the limit of {MAX_BYTES >> 30} GiB. Keep {MAX_BYTES // row_bytes:,} "
                "or fewer."
            )
        self._columns = {
            name: np.zeros((capacity, *one.shape), one.dtype) for name, one in layouts.items()
        }
        self._capacity, self.added = capacity, 0

    def __len__(self) -> int:
        return min(self.added, self._capacity)

    def add(self, experience: Experience) -> None:
        """Keep a rollout in which some outcome is known. Its open rows only lend their views."""
        count = len(experience.following)
        first = max(0, count - self._capacity)
        following = experience.following[first:]
        if (following == OPEN).all():
            raise UserError(
                f"A replay of {self._capacity:,} decisions is too small for rollouts of {count:,}. "
                "Raise the learner's replay option, or lower its envs."
            )
        places = (self.added + np.arange(count - first)) % self._capacity
        for name, column in self._columns.items():
            column[places] = getattr(experience, name)[first:]
        linked = following >= 0
        self._columns["following"][places[linked]] = places[following[linked] - first]
        self.added += len(places)

    def sample(self, count: int, rng: np.random.Generator) -> Transitions:
        """Draw uniformly, with replacement, among the decisions whose outcome is known."""
        columns, following = self._columns, self._columns["following"]
        rows = np.empty(0, np.int64)
        while len(rows) < count:
            drawn = rng.integers(len(self), size=2 * count)
            rows = np.concatenate([rows, drawn[following[drawn] != OPEN]])[:count]
        kept = Decisions(
            columns["observations"], columns["masks"], columns["agents"], columns["memory"]
        )
        ended = following[rows] == ENDED
        return Transitions(
            kept.rows(rows),
            columns["actions"][rows],
            columns["rewards"][rows],
            kept.rows(np.where(ended, rows, following[rows])),
            ended,
        )

    def state(self) -> State:
        filled = {name: column[: len(self)] for name, column in self._columns.items()}
        return filled | {"added": np.array([self.added])}

    def restore(self, state: Mapping[str, Array]) -> None:
        self.added = int(state["added"].item())
        for name, column in self._columns.items():
            column[: len(self)] = state[name]
