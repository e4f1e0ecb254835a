"""Beside the game: what a policy thinks of its move, or the human's buttons."""

import math
from collections.abc import Callable, Sequence

from envs.painters import palette
from envs.painters.canvas import Box, Canvas, Point
from envs.painters.captions import signed
from envs.painters.palette import Colour
from league.viewer.match import Thought

HEADING, ROW, MARGIN = 36, 20, 14
MAX_ROWS = 13
BUTTONS_PER_PAGE, LOWEST_BUTTON = 36, 28


def thought_height(thought: Thought) -> float:
    rows = 1 if thought.probabilities is None else min(len(thought.legal), MAX_ROWS)
    return HEADING + ROW * rows + 10


def draw_thought(
    canvas: Canvas,
    box: Box,
    thought: Thought,
    title: str,
    colour: Colour,
    name: Callable[[int], str],
) -> None:
    """Draw a bar for each legal action, or for the likeliest that fit. The one chosen is lit."""
    canvas.rect(box, palette.PANEL, radius=10)
    left, right, y = box.x + MARGIN, box.right - MARGIN, box.y + 19
    value = "" if thought.value is None else f"value {signed(thought.value)}"
    used = canvas.text(value, (right, y), 13, align="right")
    canvas.text(title, (left, y), 13, colour, align="left", room=right - left - used - 8)
    y, shares = box.y + HEADING + ROW / 2, thought.probabilities
    if shares is None:
        numbers = ", ".join(f"{number:.2g}" for number in thought.action.ravel())
        action = numbers if thought.action.ndim else name(int(thought.action))
        canvas.text(f"plays {action}", (left, y), 13, align="left", room=right - left)
        return
    chosen, rows = int(thought.action), max(int((box.height - HEADING - 9) / ROW), 2)
    ranked = sorted(thought.legal, key=lambda action: (action != chosen, -shares[action]))
    kept = rows if len(ranked) <= rows else rows - 1
    bars = [(name(each), shares[each], each == chosen) for each in sorted(ranked[:kept])]
    if rest := ranked[kept:]:
        bars.append((f"{len(rest)} others", shares[rest].sum(), False))
    for label, share, lit in bars:
        ink = palette.TEXT if lit else palette.MUTED
        track = Box(left + 92, y - 5, right - left - 132, 10)
        canvas.text(label, (left, y), 13, ink, align="left", room=86)
        canvas.rect(track, palette.BOARD, radius=5)
        filled = track._replace(width=track.width * float(share))
        canvas.rect(filled, colour, radius=5, alpha=1 if lit else 0.4)
        canvas.text(f"{share:.{int(0.0005 <= share < 0.01)}%}", (right, y), 13, ink, align="right")
        y += ROW


def draw_buttons(
    canvas: Canvas,
    box: Box,
    actions: Sequence[int],
    page: int,
    pointer: Point,
    colour: Colour,
    name: Callable[[int], str],
) -> dict[int, Box]:
    """Draw a page of buttons, and return where each action's lies."""
    most_rows = max(int((box.height - HEADING - 10) / LOWEST_BUTTON), 1)
    per_page = min(BUTTONS_PER_PAGE, 3 * most_rows)
    pages = math.ceil(len(actions) / per_page)
    shown = actions[page % pages * per_page :][:per_page]
    columns = min(math.ceil(len(actions) / min(most_rows, 6)), 3)
    rows = math.ceil(len(shown) / columns)
    height = min(box.height - HEADING - 10, rows * 46)
    canvas.rect(box._replace(height=HEADING + height + 10), palette.PANEL, radius=10)
    canvas.text("Your move", (box.x + MARGIN, box.y + 19), 14, colour, align="left")
    if pages > 1:
        hint = f"scroll for more ({page % pages + 1}/{pages})"
        canvas.text(hint, (box.right - MARGIN, box.y + 19), 12, palette.MUTED, align="right")
    cells = Box(box.x + 10, box.y + HEADING, box.width - 20, height).grid(columns, rows)
    buttons = {action: cell.inset(2.5) for action, cell in zip(shown, cells, strict=False)}
    for action, button in buttons.items():
        fill, ink = (
            (colour, palette.INK) if button.holds(pointer) else (palette.RAISED, palette.TEXT)
        )
        canvas.rect(button, fill, radius=7)
        size = min(16, button.height * 0.7)
        canvas.text(name(action), button.centre, size, ink, room=button.width - 8)
    return buttons
