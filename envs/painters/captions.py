"""Words and numbers that several pictures share."""

from typing import SupportsFloat

from envs.painters import palette
from envs.painters.canvas import Box, Canvas
from envs.painters.palette import Colour

CAPTION_HEIGHT = 0.1


def signed(number: SupportsFloat) -> str:
    """Return a reward or a value in a few digits, as in +3, −0.25 or 0."""
    value = float(number)
    value = round(value, 2 if abs(value) < 10 else 1 if abs(value) < 100 else 0)
    return f"{value:+g}".replace("-", "−") if value else "0"


def caption(canvas: Canvas, text: str, colour: Colour = palette.TEXT) -> None:
    """Say at the foot of a painter's canvas whose turn it is, or how the episode ended."""
    at = canvas.area.centre[0], 1 - CAPTION_HEIGHT / 2
    canvas.text(text, at, 0.042, colour, room=canvas.area.width - 0.04)


def pill(canvas: Canvas, box: Box, text: str, colour: Colour, *, lit: bool = True) -> None:
    """Draw a move in its maker's colour, dimmed unless it is `lit`."""
    fill = colour if lit else palette.mix(palette.BOARD, colour, 0.22)
    canvas.rect(box, fill, radius=box.height * 0.3)
    ink = palette.INK if lit else colour
    canvas.text(text, box.centre, box.height * 0.52, ink, room=box.width * 0.92)
