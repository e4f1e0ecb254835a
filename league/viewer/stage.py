"""The game itself on screen: which picture a view gets, and for how long."""

import numpy as np

from envs.arrays import Array
from envs.compiled.game import CompiledGame
from envs.game import Game
from envs.painters.canvas import Box, Canvas
from envs.painters.plain import PlainPainter
from envs.painters.rendering import painter_of
from league.viewer.match import Moment

MOVE_SECONDS, RESULT_SECONDS = 1.1, 2.4
OPENING_SECONDS, CLOSING_SECONDS = 0.5, 1.2


class Stage:
    def __init__(self, game: Game) -> None:
        self.spec = game.spec
        self._outside = not isinstance(game, CompiledGame)
        if isinstance(game, CompiledGame):
            self.painter = painter_of(game.rules)
        else:
            self.painter = PlainPainter(game.spec, lambda observations, agent: observations[agent])

    def state(self, moment: Moment) -> Array:
        """Return what the painter paints from."""
        return moment.observations if self._outside or moment.snapshot is None else moment.snapshot

    def hides(self, view: int | None) -> bool:
        return view is not None and not self.spec.perfect_information

    def paint(self, outer: Canvas, box: Box, moment: Moment, view: int | None) -> None:
        """An outside env's frame may show anything, so an agent gets its observation instead."""
        if self._outside and moment.snapshot is not None and not self.hides(view):
            outer.image(moment.snapshot, box)
        else:
            self.painter.paint(self.painter.canvas(outer, box), self.state(moment), view)

    def unnoticed(self, before: Moment, after: Moment, view: int | None) -> bool:
        """Whether another's move changed nothing that the agent can see, not even the turn.

        Such a step must take no time on screen, or the agent could count it.
        """
        if not self.spec.turn_based or not self.hides(view) or view in after.legal:
            return False
        if before.episode != after.episode or before.legal.keys() != after.legal.keys():
            return False
        old, new = (self.painter.picture(self.state(each), view, 240) for each in (before, after))
        return np.array_equal(old, new)

    def seconds(self, moment: Moment) -> float:
        """Return how long a moment stays at normal speed."""
        pace = self.spec.steps_per_second
        if pace is None:
            return RESULT_SECONDS if moment.done else MOVE_SECONDS
        pause = CLOSING_SECONDS if moment.done else OPENING_SECONDS if moment.step == 0 else 0
        return max(pause, 1 / pace)

    def action_name(self, moment: Moment, agent: int, action: int) -> str:
        return self.painter.action_name(self.state(moment), agent, action)
