"""An environment's own picture of itself, as an RGB frame."""

import io
import re
from contextlib import redirect_stdout

import numpy as np

from envs.adapters.containment import drawing_off_screen, printing_to_stderr
from envs.adapters.driver import Driver
from envs.arrays import Array
from envs.errors import UnsupportedError

_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_WIDTH, _HEIGHT, _MARGIN = 720, 540, 20
_PAPER, _INK = (24, 27, 33), (232, 234, 238)
_MAX_COLUMNS, _MAX_LINES = 100, 60


def frame_of(driver: Driver, game: str) -> Array:
    """Return (height, width, 3) bytes: the env's frame, or else the text it returns or prints."""
    try:
        with printing_to_stderr(), drawing_off_screen(), redirect_stdout(io.StringIO()) as printed:
            picture = driver.render()
    except NotImplementedError:
        picture = None
    if picture is None or isinstance(picture, str):
        if text := picture or printed.getvalue():
            return text_frame(text)
    elif np.ndim(picture) == 3 and np.shape(picture)[2] in (3, 4):
        return np.array(np.asarray(picture)[:, :, :3], np.uint8, order="C")
    raise UnsupportedError(
        f"{game} cannot be drawn: with render_mode='rgb_array', its render() gives no RGB frame."
    )


def text_frame(text: str) -> Array:
    """Set text on a grid, so that boards line up, as large as fits a frame of a constant size."""
    import pygame

    pygame.font.init()
    lines = [
        line[start : start + _MAX_COLUMNS]
        for line in _COLOUR_CODES.sub("", text).replace("\0", "").expandtabs().splitlines()
        for start in range(0, max(len(line), 1), _MAX_COLUMNS)
    ][:_MAX_LINES] or [""]
    columns = max(1, *map(len, lines))
    cell = min(20, (_WIDTH - 2 * _MARGIN) / columns, (_HEIGHT - 2 * _MARGIN) / len(lines) / 1.7)
    font = pygame.font.Font(None, round(2.05 * cell))
    surface = pygame.Surface((_WIDTH, _HEIGHT))
    surface.fill(_PAPER)
    glyphs = {
        letter: font.render(letter, True, _INK)
        for letter in set("".join(lines))
        if letter.isprintable() and font.size(letter)[0]
    }
    for down, line in enumerate(lines):
        for across, letter in enumerate(line):
            if letter in glyphs:
                left = _MARGIN + (across + 0.5) * cell - glyphs[letter].get_width() / 2
                surface.blit(glyphs[letter], (left, _MARGIN + down * 1.7 * cell))
    return np.ascontiguousarray(pygame.surfarray.array3d(surface).transpose(1, 0, 2))
