"""What the pictures of games seen from above share: keys, round agents and the clock."""

from envs.compiled.moves import MOVE_NAMES, STAY
from envs.painters import palette
from envs.painters.canvas import Box, Canvas, Point
from envs.painters.captions import CAPTION_HEIGHT
from envs.painters.palette import Colour

MOVE_KEYS = (*((name, move) for move, name in enumerate(MOVE_NAMES) if move != STAY), ("", STAY))
MOVE_HELP = "Arrows or WASD: move."


def stage(canvas: Canvas, area: Box) -> Canvas:
    """Return a canvas that shows `area` of a game's world, with y up, above the caption."""
    above = Box(0, 0.015, canvas.area.width, 1 - CAPTION_HEIGHT - 0.03)
    return canvas.world(area, above, y_up=True)


def time_bar(canvas: Canvas, elapsed: float) -> None:
    """Show above the caption what share of the episode has gone."""
    track = Box.around((canvas.area.centre[0], 1 - CAPTION_HEIGHT + 0.002), 0.6, 0.008)
    canvas.rect(track, palette.RAISED, radius=0.004)
    canvas.rect(track._replace(width=track.width * min(elapsed, 1)), palette.MUTED, radius=0.004)


def token(
    world: Canvas, at: Point, radius: float, colour: Colour, label: str = "", *, own: bool = False
) -> None:
    """Draw an agent, with a ring if the picture is its `own` view."""
    if own:
        world.circle(at, radius * 1.32, palette.TEXT, stroke=radius * 0.14)
    world.circle(at, radius, palette.mix(colour, palette.INK, 0.4))
    world.circle(at, radius * 0.88, colour)
    if label:
        world.text(label, at, radius * 1.15, palette.INK)


def trail(world: Canvas, at: Point, back: Point, radius: float, colour: Colour) -> None:
    """Draw a fading streak behind something round that has just moved by `back`."""
    for share in 1, 0.66, 0.33:
        end = at[0] - back[0] * share, at[1] - back[1] * share
        world.line(at, end, colour, radius * (2 - share), alpha=0.13)
