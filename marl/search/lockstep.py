"""Many searches side by side, so that their new positions are played and judged in batches."""

from collections.abc import Callable

import numpy as np

from envs.arrays import Array, Bools, Floats, Ints
from envs.batch import NOBODY
from envs.distinct import view_keys
from envs.errors import check_range
from envs.game import Positions, Simulator
from envs.jit import kernel
from envs.memory_views import row
from envs.spec import GameSpec
from marl.search import tree as trees
from marl.search.tree import EDGE, Findings, Rule, Tree

MAX_SIMULATIONS = 1_000_000
MAX_TREE_BYTES, FOREST_BYTES, MAX_TREES = 1 << 32, 1 << 28, 2048
OBJECT_BYTES = 1 << 14
"""An allowance for a state whose size cannot be read, such as one of OpenSpiel's."""

Judge = Callable[[Positions], tuple[Floats, Floats]]
"""Gives (M, K) priors and (M, A) values for positions in which an agent must act."""


def check_simulations(spec: GameSpec, simulations: int) -> None:
    most = min(MAX_SIMULATIONS, MAX_TREE_BYTES // (spec.mask_size * EDGE.itemsize))
    check_range("simulations", simulations, 1, most)


@kernel
def _descend(forest: Tree, rule: Rule, searching: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """Return the trees still searching, with each one's node, its move, and its next free node."""
    wanted, count = np.empty((4, len(searching)), np.int32), 0
    for at in searching:
        tree = trees.tree_of(forest, at)
        if trees.descend(tree, rule):
            head = tree.head[0]
            wanted[0, count], wanted[1, count] = at, head.node
            wanted[2, count], wanted[3, count] = tree.edges[head.edge].action, head.nodes
            count += 1
    return wanted[0, :count], wanted[1, :count], wanted[2, :count], wanted[3, :count]


@kernel
def _grow(
    forest: Tree,
    rule: Rule,
    searching: Ints,
    found: tuple[Ints, Bools, Floats, Bools, Array],
    judged: tuple[Floats, Floats],
    roots: bool,
) -> None:
    """`judged` has a row only for each position in which an agent must act."""
    (actors, masks, rewards, by_chance, keys), (priors, values) = found, judged
    choices, agents, live = masks.shape[1], rewards.shape[1], 0
    for at in range(len(searching)):
        tree = trees.tree_of(forest, searching[at])
        if roots:
            trees.clear(tree, rule)
        if roots or not (by_chance[at] and trees.revisit(tree, keys[at])):
            mask, paid = row(masks, at, choices), row(rewards, at, agents)
            prior, value = row(priors, live, choices), row(values, live, agents)
            if actors[at] == NOBODY:
                prior = value = paid  # Neither counts once the episode is over.
            trees.grow(tree, rule, int(np.int64(actors[at])), mask, prior, paid, value)
        live += actors[at] != NOBODY


@kernel
def _report(forest: Tree, findings: Findings, rows: Ints) -> None:
    for at in range(len(rows)):
        trees.report(trees.tree_of(forest, at), findings, rows[at])


class Lockstep:
    def __init__(self, spec: GameSpec, simulator: Simulator, rule: Rule, judge: Judge) -> None:
        self._spec, self._simulator, self._rule, self._judge = spec, simulator, rule, judge
        self.met_chance = False

    def search(
        self, roots: Positions, judged: tuple[Floats, Floats], rng: np.random.Generator
    ) -> Findings:
        """`judged` is the roots' own priors and values."""
        count, choices = roots.masks.shape
        state_bytes = OBJECT_BYTES if roots.states.dtype == object else roots.states[0].nbytes
        tree_bytes = (self._rule.simulations + 1) * (choices * EDGE.itemsize + state_bytes)
        size = max(1, min(count, MAX_TREES, FOREST_BYTES // tree_bytes))
        forest = trees.forest(size, self._rule, self._spec)
        findings = Findings.allocate(count, choices)
        for first in range(0, count, size):
            rows = np.arange(first, min(first + size, count), dtype=np.int32)
            self._search(forest, roots.rows(rows), (judged[0][rows], judged[1][rows]), rng)
            _report(forest, findings, rows)
        return findings

    def _search(
        self, forest: Tree, new: Positions, judged: tuple[Floats, Floats], rng: np.random.Generator
    ) -> None:
        searching, room = np.arange(len(new.actors), dtype=np.int32), self._rule.simulations + 1
        states = np.empty((len(searching) * room, *new.states.shape[1:]), new.states.dtype)
        states[::room], roots = new.states, True
        while True:
            found = new.actors, new.masks, new.rewards, new.by_chance, self._keys(new)
            _grow(forest, self._rule, searching, found, judged, roots)
            searching, nodes, actions, free = _descend(forest, self._rule, searching)
            if not len(searching):
                return
            starts, roots = searching * room, False
            new = self._simulator.sample(states.take(starts + nodes, axis=0), actions, rng)
            states[starts + free] = new.states
            if len(live := np.flatnonzero(new.actors != NOBODY)):
                judged = self._judge(new.rows(live))

    def _keys(self, new: Positions) -> Array:
        """Tell apart the outcomes of chance, by what is seen and what is paid."""
        if not new.by_chance.any():
            return np.empty(0, np.uint64)
        self.met_chance = True
        seen, paid = (
            view_keys(one, new.masks, new.actors) for one in (new.observations, new.rewards)
        )
        return np.asarray(3 * seen + paid)
