"""Anti-aliased shapes, in pixels. A pixel is covered as far as it lies inside a shape's edge.

pygame's own shapes snap to whole pixels, so that slow things jitter, and cannot be translucent.
`pen` is (red, green, blue, alpha, stroke): a stroke of 0 fills, and any other runs inside the edge.
"""

import math

from envs.arrays import Array
from envs.jit import inline, kernel

Bounds = tuple[int, int, int, int]
Pen = tuple[float, float, float, float, float]


@inline
def _cover(pixels: Array, x: int, y: int, outside: float, pen: Pen) -> None:
    """Blend the pen into a pixel whose centre lies `outside` the edge by that distance."""
    share = min(max(0.5 - outside, 0.0), 1.0)
    if pen[4] > 0:
        share -= min(max(0.5 - outside - pen[4], 0.0), 1.0)
    if share > 0:
        share *= pen[3]
        pixels[y, x, 0] += (pen[0] - pixels[y, x, 0]) * share + 0.5
        pixels[y, x, 1] += (pen[1] - pixels[y, x, 1]) * share + 0.5
        pixels[y, x, 2] += (pen[2] - pixels[y, x, 2]) * share + 0.5


@kernel
def rounded_box(pixels: Array, bounds: Bounds, shape: tuple[float, ...], pen: Pen) -> None:
    """Draw a box turned about its centre. Circles and lines are boxes that are fully rounded."""
    centre_x, centre_y, half_width, half_height, radius, angle = shape
    cos, sin = math.cos(angle), math.sin(angle)
    for y in range(bounds[1], bounds[3]):
        for x in range(bounds[0], bounds[2]):
            dx, dy = x + 0.5 - centre_x, y + 0.5 - centre_y
            along = abs(dx * cos + dy * sin) - half_width + radius
            across = abs(dy * cos - dx * sin) - half_height + radius
            outside = max(along, across)
            if along > 0 and across > 0:
                outside = math.sqrt(along * along + across * across)
            _cover(pixels, x, y, outside - radius, pen)


@kernel
def polygon(pixels: Array, bounds: Bounds, corners: Array, pen: Pen) -> None:
    for y in range(bounds[1], bounds[3]):
        for x in range(bounds[0], bounds[2]):
            nearest, inside = math.inf, False
            for end in range(len(corners)):
                edge_x = corners[end - 1, 0] - corners[end, 0]
                edge_y = corners[end - 1, 1] - corners[end, 1]
                dx, dy = x + 0.5 - corners[end, 0], y + 0.5 - corners[end, 1]
                along = (dx * edge_x + dy * edge_y) / (edge_x**2 + edge_y**2 + 1e-12)
                along = min(max(along, 0.0), 1.0)
                nearest = min(nearest, (dx - edge_x * along) ** 2 + (dy - edge_y * along) ** 2)
                if (dy < 0) != (y + 0.5 < corners[end - 1, 1]) and dx < edge_x * dy / edge_y:
                    inside = not inside
            _cover(pixels, x, y, -math.sqrt(nearest) if inside else math.sqrt(nearest), pen)
