"""The named arrays that make up a checkpoint or a stored policy: nesting them, and reading them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from envs.arrays import Array
from envs.errors import GameError, UserError

State = dict[str, Array]

# What code raises when data lacks a key, or has another type, shape or size than it expects.
_MISREADINGS = ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError


def nested(**parts: Mapping[str, Array]) -> State:
    return {f"{name}/{key}": array for name, part in parts.items() for key, array in part.items()}


def part(state: Mapping[str, Array], name: str) -> State:
    prefix = f"{name}/"
    return {key[len(prefix) :]: array for key, array in state.items() if key.startswith(prefix)}


def copy_into(live: Mapping[str, Array], saved: Mapping[str, Array]) -> None:
    for name, array in live.items():
        array[...] = saved[name]


@contextmanager
def well_formed(what: str, *others: type[Exception]) -> Iterator[None]:
    """Blame stored data, which anyone may have written, for a failure to make sense of it."""
    misreadings: tuple[type[Exception], ...] = (*_MISREADINGS, *others)
    try:
        yield
    except (UserError, GameError):
        raise
    except misreadings as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise UserError(f"{what} is malformed ({cause[:300]}).") from error


def expect(condition: object, what: str) -> None:
    """State what stored data must have, within `well_formed`."""
    if not condition:
        raise ValueError(f"expected {what}")
