"""The floor of the grid games, on a canvas whose unit is a cell."""

from collections.abc import Iterator

from envs.arrays import Array
from envs.compiled.grid import WALL, WIDTH
from envs.painters import palette
from envs.painters.canvas import Box, Canvas, Point
from envs.painters.overhead import stage
from envs.painters.palette import Colour

AGENT_RADIUS = 0.37


def centre(cell: int) -> Point:
    y, x = divmod(int(cell), WIDTH)
    return x, y


def cells(size: int) -> Iterator[int]:
    return (y * WIDTH + x for y in range(1, size + 1) for x in range(1, size + 1))


def tile(world: Canvas, cell: int, colour: Colour, alpha: float = 1) -> None:
    world.rect(Box.around(centre(cell), 0.94, 0.94), colour, radius=0.1, alpha=alpha)


def floor(canvas: Canvas, state: Array, size: int) -> Canvas:
    """Draw the cells and the walls, and return the canvas of that world."""
    inside = Box(0.5, 0.5, size, size)
    world = stage(canvas, inside.inset(-0.2))
    world.rect(world.area, palette.LINE, radius=0.28)
    world.rect(inside.inset(-0.06), palette.PANEL, radius=0.16)
    for cell in cells(size):
        if state[cell] != WALL:
            tile(world, cell, palette.BOARD)
    for cell in cells(size):
        if state[cell] == WALL:
            x, y = centre(cell)
            world.rect(Box.around((x, y), 0.94, 0.94), palette.LINE, radius=0.1)
            for dx, dy in (1, 0), (0, 1), (-1, 0), (0, -1):
                if state[cell + dy * WIDTH + dx] == WALL:  # Join up with the next piece.
                    joint = Box.around(
                        (x + 0.3 * dx, y + 0.3 * dy), 0.94 - 0.3 * abs(dx), 0.94 - 0.3 * abs(dy)
                    )
                    world.rect(joint, palette.LINE)
    return world


def apple(world: Canvas, at: Point, radius: float) -> None:
    x, y = at
    world.line(
        (x, y + 0.8 * radius), (x + 0.4 * radius, y + 1.2 * radius), palette.GREEN, 0.36 * radius
    )
    for side in -1, 1:
        world.circle((x + side * 0.12 * radius, y - 0.05 * radius), 0.9 * radius, palette.RED)
