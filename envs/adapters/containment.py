"""Keeping an environment away from what the process shares: its output and its pygame."""

import ctypes
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from types import ModuleType
from typing import Any

from envs.adapters.driver import Driver

_STDOUT, _STDERR = 1, 2
_LIBC = ctypes.CDLL(None)
_diverted: list[int] = []
"""The real standard output, while it is set aside."""

# An env that starts pygame would otherwise turn SIGTERM into an event that nobody reads.
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")


@contextmanager
def printing_to_stderr() -> Iterator[None]:
    """Send whatever Python or C code prints to standard error, since results go to the other.

    Within another such block it costs almost nothing, so a loop of steps is best put in one.
    """
    if _diverted:
        yield
        return
    _flush()
    kept = os.dup(_STDOUT)
    try:
        _diverted.append(kept)
        os.dup2(_STDERR, _STDOUT)
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _diverted.clear()
        _flush()
        os.dup2(kept, _STDOUT)
        os.close(kept)


@contextmanager
def drawing_off_screen() -> Iterator[None]:
    """Hand a plain surface to an env that opens a window even when asked only for frames.

    pygame has one window, so the env would otherwise resize the viewer's and paint over it.
    """
    import pygame

    display, set_mode = pygame.display, pygame.display.set_mode

    def surface(size: Any = (0, 0), *_: Any, **__: Any) -> pygame.Surface:
        if display.get_surface() is None:  # Converting an image needs some window to exist.
            set_mode((1, 1), pygame.HIDDEN)
        return pygame.Surface(size)

    with _replaced(display, set_mode=surface, set_caption=_nothing, flip=_nothing, update=_nothing):
        yield


def close_alone(driver: Driver) -> None:
    """Close an env without letting it shut pygame, which a window or another env may be using."""
    with ExitStack() as stack:
        if pygame := sys.modules.get("pygame"):
            stack.enter_context(_replaced(pygame, quit=_nothing))
            stack.enter_context(_replaced(pygame.display, quit=_nothing))
        driver.close()


@contextmanager
def _replaced(module: ModuleType, **functions: Callable[..., Any]) -> Iterator[None]:
    originals = {name: getattr(module, name) for name in functions}
    vars(module).update(functions)
    try:
        yield
    finally:
        vars(module).update(originals)


def _nothing(*_: Any, **__: Any) -> None:
    pass


def _flush() -> None:
    if sys.__stdout__ is not None:
        sys.__stdout__.flush()
    _LIBC.fflush(None)
