"""The commons: a patch is the greener the more apples it has to regrow from."""

from envs.arrays import Array
from envs.compiled.grid import AGENTS, CLOCK
from envs.games.commons import APPLE, PATCH_CELLS, PATCH_SIZE, SIZE, STOCKS
from envs.painters import palette
from envs.painters.canvas import Canvas
from envs.painters.captions import caption
from envs.painters.grid import AGENT_RADIUS, apple, cells, centre, floor, tile
from envs.painters.overhead import MOVE_HELP, MOVE_KEYS, time_bar, token
from envs.painters.painter import Painter


class CommonsPainter(Painter):
    """An agent sees only its window, in which it cannot tell the others apart."""

    help = f"{MOVE_HELP} Walk onto an apple to pick it."
    keys = MOVE_KEYS

    def paint(self, canvas: Canvas, state: Array, view: int | None) -> None:
        options = self.spec.options
        world = floor(canvas, state, SIZE)
        shown = {cell for cell in cells(SIZE) if self._sees(state, view, cell)}
        stocks = state[STOCKS : STOCKS + options["patches"]]
        for patch, stock in zip(PATCH_CELLS, stocks, strict=False):
            lushness = 0.4 if view is not None else stock / PATCH_SIZE
            for cell in patch:
                tile(world, cell, palette.GREEN if lushness else palette.RED, 0.1 + 0.25 * lushness)
        for cell in cells(SIZE):
            if cell not in shown:
                tile(world, cell, palette.BACKGROUND, 0.75)
            elif state[cell] >= APPLE:
                apple(world, centre(cell), 0.26)
        for agent, cell in enumerate(state[AGENTS : AGENTS + options["agents"]]):
            if view in (None, agent):
                colour = self.colours[agent]
                token(world, centre(cell), AGENT_RADIUS, colour, str(agent), own=agent == view)
            elif cell in shown:
                token(world, centre(cell), AGENT_RADIUS, palette.MUTED)
        time_bar(canvas, state[CLOCK] / options["steps"])
        apples = sum(state[cell] >= APPLE for cell in shown)
        if view is None:
            alive = f"{(stocks > 0).sum()} of {len(stocks)}"
            caption(canvas, f"Apples: {apples}      Living patches: {alive}")
        else:
            caption(canvas, f"Apples in sight: {apples}")

    def _sees(self, state: Array, view: int | None, cell: int) -> bool:
        if view is None:
            return True
        (x, y), (own_x, own_y) = centre(cell), centre(state[AGENTS + view])
        return bool(max(abs(x - own_x), abs(y - own_y)) <= self.spec.options["sight"])
