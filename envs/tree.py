"""A game's whole tree, flattened once into sequence form."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from envs.arrays import Array, Bools, Floats, Ints
from envs.batch import NOBODY
from envs.distinct import Numbering, view_keys
from envs.errors import UnsupportedError
from envs.game import Game, Model, Nodes
from envs.spec import GameSpec
from envs.tree_size import branches_of, exceeds

MAX_NODES = 5_000_000
MAX_VIEW_BYTES = 1 << 29
ESTIMATE_SLACK = 1.3
PIECE = 16_384


@dataclass(frozen=True)
class Tree:
    """A view is an agent with an observation and a mask: all that a memoryless policy is given.

    An information set is an agent with all that it has seen and done, so recall is perfect by
    construction, and several sets may share a view. A sequence is a set with one of its legal
    actions; sequence a, for each agent a, is that agent's empty one. Sets come after their
    parents.
    """

    view_agents: Ints
    view_observations: Array
    view_masks: Bools
    set_views: Ints
    set_parents: Ints
    """The agent's own sequence that leads to each set."""
    set_starts: Ints
    """Set i owns the sequences from `set_starts[i]` up to `set_starts[i + 1]`."""
    sequence_actions: Ints
    leaf_sequences: Ints
    """(A, leaves) each agent's last sequence on the way to a leaf."""
    leaf_payoffs: Floats
    """(A, leaves) each agent's return, times the probability that chance gives the leaf."""

    @property
    def set_agents(self) -> Ints:
        return self.view_agents[self.set_views]


def build_tree(game: Game, max_nodes: int = MAX_NODES) -> Tree:
    """Enumerate a game, or raise UnsupportedError if it has no model or is too large."""
    model = game.model()
    if not game.spec.discrete or exceeds(game, ESTIMATE_SLACK * max_nodes):
        raise _too_large(game.spec, max_nodes)
    return _Builder(game.spec, model, max_nodes).build()


def _too_large(spec: GameSpec, max_nodes: int) -> UnsupportedError:
    return UnsupportedError(f"The tree of {spec.name} is over the budget of {max_nodes:,} nodes.")


class _Paths(NamedTuple):
    """What play has added up on the way to each of M positions."""

    sequences: Ints
    chances: Floats
    returns: Floats


class _Builder:
    """Walks the tree depth first, a piece at a time, so that memory holds only the result."""

    def __init__(self, spec: GameSpec, model: Model, max_nodes: int) -> None:
        self.spec, self.model, self.max_nodes = spec, model, max_nodes
        self.views, self.insights, self.sets = Numbering(), Numbering(), Numbering()
        self.columns: dict[str, list[Array]] = {name: [] for name in Tree.__dataclass_fields__}
        self.set_starts = np.array([len(spec.agents)])
        self.nodes = 0

    def build(self) -> Tree:
        agents = len(self.spec.agents)
        self.columns["sequence_actions"].append(np.full(agents, -1))
        empty = _Paths(np.arange(agents)[None], np.ones(1), np.zeros((1, agents)))
        stack = [((nodes, empty) for nodes in self.model.roots())]
        while stack:
            if (piece := next(stack[-1], None)) is None:
                stack.pop()
            else:
                stack.append(item for item in self._visit(*piece))
        self.columns["set_starts"].append(self.set_starts)
        arrays = {name: np.concatenate(parts) for name, parts in self.columns.items()}
        sequences, payoffs = _merged(arrays.pop("leaf_sequences"), arrays.pop("leaf_payoffs"))
        for name in "set_views", "set_parents", "set_starts", "sequence_actions":
            arrays[name] = arrays[name].astype(np.int32)
        return Tree(**arrays, leaf_sequences=sequences, leaf_payoffs=payoffs)

    def _visit(self, nodes: Nodes, before: _Paths) -> Iterator[tuple[Nodes, _Paths]]:
        """Record a piece's leaves and sets, and yield the pieces below it."""
        self.nodes += len(nodes.parents)
        sequences = before.sequences[nodes.parents]
        chances = before.chances[nodes.parents] * nodes.probabilities
        returns = before.returns[nodes.parents] + nodes.rewards
        acting = nodes.actors != NOBODY
        over = ~acting.any(axis=1)
        self.columns["leaf_sequences"].append(sequences[over])
        self.columns["leaf_payoffs"].append(returns[over] * chances[over, None])

        legal = np.where(acting, nodes.masks.sum(axis=2), 1)
        branches = branches_of(nodes)
        view_bytes = len(self.views) * nodes.observations[0, 0].nbytes
        if self.nodes + branches.sum() > self.max_nodes or view_bytes > MAX_VIEW_BYTES:
            raise _too_large(self.spec, self.max_nodes)
        starts = np.zeros(acting.shape, np.int64)
        starts[acting] = self._first_sequences(nodes, acting, sequences)
        ends = np.cumsum(branches.astype(np.int64))
        legal_first = np.argsort(~nodes.masks, axis=2, kind="stable")
        for first in range(0, ends[-1], PIECE):
            branch = np.arange(first, min(first + PIECE, ends[-1]))
            rows = np.searchsorted(ends, branch, side="right")
            joint = ends[rows] - 1 - branch
            paths = _Paths(sequences[rows], chances[rows], returns[rows])
            actions = np.zeros((len(rows), self.spec.slots), np.int32)
            for slot in range(self.spec.slots):
                joint, rank = np.divmod(joint, legal[rows, slot])
                actions[:, slot] = legal_first[rows, slot, rank]
                moved = np.flatnonzero(acting[rows, slot])
                agents = nodes.actors[rows[moved], slot]
                paths.sequences[moved, agents] = starts[rows[moved], slot] + rank[moved]
            for children in self.model.children(nodes.states[rows], actions):
                yield children, paths

    def _first_sequences(self, nodes: Nodes, acting: Bools, sequences: Ints) -> Ints:
        """Return the first sequence of each actor's set, adding the views and sets that are new."""
        agents = nodes.actors[acting]
        observations, masks = nodes.observations[acting], nodes.masks[acting]
        views, new = self.views.add(view_keys(observations, masks, agents))
        self.columns["view_agents"].append(agents[new])
        self.columns["view_observations"].append(observations[new])
        self.columns["view_masks"].append(masks[new])
        seen = views
        if nodes.knowledge is not None:
            seen, _ = self.insights.add(_pairs(nodes.knowledge[acting], views))
        parents = sequences[np.nonzero(acting)[0], agents]
        sets, new = self.sets.add(_pairs(parents, seen))
        self.columns["set_views"].append(views[new])
        self.columns["set_parents"].append(parents[new])
        self.columns["sequence_actions"].append(np.nonzero(masks[new])[1])
        ends = self.set_starts[-1] + np.cumsum(masks[new].sum(axis=1))
        self.set_starts = np.concatenate([self.set_starts, ends])
        return self.set_starts.take(sets)


def _pairs(high: Ints, low: Ints) -> Array:
    return np.asarray(high.astype(np.uint64) << np.uint64(32) | low.astype(np.uint64))


def _merged(sequences: Ints, payoffs: Floats) -> tuple[Ints, Floats]:
    """Add up leaves that no agent can tell apart, drop those worth nothing, and sort the rest."""
    merged = np.zeros(len(sequences), np.int32)
    for column in sequences.T:
        numbers, firsts = Numbering().add(_pairs(merged, column))
        merged = numbers.astype(np.int32)
    totals = np.stack([np.bincount(merged, column, len(firsts)) for column in payoffs.T])
    kept = np.flatnonzero(totals.any(axis=0))
    kept = kept[np.argsort(sequences[firsts[kept], 0], kind="stable")]
    by_agent = np.ascontiguousarray(sequences[firsts[kept]].T, np.int32)
    return by_agent, np.ascontiguousarray(totals[:, kept])
