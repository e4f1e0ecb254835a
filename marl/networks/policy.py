"""A network as a policy."""

from dataclasses import asdict, replace
from typing import Self

import numpy as np
import torch
from torch.nn.functional import one_hot

from envs.arrays import Array, Floats
from envs.compiled.batch import CompiledBatch
from envs.errors import UnsupportedError
from marl.experience import Choice, Course
from marl.networks import history
from marl.networks.blueprint import Blueprint
from marl.networks.distributions import Categorical, Distribution
from marl.networks.network import Network, Outputs, weights_of
from marl.networks.rebuilding import rebuilt
from marl.networks.sprint import sprint
from marl.policy import Decisions, Stored
from marl.sampling import sample_logits


class NetworkPolicy:
    """Samples its actions or, if `greedy`, takes the likeliest Discrete one."""

    worth_caching = True

    def __init__(self, network: Network, greedy: bool = False) -> None:
        self._greedy = greedy
        self.network, self._blueprint = network, network.blueprint
        self.memory_size, self._scale = network.blueprint.memory_size, network.returns

    def act(self, decisions: Decisions, rng: np.random.Generator) -> tuple[Array, Floats]:
        return self.choose(decisions, rng)[:2]

    def choose(self, decisions: Decisions, rng: np.random.Generator) -> Choice:
        if self.memory_size or self._greedy or not self._blueprint.discrete:
            return self._choose_in_torch(decisions, rng)
        outputs = self.network.outputs(self._as_seen(decisions))
        actions, logs = sample_logits(outputs, decisions.masks, rng)
        mean, spread = self._scale.units()
        return Choice(actions, decisions.memory[:, :0], logs, mean + spread * outputs[:, 0])

    @property
    def sprints(self) -> bool:
        return not self._greedy and self.network.shortcut() is not None

    def sprint(
        self, batch: CompiledBatch, course: Course, rng: np.random.Generator
    ) -> tuple[int, int, bool]:
        way = self.network.shortcut()
        assert way
        return batch.drive(sprint, course, way.parts(), self._scale.units(), rng)

    @torch.inference_mode()
    def _choose_in_torch(self, decisions: Decisions, rng: np.random.Generator) -> Choice:
        outputs = self._outputs(decisions)
        actions, logs = self._distribution(outputs, decisions).sample(rng)
        return Choice(
            actions, self._memory(decisions, outputs, actions), logs, self._values(outputs)
        )

    @torch.inference_mode()
    def probabilities(self, decisions: Decisions) -> Floats:
        distribution = self._distribution(self._outputs(decisions), decisions)
        if not isinstance(distribution, Categorical):
            raise UnsupportedError("Only a game with Discrete actions has a list of probabilities.")
        return distribution.probabilities.numpy(force=True)

    @torch.inference_mode()
    def remember(self, decisions: Decisions, actions: Array) -> Floats:
        return self._memory(decisions, self._outputs(decisions), actions)

    @torch.inference_mode()
    def values(self, decisions: Decisions) -> Floats:
        return self._values(self._outputs(decisions))

    def stored(self) -> Stored:
        description = {
            "kind": "network",
            "greedy": self._greedy,
            "blueprint": asdict(self._blueprint),
        }
        return Stored(description, weights_of(self.network))

    @classmethod
    def restored(cls, stored: Stored) -> Self:
        network = rebuilt(Blueprint.from_data(stored.description["blueprint"]), stored.arrays)
        return cls(network.requires_grad_(False), stored.description["greedy"])

    def _outputs(self, decisions: Decisions) -> Outputs:
        return self.network.forward(self._as_seen(decisions))

    def _as_seen(self, decisions: Decisions) -> Decisions:
        if decisions.observations.dtype != self._blueprint.observation_dtype:  # As in a twin.
            observations = decisions.observations.astype(self._blueprint.observation_dtype)
            decisions = replace(decisions, observations=observations)
        return decisions

    def _distribution(self, outputs: Outputs, decisions: Decisions) -> Distribution:
        distribution = self.network.distribution(outputs, decisions)
        if self._greedy and isinstance(distribution, Categorical):
            best = one_hot(distribution.logs.argmax(dim=0), len(distribution.logs))
            return Categorical(outputs.policy, best.bool())
        return distribution

    def _values(self, outputs: Outputs) -> Floats:
        mean, spread = self._scale.units()
        return np.asarray(mean + spread * outputs.values.numpy(force=True))

    def _memory(self, decisions: Decisions, outputs: Outputs, actions: Array) -> Floats:
        hidden = outputs.hidden.numpy(force=True)
        return history.push(
            self._blueprint, decisions.memory, hidden, decisions.observations, actions
        )
