"""Checking a user's options against the annotations that declare them."""

import inspect
import sys
import typing
from collections.abc import Callable, Mapping
from types import NoneType, UnionType
from typing import Any, Literal

import numpy as np

from envs.errors import UserError, unknown

_NOUNS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


def checked_options(factory: Callable[..., Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return `given`, each value converted to the type that the factory declares for it."""
    parameters = inspect.signature(factory).parameters
    takes_any = any(item.kind is item.VAR_KEYWORD for item in parameters.values())
    try:
        hints = typing.get_type_hints(factory)
    except (NameError, TypeError):  # Annotations that exist only for a type checker.
        hints = {}
    for name in given:
        if name not in parameters and not takes_any:
            raise unknown("option", name, parameters)
    for name, item in parameters.items():
        variadic = item.kind in (item.VAR_KEYWORD, item.VAR_POSITIONAL)
        if item.default is item.empty and not variadic and name not in given:
            raise UserError(f"The option '{name}' has no default: give it as ({name}=...).")
    return {name: converted(name, value, hints.get(name, Any)) for name, value in given.items()}


def converted(name: str, value: Any, declared: Any) -> Any:
    """Return a plain value as its declared type; values of other types pass unchanged."""
    origin, arguments = typing.get_origin(declared), typing.get_args(declared)
    value = value.item() if isinstance(value, np.generic) else value
    if origin in (UnionType, typing.Union):
        kinds = [kind for kind in arguments if kind is not NoneType]
        return value if value is None or len(kinds) > 1 else converted(name, value, kinds[0])
    if origin is Literal and value not in arguments:
        raise unknown(name, str(value), map(str, arguments))
    if declared not in _NOUNS:
        return value
    number = type(value) in (int, float)
    if type(value) is declared:
        return value
    if number and declared is float and abs(value) <= sys.float_info.max:
        return float(value)
    if number and declared is int and value.is_integer():
        return int(value)
    raise UserError(f"{name} must be {_NOUNS[declared]}, not {value!r}.")
