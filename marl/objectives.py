"""What a learner is rewarded for in training. Evaluation always uses the game's own rewards."""

from collections.abc import Callable

import numpy as np

from envs.arrays import Array, Floats
from envs.batch import Step
from envs.errors import UserError
from envs.spec import GameSpec


def teams_of(spec: GameSpec) -> list[tuple[int, ...]]:
    """Agents with a common cause: the sides, or everyone in a game that is not fought in teams."""
    sides = list(spec.sides.values())
    opposed = spec.setting == "adversarial" or any(len(side) > 1 for side in sides)
    return sides if opposed else [tuple(range(len(spec.agents)))]


class Objective:
    def __init__(
        self,
        spec: GameSpec,
        kind: str = "individual",
        scale: float = 1.0,
        shaping: Callable[[Step], Array] | None = None,
    ) -> None:
        self._kind, self._scale, self._shaping = kind, np.float32(scale), shaping
        self.as_given = kind == "individual" and scale == 1 and shaping is None
        self._teams = [list(team) for team in teams_of(spec)]

    def rewards(self, step: Step, returns: Floats) -> Floats:
        """Return (N, A) rewards for a step, given the episode's raw `returns` before it.

        Fairness pays the rise in the team's lowest return so far, which adds up over an episode
        to the return of its worst-off agent.
        """
        if self.as_given:
            return step.rewards
        rewards = step.rewards * self._scale
        for team in self._teams if self._kind != "individual" else ():
            if self._kind == "team":
                shared = step.rewards[:, team].sum(axis=1)
            else:
                before = returns[:, team]
                shared = (before + step.rewards[:, team]).min(axis=1) - before.min(axis=1)
            rewards[:, team] = shared[:, None] * self._scale
        if self._shaping is not None:
            extra = np.asarray(self._shaping(step), np.float32)
            if extra.shape != rewards.shape or not np.isfinite(extra).all():
                raise UserError(
                    f"The shaping function must return finite rewards of shape {rewards.shape}; "
                    f"it gave {extra.shape} with {np.sum(~np.isfinite(extra))} not finite."
                )
            rewards += extra
        return rewards
