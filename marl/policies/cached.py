"""Asking a frozen, memoryless policy only once about each distinct view."""

import numpy as np

from envs.arrays import Array, Floats
from envs.distinct import Numbering, view_keys
from envs.spec import GameSpec
from marl.policies.mixture import Mixture
from marl.policy import Decisions, Policy, Stochastic
from marl.sampling import sample

MAX_ENTRIES = 1 << 22
MAX_VIEW_BYTES = 1024


def cached(policy: Policy, spec: GameSpec) -> Policy:
    """Return a policy that plays as the given one does, faster if views can repeat."""
    if isinstance(policy, Mixture):
        return Mixture([cached(member, spec) for member in policy.members], policy.weights)
    worthwhile = getattr(policy, "worth_caching", False) and not policy.memory_size
    if worthwhile and views_repeat(spec) and isinstance(policy, Stochastic):
        return _Cached(policy, spec.mask_size)
    return policy


def views_repeat(spec: GameSpec) -> bool:
    """Whether a game is of the kind whose views may come up again: cards, boards, tables."""
    small = spec.observation_size * spec.observation_dtype.itemsize <= MAX_VIEW_BYTES
    return spec.discrete and small and spec.steps_per_second is None


class _Cached:
    memory_size = 0

    def __init__(self, policy: Stochastic, choices: int) -> None:
        self._policy, self._views = policy, Numbering()
        self._table = np.empty((MAX_ENTRIES // choices, choices), np.float32)

    def act(self, decisions: Decisions, rng: np.random.Generator) -> tuple[Array, Floats]:
        if len(decisions) > len(self._table):
            return sample(self._policy.probabilities(decisions), rng), decisions.memory
        if len(self._views) + len(decisions) > len(self._table):
            self._views = Numbering()
        rows, new = self._views.add(
            view_keys(decisions.observations, decisions.masks, decisions.agents)
        )
        if len(new):
            self._table[rows[new]] = self._policy.probabilities(decisions.rows(new))
        return sample(self._table, rng, rows), decisions.memory
