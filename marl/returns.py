"""Returns and advantages over decisions that are linked to their agent's next."""

import numpy as np

from envs.arrays import Floats, Ints
from envs.jit import kernel

ENDED, OPEN = -1, -2


@kernel
def advantages(
    rewards: Floats, values: Floats, following: Ints, discount: float, gae_lambda: float
) -> Floats:
    """Generalised advantage estimation: A = r + γ V' − V + γ λ A'.

    All arrays are (M,). `following` is the index of the agent's next decision, which comes later,
    or ENDED if the episode terminated first (V' = 0), or OPEN for a row that only lends its value
    (A = 0): a decision whose outcome is not known yet, or the view at a truncation.
    """
    result = np.zeros(len(rewards), np.float32)
    for at in range(len(rewards) - 1, -1, -1):
        after = following[at]
        if after == ENDED:
            result[at] = rewards[at] - values[at]
        elif after != OPEN:
            ahead = values[after] + gae_lambda * result[after]
            result[at] = rewards[at] + discount * ahead - values[at]
    return result


@kernel
def vtrace(
    rewards: Floats, values: Floats, following: Ints, weights: Floats, discount: float
) -> Floats:
    """V-trace's advantages from clipped importance weights w: A = w (r + γ (V' + A') − V).

    V + A is then the value target. With every w = 1, these are `advantages` with λ = 1.
    """
    result = np.zeros(len(rewards), np.float32)
    for at in range(len(rewards) - 1, -1, -1):
        after = following[at]
        if after != OPEN:
            ahead = 0 if after == ENDED else values[after] + result[after]
            result[at] = weights[at] * (rewards[at] + discount * ahead - values[at])
    return result
