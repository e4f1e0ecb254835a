"""Tic-tac-toe's board, on which phantom tic-tac-toe is drawn too."""

from collections.abc import Sequence

from envs.arrays import Array
from envs.compiled import TERMINATED
from envs.games.tic_tac_toe import CELLS, LINES, MARKS, TURN
from envs.painters import palette
from envs.painters.canvas import Box, Canvas, Point
from envs.painters.captions import caption
from envs.painters.painter import Painter

CELLS_BY_ROW = Box(0.06, 0.01, 0.88, 0.88).grid(3, 3)
ROWS, COLUMNS = ("top", "", "bottom"), ("left", "", "right")
SYMBOLS = "XO"


class TicTacToePainter(Painter):
    help = "Click a cell."
    cells: Sequence[Box] = [CELLS_BY_ROW[cell % 3 * 3 + cell // 3] for cell in range(CELLS)]
    """Where each action's cell lies."""

    def paint(self, canvas: Canvas, state: Array, view: int | None) -> None:
        self.board(canvas, state[MARKS : MARKS + 2].tolist(), int(state[TURN]))

    def board(self, canvas: Canvas, marks: Sequence[int], turn: int) -> None:
        """Draw each player's cells, given as bits."""
        won = [
            (player, line) for player in (0, 1) for line in LINES if marks[player] & line == line
        ]
        for cell, box in enumerate(self.cells):
            lit = [self.colours[player] for player, line in won if line >> cell & 1]
            fill = palette.mix(palette.BOARD, lit[0], 0.28) if lit else palette.BOARD
            canvas.rect(box.inset(0.008), fill, radius=0.025)
            for player in 0, 1:
                if marks[player] >> cell & 1:
                    self.mark(canvas, box.centre, 0.09, player)
        names = [f"{name} ({SYMBOLS[seat]})" for seat, name in enumerate(self.spec.agent_names)]
        if turn != TERMINATED:
            caption(canvas, f"{names[turn]} to move", self.colours[turn])
        elif won:
            caption(canvas, f"{names[won[0][0]]} has three in a row", self.colours[won[0][0]])
        else:
            caption(canvas, "A draw")

    def mark(self, canvas: Canvas, centre: Point, radius: float, player: int) -> None:
        (x, y), reach, colour = centre, radius * 0.75, self.colours[player]
        if SYMBOLS[player] == "O":
            canvas.circle(centre, radius, colour, stroke=radius * 0.3)
        else:
            for way in reach, -reach:
                canvas.line((x - reach, y - way), (x + reach, y + way), colour, radius * 0.3)

    def clicked(self, state: Array, agent: int, point: Point) -> int | None:
        return next((cell for cell, box in enumerate(self.cells) if box.holds(point)), None)

    def action_name(self, state: Array, agent: int, action: int) -> str:
        row, column = divmod(CELLS_BY_ROW.index(self.cells[action]), 3)
        return f"{ROWS[row]} {COLUMNS[column]}".strip() or "centre"
