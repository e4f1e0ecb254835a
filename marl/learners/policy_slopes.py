"""The slopes of the policy gradient's loss at a network's outputs."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from envs.arrays import Array, Bools, Floats, Ints
from envs.jit import kernel
from marl.networks.distributions import Distribution
from marl.networks.network import Network, Outputs
from marl.policy import Decisions


class Bonus(NamedTuple):
    """The weights of two rewards for keeping a policy open."""

    barrier: float
    entropy: float

    def of(self, policy: Distribution) -> Tensor:
        return (self.entropy * policy.entropy() - self.barrier * policy.barrier()).mean()


def policy_slopes(
    network: Network,
    outputs: Floats,
    decisions: Decisions,
    actions: Array,
    gains: Floats,
    bonus: Bonus,
) -> tuple[Floats, float]:
    """Return the slopes of −mean(A log π(a)) − bonus at (M, 1 + P) outputs, and the entropy."""
    if network.blueprint.discrete:
        return _softmax_slopes(outputs, decisions.masks, actions, gains, *bonus)
    return autograd_slopes(network, outputs, decisions, actions, gains, bonus)


def autograd_slopes(
    network: Network,
    outputs: Floats,
    decisions: Decisions,
    actions: Array,
    gains: Floats,
    bonus: Bonus,
) -> tuple[Floats, float]:
    """`policy_slopes` for any kind of action."""
    leaf = network.tensor(outputs).requires_grad_()
    policy = network.distribution(Outputs(leaf[:, 1:], leaf[:, 0], leaf[:, :0]), decisions)
    logs = policy.log_probability(network.tensor(actions))
    (slopes,) = torch.autograd.grad(-(logs * network.tensor(gains)).mean() - bonus.of(policy), leaf)
    return slopes.numpy(force=True), policy.entropy().mean().item()


@kernel
def _softmax_slopes(
    outputs: Floats, masks: Bools, actions: Ints, gains: Floats, barrier: float, entropy: float
) -> tuple[Floats, float]:
    slopes, total_entropy = np.zeros(outputs.shape, np.float32), 0.0
    count, choices = masks.shape
    for at in range(count):
        largest, total, weighted, legal = -np.inf, 0.0, 0.0, 0
        for action in range(choices):
            if masks[at, action]:
                largest, legal = max(largest, outputs[at, 1 + action]), legal + 1
        for action in range(choices):
            if masks[at, action]:
                odds = slopes[at, 1 + action] = np.exp(outputs[at, 1 + action] - largest)
                total, weighted = total + odds, weighted + odds * outputs[at, 1 + action]
        mean_logit = weighted / total
        total_entropy += largest + np.log(total) - mean_logit
        for action in range(choices):
            if masks[at, action]:
                chance = slopes[at, 1 + action] / total
                slopes[at, 1 + action] = (
                    gains[at] * (chance - (action == actions[at]))
                    + barrier * (chance - 1 / legal)
                    + entropy * chance * (outputs[at, 1 + action] - mean_logit)
                ) / count
    return slopes, total_entropy / count
