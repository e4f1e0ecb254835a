"""How likely a policy is to take given actions, and what it would remember of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from envs.arrays import Array, Floats, Ints
from envs.errors import UnsupportedError
from marl.policies.blend import probabilities_of
from marl.policy import Decisions, Policy, Remembering
from marl.recordings import Recording

BYTES_AT_ONCE = 1 << 22


class Likelihood(NamedTuple):
    logs: Floats
    """(M,) log-probabilities, or log-densities of continuous actions."""
    table: Floats | None
    """(M, K) the probability of every action, in a discrete game."""


def likelihood(policy: Policy, decisions: Decisions, actions: Array) -> Likelihood:
    """Raises UnsupportedError for a policy that cannot tell."""
    if actions.ndim == 1:
        table = probabilities_of(policy, decisions)
        with np.errstate(divide="ignore"):
            return Likelihood(np.log(table[np.arange(len(table)), actions]), table)
    from marl.networks.policy import NetworkPolicy  # Only networks need torch.

    if not isinstance(policy, NetworkPolicy):
        raise UnsupportedError("Only one network can tell how likely actions of this kind are.")
    network = policy.network
    distribution = network.distribution(network.forward(decisions), decisions)
    return Likelihood(distribution.log_probability(network.tensor(actions)).numpy(force=True), None)


def replayed(
    policy: Policy, recording: Recording, firsts: Ints
) -> Iterator[tuple[Ints, Decisions]]:
    """Follow agents from their `firsts` decisions to their last, as if `policy` had made them.

    Yields rows of the recording, and their decisions with the memory that the policy would have.
    The policy must be `foreseeable`.
    """
    everything = recording.decisions()
    row_bytes = everything.observations[:1].nbytes + 4 * (policy.memory_size + 1)
    at_once = max(1, BYTES_AT_ONCE // (row_bytes + 4 * everything.masks.shape[1]))
    for start in range(0, len(firsts), at_once):
        rows = firsts[start : start + at_once]
        memory: Floats = np.zeros((len(rows), policy.memory_size), np.float32)
        while len(rows):
            decisions = everything.rows(rows).with_memory(memory)
            yield rows, decisions
            if policy.memory_size and isinstance(policy, Remembering):
                memory = policy.remember(decisions, recording.actions[rows])
            going_on = recording.following[rows] >= 0
            rows, memory = recording.following[rows[going_on]], memory[going_on]
