"""Numbering distinct things, so that each is stored and evaluated once."""

from typing import Any

import numpy as np

from envs.arrays import Array, Bools, Ints
from envs.jit import inline, kernel
from envs.memory_views import row, word


@inline
def scramble(bits: Any) -> Any:
    """SplitMix64's finaliser: a bijection on uint64 in which every bit affects every other."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def _absorb(key: Any, data: Array) -> Any:
    size = len(data)
    if size < 8:
        packed = np.uint64(0)
        for at in range(size):
            packed = (packed << np.uint64(8)) | np.uint64(data[at])
        return scramble(key ^ packed)
    for at in range(0, size - 8, 8):
        key = scramble(key ^ word(data, at))
    return scramble(key ^ word(data, size - 8))


@kernel
def _view_keys(observations: Array, masks: Array, agents: Ints) -> Array:
    keys = np.empty(len(agents), np.uint64)
    for at in range(len(agents)):
        key = scramble(np.uint64(agents[at] + 2))
        key = _absorb(key, row(observations, at, observations.shape[1]))
        keys[at] = _absorb(key, row(masks, at, masks.shape[1]))
    return keys


def view_keys(observations: Array, masks: Bools, agents: Ints) -> Array:
    """Return a 64-bit key for each view: an agent with its observation and mask.

    Among a million distinct views, the chance that any two share a key is 3 in 100 million.
    """
    observed = np.ascontiguousarray(observations).view(np.uint8)
    legal = np.ascontiguousarray(masks).view(np.uint8)
    return _view_keys(observed, legal, np.ascontiguousarray(agents, np.int32))


@inline
def _place(key: Any, table: Ints, known: Array) -> Any:
    wrap = np.uint64(len(table) - 1)
    place = scramble(key) & wrap
    while table[place] >= 0 and known[table[place]] != key:
        place = (place + np.uint64(1)) & wrap
    return place


@kernel
def _find(keys: Array, table: Ints, known: Array) -> Ints:
    numbers = np.empty(len(keys), np.int32)
    for at in range(len(keys)):
        numbers[at] = table[_place(keys[at], table, known)]
    return numbers


@kernel
def _insert(keys: Array, table: Ints, known: Array, count: int, numbers: Ints, firsts: Ints) -> int:
    before = count
    for at in range(len(keys)):
        place = _place(keys[at], table, known)
        if table[place] < 0:
            table[place], known[count], firsts[count - before] = count, keys[at], at
            count += 1
        numbers[at] = table[place]
    return count


class Numbering:
    """Gives each distinct uint64 key the next number, from 0, when it is first seen."""

    def __init__(self) -> None:
        self._table = np.full(2, -1, np.int32)
        self._keys = np.empty(1, np.uint64)
        self._count = 0

    def __len__(self) -> int:
        return self._count

    @property
    def keys(self) -> Array:
        return self._keys[: self._count]

    def find(self, keys: Array) -> Ints:
        """Return each key's number, or -1 if it has none."""
        return _find(keys, self._table, self._keys)

    def add(self, keys: Array) -> tuple[Ints, Ints]:
        """Return each key's number, and where in `keys` each new number first appears."""
        if self._count + len(keys) > len(self._keys):
            known, room = self.keys, 1 << (self._count + len(keys)).bit_length()
            self._table, self._keys = np.full(2 * room, -1, np.int32), np.empty(room, np.uint64)
            self._count = 0
            self.add(known)
        numbers, firsts = np.empty((2, len(keys)), np.int32)
        before = self._count
        self._count = _insert(keys, self._table, self._keys, before, numbers, firsts)
        return numbers, firsts[: self._count - before]
