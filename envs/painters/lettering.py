"""Lines of text in pygame's bundled font, so that every machine draws the same picture."""

from functools import lru_cache

import pygame

from envs.painters.palette import Colour

MAX_CHARACTERS = 400
SMALLEST_SHARE = 0.75
# pygame shrinks its bundled font by this factor.
_FONT_SCALE = 0.6875


@lru_cache(maxsize=128)
def _font(size: int) -> pygame.font.Font:
    pygame.font.init()
    pygame.register_quit(_font.cache_clear)  # Other envs quit pygame, which ends its fonts.
    return pygame.font.Font(None, round(max(size, 2) / _FONT_SCALE + 0.5))


@lru_cache(maxsize=1024)
def lettering(text: str, size: int, colour: Colour, room: int | None) -> pygame.Surface:
    """Return one line. To fit `room` pixels it shrinks a little, and then loses its middle."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    if len(text) > MAX_CHARACTERS:
        text = _shortened(text, MAX_CHARACTERS)
    shown = text
    if room is not None:
        smallest, kept = size * SMALLEST_SHARE, len(text)
        while _font(size).size(text)[0] > room and size - 1 >= smallest:
            size -= 1
        while _font(size).size(shown)[0] > room and kept > 1:
            kept -= 1
            shown = _shortened(text, kept)
    font = _font(size)
    return font.render(shown if font.size(shown)[0] else " ", True, colour)


def _shortened(text: str, kept: int) -> str:
    """Both ends stay, as a run's folder and its member's name are at opposite ends."""
    return f"{text[: kept // 2]}…{text[len(text) - (kept + 1) // 2 :]}"
