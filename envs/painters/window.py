"""A resizable window that shows pictures."""

import os

import pygame

from envs.arrays import Array
from envs.errors import UserError
from envs.painters.canvas import as_surface

_UNSEEN_DRIVERS = "offscreen", "dummy", "evdev"
SMALLEST = 320, 200


def open_window(title: str, size: tuple[int, int], otherwise: str) -> pygame.Window:
    """Open a window, or refuse where nobody could see it and advise what to do `otherwise`."""
    refusal = UserError(f"There is no display to open a window on. {otherwise}")
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # Or SDL would swallow SIGTERM.
    try:
        pygame.display.init()
    except pygame.error as error:
        raise refusal from error
    # Without a display, SDL silently takes a driver that shows nothing. One asked for is allowed.
    driver = pygame.display.get_driver()
    if driver in _UNSEEN_DRIVERS and driver != os.environ.get("SDL_VIDEODRIVER"):
        pygame.display.quit()
        raise refusal
    window = pygame.Window(title, size, resizable=True)
    window.minimum_size = SMALLEST
    return window


def show(window: pygame.Window, pixels: Array) -> None:
    window.get_surface().blit(as_surface(pixels), (0, 0))
    window.flip()
