"""Spread: each landmark is tied to its nearest agent by the distance that it costs."""

import math

from envs.arrays import Array
from envs.compiled.particles import CLOCK, body, landmark
from envs.games.spread import RADIUS
from envs.painters import palette
from envs.painters.canvas import Canvas
from envs.painters.captions import caption
from envs.painters.overhead import MOVE_HELP, MOVE_KEYS, time_bar, token
from envs.painters.painter import Painter
from envs.painters.particles import ground, position, wake


class SpreadPainter(Painter):
    """An agent sees everything but the others' velocities."""

    help, keys = MOVE_HELP, MOVE_KEYS

    def paint(self, canvas: Canvas, state: Array, view: int | None) -> None:
        count = len(self.spec.agents)
        agents = [position(state, body(agent)) for agent in range(count)]
        marks = [position(state, landmark(count, index)) for index in range(count)]
        world = ground(canvas, agents)
        for agent, at in enumerate(agents):
            if view in (None, agent):
                wake(world, state, body(agent), 0.3, RADIUS, self.colours[agent])
            if sum(math.dist(at, other) < 2 * RADIUS for other in agents) > 1:
                world.circle(at, RADIUS * 1.2, palette.RED, alpha=0.7)
        for agent, at in enumerate(agents):
            token(world, at, RADIUS, self.colours[agent], own=agent == view)
        covered = 0
        for mark in marks:
            gap, nearest = min((math.dist(at, mark), at) for at in agents)
            covered += gap < RADIUS
            world.line(mark, nearest, palette.TEXT, 0.01, alpha=0.4)
            world.circle(mark, 0.055, palette.INK)
            world.circle(mark, 0.045, palette.TEXT, stroke=0 if gap < RADIUS else 0.014)
        time_bar(canvas, state[CLOCK] / self.spec.options["steps"])
        caption(canvas, f"{covered} of {count} landmarks covered")
