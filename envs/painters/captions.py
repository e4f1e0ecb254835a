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


def above_caption(canvas: Canvas) -> Box:
    return canvas.area._replace(height=1 - CAPTION_HEIGHT)


def caption(canvas: Canvas, text: str, colour: Colour = palette.TEXT) -> None:
    """Say at the foot of a painter's canvas whose turn it is, or how the episode ended."""
    at = canvas.area.centre[0], 1 - CAPTION_HEIGHT / 2
    canvas.text(text, at, 0.042, colour, room=canvas.area.width - 0.04)
