"""The clock that budgets in seconds are measured by."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event


class Clock:
    """Seconds of work. Compiling belongs to start-up whenever it happens, so it does not count."""

    def __init__(self, compiling: event.TimingListener, start: float) -> None:
        self._compiling, self._origin = compiling, time.perf_counter() - start

    def __call__(self) -> float:
        paused: float = self._compiling.duration if self._compiling.done else 0.0
        return time.perf_counter() - self._origin - paused


@contextmanager
def running_clock(start: float = 0.0) -> Iterator[Clock]:
    with event.install_listener("numba:compiler_lock", event.TimingListener()) as compiling:
        yield Clock(compiling, start)
