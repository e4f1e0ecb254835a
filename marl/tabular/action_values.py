"""Reading and moving a table of action values."""

import numpy as np

from envs.arrays import Bools, Floats
from envs.jit import inline, kernel


@inline
def best_value(values: Floats, masks: Bools, state: int) -> float:
    """max over legal a of Q(S, a)."""
    best = -np.inf
    for action in range(values.shape[1]):
        if masks[state, action]:
            best = max(best, values[state, action])
    return best


@inline
def move(
    values: Floats,
    counts: Floats,
    at: tuple[int, int] | int,
    target: float,
    step_size: float,
    weight: float = 1.0,
) -> None:
    """Q ← Q + (W / C)(target − Q), after C ← (1 − α) C + W.

    The step starts as the sample average's 1 / n, which owes nothing to the first guess, and
    settles at α.
    """
    counts[at] = (1 - step_size) * counts[at] + weight
    values[at] += weight / counts[at] * (target - values[at])


@inline
def greedy_chance(values: Floats, masks: Bools, state: int, action: int) -> float:
    """π(A | S) for the policy that is uniform among the best legal actions."""
    best, tied = best_value(values, masks, state), 0
    for other in range(values.shape[1]):
        tied += masks[state, other] & (values[state, other] == best)
    return 1 / tied if values[state, action] == best else 0.0


@kernel
def epsilon_greedy(values: Floats, masks: Bools, epsilon: float) -> Floats:
    """Return (M, K) probabilities: ε shared by the legal actions, and the rest by the best."""
    chances = np.zeros(values.shape, np.float32)
    for at in range(len(values)):
        best, legal, tied = best_value(values, masks, at), 0, 0
        for action in range(values.shape[1]):
            legal += masks[at, action]
            tied += masks[at, action] & (values[at, action] == best)
        for action in range(values.shape[1]):
            if masks[at, action]:
                greedy = values[at, action] == best
                chances[at, action] = epsilon / legal + (1 - epsilon) * greedy / tied
    return chances
