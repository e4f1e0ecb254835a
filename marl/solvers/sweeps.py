"""The passes over a tree in sequence form that its solvers are made of."""

import numpy as np

from envs.arrays import Floats, Ints
from envs.jit import inline


@inline
def spread(behaviour: Floats, parents: Ints, starts: Ints, sets: Ints, plan: Floats) -> None:
    """Fill in `plan`, the chance that an agent's own choices follow each sequence of `sets`."""
    for at in sets:
        reach = plan[np.uint32(parents[at])]
        for sequence in range(np.uint32(starts[at]), np.uint32(starts[at + 1])):
            plan[sequence] = reach * behaviour[sequence]


@inline
def collect(agent: int, plan: Floats, sequences: Ints, payoffs: Floats, values: Floats) -> None:
    """Add each leaf's payoff, weighted by the others' plans, to the agent's last sequence."""
    own, payoff = sequences[agent], payoffs[agent]
    if len(sequences) == 2:
        other = sequences[1 - agent]
        for leaf in range(len(own)):
            values[np.uint32(own[leaf])] += payoff[leaf] * plan[np.uint32(other[leaf])]
        return
    for leaf in range(len(own)):
        weighted = payoff[leaf]
        for seat in range(len(sequences)):
            if seat != agent:
                weighted *= plan[sequences[seat, leaf]]
        values[own[leaf]] += weighted
