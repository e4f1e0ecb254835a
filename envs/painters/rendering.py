"""Finding a game's painter, and drawing with it in PettingZoo's render modes."""

import pkgutil

import numpy as np
import pygame

from envs.arrays import Array
from envs.compiled.kernels import Kernels
from envs.compiled.rules import Rules
from envs.errors import unknown
from envs.painters.canvas import Canvas
from envs.painters.painter import Painter
from envs.painters.plain import PlainPainter
from envs.painters.window import open_window, show

MODES = "human", "rgb_array"
HEIGHT = 480
MOVES_PER_SECOND = 2


def painter_of(rules: Rules) -> Painter:
    """Return the painter that the rules name, or else one that draws their observations."""
    spec, make = rules.spec, rules.painter
    if make is not None:
        painter: Painter = (pkgutil.resolve_name(make) if isinstance(make, str) else make)(spec)
        return painter
    kernels = Kernels(rules)

    def observe(state: Array, agent: int) -> Array:
        observation = np.zeros(spec.observation_size, spec.observation_dtype)
        kernels.observe(state, agent, observation)
        return observation

    return PlainPainter(spec, observe)


class Renderer:
    """Draws the full view: as an array in `rgb_array` mode, in a window in `human` mode."""

    def __init__(self, rules: Rules, mode: str) -> None:
        if mode not in MODES:
            raise unknown("render_mode", mode, MODES)
        self._painter, self._mode = painter_of(rules), mode
        self._window: pygame.Window | None = None
        self._dismissed = False
        self._clock = pygame.Clock()

    def render(self, state: Array) -> Array | None:
        """In `human` mode this waits to keep the game's pace, until the user closes the window."""
        painter = self._painter
        if self._mode == "rgb_array":
            return painter.picture(state, height=HEIGHT)
        if self._dismissed:
            return None
        if self._window is None:
            size = round(HEIGHT * painter.aspect), HEIGHT
            self._window = open_window(painter.spec.name, size, 'Use render_mode="rgb_array".')
        canvas = Canvas.blank(self._window.size)
        painter.paint(painter.canvas(canvas), state, None)
        show(self._window, canvas.pixels)
        self._clock.tick(painter.spec.steps_per_second or MOVES_PER_SECOND)
        for event in pygame.event.get(pygame.WINDOWCLOSE):
            if event.window is self._window:
                self.close()
                self._dismissed = True
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.destroy()
            self._window = None
