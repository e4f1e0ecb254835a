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
def _cover(pixels: Array, x: int, y: int, end: int, outside: float, pen: Pen) -> int:
    """Blend the pen into a pixel that lies so far `outside` the edge, and return the next x.

    Pixels that are nearer to this one than any edge is are covered alike, and go with it.
    """
    share, clearance = min(max(0.5 - outside, 0.0), 1.0), abs(outside)
    if pen[4] > 0:
        share -= min(max(0.5 - outside - pen[4], 0.0), 1.0)
        clearance = min(clearance, abs(outside + pen[4]))
    end = int(min(x + max(clearance + 0.5, 1.0), end))
    share *= pen[3]
    if share >= 1:
        for at in range(x, end):
            pixels[y, at, 0], pixels[y, at, 1], pixels[y, at, 2] = pen[0], pen[1], pen[2]
    elif share > 0:
        for at in range(x, end):
            for channel in range(3):
                pixels[y, at, channel] += (pen[channel] - pixels[y, at, channel]) * share + 0.5
    return max(end, x + 1)


@kernel
def rounded_box(pixels: Array, bounds: Bounds, shape: tuple[float, ...], pen: Pen) -> None:
    """Draw a box turned about its centre. Circles and lines are boxes that are fully rounded."""
    centre_x, centre_y, half_width, half_height, radius, angle = shape
    cos, sin = math.cos(angle), math.sin(angle)
    for y in range(bounds[1], bounds[3]):
        x = bounds[0]
        while x < bounds[2]:
            dx, dy = x + 0.5 - centre_x, y + 0.5 - centre_y
            along = abs(dx * cos + dy * sin) - half_width + radius
            across = abs(dy * cos - dx * sin) - half_height + radius
            outside = max(along, across)
            if along > 0 and across > 0:
                outside = math.sqrt(along * along + across * across)
            x = _cover(pixels, x, y, bounds[2], outside - radius, pen)


@kernel
def polygon(pixels: Array, bounds: Bounds, corners: Array, pen: Pen) -> None:
    for y in range(bounds[1], bounds[3]):
        x = bounds[0]
        while x < bounds[2]:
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
            outside = -math.sqrt(nearest) if inside else math.sqrt(nearest)
            x = _cover(pixels, x, y, bounds[2], outside, pen)
