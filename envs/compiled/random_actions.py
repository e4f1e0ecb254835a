"""Drawing a uniformly random legal action for every slot, without a branch."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from envs.arrays import Array, Ints
from envs.compiled.chance import pick
from envs.compiled.stepping import FINE
from envs.jit import inline, kernel
from envs.memory_views import row, word

Sample = Callable[[int, int, Array, Array, Ints], int]
# Multiplying eight flags by this leaves their running totals, one in each byte.
EACH_BYTE = 0x0101010101010101


@inline
def _total(flags: Any) -> int:
    return int(np.int64(flags) * EACH_BYTE >> 56)


@inline
def _totals_up_to(flags: Any, limit: int) -> int:
    """Return how many of the running totals of eight flags are at most `limit`."""
    margins = (128 + min(max(limit, -1), 8) - np.int64(flags)) * EACH_BYTE
    return _total(margins >> 7 & EACH_BYTE)


@cache
def sample_kernel(mask_size: int) -> Sample:
    """Return a kernel that draws for the slots from `first` up to `last`."""
    in_words = mask_size - mask_size % 8

    def sample(first: int, last: int, masks: Array, chances: Array, moves: Ints) -> int:
        for at in range(first, last):
            mask, count = row(masks, at, mask_size), 0
            for action in range(0, in_words, 8):
                count += _total(word(mask, action))
            for action in range(in_words, mask_size):
                count += mask[action]
            # The move's number is how many actions have at most `rank` legal ones up to them.
            rank, move = pick(row(chances, at, 1), count), 0
            for action in range(0, in_words, 8):
                move += _totals_up_to(word(mask, action), rank)
                rank -= _total(word(mask, action))
            for action in range(in_words, mask_size - 1):
                rank -= mask[action]
                move += rank >= 0
            row(moves, at, 1)[0] = min(move, mask_size - 1)
        return FINE

    return kernel(sample)
