"""The ground of the particle games. It has no walls, so the picture widens to hold everyone."""

import math
from collections.abc import Iterable

from envs.arrays import Array
from envs.compiled.bodies import VX, VY, X, Y
from envs.painters import palette
from envs.painters.canvas import Box, Canvas, Point
from envs.painters.overhead import stage, trail
from envs.painters.palette import Colour


def position(state: Array, body: int) -> Point:
    return float(state[body + X]), float(state[body + Y])


def wake(world: Canvas, state: Array, body: int, time: float, size: float, colour: Colour) -> None:
    """Draw the way that a body covers in `time` behind it."""
    back = state[body + VX] * time, state[body + VY] * time
    trail(world, position(state, body), back, size, colour)


def ground(canvas: Canvas, places: Iterable[Point]) -> Canvas:
    """Draw the unit square and its surroundings, and return the canvas of that world."""
    extent = max(1, *(max(abs(x), abs(y)) for x, y in places)) + 0.22
    world = stage(canvas, Box.around((0, 0), 2 * extent, 2 * extent))
    world.rect(world.area, palette.PANEL, radius=0.05 * extent)
    world.rect(Box(-1, -1, 2, 2), palette.BOARD)
    spacing = 0.5 * math.ceil(extent / 5)
    count, edge = int(0.96 * extent / spacing), 0.98 * extent
    for at in (spacing * index for index in range(-count, count + 1)):
        world.line((at, -edge), (at, edge), palette.LINE, 0.004 * extent, alpha=0.25)
        world.line((-edge, at), (edge, at), palette.LINE, 0.004 * extent, alpha=0.25)
    return world
