"""Drawing discrete actions."""

import numpy as np

from envs.arrays import Array, Bools, Floats, Ints
from envs.jit import inline, kernel
from envs.memory_views import row
from marl.errors import DivergedError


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


@inline
def softmax(logits: Floats, mask: Bools, chances: Floats) -> np.float32:
    """Fill in the chances, and return what to take from a logit to make it a log-probability."""
    largest, total = np.float32(-np.inf), np.float32(0)
    for action in range(len(mask)):
        largest = max(largest, logits[action] if mask[action] else largest)
    for action in range(len(mask)):
        chances[action] = np.exp(logits[action] - largest) if mask[action] else 0
        total += chances[action]
    share = np.float32(1) / total
    for action in range(len(mask)):
        chances[action] *= share
    return np.float32(largest + np.log(total))


@kernel
def draw_from_logits(table: Floats, masks: Bools, fractions: Floats) -> tuple[Ints, Floats]:
    count, choices = masks.shape
    actions, logs = np.empty(count, np.int32), np.empty(count, np.float32)
    chances = np.empty(choices, np.float32)
    for at in range(count):
        logits = row(table, at, table.shape[1])[table.shape[1] - choices :]
        offset = softmax(logits, row(masks, at, choices), chances)
        if np.isnan(offset):
            raise DivergedError("The policy has diverged: its outputs are NaN.")
        actions[at] = draw(chances, fractions[at])
        logs[at] = logits[actions[at]] - offset
    return actions, logs


def sample_logits(table: Floats, masks: Bools, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Draw from the softmax over each row's legal actions. Return the log-probabilities too.

    The logits are the table's last columns.
    """
    tables = np.ascontiguousarray(table), np.ascontiguousarray(masks)
    return draw_from_logits(*tables, rng.random(len(masks), np.float32))


@kernel
def _normalise(table: Floats, masks: Bools) -> None:
    for at in range(len(table)):
        total = legal = 0.0
        for action in range(table.shape[1]):
            total, legal = total + table[at, action], legal + masks[at, action]
        for action in range(table.shape[1]):
            table[at, action] = table[at, action] / total if total else masks[at, action] / legal


def normalised(weights: Floats | Bools, masks: Bools) -> Floats:
    """Scale each row to sum to 1; a row with no weight becomes uniform over the legal actions."""
    table: Array = np.array(
        weights, np.float32 if weights.dtype == np.float32 else np.float64, order="C"
    )
    _normalise(table, np.ascontiguousarray(masks))
    return table
