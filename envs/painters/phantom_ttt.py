"""Phantom tic-tac-toe. A badge in a cell's corner shows who tried it and found it taken."""

from envs.arrays import Array
from envs.compiled import TERMINATED
from envs.games.phantom_ttt import MARKS, TRIED, TURN
from envs.painters import palette
from envs.painters.canvas import Box, Canvas
from envs.painters.captions import pill
from envs.painters.tic_tac_toe import CELLS_BY_ROW, TicTacToePainter


class PhantomTttPainter(TicTacToePainter):
    help = "Click a cell. The other's marks appear only when you try them."
    cells = CELLS_BY_ROW

    def paint(self, canvas: Canvas, state: Array, view: int | None) -> None:
        """The whole board is turned over when the game ends."""
        marks, tried = state[MARKS : MARKS + 2].tolist(), state[TRIED : TRIED + 2].tolist()
        known = ~0 if view is None or state[TURN] == TERMINATED else tried[view]
        self.board(canvas, [cells & known for cells in marks], int(state[TURN]))
        for cell, box in enumerate(self.cells):
            if not known >> cell & 1:
                canvas.text("?", box.centre, 0.1, palette.RAISED)
            for player in (0, 1) if view is None else (view,):
                if (tried[player] & ~marks[player]) >> cell & 1:
                    badge = Box(box.right - 0.105, box.y + 0.016, 0.09, 0.042)
                    pill(canvas, badge, "found", self.colours[player], lit=False)
