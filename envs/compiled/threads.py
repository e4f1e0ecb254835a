"""Running a game's kernels on all cores.

The loops here call a kernel by its address, once for each thread. So one compiled copy serves
many games, where a copy with the rules linked in would double each game's time to compile.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from envs.arrays import Array, Ints
from envs.batch import Step
from envs.compiled.stepping import CRASHED, FINE, RESET, first_illegal
from envs.jit import inline, prange, threaded_kernel


def address_of(function: Any, *arguments: Any) -> int:
    """Return where a kernel's machine code is, compiled for arguments of these types."""
    kinds = tuple(numba.typeof(argument) for argument in arguments)
    function.compile(kinds)
    compiled = function.overloads[kinds]
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


def _call_at(_: Any, address: Any, arguments: Any) -> Any:
    kinds = [types.unliteral(kind) for kind in arguments]

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention = context.call_conv
        pointer = convention.get_function_type(types.int64, kinds).as_pointer()
        function, given = (
            builder.inttoptr(values[0], pointer),
            cgutils.unpack_tuple(builder, values[1]),
        )
        status, result = convention.call_function(builder, function, types.int64, kinds, given)
        return builder.select(status.is_error, result.type(CRASHED), result)

    return types.int64(types.intp, arguments), generate


_call: Callable[[int, tuple[Any, ...]], int] = intrinsic(_call_at)
"""Return what the kernel at an address returns, or CRASHED: a thread has nowhere to raise."""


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
        results[part] = _call(advance, (first, last, mode, states, chances, moves, step))
    return _first_failure(results)


@threaded_kernel
def sample_in_threads(sample: int, parts: int, masks: Array, chances: Array, moves: Ints) -> None:
    for part in prange(parts):
        first, last = _share(len(chances), part, parts)
        _call(sample, (first, last, masks, chances, moves))
