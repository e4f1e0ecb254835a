"""The picture of a game that has no painter: what its agents observe, number by number."""

import math
from collections.abc import Callable

import numpy as np

from envs.arrays import Array
from envs.painters import palette
from envs.painters.canvas import Box, Canvas
from envs.painters.painter import Painter
from envs.spec import GameSpec

MAX_AGENTS, MAX_PLANES, MAX_NUMBERS = 6, 128, 256


class PlainPainter(Painter):
    """An agent's view is its observation and nothing else, so it cannot leak."""

    aspect = 4 / 3

    def __init__(self, spec: GameSpec, observe: Callable[[Array, int], Array]) -> None:
        """`observe(state, agent)` returns the agent's flat observation."""
        super().__init__(spec)
        self._observe = observe

    def paint(self, canvas: Canvas, state: Array, view: int | None) -> None:
        agents = range(min(len(self.spec.agents), MAX_AGENTS)) if view is None else [view]
        columns = 1 if len(agents) <= 2 else 2
        boxes = canvas.area.grid(columns, math.ceil(len(agents) / columns))
        for agent, box in zip(agents, boxes, strict=False):
            seat, colour = self.spec.agents[agent], self.colours[agent]
            canvas.rect(box.inset(0.01), palette.BOARD, radius=0.02)
            title = f"{seat.name} observes"
            canvas.text(title, (box.centre[0], box.y + 0.05), 0.036, colour, room=box.width - 0.06)
            seen = self._observe(state, agent)[: seat.observation_size]
            body = Box(box.x + 0.03, box.y + 0.09, box.width - 0.06, box.height - 0.12)
            _observation(canvas, seen.reshape(seat.observation_shape), body, colour)


def _observation(canvas: Canvas, seen: Array, box: Box, colour: palette.Colour) -> None:
    if seen.ndim == 3 and seen.shape[2] == 3 and seen.dtype == np.uint8 and seen.size > MAX_NUMBERS:
        canvas.image(seen, box, smooth=False)
        return
    seen = np.nan_to_num(seen.astype(np.float32))
    if seen.ndim == 3 and not seen.shape[0] < min(seen.shape[1:]):
        seen = np.moveaxis(seen, 2, 0)  # Planes come last, unless the first axis is the shortest.
    if seen.ndim == 3 and len(seen) <= MAX_PLANES:
        planes = list(seen)
    elif seen.ndim == 2:
        planes = [seen]
    else:
        columns = min(seen.size, math.ceil(math.sqrt(seen.size * box.width / box.height)))
        padded = np.pad(seen.ravel(), (0, -seen.size % columns), constant_values=np.nan)
        planes = [padded.reshape(-1, columns)]
    cells = box.tiles(len(planes), planes[0].shape[1] / planes[0].shape[0])
    for plane, cell in zip(planes, cells, strict=True):
        gap = 0.04 * min(cell.width, cell.height) * (len(planes) > 1)
        _plane(canvas, plane, cell.inset(gap), colour, numbered=seen.size <= MAX_NUMBERS)


def _plane(canvas: Canvas, plane: Array, box: Box, colour: palette.Colour, numbered: bool) -> None:
    """Shade each entry by its size. NaN marks the padding of the last row."""
    shares = np.abs(np.nan_to_num(plane))
    shares /= max(shares.max(), 1)
    if not numbered:
        shades = palette.RAISED + shares[..., None] * np.subtract(colour, palette.RAISED)
        canvas.image(shades, box, smooth=False)
        return
    rows, columns = plane.shape
    cells = box.fitted(columns / rows).grid(columns, rows)
    for value, share, cell in zip(plane.ravel(), shares.ravel(), cells, strict=True):
        if not np.isnan(value):
            shade, side = palette.mix(palette.RAISED, colour, share), cell.width
            canvas.rect(cell.inset(side * 0.04), shade, radius=side * 0.12)
            ink = palette.INK if share > 0.55 else palette.TEXT if value else palette.LINE
            label = f"{round(float(value), 2):g}"
            canvas.text(label, cell.centre, side * 0.3, ink, room=side * 0.9)
