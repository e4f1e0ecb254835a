"""Tag: chasers, runners and obstacles, with a flash wherever a runner is being touched."""

import math

from envs.arrays import Array
from envs.compiled.particles import CLOCK, body, landmark
from envs.games.tag import OBSTACLE_RADIUS, RADII, TAG_REACH
from envs.painters import palette
from envs.painters.canvas import Canvas
from envs.painters.captions import caption
from envs.painters.overhead import MOVE_HELP, MOVE_KEYS, time_bar, token
from envs.painters.painter import Painter
from envs.painters.particles import ground, position, wake


class TagPainter(Painter):
    """An agent sees everything but other chasers' velocities."""

    help, keys = MOVE_HELP, MOVE_KEYS

    def paint(self, canvas: Canvas, state: Array, view: int | None) -> None:
        options, count = self.spec.options, len(self.spec.agents)
        chasers = options["chasers"]
        agents = [position(state, body(agent)) for agent in range(count)]
        world = ground(canvas, agents)
        for index in range(options["obstacles"]):
            at = position(state, landmark(count, index))
            world.circle(at, float(OBSTACLE_RADIUS), palette.LINE)
            world.circle(at, float(OBSTACLE_RADIUS) - 0.014, palette.RAISED)
        tagged = [
            at
            for at in agents[chasers:]
            if any(math.dist(at, chaser) < TAG_REACH for chaser in agents[:chasers])
        ]
        for at in tagged:
            world.circle(at, 0.17, palette.YELLOW, alpha=0.25)
            world.circle(at, 0.17, palette.YELLOW, stroke=0.012)
        radii = [RADII[int(agent >= chasers)] for agent in range(count)]
        for agent, radius in enumerate(radii):
            if agent >= chasers or view in (None, agent):
                wake(world, state, body(agent), 0.25, radius, self.colours[agent])
        for agent, at in enumerate(agents):
            label = self.spec.agent_names[agent].rpartition("_")[2]
            token(world, at, radii[agent], self.colours[agent], label, own=agent == view)
        time_bar(canvas, state[CLOCK] / options["steps"])
        if tagged:
            caption(canvas, "Tagged!", palette.YELLOW)
        elif any(max(map(abs, at)) > 1 for at in agents[chasers:]):
            caption(canvas, "A runner is out of bounds", self.colours[-1])
        else:
            caption(canvas, "The chase is on", palette.MUTED)
