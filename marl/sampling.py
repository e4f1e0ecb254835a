"""Drawing discrete actions."""

import numpy as np

from envs.arrays import Bools, Floats, Ints
from envs.jit import inline, kernel
from envs.memory_views import row


@inline
def draw(weights: Floats, fraction: float) -> int:
    """Return the action at `fraction` of the total weight; never one of weight 0."""
    total = 0.0
    for action in range(len(weights)):
        total += weights[action]
    if not total > 0:
        raise ValueError("An agent must act, but no action has a positive probability.")
    target, passed, chosen = fraction * total, 0.0, 0
    for action in range(len(weights) - 1):
        passed += weights[action]
        chosen += passed <= target
    return chosen


@kernel
def _sample(weights: Floats, rows: Ints, fractions: Floats) -> Ints:
    actions = np.empty(len(rows), np.int32)
    for at in range(len(rows)):
        actions[at] = draw(row(weights, rows[at], weights.shape[1]), fractions[at])
    return actions


def sample(weights: Floats | Bools, rng: np.random.Generator, rows: Ints | None = None) -> Ints:
    """Draw one action from each row of `weights`, or from each of the given rows."""
    rows = np.arange(len(weights), dtype=np.int32) if rows is None else rows
    table = np.ascontiguousarray(weights, np.float32)
    return _sample(table, rows, rng.random(len(rows), np.float32))


def normalised(weights: Floats | Bools, masks: Bools) -> Floats:
    """Scale each row to sum to 1; a row with no weight becomes uniform over the legal actions."""
    filled = np.where(weights.any(axis=1, keepdims=True), weights, masks)
    return np.asarray(filled / filled.sum(axis=1, keepdims=True))
