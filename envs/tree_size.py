"""Estimating a tree's size from a sample, so that one too large is refused without walking it."""

from collections.abc import Iterator

import numpy as np

from envs.arrays import Array, Floats
from envs.batch import NOBODY, Step
from envs.game import Game, Model, Nodes

SAMPLE = 256
DEEPEST = 10_000
WIDE_MARGIN = 100


def exceeds(game: Game, limit: float) -> bool:
    """Listing chance outcomes can itself be slow, so the actions alone are counted first."""
    model = game.model()
    return _actions_exceed(game, WIDE_MARGIN * limit) or _nodes_exceed(model, limit)


def _actions_exceed(game: Game, limit: float) -> bool:
    """Along random play, the product of the branchings averages the number of leaves."""
    with game.batch(32, restart=False, workers=0) as batch:
        step, leaves = batch.reset(), np.ones(batch.num_envs)
        for _ in range(DEEPEST):
            leaves *= branches_of(step).clip(min=1)
            if leaves.mean() > limit or not step.alive.any():
                return bool(leaves.mean() > limit)
            step = batch.step(batch.random_actions())
    return True


def _nodes_exceed(model: Model, limit: float) -> bool:
    """Follow a weighted sample of nodes down, level by level, as in Knuth's estimate."""
    rng, total = np.random.default_rng(0), 0.0
    pieces, weights = model.roots(), np.ones(1)
    for _ in range(DEEPEST):
        level = _level(pieces, weights, limit - total)
        if level is None:
            return True
        count, states, masks, onward = level
        total += count
        if not onward.any():
            return False
        ladder = np.cumsum(onward)
        rows = np.searchsorted(ladder, (np.arange(SAMPLE) + rng.random()) / SAMPLE * ladder[-1])
        actions = (rng.random(masks[rows].shape) + masks[rows]).argmax(axis=2)
        pieces, weights = (
            model.children(states[rows], actions),
            np.full(SAMPLE, ladder[-1] / SAMPLE),
        )
    return True


def branches_of(nodes: Nodes | Step) -> Floats:
    """Return how many joint actions each node has; 0 at a leaf."""
    acting = nodes.actors != NOBODY
    legal = np.where(acting, nodes.masks.sum(axis=2), 1)
    return np.asarray(legal.prod(axis=1, dtype=np.float64) * acting.any(axis=1))


def _level(
    pieces: Iterator[Nodes], weights: Floats, room: float
) -> tuple[float, Array, Array, Floats] | None:
    """Return how many nodes these stand for, their states and masks, and the branches of each."""
    count, ahead, columns = 0.0, 0.0, []
    for nodes in pieces:
        onward = weights[nodes.parents] * branches_of(nodes)
        count, ahead = count + weights[nodes.parents].sum(), ahead + onward.sum()
        if count + ahead > room:
            return None
        columns.append((nodes.states, nodes.masks, onward))
    states, masks, onward = (np.concatenate(column) for column in zip(*columns, strict=True))
    return count, states, masks, onward
