"""Every agent's exact best response to a policy, in one backward sweep."""

from dataclasses import dataclass

import numpy as np

from envs.arrays import Floats, Ints
from envs.jit import kernel
from envs.tree import Tree
from marl.solvers.plans import plan_of_views
from marl.solvers.sweeps import collect


@dataclass(frozen=True)
class Evaluation:
    returns: Floats
    """Each agent's expected return when all follow the policy."""
    gains: Floats
    """What each agent adds to that by best-responding alone."""
    responses: Ints
    """The best sequence of each information set."""

    @property
    def nash_conv(self) -> float:
        return float(self.gains.sum())


@kernel
def _sweep(
    plan: Floats, parents: Ints, starts: Ints, sequences: Ints, payoffs: Floats
) -> tuple[Floats, Floats, Ints]:
    agents = len(sequences)
    best = np.zeros(len(plan))
    for agent in range(agents):
        collect(agent, plan, sequences, payoffs, best)
    earned = best * plan
    responses = np.empty(len(parents), np.int32)
    for at in range(len(parents) - 1, -1, -1):
        chosen, total = np.uint32(starts[at]), 0.0
        for sequence in range(np.uint32(starts[at]), np.uint32(starts[at + 1])):
            chosen = np.uint32(sequence) if best[sequence] > best[chosen] else chosen
            total += earned[sequence]
        responses[at] = chosen
        best[np.uint32(parents[at])] += best[chosen]
        earned[np.uint32(parents[at])] += total
    # A gain is below zero only by rounding.
    return earned[:agents].copy(), np.maximum(best[:agents] - earned[:agents], 0), responses


def evaluate_plan(tree: Tree, plan: Floats) -> Evaluation:
    leaves = tree.leaf_sequences, tree.leaf_payoffs
    return Evaluation(*_sweep(plan, tree.set_parents, tree.set_starts, *leaves))


def evaluate(tree: Tree, probabilities: Floats) -> Evaluation:
    """Evaluate a memoryless policy, given as (views, K) probabilities."""
    return evaluate_plan(tree, plan_of_views(tree, probabilities))
