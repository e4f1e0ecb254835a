"""Running a game's kernels on all cores.

The loops here call a kernel by its address, once for each thread. A copy with the rules linked in
would double each game's time to compile.
"""

import numpy as np

from envs.arrays import Array, Ints
from envs.batch import Step
from envs.compiled.addresses import call_in_thread
from envs.compiled.stepping import FINE, RESET, first_illegal
from envs.jit import inline, prange, threaded_kernel


@inline
def _share(total: int, part: int, parts: int) -> tuple[int, int]:
    return total * int(np.int64(part)) // parts, total * int(np.int64(part + 1)) // parts


@inline
def _first_failure(results: Ints) -> int:
    for result in results:
        if result != FINE:
            return int(result)
    return FINE


@threaded_kernel
def advance_in_threads(
    advance: int, parts: int, mode: int, states: Array, chances: Array, moves: Ints, step: Step
) -> int:
    results = np.empty(parts, np.int64)
    if mode != RESET:
        for part in prange(parts):
            first, last = _share(len(states), part, parts)
            results[part] = first_illegal(first, last, moves, step)
        if _first_failure(results) != FINE:
            return _first_failure(results)
    for part in prange(parts):
        first, last = _share(len(states), part, parts)
        results[part] = call_in_thread(advance, (first, last, mode, states, chances, moves, step))
    return _first_failure(results)


@threaded_kernel
def sample_in_threads(sample: int, parts: int, masks: Array, chances: Array, moves: Ints) -> None:
    for part in prange(parts):
        first, last = _share(len(chances), part, parts)
        call_in_thread(sample, (first, last, masks, chances, moves))
