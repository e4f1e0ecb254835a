"""Connect four. The second player's discs are ringed, so that colour is not the only sign."""

from envs.arrays import Array
from envs.compiled import TERMINATED
from envs.games.connect_four import COLUMNS, DISCS, ROWS, TURN
from envs.painters import palette
from envs.painters.canvas import Box, Canvas, Point
from envs.painters.captions import caption
from envs.painters.painter import Painter

SIDE = 0.133
BOARD = Box(0.0345, 0.075, SIDE * COLUMNS, SIDE * ROWS)
HOLES = BOARD.grid(COLUMNS, ROWS)
FOURS = [
    [(row + down * step) * COLUMNS + column + right * step for step in range(4)]
    for down, right in ((0, 1), (1, 0), (1, 1), (1, -1))
    for row in range(ROWS - 3 * down)
    for column in range(COLUMNS)
    if 0 <= column + 3 * right < COLUMNS
]


class ConnectFourPainter(Painter):
    help = "Click a column."

    def paint(self, canvas: Canvas, state: Array, view: int | None) -> None:
        discs, turn = state[DISCS : DISCS + 2].tolist(), int(state[TURN])
        owners = [
            next((p for p in (0, 1) if discs[p] >> cell & 1), None) for cell in range(len(HOLES))
        ]
        canvas.rect(BOARD.inset(-0.015), palette.RAISED, radius=0.035)
        for column, hole in enumerate(HOLES[:COLUMNS]):
            canvas.text(str(column + 1), (hole.centre[0], 0.028), 0.034, palette.MUTED)
        for owner, hole in zip(owners, HOLES, strict=True):
            fill = palette.BACKGROUND if owner is None else self.colours[owner]
            canvas.circle(hole.centre, SIDE * 0.42, fill)
            if owner == 1:
                canvas.circle(hole.centre, SIDE * 0.27, palette.INK, stroke=0.008, alpha=0.35)
        names, winner = self.spec.agent_names, None
        for four in FOURS:
            if {owners[cell] for cell in four} in ({0}, {1}):
                winner = owners[four[0]]
                canvas.line(HOLES[four[0]].centre, HOLES[four[-1]].centre, palette.TEXT, 0.018)
        if turn != TERMINATED:
            caption(canvas, f"{names[turn]} to move", self.colours[turn])
        elif winner is not None:
            caption(canvas, f"{names[winner]} has four in a row", self.colours[winner])
        else:
            caption(canvas, "A draw")

    def clicked(self, state: Array, agent: int, point: Point) -> int | None:
        column = int((point[0] - BOARD.x) // SIDE)
        return column if 0 <= column < COLUMNS and point[1] < BOARD.bottom else None

    def action_name(self, state: Array, agent: int, action: int) -> str:
        return f"column {action + 1}"
