"""The seam between work that divides and the cluster that it may be spread over.

Such work asks `current_executor()`. With none, it calls the same functions in its own process.
"""

import importlib.util
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

from envs.errors import UserError

T = TypeVar("T")

MAX_LOSSES_IN_A_ROW = 3


class WorkerLostError(Exception):
    """A worker died or hung. The message says which."""


class WorkerHungError(WorkerLostError):
    """A worker did not answer in time, though it may yet."""


class Remote(Protocol):
    """An object that lives in a worker, and does one thing at a time."""

    def start(self, method: str, *arguments: Any) -> None: ...

    def result(self, patience: float | None = None) -> Any:
        """Return or raise what the last call did, or raise WorkerLostError."""

    def stop(self) -> None: ...


class Executor(Protocol):
    @property
    def cpus(self) -> int: ...

    def share(self, value: T) -> Callable[[], T]:
        """Store a value once, and return a small function that fetches it in any worker."""

    def map(self, function: Callable[..., T], calls: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """Begin at once, and yield one result per call, in order. A lost call is made again."""

    def hire(self, kind: Callable[..., object], *arguments: Any) -> Remote:
        """Make an object in a new worker. Making it counts as its first call."""


_current: ContextVar[Executor | None] = ContextVar("executor", default=None)


def current_executor() -> Executor | None:
    return _current.get()


@contextmanager
def using(executor: Executor) -> Iterator[None]:
    token = _current.set(executor)
    try:
        yield
    finally:
        _current.reset(token)


@contextmanager
def spread_over(address: str | None) -> Iterator[None]:
    """Use the Ray cluster at `address` within the block. With None, nothing changes."""
    if address is None:
        yield
        return
    if importlib.util.find_spec("ray") is None:
        raise UserError(
            "--ray needs the package 'ray', which is not installed. "
            'In the marl-league folder, run: pip install ".[ray]"'
        )
    from envs.cluster.connection import connected
    from envs.cluster.ray_executor import RayExecutor

    with connected(address), RayExecutor() as executor, using(executor):
        yield
