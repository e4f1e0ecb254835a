import math

import numpy as np
import pygame
import pytest

from envs.painters import palette
from envs.painters.canvas import Box, Canvas
from envs.painters.captions import signed

BLACK, WHITE = (0, 0, 0), (255, 255, 255)
ARROW = [(0.1, 0.1), (0.87, 0.5), (0.1, 0.9), (0.3, 0.5)]


def unit_square(side):
    return Canvas.blank((side, side), BLACK).world(Box(0, 0, 1, 1))


def ink(canvas):
    return canvas.pixels[..., 0] / 255


@pytest.mark.parametrize("side", [90, 701])
@pytest.mark.parametrize(
    ("draw", "area"),
    [
        (lambda c: c.circle((0.5, 0.5), 0.3, WHITE), math.pi * 0.09),
        (lambda c: c.circle((0.5, 0.5), 0.3, WHITE, stroke=0.1), math.pi * 0.05),
        (lambda c: c.rect(Box(0.3, 0.3, 0.4, 0.3), WHITE, angle=0.6, alpha=0.4), 0.048),
        (lambda c: c.line((0.2, 0.2), (0.5, 0.6), WHITE, 0.1), 0.05 + math.pi * 0.0025),
        (lambda c: c.polygon(ARROW, WHITE), 0.228),
    ],
)
def test_shapes_cover_their_true_area_with_soft_edges(side, draw, area):
    canvas = unit_square(side)
    draw(canvas)
    assert ink(canvas).mean() == pytest.approx(area, rel=0.01)
    assert len(np.unique(canvas.pixels)) > 4


def test_shapes_move_by_less_than_a_pixel():
    canvas = Canvas.blank((20, 20), BLACK)
    canvas.circle((10.3, 10), 4, WHITE)
    assert np.average(np.arange(20) + 0.5, weights=ink(canvas).sum(axis=0)) == pytest.approx(
        10.3, abs=0.02
    )


def test_nothing_is_drawn_outside_a_world():
    outer = Canvas.blank((100, 50), BLACK)
    inner = outer.world(Box(-1, -1, 2, 2))
    inner.circle((0, 0), 9, WHITE)
    inner.text("wide" * 20, (0, 0), 1, WHITE)
    inner.circle((50, -50), 1, WHITE)
    assert np.flatnonzero(ink(outer).any(axis=0)).tolist() == list(range(25, 75))


def test_locate_finds_what_was_drawn_with_y_upward():
    canvas = Canvas.blank((200, 100), BLACK).world(Box(-1, -1, 2, 2), y_up=True)
    canvas.circle((0.5, 0.8), 0.1, WHITE)
    rows, columns = np.nonzero(ink(canvas))
    assert rows.mean() < 20
    assert canvas.locate((columns.mean(), rows.mean())) == pytest.approx((0.5, 0.8), abs=0.02)


@pytest.mark.parametrize(
    "text", ["runs/" + "long" * 5000, "a\0b\nc\udc80" * 9, "[b]{x}%s 名前" * 9]
)
def test_any_text_fits_its_room_on_one_line(text):
    canvas = Canvas.blank((300, 100), BLACK)
    canvas.text(text, (150, 50), 20, WHITE, room=100)
    rows, columns = np.nonzero(ink(canvas))
    assert 60 < np.ptp(columns) <= 100
    assert np.ptp(rows) <= 24


def test_text_survives_another_env_quitting_pygame():
    canvas = Canvas.blank((100, 50), BLACK)
    canvas.text("before", (50, 25), 12)
    pygame.init()
    pygame.quit()
    assert canvas.text("afterwards", (50, 25), 12) > 30


def test_signed_numbers_are_short():
    numbers = 3, -0.254, -0.001, 12.34, -1234.5
    assert [signed(number) for number in numbers] == ["+3", "−0.25", "0", "+12.3", "−1234"]


@pytest.mark.parametrize(
    "sight",  # Viénot, Brettel and Mollon's projections of linear RGB: protanopia, deuteranopia.
    [
        [[0.1124, 0.8876, 0], [0.1124, 0.8876, 0], [0.004, -0.004, 1]],
        [[0.2928, 0.7072, 0], [0.2928, 0.7072, 0], [-0.0223, 0.0223, 1]],
    ],
)
def test_the_first_sides_stay_apart_without_red_or_green(sight):
    linear = (np.array([*palette.SIDES[:5], palette.BOARD]) / 255) ** 2.2
    seen = 255 * (linear @ np.transpose(sight)).clip(0, 1) ** (1 / 2.2)
    distances = np.linalg.norm(seen[:, None] - seen, axis=2)
    assert distances[0, 1] > 200
    assert distances[np.triu_indices(len(seen), 1)].min() > 45
