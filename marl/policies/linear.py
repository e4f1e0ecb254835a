"""A policy that is greedy in action values which are linear in fixed features."""

from collections.abc import Collection
from typing import get_args

import numpy as np

from envs.arrays import Array, Floats, Ints
from envs.spec import GameSpec
from marl.policy import Decisions, Stored
from marl.sampling import sample
from marl.state import expect, nested, part
from marl.tabular.action_values import epsilon_greedy
from marl.tabular.features import Basis, Features


class LinearPolicy:
    memory_size = 0

    def __init__(self, features: Features, weights: Floats, roles: Ints, epsilon: float) -> None:
        """`weights` is (roles, K, F), and `roles` gives each agent's."""
        self.features, self.weights, self.roles, self.epsilon = features, weights, roles, epsilon

    def action_values(self, decisions: Decisions) -> Floats:
        """q(s, a) = w_a · x(s), as (M, K)."""
        features = self.features(decisions.observations, decisions.agents)
        values, roles = np.empty(decisions.masks.shape), self.roles[decisions.agents]
        for role, weights in enumerate(self.weights):
            values[roles == role] = features[roles == role] @ weights.T
        return values

    def probabilities(self, decisions: Decisions) -> Floats:
        return epsilon_greedy(self.action_values(decisions), decisions.masks, self.epsilon)

    def act(self, decisions: Decisions, rng: np.random.Generator) -> tuple[Array, Floats]:
        return sample(self.probabilities(decisions), rng), decisions.memory

    def values(self, decisions: Decisions) -> Floats:
        return np.asarray(
            (self.probabilities(decisions) * self.action_values(decisions)).sum(axis=1)
        )

    def stored(self) -> Stored:
        description = {"kind": "linear", "basis": self.features.basis, "epsilon": self.epsilon}
        own = {"weights": self.weights, "roles": self.roles}
        return Stored(description, own | nested(features=self.features.arrays()))


def restored(stored: Stored, spec: GameSpec, trusted: Collection[str]) -> LinearPolicy:
    about, arrays = stored
    features = Features(about["basis"], **part(arrays, "features"))
    weights, roles, epsilon = arrays["weights"], arrays["roles"], float(about["epsilon"])
    seen = len(spec.agents), spec.observation_size
    expect(features.basis in get_args(Basis) and 0 <= epsilon <= 1, "a basis and a valid epsilon")
    expect(features.low.shape == features.span.shape == seen, "bounds for each agent's inputs")
    expect(features.vectors.shape[1:] == seen[1:], "features of the game's observations")
    expect(weights.shape[1:] == (spec.mask_size, features.size), "weights for each action")
    expect(roles.shape == seen[:1] and np.isin(roles, range(len(weights))).all(), "agents' roles")
    expect(all(np.isfinite(array).all() for array in arrays.values()), "finite numbers")
    return LinearPolicy(features, weights, roles, epsilon)
