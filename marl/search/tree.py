"""One search tree: choosing where to look next, growing by a node, and backing values up.

Values are kept for every agent, and each agent picks the moves that are best for itself. An edge is
a legal move. Where chance has a say, it has a child for each outcome met, and is played again at
every visit. Values that are certain are marked, so that no simulation is spent on them.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from envs.arrays import Array, Bools, Floats
from envs.batch import NOBODY
from envs.jit import inline, kernel
from envs.memory_views import row
from envs.spec import GameSpec
from marl.search.fitness import is_duel

NONE = -1
UNTRIED_PENALTY = 0.2
"""With priors, an untried move is taken to be this much worse than its position."""
UNTRIED, LEAST_REACH = 1e24, 1e-12
"""Without priors, untried moves come first, even where the bonus for exploring is zero."""


def _record(**fields: str) -> np.dtype[Any]:
    """Each keyword is a NumPy type, and its value names the fields of that type."""
    kinds = [(name, kind) for kind, names in fields.items() for name in names.split()]
    return np.dtype(kinds, align=True)


# A simulation has come as far as `node`, and waits for the outcome of `edge`. `scale` is the
# largest value seen, and `decisive` holds while nothing can be better than a win.
HEAD = _record(i4="nodes edges node edge", f4="scale", bool="decisive")
# A node owns the edges from `first` up to `last`, of which `open` have no certain value.
NODE = _record(
    u8="key", i4="parent edge sibling actor first last open visits", f4="mean", bool="solved"
)
# `novelty` is an edge's factor in the bonus for exploring, kept so that choosing divides nothing.
EDGE = _record(i4="action child visits", f4="mean novelty", bool="by_chance solved")


class Rule(NamedTuple):
    """How a tree is searched."""

    simulations: int
    exploration: float
    guided: bool
    """Follow priors (PUCT). Otherwise they only order the untried moves (UCT)."""
    duel: bool
    win_or_lose: bool

    @classmethod
    def for_game(cls, spec: GameSpec, simulations: int, exploration: float, guided: bool) -> Self:
        return cls(simulations, float(exploration), guided, is_duel(spec), spec.win_or_lose)


class Tree(NamedTuple):
    """A forest has the same arrays, with a row for each tree."""

    head: Array
    nodes: Array
    edges: Array
    rewards: Floats
    """(nodes × A) what each agent received on the way into each node."""
    values: Floats
    """(nodes × A) what each agent expects after each node."""
    carried: Floats
    """(A,) the values being backed up."""


class Findings(NamedTuple):
    """What M searches found at their roots. Values are the mover's."""

    visits: Floats
    """(M, K)"""
    values: Floats
    """(M, K) for a move never tried, the position's own."""
    candidates: Bools
    """(M, K) the legal moves that no proof has ruled out."""
    solved: Bools
    """(M,) whether the position's value is certain, which ends a search early."""
    scales: Floats
    """(M,) the size of the values met."""

    @classmethod
    def allocate(cls, count: int, choices: int) -> Self:
        visits, values = np.zeros((2, count, choices), np.float32)
        candidates, solved = np.zeros((count, choices), np.bool_), np.zeros(count, np.bool_)
        return cls(visits, values, candidates, solved, np.ones(count, np.float32))

    def best(self) -> Array:
        """Return the most visited candidates; values break ties."""
        merits = self.visits + self.values.astype(float) / (4 * self.scales[:, None])
        return np.asarray(np.where(self.candidates, merits, -np.inf).argmax(axis=1), np.int32)


def forest(count: int, rule: Rule, spec: GameSpec) -> Tree:
    nodes, agents = rule.simulations + 1, len(spec.agents)
    return Tree(
        np.empty((count, 1), HEAD),
        np.empty((count, nodes), NODE),
        np.empty((count, nodes * spec.mask_size), EDGE),
        np.empty((count, nodes * agents), np.float32),
        np.empty((count, nodes * agents), np.float32),
        np.empty((count, agents), np.float32),
    )


@inline
def tree_of(trees: Tree, at: int) -> Tree:
    return Tree(
        row(trees.head, at, 1),
        row(trees.nodes, at, trees.nodes.shape[1]),
        row(trees.edges, at, trees.edges.shape[1]),
        row(trees.rewards, at, trees.rewards.shape[1]),
        row(trees.values, at, trees.values.shape[1]),
        row(trees.carried, at, trees.carried.shape[1]),
    )


@inline
def clear(tree: Tree, rule: Rule) -> None:
    head = tree.head[0]
    head.nodes, head.edges, head.node, head.edge = 0, 0, NONE, NONE
    head.scale, head.decisive = 1 if rule.win_or_lose else 1e-9, rule.duel and rule.win_or_lose


@inline
def _is_lost(edge: Any, head: Any) -> bool:
    return bool(edge.solved & head.decisive & (edge.mean < 0))


@inline
def _best_solved(edges: Array, node: Any) -> Any:
    best = NONE
    for at in range(node.first, node.last):
        if edges[at].solved and (best == NONE or edges[at].mean > edges[best].mean):
            best = at
    return edges[best]


@kernel
def _back_up(tree: Tree, rule: Rule, at: int) -> None:
    """End a simulation that reached a node, and settle whatever is now certain."""
    head, carried, agents = tree.head[0], tree.carried, len(tree.carried)
    for agent in range(agents):
        carried[agent] = tree.values[at * agents + agent]
    node, head.node = tree.nodes[at], 0
    while at:
        for agent in range(agents):
            carried[agent] += tree.rewards[at * agents + agent]
        edge, certain, at = tree.edges[node.edge], node.solved, node.parent
        node = tree.nodes[at]
        value = carried[node.actor]
        node.visits, edge.visits = node.visits + 1, edge.visits + 1
        node.mean += (value - node.mean) / node.visits
        edge.mean += (value - edge.mean) / edge.visits
        visits, one = np.float32(edge.visits), np.float32(1)
        if rule.guided:
            edge.novelty *= visits / (visits + one)  # The prior over 1 + visits.
        else:
            edge.novelty = one / np.sqrt(visits)
        head.scale = max(head.scale, abs(value))
        if certain and not (edge.by_chance or edge.solved):
            edge.solved, edge.mean, node.open = True, value, node.open - 1
            if not node.open or (head.decisive and value > 0):
                node.solved, below = True, _best_solved(tree.edges, node).child * agents
                for agent in range(agents):
                    carried[agent] = tree.rewards[below + agent] + tree.values[below + agent]
                    tree.values[at * agents + agent] = carried[agent]


@kernel
def descend(tree: Tree, rule: Rule) -> bool:
    """Go down to a move that must be played, and note it in the head. False ends the search."""
    head, root = tree.head[0], tree.nodes[0]
    while root.visits <= rule.simulations and not root.solved:
        node = tree.nodes[head.node]
        if node.solved:
            _back_up(tree, rule, int(np.int64(head.node)))
            continue
        visits = np.float32(node.visits)
        urge = np.sqrt(visits if rule.guided else np.log(visits))
        reach = np.float32(rule.exploration * head.scale * urge + LEAST_REACH)
        untried = np.float32(node.mean - UNTRIED_PENALTY * head.scale)
        best, chosen = np.float32(-np.inf), node.first
        for at in range(node.first, node.last):
            edge = tree.edges[np.uint32(at)]
            score = (edge.mean if edge.visits else untried) + reach * edge.novelty
            better = (score > best) & (not _is_lost(edge, head))
            best, chosen = score if better else best, at if better else chosen
        head.edge = chosen
        edge = tree.edges[head.edge]
        if edge.child == NONE or edge.by_chance:
            return True
        head.node = edge.child
    return False


@kernel
def revisit(tree: Tree, key: Any) -> bool:
    """Note that chance decided the awaited outcome. If it was met before, go on from there."""
    head = tree.head[0]
    edge = tree.edges[head.edge]
    edge.by_chance, child = True, edge.child
    while child != NONE and tree.nodes[child].key != key:
        child = tree.nodes[child].sibling
    if child != NONE:
        head.node = child
    else:
        tree.nodes[head.nodes].key = key
    return bool(child != NONE)


@kernel
def grow(
    tree: Tree, rule: Rule, actor: int, mask: Bools, priors: Floats, rewards: Floats, values: Floats
) -> None:
    """Add the root, or the awaited outcome, with the rewards before it and the values after."""
    head, agents = tree.head[0], len(rewards)
    at, over = int(np.int64(head.nodes)), actor == NOBODY
    node, head.nodes = tree.nodes[at], at + 1
    node.parent, node.edge, node.first = head.node, head.edge, head.edges
    if at:
        node.sibling, tree.edges[head.edge].child = tree.edges[head.edge].child, at
    for action in range(0 if over else len(mask)):
        if mask[action]:
            edge, head.edges = tree.edges[head.edges], head.edges + 1
            edge.action, edge.child = action, NONE
            edge.novelty = priors[action] if rule.guided else UNTRIED * (1 + priors[action])
            edge.visits, edge.mean, edge.by_chance, edge.solved = 0, 0, False, False
    for agent in range(agents):
        reward, value = rewards[agent], values[agent]
        if rule.duel:  # By margins, a constant sum is a zero sum.
            reward, value = (reward - rewards[1 - agent]) / 2, (value - values[1 - agent]) / 2
        if reward and not over:
            head.decisive = False
        tree.rewards[at * agents + agent] = reward
        tree.values[at * agents + agent] = 0 if over else value
    node.actor, node.last, node.open = actor, head.edges, head.edges - node.first
    node.visits, node.solved = 1, over
    node.mean = 0 if over else tree.values[at * agents + actor]
    _back_up(tree, rule, at)


@kernel
def report(tree: Tree, findings: Findings, at: int) -> None:
    head, root = tree.head[0], tree.nodes[0]
    findings.solved[at], findings.scales[at] = root.solved, head.scale
    for edge in tree.edges[root.first : root.last]:
        findings.visits[at, edge.action] = edge.visits
        findings.values[at, edge.action] = edge.mean if edge.visits else root.mean
        if root.solved:
            candidate = edge.solved and edge.mean == tree.values[root.actor]
        else:
            candidate = not _is_lost(edge, head)
        findings.candidates[at, edge.action] = candidate
