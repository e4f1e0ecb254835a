"""What the twins of mpe2's particle games share: their physics, and how a view begins."""

from typing import Any

import numpy as np
from gymnasium import spaces

from envs.arrays import Array
from envs.compiled.bodies import BODY, FIXED_BODY, VX, VY, X, Y, accelerate, drift, offset, push
from envs.compiled.moves import MOVE_X, MOVE_Y
from envs.jit import inline
from envs.names import join_options

STEPS_PER_SECOND = 10
TICK, KEPT = np.float32(1 / STEPS_PER_SECOND), np.float32(0.75)
STIFFNESS, SOFTNESS = np.float32(100), np.float32(0.001)
# Further than this from touching, the softplus of the overlap equals a ramp to within 1e-8.
SOFT_ZONE = np.float32(0.012)
# A body left to coast goes as far as its present velocity would take it in this time.
COAST = float(TICK / (1 - KEPT))
_THRUST_X, _THRUST_Y = MOVE_X.astype(np.float32) * TICK, MOVE_Y.astype(np.float32) * TICK
# The state: the clock, a body for each agent, then a fixed body for each landmark or obstacle.
CLOCK, AGENTS = range(2)


@inline
def body(agent: int) -> int:
    return AGENTS + BODY * agent


@inline
def landmark(agents: int, index: int) -> int:
    return body(agents) + FIXED_BODY * index


def state_size(agents: int, landmarks: int) -> int:
    return AGENTS + BODY * agents + FIXED_BODY * landmarks


def unbounded(size: int) -> spaces.Box:
    return spaces.Box(-np.inf, np.inf, (size,), np.float32)


def original(name: str, **options: tuple[Any, Any]) -> str:
    """Return the GAME of an mpe2 game, from the (value, default) of each of its options."""
    changed = {key: value for key, (value, default) in options.items() if value != default}
    return join_options(f"mpe/{name}", changed)


@inline
def thrust(state: Array, body: int, move: int, force: Any) -> None:
    push(state, body, _THRUST_X[move] * force, _THRUST_Y[move] * force)


@inline
def repel(state: Array, body: int, other: int, reach: Any, both_move: bool) -> None:
    """Push apart two bodies whose radii sum to `reach`, by the softplus of their overlap."""
    dx, dy = offset(state, body, other)
    squared = dx * dx + dy * dy
    if 0 < squared < (reach + SOFT_ZONE) * (reach + SOFT_ZONE):
        distance = np.sqrt(squared)
        overlap = reach - distance
        if overlap < SOFT_ZONE:
            overlap = np.log1p(np.exp(overlap / SOFTNESS)) * SOFTNESS
        strength = STIFFNESS * TICK * overlap / distance
        push(state, body, -dx * strength, -dy * strength)
        if both_move:
            push(state, other, dx * strength, dy * strength)


@inline
def integrate(state: Array, body: int) -> None:
    """The position moves by the old velocity, so an action shows in it one step late."""
    drift(state, body, TICK)
    accelerate(state, body, KEPT)


@inline
def resting_point(state: Array, body: int) -> tuple[float, float]:
    return state[body + X] + COAST * state[body + VX], state[body + Y] + COAST * state[body + VY]


@inline
def observe_self(state: Array, body: int, observation: Array) -> tuple[Any, Any]:
    """Write a body's velocity and position, and return the position."""
    x, y = state[body + X], state[body + Y]
    observation[0], observation[1] = state[body + VX], state[body + VY]
    observation[2], observation[3] = x, y
    return x, y


@inline
def observe_other(state: Array, other: int, x: Any, y: Any, observation: Array, index: int) -> None:
    """Write where another body is from (x, y), as the `index`-th pair after `observe_self`'s."""
    at = 4 + 2 * index
    observation[at], observation[at + 1] = state[other + X] - x, state[other + Y] - y
