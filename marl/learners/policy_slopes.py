"""The slopes of the policy gradient's loss at a network's outputs.

`autograd_slopes` states the loss. For a softmax the slopes have a closed form, which is quicker.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from envs.arrays import Array, Bools, Floats, Ints
from envs.jit import kernel
from envs.memory_views import row
from marl.networks.distributions import Distribution
from marl.networks.network import Network, Outputs
from marl.policy import Decisions
from marl.sampling import softmax

VALUE_WEIGHT = 0.25
MAX_LOG_RATIO = 20


class Bonus(NamedTuple):
    """The weights of two rewards for keeping a policy open."""

    barrier: float
    entropy: float

    def of(self, policy: Distribution) -> Tensor:
        return (self.entropy * policy.entropy() - self.barrier * policy.barrier()).mean()


class Proximity(NamedTuple):
    """What keeps PPO's policy near earlier ones."""

    old_logs: Floats
    """log π(a) when the action was drawn."""
    clip: float
    magnet: float
    slow_outputs: Floats
    """Of the network that the magnet pulls toward."""


class Slopes(NamedTuple):
    slopes: Floats
    entropy: float
    approx_kl: float


def policy_slopes(
    network: Network,
    outputs: Floats,
    decisions: Decisions,
    actions: Array,
    gains: Floats,
    bonus: Bonus,
    near: Proximity | None = None,
) -> Slopes:
    """Return the loss's slopes at (M, 1 + P) outputs, which are 0 for the values."""
    if not network.blueprint.discrete:
        return autograd_slopes(network, outputs, decisions, actions, gains, bonus, near)
    near = near or Proximity(np.empty(0, np.float32), 0.0, 0.0, outputs)
    return Slopes(*_softmax_slopes(outputs, decisions.masks, actions, gains, bonus, near))


@kernel
def add_value_slopes(slopes: Floats, outputs: Floats, targets: Floats) -> float:
    """Fill in the slopes of c mean((V − target)²), and return that mean."""
    total, weight = 0.0, 2 * VALUE_WEIGHT / len(targets)
    for at in range(len(targets)):
        error = outputs[at, 0] - targets[at]
        slopes[at, 0] = weight * error
        total += error * error
    return total / len(targets)


def autograd_slopes(
    network: Network,
    outputs: Floats,
    decisions: Decisions,
    actions: Array,
    gains: Floats,
    bonus: Bonus,
    near: Proximity | None = None,
) -> Slopes:
    """The loss is −mean(A log π(a)) − bonus, or PPO's −mean(min(r A, clip(r) A)) − bonus + KL."""

    def policy_at(table: Tensor) -> Distribution:
        return network.distribution(Outputs(table[:, 1:], table[:, 0], table[:, :0]), decisions)

    leaf, advantage = network.tensor(outputs).requires_grad_(), network.tensor(gains)
    policy = policy_at(leaf)
    logs = policy.log_probability(network.tensor(actions))
    objective, moved = logs * advantage, 0.0
    if near:
        log_ratio = (logs - network.tensor(near.old_logs)).clamp(max=MAX_LOG_RATIO)
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - near.clip, 1 + near.clip)
        objective = torch.minimum(ratio * advantage, clipped * advantage)
        moved = (ratio - 1 - log_ratio).mean().item()
        if near.magnet:
            slow = policy_at(network.tensor(near.slow_outputs))
            objective = objective - near.magnet * policy.divergence(slow)
    (slopes,) = torch.autograd.grad(-objective.mean() - bonus.of(policy), leaf)
    return Slopes(slopes.numpy(force=True), policy.entropy().mean().item(), moved)


@kernel
def _softmax_slopes(
    outputs: Floats, masks: Bools, actions: Ints, gains: Floats, bonus: Bonus, near: Proximity
) -> tuple[Floats, float, float]:
    (barrier, entropy), (old_logs, clip, magnet, slow_outputs) = bonus, near
    (count, choices), total_entropy, moved = masks.shape, 0.0, 0.0
    slopes, chances = np.zeros(outputs.shape, np.float32), np.empty(choices, np.float32)
    weight = 1 / count
    for at in range(count):
        logits, slow = row(outputs, at, 1 + choices)[1:], row(slow_outputs, at, 1 + choices)[1:]
        mask, gain, taken = row(masks, at, choices), gains[at], actions[at]
        offset = softmax(logits, mask, chances)
        if len(old_logs):
            log_ratio = min(logits[taken] - offset - old_logs[at], np.float32(MAX_LOG_RATIO))
            ratio = np.exp(log_ratio)
            # The slope of min(r A, clip(r) A) is that of r A, until r has moved far enough.
            gain *= ratio * ((ratio - 1) * np.sign(gain) < clip)
            moved += ratio - 1 - log_ratio
        # Entropy and KL have the slope p (x − mean x), for x a logit or its gap to the slow one.
        mean_logit, mean_gap, legal = 0.0, 0.0, 0
        for action in range(choices):
            mean_logit += chances[action] * logits[action]
            mean_gap += chances[action] * (logits[action] - slow[action])
            legal += mask[action]
        total_entropy += float(offset) - mean_logit
        uniform, line = 1 / legal, row(slopes, at, 1 + choices)[1:]
        for action in range(choices):
            chance, gap = chances[action], logits[action] - slow[action]
            line[action] = weight * (
                gain * (chance - (action == taken))
                + barrier * (chance - mask[action] * uniform)
                + chance * (entropy * (logits[action] - mean_logit) + magnet * (gap - mean_gap))
            )
    return slopes, total_entropy / count, moved / count
