"""Counterfactual regrets from sampled episodes, with a learned baseline to cut their variance."""

from typing import NamedTuple

import numpy as np

from envs.arrays import Array, Floats, Ints
from envs.distinct import scramble
from envs.jit import kernel
from envs.memory_views import row
from marl.sampling import draw

BASELINE_RATE = 0.3
BASELINE_FLOATS = 1 << 20
MAX_WEIGHT = 1e6
VALUE_RATE = 1e-3
GOLDEN_STEP = np.uint32(0x9E3779B9)


class Moves(NamedTuple):
    """M decisions of N episodes, in the order made."""

    episodes: Ints
    views: Ints
    actions: Ints
    chances: Floats
    """The probability with which the action was drawn."""
    reaches: Floats
    """The probability with which the explorer's earlier actions were drawn."""
    histories: Array
    """A key for every view and action of both agents so far: all that play reveals of the state."""
    rewards: Floats
    """What the first agent received between this decision and the episode's next."""


class Baseline(NamedTuple):
    """The first agent's action values by history. Histories that share a place evict each other."""

    histories: Array
    values: Floats

    @classmethod
    def empty(cls, choices: int) -> "Baseline":
        places = 1 << (BASELINE_FLOATS // choices).bit_length() - 1
        return cls(np.zeros(places, np.uint64), np.zeros((places, choices), np.float32))


@kernel
def first_met(views: Ints, met: Floats) -> Ints:
    """Mark these views as met, and return those that were not yet."""
    new, count = np.empty(len(views) + 1, np.int32), 0
    for view in views:
        new[count] = view
        count += not met[view]
        met[view] = True
    return new[:count]


@kernel
def choose(
    episodes: Ints,
    views: Ints,
    agents: Ints,
    masks: Array,
    policy: Floats,
    explorer: int,
    exploration: float,
    phases: Array,
    reach: Floats,
    history: Array,
) -> Moves:
    """Draw one step's actions, and advance each episode's `reach` and `history`.

    Each history has a phase, random at first, that steps by the golden ratio at every visit. Its
    actions then come up in almost exactly their proportions, with far less noise than dice.
    """
    count, choices = len(views), policy.shape[1]
    actions, histories = np.empty(count, np.int32), np.empty(count, np.uint64)
    chances, reaches = np.empty(count, np.float32), np.empty(count, np.float32)
    mixed = np.empty(choices, np.float32)
    for at in range(count):
        episode, view = episodes[at], views[at]
        current, mask = row(policy, view, choices), row(masks, view, choices)
        explores, legal = agents[at] == explorer, 0
        for action in range(choices):
            legal += mask[action]
        uniform = exploration * explores
        for action in range(choices):
            mixed[action] = (1 - uniform) * current[action] + uniform / legal * mask[action]
        histories[at] = scramble(history[episode] + np.uint64(view + 1))
        place = histories[at] & np.uint64(len(phases) - 1)
        phases[place] += GOLDEN_STEP
        action = draw(row(mixed, 0, choices), phases[place] * 2.0**-32)
        actions[at], chances[at], reaches[at] = action, mixed[action], reach[episode]
        reach[episode] *= mixed[action] if explores else 1
        history[episode] = scramble(histories[at] + np.uint64(action + 1))
    return Moves(episodes, views, actions, chances, reaches, histories, np.zeros(count, np.float32))


@kernel
def accumulate(
    moves: Moves,
    count: int,
    explorer: int,
    agents: Ints,
    masks: Array,
    policy: Floats,
    baseline: Baseline,
    regrets: Floats,
    average: Floats,
    visits: Floats,
    values: Floats,
    weight: float,
) -> None:
    """Pass values back along `count` episodes, into each view's regrets, average and value.

    With baseline b, an action drawn with probability q and followed by value u is worth
    b + (u − b) / q, and every other action its b. That is unbiased whatever b is.
    """
    choices, wrap = policy.shape[1], np.uint64(len(baseline.histories) - 1)
    ahead, worth = np.zeros(count, np.float32), np.empty(choices, np.float32)
    for at in range(len(moves.views) - 1, -1, -1):
        episode, view, taken = moves.episodes[at], moves.views[at], moves.actions[at]
        current, place = row(policy, view, choices), int(np.int64(moves.histories[at] & wrap))
        known = row(baseline.values, place, choices)
        sampled = moves.rewards[at] + ahead[episode]
        fresh = baseline.histories[place] != moves.histories[at]
        baseline.histories[place] = moves.histories[at]
        for action in range(choices):
            worth[action] = 0 if fresh else known[action]
        surprise = sampled - worth[taken]
        worth[taken] += surprise / moves.chances[at]
        if fresh:
            for action in range(choices):
                known[action] = sampled
        else:
            known[taken] += BASELINE_RATE * surprise
        value = np.float32(0)
        for action in range(choices):
            value += current[action] * worth[action]
        ahead[episode] = value

        visits[view] += 1
        correction = min(1 / moves.reaches[at], MAX_WEIGHT)
        if agents[view] == explorer:
            sums, mask = row(regrets, view, choices), row(masks, view, choices)
            sign = 1 - 2 * agents[view]
            scale = correction * sign
            values[view] += (sign * value - values[view]) * max(2 / (1 + visits[view]), VALUE_RATE)
            for action in range(choices):
                sums[action] += scale * (worth[action] - value) * mask[action]
        else:
            sums = row(average, view, choices)
            for action in range(choices):
                sums[action] += weight * correction * current[action]
