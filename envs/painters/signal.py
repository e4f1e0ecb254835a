"""The signalling game, from top to bottom: the target, the symbol said, and the guess."""

from string import ascii_uppercase

from envs.arrays import Array
from envs.compiled import TERMINATED
from envs.games.signal import GUESS, LISTENER, SPEAKER, SYMBOL, TARGET, TURN
from envs.painters import palette
from envs.painters.canvas import Box, Canvas, Point
from envs.painters.captions import caption, pill
from envs.painters.painter import Painter

ROWS = [row.inset(0.01) for row in Box(0, 0, 1.2, 0.9).grid(1, 3)]


class SignalPainter(Painter):
    """Targets are numbers and symbols are letters. The listener sees the target once it guesses."""

    aspect = 1.2
    help = "Click a letter to say it, or a number to guess it."

    def paint(self, canvas: Canvas, state: Array, view: int | None) -> None:
        turn, (speaker, listener) = int(state[TURN]), self.spec.agent_names
        hidden = view == LISTENER and turn != TERMINATED
        heading = "The target is hidden" if hidden else f"{speaker} sees the target"
        self._row(
            canvas, ROWS[0], heading, LISTENER, None if hidden else state[TARGET], palette.TEXT
        )
        for agent, heading, choice in (
            (SPEAKER, f"{speaker} says", state[SYMBOL]),
            (LISTENER, f"{listener} guesses", state[GUESS]),
        ):
            self._row(canvas, ROWS[1 + agent], heading, agent, choice, self.colours[agent])
            if turn == agent:
                canvas.rect(ROWS[1 + agent], self.colours[agent], radius=0.03, stroke=0.005)
        if turn != TERMINATED:
            verb = "speak" if turn == SPEAKER else "guess"
            caption(canvas, f"{self.spec.agent_names[turn]} to {verb}", self.colours[turn])
        elif state[GUESS] == state[TARGET]:
            caption(canvas, "Understood: both score 1")
        else:
            caption(canvas, f"Misunderstood: the target was {state[TARGET] + 1}", palette.MUTED)

    def clicked(self, state: Array, agent: int, point: Point) -> int | None:
        tiles = self._tiles(ROWS[1 + agent], agent)
        return next((action for action, tile in enumerate(tiles) if tile.holds(point)), None)

    def action_name(self, state: Array, agent: int, action: int) -> str:
        return f"{'say' if agent == SPEAKER else 'guess'} {_label(agent, action)}"

    def _tiles(self, row: Box, agent: int) -> list[Box]:
        count = self.spec.agents[agent].choices[0]
        area = Box.around((row.centre[0], row.y + 0.175), min(row.width - 0.04, count * 0.19), 0.17)
        return [tile.fitted(1) for tile in area.tiles(count, 1)]

    def _row(
        self,
        canvas: Canvas,
        row: Box,
        heading: str,
        agent: int,
        chosen: int | None,
        colour: palette.Colour,
    ) -> None:
        """Draw all the choices of an agent, with one lit."""
        canvas.rect(row, palette.PANEL, radius=0.03)
        canvas.text(heading, (row.centre[0], row.y + 0.048), 0.036, colour)
        for action, tile in enumerate(self._tiles(row, agent)):
            lit, box = action == chosen, tile.inset(tile.width * 0.06)
            pill(canvas, box, _label(agent, action), colour if lit else palette.MUTED, lit=lit)


def _label(agent: int, action: int) -> str:
    return ascii_uppercase[action] if agent == SPEAKER else str(action + 1)
