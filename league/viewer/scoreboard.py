"""Who plays which seat, and the running score."""

from collections.abc import Sequence

import numpy as np

from envs.painters import palette
from envs.painters.canvas import Box, Canvas
from envs.painters.captions import signed
from envs.spec import GameSpec
from league.viewer.match import Moment, Seat

HEADING, ROOMY_ROW, TIGHT_ROW = 30, 44, 30
MAX_ROOMY_ROWS, MAX_ROWS = 5, 10
COLUMN = 48


class Scoreboard:
    """Teammates under one player share a row, which shows their mean."""

    def __init__(self, spec: GameSpec, seats: Sequence[Seat]) -> None:
        self._spec, self._colours = spec, palette.agent_colours(spec)
        self._rows: dict[tuple[str, str], list[int]] = {}
        for side, agents in spec.sides.items():
            for agent in agents:
                self._rows.setdefault((side, seats[agent].name), []).append(agent)
        self._row_height = ROOMY_ROW if len(self._rows) <= MAX_ROOMY_ROWS else TIGHT_ROW
        self.height = HEADING + self._row_height * min(len(self._rows), MAX_ROWS + 1) + 8

    def draw(self, canvas: Canvas, box: Box, moment: Moment, view: int | None) -> None:
        spec, score, height = self._spec, moment.score, self._row_height
        canvas.rect(box, palette.PANEL, radius=10)
        now_x, total_x = box.right - 14 - COLUMN - 6, box.right - 14
        canvas.text("Seats", (box.x + 14, box.y + 18), 12, palette.MUTED, align="left")
        canvas.text("now", (now_x, box.y + 18), 12, palette.MUTED, align="right")
        heading = "wins" if spec.win_or_lose else "total"
        canvas.text(heading, (total_x, box.y + 18), 12, palette.MUTED, align="right")
        rows = list(self._rows.items())
        if len(rows) > MAX_ROWS + 1:
            rows = sorted(rows, key=lambda row: view not in row[1])[:MAX_ROWS]
            more, y = f"and {len(self._rows) - MAX_ROWS} more", box.bottom - 8 - height / 2
            canvas.text(more, (box.x + 14, y), 12, palette.MUTED, align="left")
        for index, ((side, player), agents) in enumerate(rows):
            row = Box(box.x + 6, box.y + HEADING + index * height, box.width - 12, height)
            y, colour = row.centre[1], self._colours[agents[0]]
            if spec.turn_based and moment.legal.keys() & agents:
                canvas.rect(row.inset(1), palette.BOARD, radius=7)
            canvas.rect(Box(row.x + 7, row.y + 7, 5, height - 14), colour, radius=2.5)
            seat = spec.agent_names[agents[0]] if len(agents) == 1 else f"{side} × {len(agents)}"
            x, room = row.x + 20, now_x - COLUMN - row.x - 20
            size = 15 if height == ROOMY_ROW else 11
            canvas.text(player, (x, y - height * 0.19), size, align="left", room=room)
            canvas.text(seat, (x, y + height * 0.2), size * 0.82, colour, align="left", room=room)

            known = moment.done or self._knows_return(view, agents)
            now = float(np.mean(moment.returns[agents])) if known else 0
            total = signed(np.mean(score.totals[agents]) + (0 if moment.done else now))
            total = str(score.wins[agents[0]]) if spec.win_or_lose else total
            shown = signed(now) if known else "?"
            canvas.text(shown, (now_x, y), 13, palette.MUTED, align="right", room=COLUMN - 4)
            canvas.text(total, (total_x, y), 16, align="right", room=COLUMN)

    def _knows_return(self, view: int | None, agents: list[int]) -> bool:
        """Rewards can betray what happens out of sight, unless they follow from one's own."""
        spec = self._spec
        mirrored = spec.setting == "adversarial" and len(spec.sides) == 2
        return view is None or view in agents or spec.perfect_information or mirrored
