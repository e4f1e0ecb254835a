"""The moves of games seen from above, numbered as in the particle games. The y axis points up."""

import numpy as np

from envs.jit import inline

STAY, LEFT, RIGHT, DOWN, UP = range(5)
MOVE_NAMES = ("stay", "left", "right", "down", "up")
MOVE_X = np.array([0, -1, 1, 0, 0])
MOVE_Y = np.array([0, 0, 0, -1, 1])


@inline
def toward(dx: float, dy: float, near: float) -> int:
    """Return the move along the longer axis of (dx, dy), or STAY if neither is over `near`."""
    if max(abs(dx), abs(dy)) <= near:
        return STAY
    if abs(dx) > abs(dy):
        return RIGHT if dx > 0 else LEFT
    return UP if dy > 0 else DOWN
