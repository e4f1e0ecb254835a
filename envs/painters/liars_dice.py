"""Liar's dice: each player's dice, above a ladder of every bid."""

from envs.arrays import Array
from envs.compiled import TERMINATED
from envs.games.liars_dice import BIDS_USED, DICE, TURN, WINNER
from envs.painters import palette
from envs.painters.canvas import Box, Canvas, Point
from envs.painters.captions import caption, pill
from envs.painters.painter import Painter, Situation
from envs.spec import GameSpec

PIPS = (
    [(0, 0)],
    [(-1, 1), (1, -1)],
    [(-1, 1), (0, 0), (1, -1)],
    [(x, y) for x in (-1, 1) for y in (-1, 1)],
    [(x, y) for x in (-1, 1) for y in (-1, 1)] + [(0, 0)],
    [(x, y) for x in (-1, 1) for y in (-1, 0, 1)],
)
TRAYS = Box(0, 0, 1.2, 0.36).grid(2, 1)


class LiarsDicePainter(Painter):
    aspect = 1.2
    help = "Click a higher bid, or call the last one a lie."

    def __init__(self, spec: GameSpec) -> None:
        super().__init__(spec)
        self._dice, self._sides = spec.options["dice"], spec.options["sides"]
        counts_per_row = 2 if self._dice > 2 and self._sides <= len(PIPS) else 1
        rows = 2 * self._dice // counts_per_row
        ladder = Box.around((0.6, 0.62), 1.18, min(0.37, rows * 0.11))
        call = Box.around((0.6, ladder.bottom + 0.05), 0.3, 0.08)
        self._cells = [*ladder.grid(self._sides * counts_per_row, rows), call]

    def paint(self, canvas: Canvas, state: Array, view: int | None) -> None:
        turn, names, wild = int(state[TURN]), self.spec.agent_names, self._sides - 1
        over, highest = turn == TERMINATED, int(state[BIDS_USED]) - 1
        hands = state[DICE : DICE + 2 * self._dice].reshape(2, -1).tolist()
        counted = (highest % self._sides, wild) if over else ()
        for player, (tray, faces) in enumerate(zip(TRAYS, hands, strict=True)):
            colour, tray = self.colours[player], tray.inset(0.01)
            canvas.rect(tray, palette.BOARD, radius=0.03)
            if player == (state[WINNER] if over else turn):
                canvas.rect(tray, colour, radius=0.03, stroke=0.005)
            canvas.text(names[player], (tray.centre[0], 0.065), 0.04, colour)
            side = min(0.2, 0.54 / self._dice)
            row = Box.around((tray.centre[0], 0.215), side * self._dice, side)
            for face, box in zip(faces, row.grid(self._dice, 1), strict=True):
                shown = over or view in (None, player)
                self._die(canvas, box.inset(side * 0.07), face if shown else None, face in counted)
        note = f"Bids: how many of all the dice × their face. {wild + 1}s are wild."
        canvas.text(note, (0.6, self._cells[0].y - 0.04), 0.03, palette.MUTED)
        self._ladder(canvas, state[DICE + 2 * self._dice :], highest)
        if not over:
            caption(
                canvas, f"{names[turn]} to bid" + " or call" * (highest >= 0), self.colours[turn]
            )
            return
        winner, found = int(state[WINNER]), sum(face in counted for face in hands[0] + hands[1])
        verdict = "true" if found > highest // self._sides else "a lie"
        why = f"{self.spec.action_names[highest]} was {verdict}, with {found} on the table"
        caption(canvas, f"{names[winner]} wins: {why}", self.colours[winner])

    def clicked(self, state: Array, agent: int, point: Point) -> int | None:
        return next((action for action, box in enumerate(self._cells) if box.holds(point)), None)

    def situation(self, state: Array, agent: int) -> Situation:
        faces = state[DICE + agent * self._dice :][: self._dice].tolist()
        bids = [self.spec.action_names[bid] for bid in state[DICE + 2 * self._dice :].nonzero()[0]]
        stage = f"After {len(bids)} bid{'s' * (len(bids) > 1)}" if bids else "The opening bid"
        rank = sum(face * self._sides**place for place, face in enumerate(faces))
        return Situation(stage, ", ".join(bids), " ".join(str(face + 1) for face in faces), rank)

    def _ladder(self, canvas: Canvas, taken: Array, highest: int) -> None:
        for action, (cell, name) in enumerate(
            zip(self._cells, self.spec.action_names, strict=True)
        ):
            box = cell.inset(cell.height * 0.06)
            if taken[action]:
                bidder = int(taken[:action].sum()) % 2
                pill(canvas, box, name, self.colours[bidder], lit=action >= highest)
            else:
                pill(canvas, box, name, palette.MUTED, lit=False)
                if action < highest or taken[-1] or (highest < 0 and cell is self._cells[-1]):
                    canvas.rect(cell, palette.BACKGROUND, alpha=0.7)

    def _die(self, canvas: Canvas, box: Box, face: int | None, counted: bool) -> None:
        (x, y), side = box.centre, box.width
        if face is None:
            canvas.rect(box, palette.RAISED, radius=side * 0.18)
            canvas.text("?", box.centre, side * 0.5, palette.MUTED)
            return
        canvas.rect(box, palette.YELLOW if counted else palette.TEXT, radius=side * 0.18)
        if self._sides > len(PIPS):
            canvas.text(str(face + 1), box.centre, side * 0.55, palette.INK)
        else:
            for right, down in PIPS[face]:
                canvas.circle((x + right * side / 4, y + down * side / 4), side * 0.09, palette.INK)
