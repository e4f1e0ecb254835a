"""Foraging: agents wear their strengths, and food its weight."""

import math

from envs.arrays import Array
from envs.compiled.grid import AGENTS, CLOCK
from envs.games.foraging import FOOD_CELLS, STRENGTHS, WEIGHTS
from envs.painters import palette
from envs.painters.canvas import Canvas
from envs.painters.captions import caption
from envs.painters.grid import AGENT_RADIUS, apple, centre, floor
from envs.painters.overhead import MOVE_HELP, MOVE_KEYS, time_bar, token
from envs.painters.painter import Painter


class ForagingPainter(Painter):
    help = f"{MOVE_HELP} Stand beside food together to lift it."
    keys = MOVE_KEYS

    def paint(self, canvas: Canvas, state: Array, view: int | None) -> None:
        options = self.spec.options
        world = floor(canvas, state, options["size"])
        agents = [centre(cell) for cell in state[AGENTS : AGENTS + options["agents"]]]
        left = [item for item in range(options["food"]) if state[WEIGHTS + item]]
        for item in left:
            at = centre(state[FOOD_CELLS + item])
            for colour, agent_at in zip(self.colours, agents, strict=True):
                if math.dist(at, agent_at) == 1:
                    world.line(at, agent_at, colour, 0.16, alpha=0.7)
            apple(world, at, 0.34)
            world.text(str(state[WEIGHTS + item]), at, 0.4, palette.TEXT)
        for agent, at in enumerate(agents):
            strength = str(state[STRENGTHS + agent])
            token(world, at, AGENT_RADIUS, self.colours[agent], strength, own=agent == view)
        time_bar(canvas, state[CLOCK] / options["steps"])
        caption(canvas, f"{options['food'] - len(left)} of {options['food']} lifted")
