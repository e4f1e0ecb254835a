"""Between policies and plans. A plan is the chance that an agent plays each of its sequences."""

import numpy as np

from envs.arrays import Floats, Ints
from envs.distinct import view_keys
from envs.errors import UnsupportedError
from envs.jit import kernel
from envs.tree import Tree
from marl.policies.mixture import Mixture
from marl.policies.table import TablePolicy, history_keys
from marl.policy import Decisions, Policy, Remembering, Stochastic
from marl.sampling import normalised

PIECE = 8192


@kernel
def _plan(table: Floats, rows: Ints, parents: Ints, starts: Ints, actions: Ints) -> Floats:
    plan = np.ones(len(actions))
    for at in range(len(parents)):
        reach, weights = plan[np.uint32(parents[at])], table[np.uint32(rows[at])]
        for sequence in range(np.uint32(starts[at]), np.uint32(starts[at + 1])):
            plan[sequence] = reach * weights[np.uint32(actions[sequence])]
    return plan


def plan_of_views(tree: Tree, probabilities: Floats) -> Floats:
    if probabilities.shape != tree.view_masks.shape:
        raise ValueError(f"Expected shape {tree.view_masks.shape}, not {probabilities.shape}.")
    return _plan_of_rows(tree, probabilities, tree.set_views)


def has_plan(policy: Policy) -> bool:
    if isinstance(policy, Mixture):
        return all(has_plan(member) for member in policy.members)
    replayable = not policy.memory_size or isinstance(policy, Remembering)
    return isinstance(policy, Stochastic) and replayable


def plan_of(tree: Tree, policy: Policy) -> Floats:
    """A mixture's plan is the mean of its members' plans, not of their probabilities."""
    if isinstance(policy, Mixture):
        seats = np.arange(len(tree.leaf_sequences))
        owners = np.concatenate([seats, tree.set_agents[_sets_of_sequences(tree)]])
        plan = np.zeros(len(owners))
        for weights, member in zip(policy.weights.T, policy.members, strict=True):
            plan += weights[owners] * plan_of(tree, member)
        return plan
    if not has_plan(policy) or not isinstance(policy, Stochastic):
        raise UnsupportedError("This player cannot state its exact probabilities.")
    memory = np.zeros((len(tree.view_agents), policy.memory_size), np.float32)
    views = Decisions(tree.view_observations, tree.view_masks, tree.view_agents, memory)
    if policy.memory_size:
        return _plan_of_rows(tree, _replayed(tree, policy, views), np.arange(len(tree.set_views)))
    pieces = [views.rows(slice(at, at + PIECE)) for at in range(0, len(views), PIECE)]
    table = np.concatenate([policy.probabilities(piece) for piece in pieces], dtype=np.float64)
    return plan_of_views(tree, normalised(table, tree.view_masks))


def table_policy(tree: Tree, weights: Floats) -> TablePolicy:
    """Return the policy that plays each set's actions in proportion to their sequences' weights."""
    agents, sets = len(tree.leaf_sequences), _sets_of_sequences(tree)
    masks = tree.view_masks[tree.set_views]
    table = np.zeros(masks.shape, np.float32)
    table[sets, tree.sequence_actions[agents:]] = weights[agents:]
    keys = view_keys(tree.view_observations, tree.view_masks, tree.view_agents)[tree.set_views]
    recalls = len(tree.set_views) > len(tree.view_agents)
    if recalls:
        rows_before = np.concatenate([np.full(agents, -1), sets])[tree.set_parents]
        actions_before = np.maximum(tree.sequence_actions[tree.set_parents], 0)
        keys = history_keys(keys, rows_before, actions_before)
    return TablePolicy(keys, normalised(table, masks), tree.view_observations.dtype, recalls)


def _plan_of_rows(tree: Tree, table: Floats, rows: Ints) -> Floats:
    return _plan(table, rows, tree.set_parents, tree.set_starts, tree.sequence_actions)


def _sets_of_sequences(tree: Tree) -> Ints:
    return np.repeat(np.arange(len(tree.set_views)), np.diff(tree.set_starts))


def _replayed(tree: Tree, policy: Stochastic, views: Decisions) -> Floats:
    """Return (sets, K) probabilities, carrying the policy's memory down every history."""
    assert isinstance(policy, Remembering)
    table = np.zeros((len(tree.set_views), tree.view_masks.shape[1]))
    seats = len(tree.leaf_sequences)
    parent_sets = np.concatenate([np.full(seats, -1), _sets_of_sequences(tree)])[tree.set_parents]
    by_parent = np.argsort(parent_sets, kind="stable")
    first_child = np.searchsorted(parent_sets[by_parent], np.arange(len(table) + 1))

    def visit(sets: Ints, decisions: Decisions) -> None:
        table[sets] = policy.probabilities(decisions)
        counts = first_child[sets + 1] - first_child[sets]
        rows = np.repeat(np.arange(len(sets)), counts)
        offsets = first_child[sets] - (np.cumsum(counts) - counts)
        children = by_parent[np.arange(len(rows)) + offsets[rows]]
        for at in range(0, len(children), PIECE):
            below = children[at : at + PIECE]
            actions = tree.sequence_actions[tree.set_parents[below]]
            memory = policy.remember(decisions.rows(rows[at : at + PIECE]), actions)
            visit(below, views.rows(tree.set_views[below]).with_memory(memory))

    roots = by_parent[: first_child[0]]
    visit(roots, views.rows(tree.set_views[roots]))
    return normalised(table, tree.view_masks[tree.set_views])
