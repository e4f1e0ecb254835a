"""What a game's painter does: draw a state, and turn a human's input into an action."""

from abc import ABC, abstractmethod
from collections.abc import Sequence, Set
from typing import NamedTuple

from envs.arrays import Array
from envs.painters.canvas import Box, Canvas, Point
from envs.painters.palette import agent_colours
from envs.spec import GameSpec


class Situation(NamedTuple):
    """Where a decision stands in a report's tables of the strategy."""

    stage: str
    """Its table, named by what is public besides the moves, such as the cards on the table."""
    history: str
    """Its row: the moves so far."""
    hand: str
    """Its column: what only the agent knows."""
    rank: int
    """Orders the hands, from the weakest."""


class Painter(ABC):
    """A painter keeps nothing between calls, since the viewer also steps backward."""

    aspect: float = 1.0
    """Width over height. The canvas runs from (0, 0) at the top left to (aspect, 1)."""
    help: str = ""
    """One short line that tells a human how to play."""
    keys: Sequence[tuple[str, int]] = ()
    """For a real-time game, pairs such as ("up left", 5): the first with all its keys held acts.

    The keys are up, down, left, right (the arrows, or WASD), space, shift, e, x and z. A last
    pair with no keys, ("", 0), says what a human does while it holds nothing.
    """

    def __init__(self, spec: GameSpec) -> None:
        self.spec = spec
        self.colours = agent_colours(spec)

    @abstractmethod
    def paint(self, canvas: Canvas, state: Array, view: int | None) -> None:
        """Draw everything if `view` is None, and otherwise only what that agent may know."""

    def clicked(self, state: Array, agent: int, point: Point) -> int | None:
        """Return the action that a click on the canvas means. The viewer ignores illegal ones.

        The viewer also offers a button for each legal action, which is enough for a card game.
        """
        return None

    def held(self, state: Array, agent: int, keys: Set[str]) -> int | None:
        """Return the action that the held keys mean in a real-time game."""
        return next((action for names, action in self.keys if keys >= set(names.split())), None)

    def action_name(self, state: Array, agent: int, action: int) -> str:
        """Name an action as it would be called now, using only what the agent may know."""
        names = self.spec.action_names
        return names[action] if action < len(names) else str(action)

    def situation(self, state: Array, agent: int) -> Situation | None:
        """Name what the agent to move knows, so that a report can show a player's strategy."""
        return None

    def canvas(self, outer: Canvas, within: Box | None = None) -> Canvas:
        """Return the canvas to paint on, as large as fits a part of another."""
        return outer.world(Box(0, 0, self.aspect, 1), within)

    def picture(self, state: Array, view: int | None = None, height: int = 480) -> Array:
        """Return the painting alone, as an (H, W, 3) array of bytes."""
        outer = Canvas.blank((2 * round(height * self.aspect / 2), height))  # Video needs it even.
        self.paint(self.canvas(outer), state, view)
        return outer.pixels
