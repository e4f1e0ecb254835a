"""Hide-and-seek. The full view lights what the seekers see; an agent's darkens what it cannot."""

from collections.abc import Set

from envs.arrays import Array
from envs.compiled.grid import AGENTS, CLOCK, EMPTY, WALL
from envs.games.hide_and_seek import (
    BOXES,
    HIDERS,
    LOCK,
    LOCKS,
    SEEKERS,
    UNLOCK,
    UNLOCKED,
    can_see,
)
from envs.painters import palette
from envs.painters.canvas import Box, Canvas
from envs.painters.captions import caption
from envs.painters.grid import AGENT_RADIUS, cells, centre, floor, tile
from envs.painters.overhead import MOVE_HELP, MOVE_KEYS, time_bar, token
from envs.painters.painter import Painter

CRATE = palette.mix(palette.MUTED, palette.YELLOW, 0.35)


class HideAndSeekPainter(Painter):
    help = f"{MOVE_HELP} Walk into a box to push it. Space: lock it. E: unlock it."
    keys = (("space", LOCK), ("e", UNLOCK), *MOVE_KEYS)

    def paint(self, canvas: Canvas, state: Array, view: int | None) -> None:
        options = self.spec.options
        world = floor(canvas, state, options["size"])
        wait, seen = options["preparation"] - int(state[CLOCK]), False
        if view is None:
            shown = set(cells(options["size"]))
            seen = self._light(world, state)
        else:
            shown = self._sight(state, view)
            self._darken(world, state, view, shown)
        for box in range(options["boxes"]):
            if state[BOXES + box] in shown:
                self._crate(world, state[BOXES + box], state[LOCKS + box])
        for agent, seat in enumerate(self.spec.agents):
            cell, colour = state[AGENTS + agent], self.colours[agent]
            if view is None or cell in shown or seat.team == self.spec.agents[view].team:
                if seat.role == "seeker" and wait > 0:
                    colour = palette.mix(palette.BOARD, colour, 0.55)
                label = seat.role[0].upper()
                token(world, centre(cell), AGENT_RADIUS, colour, label, own=agent == view)
        time_bar(canvas, state[CLOCK] / (options["preparation"] + options["seeking"]))
        if wait > 0:
            caption(canvas, f"The seekers are counting: {wait}", palette.MUTED)
        elif view is None:
            caption(canvas, "Seen!" if seen else "Hidden", self.colours[-1 if seen else 0])
        else:
            caption(canvas, "The search is on")

    def _sight(self, state: Array, agent: int) -> set[int]:
        options, here = self.spec.options, int(state[AGENTS + agent])
        if agent >= options["hiders"] and state[CLOCK] < options["preparation"]:
            return set()
        return {
            cell for cell in cells(options["size"]) if can_see(state, here, cell, options["sight"])
        }

    def _light(self, world: Canvas, state: Array) -> bool:
        """Light the seekers' sight, with a ray to each hider in it; return whether there is one."""
        hiders, lit = self.spec.options["hiders"], set()
        rays = []
        for seeker in range(hiders, len(self.spec.agents)):
            sight = self._sight(state, seeker)
            lit |= sight
            found = sight.intersection(state[AGENTS : AGENTS + hiders].tolist())
            rays += [(centre(state[AGENTS + seeker]), centre(cell)) for cell in found]
        for cell in lit:
            if state[cell] != WALL:
                tile(world, cell, self.colours[-1], 0.14)
        for eye, hider in rays:
            world.line(eye, hider, self.colours[-1], 0.07)
            world.circle(hider, AGENT_RADIUS + 0.1, self.colours[-1])
        return bool(rays)

    def _darken(self, world: Canvas, state: Array, agent: int, shown: Set[int]) -> None:
        known = state.copy()  # The shadow of a box that is out of sight would give it away.
        for cell in state[BOXES : BOXES + self.spec.options["boxes"]]:
            known[cell] = state[cell] if cell in shown else EMPTY
        for cell in set(cells(self.spec.options["size"])) - self._sight(known, agent):
            if state[cell] != WALL:
                tile(world, cell, palette.BACKGROUND, 0.85)

    def _crate(self, world: Canvas, cell: int, lock: int) -> None:
        x, y = centre(cell)
        colour = {UNLOCKED: CRATE, HIDERS: self.colours[0], SEEKERS: self.colours[-1]}[lock]
        box = Box.around((x, y), 0.9, 0.9)
        world.rect(box, palette.mix(palette.BOARD, colour, 0.4), radius=0.1)
        world.rect(box, colour, radius=0.1, stroke=0.08)
        if lock == UNLOCKED:
            for side in -0.37, 0.37:
                world.line((x - 0.37, y - side), (x + 0.37, y + side), colour, 0.07)
        else:
            world.circle((x, y + 0.08), 0.15, palette.TEXT, stroke=0.06)
            world.rect(Box.around((x, y - 0.08), 0.4, 0.28), palette.TEXT, radius=0.05)
