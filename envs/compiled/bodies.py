"""Round bodies in a float32 state. A body is the index at which its numbers begin.

One that never moves needs only X and Y. Contacts add to PUSH_X and PUSH_Y and act all at once,
so that the order of the bodies favours none of them.
"""

from typing import Any

import numpy as np

from envs.arrays import Array
from envs.compiled.chance import uniform
from envs.jit import inline

X, Y, VX, VY, PUSH_X, PUSH_Y = range(6)
BODY, FIXED_BODY = 6, 2


@inline
def scatter(state: Array, body: int, extent: float, chance: Array) -> None:
    """Put a body anywhere in the square that reaches `extent` from the origin."""
    state[body + X] = uniform(chance, -extent, extent)
    state[body + Y] = uniform(chance, -extent, extent)


@inline
def offset(state: Array, body: int, other: int) -> tuple[Any, Any]:
    """Return where `other` is, seen from `body`."""
    return state[other + X] - state[body + X], state[other + Y] - state[body + Y]


@inline
def squared_distance(state: Array, body: int, other: int) -> Any:
    dx, dy = offset(state, body, other)
    return dx * dx + dy * dy


@inline
def push(state: Array, body: int, x: Any, y: Any) -> None:
    """Add to the change in velocity that the body's next `accelerate` makes."""
    state[body + PUSH_X] += x
    state[body + PUSH_Y] += y


@inline
def drift(state: Array, body: int, time: Any) -> None:
    state[body + X] += state[body + VX] * time
    state[body + Y] += state[body + VY] * time


@inline
def accelerate(state: Array, body: int, kept: Any) -> None:
    """Keep a share of the velocity, and spend the pushes."""
    state[body + VX] = state[body + VX] * kept + state[body + PUSH_X]
    state[body + VY] = state[body + VY] * kept + state[body + PUSH_Y]
    state[body + PUSH_X] = state[body + PUSH_Y] = 0


@inline
def limit_speed(state: Array, body: int, limit: Any) -> None:
    squared = state[body + VX] * state[body + VX] + state[body + VY] * state[body + VY]
    if squared > limit * limit:
        scale = limit / np.sqrt(squared)
        state[body + VX] *= scale
        state[body + VY] *= scale


@inline
def collide(
    state: Array, body: int, other: int, reach: float, share: float, bounciness: float
) -> None:
    """Bounce two bodies whose radii sum to `reach`. `other` takes `share` of the blow."""
    dx, dy = offset(state, body, other)
    squared = dx * dx + dy * dy
    if 0 < squared < reach * reach:
        distance = np.sqrt(squared)
        vx, vy = state[body + VX] - state[other + VX], state[body + VY] - state[other + VY]
        closing = (vx * dx + vy * dy) / distance
        # Bodies that overlap part at least fast enough to be clear within a unit of time.
        blow = max(closing + max(bounciness * closing, reach - distance), 0.0) / distance
        push(state, body, -dx * blow * (1 - share), -dy * blow * (1 - share))
        push(state, other, dx * blow * share, dy * blow * share)


@inline
def confine(state: Array, body: int, x: float, y: float, limit: float, bounciness: float) -> None:
    """Keep a body within `limit` of the origin along the unit vector (x, y) and its reflections."""
    x, y = np.copysign(x, state[body + X]), np.copysign(y, state[body + Y])
    beyond = state[body + X] * x + state[body + Y] * y - limit
    if beyond > 0:
        blow = max(state[body + VX] * x + state[body + VY] * y, 0.0) * (1 + bounciness)
        state[body + X] -= beyond * x
        state[body + Y] -= beyond * y
        state[body + VX] -= blow * x
        state[body + VY] -= blow * y
