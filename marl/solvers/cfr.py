"""CFR+ on a tree: regret matching with a floor at zero, alternating updates, and a late average."""

import numpy as np

from envs.arrays import Floats, Ints
from envs.jit import kernel
from envs.tree import Tree
from marl.policies.fixed import UniformPolicy
from marl.solvers.best_response import evaluate_plan
from marl.solvers.plans import plan_of
from marl.solvers.sweeps import collect, spread

ROUND = 10


@kernel
def _update(
    agent: int,
    weight: float,
    sets: Ints,
    tree: tuple[Ints, Ints, Ints, Floats],
    state: Floats,
) -> None:
    parents, starts, sequences, payoffs = tree
    regrets, behaviour, plan, average, values = state[0], state[1], state[2], state[3], state[4]
    values[:] = 0
    collect(agent, plan, sequences, payoffs, values)
    for at in sets[::-1]:
        first, last = np.uint32(starts[at]), np.uint32(starts[at + 1])
        expected = total = 0.0
        for sequence in range(first, last):
            expected += behaviour[sequence] * values[sequence]
            average[sequence] += weight * plan[sequence]
        values[np.uint32(parents[at])] += expected
        for sequence in range(first, last):
            regrets[sequence] = max(regrets[sequence] + values[sequence] - expected, 0.0)
            total += regrets[sequence]
        for sequence in range(first, last):
            behaviour[sequence] = regrets[sequence] / total if total > 0 else 1 / (last - first)
    spread(behaviour, parents, starts, sets, plan)


def solve(tree: Tree, target: float, max_iterations: int) -> Floats:
    """Return the average plan, once its exploitability is at most `target` or time is up.

    It converges to an equilibrium in two-player zero-sum games; elsewhere it may not.
    """
    agents = len(tree.leaf_sequences)
    own_sets = [np.flatnonzero(tree.set_agents == agent) for agent in range(agents)]
    arrays = tree.set_parents, tree.set_starts, tree.leaf_sequences, tree.leaf_payoffs
    state = np.zeros((5, len(tree.sequence_actions)))
    _, behaviour, plan, average, _ = state
    counts = np.diff(tree.set_starts)
    behaviour[agents:], plan[:] = np.repeat(1 / counts, counts), plan_of(tree, UniformPolicy())
    for iteration in range(1, max_iterations + 1):
        weight = float(iteration) ** 2
        average[:agents] += weight
        for agent, sets in enumerate(own_sets):
            _update(agent, weight, sets, arrays, state)
        due = iteration % ROUND == 0
        if due and evaluate_plan(tree, average / average[0]).nash_conv <= target * agents:
            break
    return np.asarray(average / average[0])
