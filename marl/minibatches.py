"""Cutting a rollout into minibatches."""

from typing import NamedTuple

import numpy as np

from envs.arrays import Bools, Ints
from marl.experience import Experience
from marl.returns import OPEN

LONGEST_RUN = 32


class Minibatch(NamedTuple):
    rows: Ints
    starts: Bools | None
    """For a recurrent network, the rows that begin a run of one agent's consecutive decisions."""


def minibatches(
    experience: Experience, size: int, recurrent: bool, rng: np.random.Generator
) -> list[Minibatch]:
    """Shuffle the decisions whose outcome is known into minibatches of about `size`."""
    rows = np.flatnonzero(experience.following != OPEN)
    count = max(1, round(len(rows) / size))
    if not len(rows):
        return []
    if not recurrent:
        return [Minibatch(some, None) for some in np.array_split(rng.permutation(rows), count)]
    rows = rows[np.lexsort((rows, experience.agents[rows], experience.envs[rows]))]
    starts = np.r_[True, experience.following[rows[:-1]] != rows[1:]]
    places = np.arange(len(rows))
    starts = (places - np.maximum.accumulate(places * starts)) % LONGEST_RUN == 0
    groups = (rng.permutation(starts.sum()) % count)[np.cumsum(starts) - 1]
    return [Minibatch(rows[groups == at], starts[groups == at]) for at in np.unique(groups)]
