"""A picture that is drawn in units of the painter's choice, and is sharp at any size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np
import pygame

from envs.arrays import Array
from envs.painters import raster
from envs.painters.lettering import lettering
from envs.painters.palette import BACKGROUND, TEXT, Colour

Point = tuple[float, float]
Align = Literal["left", "centre", "right"]


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, centre: Point, width: float, height: float) -> Self:
        return cls(centre[0] - width / 2, centre[1] - height / 2, width, height)

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def centre(self) -> Point:
        return self.x + self.width / 2, self.y + self.height / 2

    def holds(self, point: Point) -> bool:
        return self.x <= point[0] < self.right and self.y <= point[1] < self.bottom

    def inset(self, margin: float) -> "Box":
        return Box.around(self.centre, self.width - 2 * margin, self.height - 2 * margin)

    def fitted(self, aspect: float) -> "Box":
        """Return the largest box of this width over height that lies centred inside."""
        height = min(self.height, self.width / aspect)
        return Box.around(self.centre, height * aspect, height)

    def grid(self, columns: int, rows: int) -> list["Box"]:
        """Cut the box into equal cells, listed row by row."""
        width, height = self.width / columns, self.height / rows
        return [
            Box(self.x + column * width, self.y + row * height, width, height)
            for row in range(rows)
            for column in range(columns)
        ]

    def tiles(self, count: int, aspect: float) -> list["Box"]:
        """Return `count` cells of the grid that has most room for things of this aspect."""

        def room(columns: int) -> float:
            return min(self.width / columns / aspect, self.height / math.ceil(count / columns))

        columns = max(range(1, count + 1), key=room)
        return self.grid(columns, math.ceil(count / columns))[:count]


@dataclass(frozen=True)
class Canvas:
    """Every length is in the canvas's units. A `stroke` draws an outline, inside the edge."""

    pixels: Array
    """(H, W, 3) the whole picture, which a canvas shares with those made from it."""
    area: Box
    """The part that this canvas may draw on, in its own units."""
    _origin: Point
    _scale: Point

    @classmethod
    def blank(cls, size: tuple[int, int], colour: Colour = BACKGROUND) -> Self:
        """Return a new picture of (width, height) pixels, with the pixel as its unit."""
        pixels = np.empty((size[1], size[0], 3), np.uint8)
        pixels[:] = np.tile(np.array(colour, np.uint8), (size[0], 1))
        return cls(pixels, Box(0, 0, *size), (0, 0), (1, 1))

    def world(self, area: Box, within: Box | None = None, *, y_up: bool = False) -> Self:
        """Return a canvas that shows `area`, in new units, as large as fits `within` this one."""
        shown = (within or self.area).fitted(area.width / area.height)
        x, y = self._to_pixels(shown.centre)
        scale = self._scale[0] * shown.width / area.width
        scale_y = -scale if y_up else scale
        origin = x - area.centre[0] * scale, y - area.centre[1] * scale_y
        return replace(self, area=area, _origin=origin, _scale=(scale, scale_y))

    def locate(self, pixel: Point) -> Point:
        """Return where a pixel of the picture lies, in this canvas's units."""
        x, y = ((pixel[axis] - self._origin[axis]) / self._scale[axis] for axis in range(2))
        return x, y

    def rect(
        self,
        box: Box,
        colour: Colour,
        *,
        radius: float = 0,
        angle: float = 0,
        stroke: float = 0,
        alpha: float = 1,
    ) -> None:
        """Draw a box with corners of that `radius`, turned by `angle` radians from x toward y."""
        scale = self._scale[0]
        x, y = self._to_pixels(box.centre)
        wide, high = float(box.width) * scale / 2, float(box.height) * scale / 2
        angle = float(angle) * math.copysign(1, self._scale[1])
        cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
        reach_x, reach_y = wide * cos + high * sin, wide * sin + high * cos
        if wide > 0 and high > 0:
            bounds = self._clipped(x - reach_x, y - reach_y, x + reach_x, y + reach_y)
            shape = x, y, wide, high, min(float(radius) * scale, wide, high), angle
            raster.rounded_box(self.pixels, bounds, shape, self._pen(colour, alpha, stroke))

    def circle(
        self, centre: Point, radius: float, colour: Colour, *, stroke: float = 0, alpha: float = 1
    ) -> None:
        box = Box.around(centre, 2 * radius, 2 * radius)
        self.rect(box, colour, radius=radius, stroke=stroke, alpha=alpha)

    def line(
        self, start: Point, end: Point, colour: Colour, width: float, *, alpha: float = 1
    ) -> None:
        """Draw a line with round ends."""
        dx, dy = float(end[0]) - float(start[0]), float(end[1]) - float(start[1])
        box = Box.around((start[0] + dx / 2, start[1] + dy / 2), math.hypot(dx, dy) + width, width)
        self.rect(box, colour, radius=width / 2, angle=math.atan2(dy, dx), alpha=alpha)

    def polygon(
        self, corners: Sequence[Point], colour: Colour, *, stroke: float = 0, alpha: float = 1
    ) -> None:
        """Draw a closed shape. It costs its bounding box's pixels times its corners."""
        placed = np.array([self._to_pixels(corner) for corner in corners])
        bounds = self._clipped(*placed.min(axis=0), *placed.max(axis=0))
        raster.polygon(self.pixels, bounds, placed, self._pen(colour, alpha, stroke))

    def text(
        self,
        text: str,
        at: Point,
        size: float,
        colour: Colour = TEXT,
        *,
        align: Align = "centre",
        room: float | None = None,
    ) -> float:
        """Write one line, level with `at` and no wider than `room`, and return its width."""
        scale = self._scale[0]
        limit = None if room is None else int(room * scale)
        line = lettering(text, round(size * scale), colour, limit)
        x, y = self._to_pixels(at)
        x -= line.get_width() * {"left": 0, "centre": 0.5, "right": 1}[align]
        self._blit(line, (x, y - line.get_height() * 0.44))  # Capitals sit above the middle.
        return line.get_width() / scale

    def image(self, frame: Array, box: Box, *, smooth: bool = True) -> None:
        """Draw an (H, W, 3) picture as large as fits the box."""
        shown = box.fitted(frame.shape[1] / frame.shape[0])
        size = round(shown.width * self._scale[0]), round(shown.height * self._scale[0])
        resize = pygame.transform.smoothscale if smooth else pygame.transform.scale
        x, y = self._to_pixels(shown.centre)
        source = as_surface(np.ascontiguousarray(frame, np.uint8))
        self._blit(resize(source, size), (x - size[0] / 2, y - size[1] / 2))

    def _to_pixels(self, point: Point) -> Point:
        (x, y), (scale_x, scale_y) = self._origin, self._scale
        return x + float(point[0]) * scale_x, y + float(point[1]) * scale_y

    def _clipped(self, left: float, top: float, right: float, bottom: float) -> raster.Bounds:
        """Return the whole pixels that a shape with these edges may touch."""
        x0, y0 = self._to_pixels((self.area.x, self.area.y))
        x1, y1 = self._to_pixels((self.area.right, self.area.bottom))
        height, width, _ = self.pixels.shape
        return (
            int(max(left - 1, round(x0), 0)),
            int(max(top - 1, round(min(y0, y1)), 0)),
            int(min(right + 2, round(x1), width)),
            int(min(bottom + 2, round(max(y0, y1)), height)),
        )

    def _pen(self, colour: Colour, alpha: float, stroke: float) -> raster.Pen:
        red, green, blue = map(float, colour)
        return red, green, blue, min(max(float(alpha), 0.0), 1.0), float(stroke) * self._scale[0]

    def _blit(self, source: pygame.Surface, corner: Point) -> None:
        left, top, right, bottom = self._clipped(-math.inf, -math.inf, math.inf, math.inf)
        target = as_surface(self.pixels)
        target.set_clip((left, top, right - left, bottom - top))
        target.blit(source, (round(corner[0]), round(corner[1])))


def as_surface(pixels: Array) -> pygame.Surface:
    """Return a surface that shares the memory of an (H, W, 3) picture."""
    return pygame.image.frombuffer(pixels.data, (pixels.shape[1], pixels.shape[0]), "RGB")
