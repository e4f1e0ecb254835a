"""The arrays through which a batch and its envs talk, in memory that processes can share."""

import mmap
import os
import tempfile
from typing import IO, NamedTuple

import numpy as np

from envs.arrays import Array, Ints
from envs.batch import NOBODY, Step
from envs.spec import GameSpec

_CACHE_LINE = 64


class Board(NamedTuple):
    step: Step
    actions: Array
    episodes: Ints
    """(N,) how many episodes each env has begun, which outlives a worker."""

    def rows(self, envs: range) -> "Board":
        part = slice(envs.start, envs.stop)
        step = Step._make(array[part] for array in self.step)
        return Board(step, self.actions[part], self.episodes[part])


def shared_file() -> IO[bytes]:
    """Return a file with no name, so that nothing is left behind however the processes end."""
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("league-batch"), "r+b")
    return tempfile.TemporaryFile()


def mapped_board(spec: GameSpec, num_envs: int, descriptor: int) -> Board:
    """Lay a board over a file. Every process that does so sees the same arrays."""
    action = np.empty((1, spec.slots, *spec.action_shape), spec.action_dtype)
    rows = [*Step.allocate(spec, 1), action, np.empty(1, np.int64)]
    sizes = [(num_envs * row.nbytes // _CACHE_LINE + 1) * _CACHE_LINE for row in rows]
    os.ftruncate(descriptor, sum(sizes))
    memory = mmap.mmap(descriptor, sum(sizes))
    *step, actions, episodes = (
        np.ndarray((num_envs, *row.shape[1:]), row.dtype, memory, sum(sizes[:index]))
        for index, row in enumerate(rows)
    )
    return Board(Step(*step), actions, episodes)


def clear(step: Step) -> None:
    """Make every env idle, with nothing to report."""
    step.actors.fill(NOBODY)
    for array in step.observations, step.masks, step.alive, step.rewards:
        array.fill(0)
    for flags in step.terminated, step.truncated, step.done:
        flags.fill(False)
