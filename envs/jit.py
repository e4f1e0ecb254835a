"""Compiling with Numba, under a disk cache that notices every edit.

Numba's own cache looks only at the file that holds the function. Here each cached function is
named after a digest of all the code and constants that it can reach, in whatever file.
"""

import hashlib
import warnings
from collections.abc import Callable, Iterator, Mapping
from enum import EnumType
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import is_jitted
from numba.np.ufunc.dufunc import DUFunc

F = TypeVar("F", bound=Callable[..., Any])

prange: Callable[..., range] = numba.prange
_LIBRARIES = ("builtins", "math", "numba", "numpy", "llvmlite")
_NO_CACHE = (
    "Compiled code cannot be kept, so every start compiles again. "
    "Set NUMBA_CACHE_DIR to a folder that you can write to."
)


def inline(function: F) -> F:
    """Compile a function into each compiled caller. Python can call it too."""
    if is_jitted(function):
        return function
    return cast(F, numba.njit(forceinline=True, error_model="numpy")(function))


def kernel(function: F, **options: Any) -> F:
    """Compile a function on its first call and cache it. Define its helpers above it."""
    digest = hashlib.sha256(repr((numba.config.BOUNDSCHECK, options)).encode())
    for part in _reachable(function, (), set()):
        digest.update(part + b"\0")
    function.__qualname__ = f"{function.__name__}_{digest.hexdigest()[:24]}"
    compiled = partial(numba.njit, function, nogil=True, error_model="numpy", **options)
    try:
        return cast(F, compiled(cache=True))
    except RuntimeError:  # Neither the source's folder nor the user's cache folder is writable.
        warnings.warn(_NO_CACHE, stacklevel=1)
        return cast(F, compiled())


def threaded_kernel(function: F) -> F:
    """A kernel whose `prange` loops run on all cores."""
    return kernel(function, parallel=True)


class Constants(ModuleType):
    """Functions and values for a kernel to close over, which Numba folds in as it does a module's.

    A kernel that closed over compiled functions directly would never be found in the cache, since
    Numba's key pickles the closure and they pickle differently in each process.
    """

    def __init__(self, **members: Any) -> None:
        super().__init__("constants")
        vars(self).update(members)

    def __reduce__(self) -> tuple[Any, ...]:
        return Constants, ()


def _reachable(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[bytes]:
    """Yield all that compiled code takes from `value`, for a user that mentions `names`."""
    value = value._dispatcher if isinstance(value, DUFunc) else value
    value = getattr(value, "py_func", None) or getattr(value, "_defn", None) or value
    if isinstance(value, FunctionType | ModuleType):
        origin = value.__name__ if isinstance(value, ModuleType) else value.__module__ or ""
        visit = (value, names if isinstance(value, ModuleType) else ())
        if visit in seen or origin.partition(".")[0] in _LIBRARIES:
            yield value.__name__.encode()
            return
        seen.add(visit)
    parts: list[Any]
    if isinstance(value, FunctionType):
        names = _names(value.__code__)
        # Cached code imports its module by name, and a user's file is named after its path.
        parts = [value.__module__, value.__code__, value.__defaults__]
        parts += [cell.cell_contents for cell in value.__closure__ or ()]
        parts += [value.__globals__[name] for name in names if name in value.__globals__]
    elif isinstance(value, ModuleType):
        parts = [vars(value)[name] for name in names if name in vars(value)]
    elif isinstance(value, CodeType):
        parts = [value.co_code, value.co_names, *value.co_consts]
    elif isinstance(value, tuple):
        parts = [len(value), getattr(value, "_fields", None), *value]
    elif isinstance(value, EnumType):
        members: Mapping[str, Any] = value.__members__
        parts = [(name, member.value) for name, member in members.items()]
    elif isinstance(value, np.ndarray):
        parts = [value.dtype.str, value.shape, value.tobytes()]
    else:
        yield repr(value).encode()
        return
    for part in parts:
        yield from _reachable(part, names, seen)


def _names(code: CodeType) -> tuple[str, ...]:
    nested = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return sum(nested, code.co_names)
