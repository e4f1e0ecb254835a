"""Keeping an environment away from what the process shares: its output and its pygame."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

from envs.adapters.driver import Driver

_STDOUT, _STDERR = 1, 2
_LIBC = ctypes.CDLL(None)

# An env that starts pygame would otherwise turn SIGTERM into an event that nobody reads.
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")


@contextmanager
def printing_to_stderr() -> Iterator[None]:
    """Send whatever Python or C code prints to standard error, since results go to the other."""
    _flush()
    kept = os.dup(_STDOUT)
    try:
        os.dup2(_STDERR, _STDOUT)
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _flush()
        os.dup2(kept, _STDOUT)
        os.close(kept)


def close_alone(driver: Driver) -> None:
    """Close an env without letting it shut pygame, which a window or another env may be using."""
    pygame = sys.modules.get("pygame")
    modules = [pygame, pygame.display] if pygame else []
    quits = [module.quit for module in modules]
    try:
        for module in modules:
            vars(module)["quit"] = lambda: None
        driver.close()
    finally:
        for module, original in zip(modules, quits, strict=True):
            vars(module)["quit"] = original


def _flush() -> None:
    if sys.__stdout__ is not None:
        sys.__stdout__.flush()
    _LIBC.fflush(None)
