"""One whole picture of the viewer: header, game, scoreboard, panel and footer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from envs.arrays import Array
from envs.painters import palette
from envs.painters.canvas import Box, Canvas, Point
from league.viewer import panel
from league.viewer.match import Moment, Seat, winner
from league.viewer.scoreboard import Scoreboard
from league.viewer.stage import Stage

# The layout's own units: a window holds at least one of these, and all of it scales together.
WIDE, TALL = (960, 600), (680, 900)
MARGIN, HEADER, FOOTER, SIDEBAR = 12, 44, 22, 280


@dataclass(frozen=True)
class Overlay:
    """What only a window shows."""

    status: str = ""
    hints: tuple[str, ...] = ()
    focus: int = 0
    """Where not all the acting agents fit the panel, it begins with this one."""
    chooser: int | None = None
    """The human agent to whom buttons are offered."""
    page: int = 0
    pointer: Point = (-1, -1)


@dataclass(frozen=True)
class Picture:
    pixels: Array
    layout: Canvas
    board: Canvas
    buttons: dict[int, Box]


class Scene:
    def __init__(self, stage: Stage, seats: Sequence[Seat], episodes: int | None) -> None:
        self.stage, self._episodes = stage, episodes
        self._scoreboard = Scoreboard(stage.spec, seats)

    def draw(
        self,
        moment: Moment,
        view: int | None,
        size: tuple[int, int],
        overlay: Overlay | None = None,
    ) -> Picture:
        overlay = overlay or Overlay()
        wide, tall = (min(size[0] / width, size[1] / height) for width, height in (WIDE, TALL))
        scale = max(wide, tall)
        canvas = Canvas.blank(size).world(Box(0, 0, size[0] / scale, size[1] / scale))
        whole, footer = canvas.area, FOOTER * len(overlay.hints) + MARGIN
        body = Box(MARGIN, HEADER, whole.width - 2 * MARGIN, whole.height - HEADER - footer)
        board, scores, rest = self._parts(body, beside=wide >= tall)
        self.stage.paint(canvas, board, moment, view)
        self._header(canvas, moment, view, overlay.status)
        for line, hint in enumerate(overlay.hints):
            at = whole.centre[0], body.bottom + 6 + FOOTER * (line + 0.5)
            last = line + 1 == len(overlay.hints)
            canvas.text(hint, at, 13, palette.MUTED if last else palette.TEXT, room=body.width)
        self._scoreboard.draw(canvas, scores, moment, view)
        buttons = {}
        if (human := overlay.chooser) is not None:
            colour, name = self._styled(moment, human)
            legal, pointer = moment.legal[human], canvas.locate(overlay.pointer)
            buttons = panel.draw_buttons(canvas, rest, legal, overlay.page, pointer, colour, name)
        else:
            self._thoughts(canvas, rest, moment, view, overlay.focus)
        return Picture(canvas.pixels, canvas, self.stage.painter.canvas(canvas, board), buttons)

    def _parts(self, body: Box, beside: bool) -> tuple[Box, Box, Box]:
        """Return the places of the game, the scoreboard and the panel."""
        needed = self._scoreboard.height
        if beside:
            side = Box(body.right - SIDEBAR, body.y, SIDEBAR, needed)
            rest = side._replace(y=side.bottom + MARGIN, height=body.height - needed - MARGIN)
            return body._replace(width=body.width - SIDEBAR - MARGIN), side, rest
        height, width = max(needed, SIDEBAR), (body.width - MARGIN) / 2
        rest = Box(body.right - width, body.bottom - height, width, height)
        board = body._replace(height=body.height - height - MARGIN)
        return board, rest._replace(x=body.x, height=needed), rest

    def _header(self, canvas: Canvas, moment: Moment, view: int | None, status: str) -> None:
        spec, y = self.stage.spec, HEADER / 2 + 1
        parts = [
            f"episode {moment.episode + 1}" + (f" of {self._episodes}" if self._episodes else "")
        ]
        if moment.done and spec.win_or_lose:
            side = winner(spec, moment.returns)
            parts.append("draw" if side is None else f"{side} wins")
        elif moment.done:
            parts.append("over")
        elif not (spec.turn_based and self.stage.hides(view)):  # Moves may be made unseen.
            parts.append(f"step {moment.step}")
        seen = "full view" if view is None else f"as {spec.agent_names[view]} sees it"
        colour = palette.MUTED if view is None else self.stage.painter.colours[view]
        left, right = MARGIN + 4.0, canvas.area.width - MARGIN - 4
        left += canvas.text(spec.name, (left, y), 19, align="left", room=right * 0.34) + 16
        right -= canvas.text(seen, (right, y + 1), 14, colour, align="right", room=170) + 14
        right -= canvas.text(status, (right, y + 1), 14, palette.YELLOW, align="right") + 8
        progress = "  ·  ".join(parts)
        canvas.text(progress, (left, y + 1), 14, palette.MUTED, align="left", room=right - left)

    def _thoughts(
        self, canvas: Canvas, box: Box, moment: Moment, view: int | None, focus: int
    ) -> None:
        """Another agent's probabilities and value would give away what it holds."""
        agents = [agent for agent in moment.thoughts if view in (None, agent)]
        y = box.y
        for agent in sorted(agents, key=lambda agent: (agent < focus, agent)):
            thought, room = moment.thoughts[agent], box.bottom - y
            height = panel.thought_height(thought)
            if height > room and y > box.y:
                break
            title = (
                f"{self.stage.spec.agent_names[agent]}, {'last' if moment.done else 'next'} move"
            )
            place = Box(box.x, y, box.width, min(height, room))
            panel.draw_thought(canvas, place, thought, title, *self._styled(moment, agent))
            y += height + MARGIN / 2

    def _styled(self, moment: Moment, agent: int) -> tuple[palette.Colour, Callable[[int], str]]:
        """Return an agent's colour, and what names its actions."""
        before = moment.before or moment
        return self.stage.painter.colours[agent], partial(self.stage.action_name, before, agent)
