"""Pong's court, or the very pixels that a player of `pong(pixels=True)` is given."""

import numpy as np

from envs.arrays import Array
from envs.games import pong
from envs.games.pong import BALL_SIZE, HEIGHT, PADDLE_LENGTH, PADDLE_WIDTH, PADDLE_X, SCORES
from envs.painters import palette
from envs.painters.canvas import Box, Canvas
from envs.painters.overhead import trail
from envs.painters.painter import Painter

COURT = Box.around((0, 0), 2, 2 * HEIGHT)


class PongPainter(Painter):
    aspect = 4 / 3
    help = "Up and Down, or W and S: move the paddle."
    keys = (("up", pong.UP), ("down", pong.DOWN), ("", pong.STAY))

    def paint(self, canvas: Canvas, state: Array, view: int | None) -> None:
        world = canvas.world(COURT.inset(-0.04), y_up=True)
        if view is not None and self.spec.options["pixels"]:
            world.image(self._pixels(state, view), COURT, smooth=False)
            return
        world.rect(COURT, palette.BOARD, radius=0.02)
        for y in -HEIGHT - 0.008, HEIGHT + 0.008:
            world.line((-0.99, y), (0.99, y), palette.LINE, 0.016)
        for y in np.linspace(-0.68, 0.68, 13):
            world.line((0, y - 0.025), (0, y + 0.025), palette.RAISED, 0.014)
        for player, side in enumerate((-1, 1)):
            colour = self.colours[player]
            faint = palette.mix(palette.BOARD, colour, 0.5)
            world.text(f"{state[SCORES + player]:.0f}", (side * 0.25, 0.55), 0.26, faint)
            centre = side * PADDLE_X, state[pong.PADDLES + player]
            paddle = Box.around(centre, 2 * PADDLE_WIDTH, 2 * PADDLE_LENGTH)
            world.rect(paddle, colour, radius=0.02)
            if player == view:
                world.rect(paddle.inset(-0.018), palette.TEXT, radius=0.038, stroke=0.008)
        ball = state[pong.BALL_X], state[pong.BALL_Y]
        back = 2 * state[pong.BALL_VX], 2 * state[pong.BALL_VY]
        trail(world, ball, back, BALL_SIZE, palette.TEXT)
        world.circle(ball, BALL_SIZE, palette.TEXT)

    def _pixels(self, state: Array, agent: int) -> Array:
        """Return an agent's image with each channel in a palette colour, and no longer mirrored."""
        image = np.zeros((pong.ROWS, pong.COLUMNS, pong.CHANNELS), np.uint8)
        pong.pong(**self.spec.options).observe(state, agent, image.reshape(-1))
        inks = np.array([self.colours[agent], palette.TEXT, palette.LINE]) - palette.BOARD
        shown = np.minimum(image / 255 @ inks + palette.BOARD, 255)
        return np.asarray(shown[:, ::-1] if agent else shown, np.uint8)
