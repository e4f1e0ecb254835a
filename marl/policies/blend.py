"""A mixture's behaviour, as seen by someone who does not know which member it drew."""

import numpy as np

from envs.arrays import Array, Floats
from envs.errors import UnsupportedError
from marl.policies.mixture import Mixture
from marl.policy import Decisions, Policy, Remembering, Stochastic
from marl.sampling import normalised, sample


def foreseeable(policy: Policy) -> Policy:
    """Return a policy that plays as this one does, with a memory that can be replayed."""
    if isinstance(policy, Mixture):
        return _Blend([foreseeable(member) for member in policy.members], policy.weights)
    if policy.memory_size and not isinstance(policy, Remembering):
        raise UnsupportedError("What it remembers does not follow from what it saw and did.")
    return policy


def probabilities_of(policy: Policy, decisions: Decisions) -> Floats:
    if not isinstance(policy, Stochastic):
        raise UnsupportedError("It does not state the probabilities of its actions.")
    return policy.probabilities(decisions)


class _Blend:
    """Weighs each member by how likely it was to do what the agent has done, by Bayes' rule.

    The memory holds those weights, and then each member's own.
    """

    def __init__(self, members: list[Policy], weights: Floats) -> None:
        self._members, self._weights = members, weights
        self._ends = np.cumsum([len(members), *(member.memory_size for member in members)])
        self.memory_size = int(self._ends[-1])

    def act(self, decisions: Decisions, rng: np.random.Generator) -> tuple[Array, Floats]:
        actions = sample(self.probabilities(decisions), rng)
        return actions, self.remember(decisions, actions)

    def probabilities(self, decisions: Decisions) -> Floats:
        return normalised(self._joint(decisions).sum(axis=1), decisions.masks)

    def remember(self, decisions: Decisions, actions: Array) -> Floats:
        weights = self._joint(decisions)[np.arange(len(actions)), :, actions]
        kept = [
            member.remember(own, actions) if isinstance(member, Remembering) else own.memory
            for member, own in self._asked(decisions)
        ]
        weights = normalised(weights, self._weights[decisions.agents] > 0)
        return np.concatenate([weights, *kept], axis=1, dtype=np.float32)

    def _joint(self, decisions: Decisions) -> Floats:
        """Return (M, members, K) weights of being each member and taking each action."""
        known = decisions.memory[:, : len(self._members)]
        weights = np.where(known.any(axis=1, keepdims=True), known, self._weights[decisions.agents])
        tables = [probabilities_of(member, own) for member, own in self._asked(decisions)]
        return np.asarray(weights[:, :, None] * np.stack(tables, axis=1))

    def _asked(self, decisions: Decisions) -> list[tuple[Policy, Decisions]]:
        memories = np.split(decisions.memory, self._ends[:-1], axis=1)[1:]
        return [
            (member, decisions.with_memory(np.ascontiguousarray(memory)))
            for member, memory in zip(self._members, memories, strict=True)
        ]
