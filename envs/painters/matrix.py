"""A matrix game: the payoff table with the last outcome lit, above each player's recent moves."""

import numpy as np

from envs.arrays import Array
from envs.games.matrix import HISTORY, ROUND, payoff_table
from envs.painters import palette
from envs.painters.canvas import Box, Canvas, Point
from envs.painters.captions import caption, pill, signed
from envs.painters.painter import Painter
from envs.spec import GameSpec

MAX_ACTIONS_SHOWN, ROUNDS_SHOWN = 8, 5


class MatrixPainter(Painter):
    """Only a small table for two is drawn. The state holds no secret: moves are made together."""

    aspect = 1.2
    help = "Click an action."

    def __init__(self, spec: GameSpec) -> None:
        super().__init__(spec)
        self._payoffs = payoff_table(spec.options)
        *choices, players = self._payoffs.shape
        self._cells: list[list[Box]] = []
        if players == 2 and max(choices) <= MAX_ACTIONS_SHOWN:
            rows = Box(0.01, 0.01, 1.18, 0.64).grid(1, choices[0] + 1)
            self._cells = [row.grid(choices[1] + 1, 1) for row in rows]

    def paint(self, canvas: Canvas, state: Array, view: int | None) -> None:
        played, rounds = int(state[ROUND]), self.spec.options["rounds"]
        history = state[HISTORY:].reshape(rounds, -1)[:played].tolist()
        if self._cells:
            self._table(canvas, state, history[-1] if history else [-1, -1])
        strip = Box(0.01, 0.67, 1.18, 0.22) if self._cells else Box(0.01, 0.02, 1.18, 0.86)
        self._history(canvas, state, history, strip)
        if played < rounds:
            caption(
                canvas, f"Round {played + 1} of {rounds}" if rounds > 1 else "All choose at once"
            )
        else:
            totals = sum(self._payoffs[tuple(moves)] for moves in history)
            caption(canvas, f"Payoffs: {', '.join(signed(total) for total in np.ravel(totals))}")

    def clicked(self, state: Array, agent: int, point: Point) -> int | None:
        """The first player clicks anywhere in a row, and the second in a column."""
        for row, cells in enumerate(self._cells):
            for column, cell in enumerate(cells):
                if cell.holds(point) and (row, column)[agent]:
                    return (row, column)[agent] - 1
        return None

    def _table(self, canvas: Canvas, state: Array, last: list[int]) -> None:
        corner = self._cells[0][0]
        size = min(corner.height * 0.33, corner.width * 0.2, 0.06)
        headings = [row[0] for row in self._cells[1:]], self._cells[0][1:]
        for player, cells in enumerate(headings):
            for action, cell in enumerate(cells):
                box = Box.around(cell.centre, cell.width * 0.9, min(cell.height * 0.8, 0.08))
                name = self.action_name(state, player, action)
                pill(canvas, box, name, self.colours[player], lit=action == last[player])
        for row, cells in enumerate(self._cells[1:]):
            for column, cell in enumerate(cells[1:]):
                box, lit = cell.inset(0.005), [row, column] == last
                canvas.rect(box, palette.RAISED if lit else palette.BOARD, radius=0.015)
                if lit:
                    canvas.rect(box, palette.TEXT, radius=0.015, stroke=0.005)
                for player, half in enumerate(box.inset(0.01).grid(2, 1)):
                    payoff = signed(self._payoffs[row, column, player])
                    canvas.text(
                        payoff, half.centre, size, self.colours[player], room=half.width * 0.95
                    )

    def _history(self, canvas: Canvas, state: Array, history: list[list[int]], strip: Box) -> None:
        players = len(self.spec.agents)
        rows = Box.around(strip.centre, strip.width, min(strip.height, 0.11 * (players + 1)))
        heading, *seats = (row.grid(ROUNDS_SHOWN + 1, 1) for row in rows.grid(1, players + 1))
        size, recent = min(0.034, heading[0].height * 0.6), history[-ROUNDS_SHOWN:]
        for player, cells in enumerate(seats):
            colour = self.colours[player]
            canvas.text(self.spec.agent_names[player], cells[0].centre, size, colour)
            for age, (moves, cell) in enumerate(zip(recent, cells[1:], strict=False)):
                name = self.action_name(state, player, moves[player])
                pill(canvas, cell.inset(0.006), name, colour, lit=age + 1 == len(recent))
            if not recent:
                pill(canvas, cells[1].inset(0.006), "?", palette.MUTED, lit=False)
        for age, cell in enumerate(heading[1 : 1 + max(len(recent), 1)]):
            number = len(history) - len(recent) + age + 1
            canvas.text(f"round {number}", cell.centre, size * 0.85, palette.MUTED)
