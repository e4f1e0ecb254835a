"""Lines of text in pygame's bundled font, so that every machine draws the same picture."""

from functools import lru_cache

import pygame

from envs.painters.palette import Colour

MAX_CHARACTERS = 400
SMALLEST_SHARE = 0.75
# pygame shrinks its bundled font by this factor.
_FONT_SCALE = 0.6875
# Small letters snap to whole pixels and space unevenly, so they are set this large and shrunk.
_SET_SIZE = 48


@lru_cache(maxsize=32)
def _font(size: int) -> pygame.font.Font:
    pygame.font.init()
    pygame.register_quit(_font.cache_clear)  # Other envs quit pygame, which ends its fonts.
    return pygame.font.Font(None, round(size / _FONT_SCALE + 0.5))


@lru_cache(maxsize=1024)
def lettering(text: str, size: int, colour: Colour, room: int | None) -> pygame.Surface:
    """Return one line. To fit `room` pixels it shrinks a little, and then loses its middle."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    if len(text) > MAX_CHARACTERS:
        text = _shortened(text, MAX_CHARACTERS)
    font, size = _font(max(size, _SET_SIZE)), max(size, 1)
    scale, shown = min(size / _SET_SIZE, 1), text
    if room is not None and font.size(text)[0] * scale > room:
        scale, kept = max(room / font.size(text)[0], scale * SMALLEST_SHARE), len(text)
        while font.size(shown)[0] * scale > room + 0.5 and kept > 1:
            kept -= 1
            shown = _shortened(text, kept)
    line = font.render(shown if font.size(shown)[0] else " ", True, colour)
    return pygame.transform.smoothscale(line, [round(length * scale) for length in line.size])


def _shortened(text: str, kept: int) -> str:
    """Both ends stay, as a run's folder and its member's name are at opposite ends."""
    return f"{text[: kept // 2]}…{text[len(text) - (kept + 1) // 2 :]}"
