"""A plain network's self-play in a small compiled batch, many steps in one call.

It does what a rollout's loop does, with the same kernels and the same random numbers.
"""

import numpy as np

from envs.arrays import Floats
from envs.compiled.addresses import Reins, advance
from envs.compiled.stepping import FINE
from envs.jit import kernel
from marl.experience import Choice, Course, append, credit
from marl.networks.dense_kernels import Layout, evaluate_packed, packed_from
from marl.networks.shortcut import Scaling, scaled_inputs
from marl.opponents import LEARNER
from marl.sampling import draw_from_logits
from marl.seating import views_of


@kernel
def sprint(
    reins: Reins,
    course: Course,
    network: tuple[Scaling, Floats, Layout],
    units: tuple[float, float],
    rng: np.random.Generator,
) -> tuple[int, tuple[int, int, bool]]:
    """Return the last step's result, and then the moves, the rows and whether any was truncated."""
    (rows, count, target, most_moves, latest, returns), step = course, reins.step
    (scaling, weights, layout), mean, spread = network, np.float32(units[0]), np.float32(units[1])
    packed, everyone = packed_from(weights, layout), np.full(latest.shape, LEARNER, np.int32)
    moves, cut, actions = 0, False, reins.actions.ravel()
    while moves < most_moves and count < target:
        observations, masks, agents, slots = views_of(
            LEARNER, everyone, step.actors, step.observations, step.masks
        )
        outputs = evaluate_packed(scaled_inputs(observations, agents, scaling), packed, layout)
        if not np.isfinite(outputs.sum()):  # The rollout's own loop says what went wrong.
            break
        fractions = rng.random(size=len(slots), dtype=np.float32)
        chosen, logs = draw_from_logits(outputs, masks, fractions)
        values, memory = np.empty(len(slots), np.float32), np.empty((len(slots), 0), np.float32)
        for at in range(len(slots)):
            actions[slots[at]], values[at] = chosen[at], mean + spread * outputs[at, 0]
        seen = observations, masks, agents, memory, slots
        choice = Choice(chosen, memory, logs, values)
        append(rows, count, seen, choice, step.actors.shape[1], latest)
        result = advance(reins)
        if result != FINE:
            return result, (moves, count, cut)
        moves, count = moves + 1, count + len(slots)
        cut = credit(step.rewards, step, latest, rows.rewards, rows.following, returns)
        if step.done.any():
            break
    return FINE, (moves, count, cut)
