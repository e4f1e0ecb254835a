"""The soccer pitch. Each player wears the initial of its role."""

from collections.abc import Set

from envs.arrays import Array
from envs.games.soccer import (
    ACTION_NAMES,
    BALL,
    BALL_RADIUS,
    CLOCK,
    CORNER,
    KICK,
    RADII,
    ROLES,
    SCORES,
    STAY,
    body,
    pitch,
)
from envs.painters import palette
from envs.painters.canvas import Box, Canvas
from envs.painters.captions import CAPTION_HEIGHT
from envs.painters.overhead import MOVE_HELP, stage, time_bar, token
from envs.painters.painter import Painter
from envs.painters.particles import position, wake

GRASS = palette.mix(palette.BOARD, palette.GREEN, 0.16)
CHALK = palette.mix(GRASS, palette.TEXT, 0.35)
GOAL_DEPTH, CHALK_WIDTH = 0.11, 0.008


class SoccerPainter(Painter):
    aspect = 1.56
    help = f"{MOVE_HELP} Space: kick."

    def paint(self, canvas: Canvas, state: Array, view: int | None) -> None:
        world = self._pitch(canvas)
        radii = [RADII[ROLES.index(seat.role)] for seat in self.spec.agents]
        wake(world, state, BALL, 1.3, BALL_RADIUS, palette.TEXT)
        for agent, radius in enumerate(radii):
            wake(world, state, body(agent), 2.5, radius, self.colours[agent])
        for agent, seat in enumerate(self.spec.agents):
            at, initial = position(state, body(agent)), seat.role[0].upper()
            token(world, at, radii[agent], self.colours[agent], initial, own=agent == view)
        token(world, position(state, BALL), BALL_RADIUS, palette.TEXT)

        time_bar(canvas, state[CLOCK] / self.spec.options["steps"])
        middle, level = self.aspect / 2, 1 - CAPTION_HEIGHT / 2
        left, right = state[SCORES : SCORES + 2]
        canvas.text(
            f"left   {left:.0f}", (middle - 0.03, level), 0.05, self.colours[0], align="right"
        )
        canvas.text(":", (middle, level), 0.05, palette.MUTED)
        canvas.text(
            f"{right:.0f}   right", (middle + 0.03, level), 0.05, self.colours[-1], align="left"
        )

    def held(self, state: Array, agent: int, keys: Set[str]) -> int:
        """Keys go by the screen, whereas actions go by the way that the team attacks."""
        if "space" in keys:
            return KICK
        facing = 1 if self.spec.agents[agent].team == "left" else -1
        onward = ("", "forward", "back")[facing * (("right" in keys) - ("left" in keys))]
        upward = ("", "up", "down")[("up" in keys) - ("down" in keys)]
        name = f"{onward} {upward}".strip()
        return ACTION_NAMES.index(name) if name else STAY

    def _pitch(self, canvas: Canvas) -> Canvas:
        length, width, mouth = pitch(self.spec.options["team_size"])
        world = stage(
            canvas, Box.around((0, 0), 2 * (length + GOAL_DEPTH + 0.01), 2 * width + 0.04)
        )
        near_x, near_y = length - CORNER, width - CORNER
        right = [(near_x, width), (length, near_y), (length, -near_y), (near_x, -width)]
        corners = right + [(-x, -y) for x, y in right]
        world.polygon(corners, GRASS)
        for stripe in Box.around((0, 0), 2 * near_x, 2 * width).grid(9, 1)[::2]:
            world.rect(stripe, palette.GREEN, alpha=0.06)
        world.line((0, -width), (0, width), CHALK, CHALK_WIDTH)
        world.circle((0, 0), 0.2 * length, CHALK, stroke=CHALK_WIDTH)
        for side in -1, 1:
            area = Box.around((side * 0.87 * length, 0), 0.26 * length, 2 * mouth + 0.14)
            world.rect(area, CHALK, stroke=CHALK_WIDTH)
        for start, end in zip(corners, corners[1:] + corners[:1], strict=True):
            world.line(start, end, palette.MUTED, 0.014)
        for side, colour in (-1, self.colours[0]), (1, self.colours[-1]):
            net = Box.around((side * (length + GOAL_DEPTH / 2 - 0.008), 0), GOAL_DEPTH, 2 * mouth)
            world.rect(net, palette.mix(palette.BOARD, colour, 0.3), radius=0.01)
            world.rect(net, colour, radius=0.01, stroke=0.006)
            for post in -mouth, mouth:
                world.circle((side * length, post), 0.016, colour)
        return world
