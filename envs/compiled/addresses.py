"""Calling a game's kernels by address, so that one compiled caller serves every game."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numba
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from envs.arrays import Array, Ints
from envs.batch import Step
from envs.compiled.stepping import CRASHED
from envs.jit import inline


def address_of(function: Any, *arguments: Any) -> int:
    """Return where a kernel's machine code is, compiled for arguments of these types."""
    kinds = tuple(numba.typeof(argument) for argument in arguments)
    function.compile(kinds)
    compiled = function.overloads[kinds]
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


def _caller(raising: bool) -> Callable[[int, tuple[Any, ...]], int]:
    def call(_: Any, address: Any, arguments: Any) -> Any:
        kinds = [types.unliteral(kind) for kind in arguments]

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            convention = context.call_conv
            pointer = convention.get_function_type(types.int64, kinds).as_pointer()
            function = builder.inttoptr(values[0], pointer)
            given = cgutils.unpack_tuple(builder, values[1])
            status, result = convention.call_function(builder, function, types.int64, kinds, given)
            if raising:
                with cgutils.if_unlikely(builder, status.is_error):
                    convention.return_status_propagate(builder, status)
            return builder.select(status.is_error, result.type(CRASHED), result)

        return types.int64(types.intp, arguments), generate

    compiled: Callable[[int, tuple[Any, ...]], int] = intrinsic(call)
    return compiled


_call = _caller(raising=True)
call_in_thread = _caller(raising=False)
"""Return what the kernel at an address returns, or CRASHED: a thread has nowhere to raise."""


class Reins(NamedTuple):
    """What compiled code needs to step a batch."""

    address: int
    mode: int
    states: Array
    chances: Array
    actions: Ints
    step: Step


@inline
def advance(reins: Reins) -> int:
    """Play `reins.actions` in every env, and return the kernel's result."""
    address, mode, states, chances, actions, step = reins
    return _call(address, (0, len(states), mode, states, chances, actions, step))
