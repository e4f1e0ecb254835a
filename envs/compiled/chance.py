"""Chance in compiled rules. Every draw is explicit, so that a tree can list its outcomes.

A `chance` array of length 1 is a random stream. A longer one is a script: it dictates each
draw's outcome, and records how many outcomes there were and how likely the dictated one was.
A script that has run out is a stream again, so that rules which draw until they succeed end.
"""

from typing import Any

import numpy as np

from envs.arrays import Array
from envs.distinct import scramble
from envs.jit import inline

MAX_DRAWS = 16
STREAM, DRAWS, OUTCOMES, COUNTS, WEIGHTS = 0, 1, 2, 2 + MAX_DRAWS, 2 + 2 * MAX_DRAWS
SCRIPT_SIZE = 2 + 3 * MAX_DRAWS
CERTAIN = float(2**62)


def streams(seed: int, count: int, purpose: int = 0) -> Array:
    """Return `count` independent streams; the i-th does not depend on `count`."""
    sequence = np.random.SeedSequence(seed, spawn_key=(purpose,))
    return np.random.PCG64(sequence).random_raw((count, 1))


@inline
def _bits(chance: Array) -> Any:
    chance[STREAM] += np.uint64(0x9E3779B97F4A7C15)
    return scramble(chance[STREAM])


@inline
def _fraction(chance: Array) -> float:
    return float(np.int64(_bits(chance) >> np.uint64(11))) * 2.0**-53


@inline
def _follows_script(chance: Array) -> bool:
    """Count a draw, and say whether a script dictates it."""
    if len(chance) == 1:
        return False
    chance[DRAWS] += np.uint64(1)
    return bool(chance[DRAWS] <= MAX_DRAWS)


@inline
def _dictated(script: Array, count: int, first: float, other: float) -> int:
    """Return the scripted outcome, where 0 has probability `first` and each of the rest `other`."""
    draw = np.int64(script[DRAWS]) - 1
    outcome = int(np.int64(script[OUTCOMES + draw]))
    script[COUNTS + draw] = count
    script[WEIGHTS + draw] = np.uint64((other if outcome else first) * CERTAIN)
    return outcome


@inline
def pick(chance: Array, count: int) -> int:
    """Draw an integer from 0 to `count` - 1, all equally likely."""
    if _follows_script(chance):
        return _dictated(chance, count, 1 / count, 1 / count)
    return int(np.int64(((_bits(chance) >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32)))


@inline
def flip(chance: Array, probability: float) -> bool:
    """Draw True with the given probability."""
    if len(chance) > 1 and not 0 < probability < 1:
        return probability >= 1
    if _follows_script(chance):
        return _dictated(chance, 2, 1 - probability, probability) == 1
    return _fraction(chance) < probability


@inline
def uniform(chance: Array, low: float, high: float) -> float:
    """Draw a real number from [low, high). A game that does so has no tree."""
    if len(chance) > 1:
        chance[DRAWS] = MAX_DRAWS + 1
    return low + (high - low) * _fraction(chance)
