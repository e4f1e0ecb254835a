"""Proximal policy optimisation, with masks and an optional pull toward its own slow average."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np

from envs.arrays import Floats
from envs.errors import UnsupportedError
from envs.spec import GameSpec
from marl.experience import Experience
from marl.learners import ppo_defaults
from marl.learners.critics import CentralCritic
from marl.learners.learner import Setup
from marl.learners.policy_slopes import Bonus, Proximity, add_value_slopes, policy_slopes
from marl.learners.rollout_learner import (
    MAX_NORM,
    TRACKED_ROWS,
    RolloutLearner,
    Stage,
    Viewpoint,
    standardised,
)
from marl.learners.starting import first_network
from marl.minibatches import Minibatch, minibatches
from marl.networks.descent import Descent, trained_part
from marl.networks.optimiser import flatten
from marl.networks.policy import NetworkPolicy
from marl.objectives import Objective
from marl.opponents import Sides
from marl.policies.joint import JointPolicy, JointView
from marl.policy import Storable
from marl.returns import OPEN, advantages
from marl.settings import PpoSettings
from marl.user_code import load_function

AVERAGE_PACE = 6
"""The slow average spans about the last sixth of the updates so far."""


class Ppo(RolloutLearner):
    Settings = PpoSettings
    resolved = staticmethod(ppo_defaults.resolved)

    def __init__(self, setup: Setup, given: PpoSettings) -> None:
        spec = self._spec = setup.game.spec
        given = replace(given, magnet=0.0) if setup.responding else given
        settings: Any = self.resolved(given, setup.game, setup.responding)
        central = settings.critic != "own"
        if settings.joint and central:
            raise UnsupportedError("A joint controller sees all already: leave ppo.critic as own.")
        self._joint = JointView(spec) if settings.joint else None
        apart = () if setup.init else setup.sides or ()  # A given network has no such inputs.
        seen = self._joint.spec if self._joint else _told_apart(spec, apart)
        network = self._network = first_network(setup, seen)
        self._actor = NetworkPolicy(network)
        self._descent = Descent(network, settings.optimiser, MAX_NORM)
        kept: dict[str, Any] = {"network": network, "optimiser": self._descent.optimiser}
        self._average, self._critic = None, None
        if settings.magnet:
            self._average = kept["average"] = copy.deepcopy(network).requires_grad_(False)
            self._average_weights = flatten(trained_part(self._average))
        if central:
            counterfactual, width = settings.critic == "counterfactual", setup.network.width
            self._critic = CentralCritic(spec, counterfactual, width, setup.seed, setup.device)
            kept["critic"] = self._critic
        kind = "team" if self._joint and settings.objective == "individual" else settings.objective
        shaping = load_function(settings.shaping) if settings.shaping else None
        objective = Objective(spec, kind, settings.reward_scale, shaping)
        viewpoint = Viewpoint(objective, central, self._joint)
        policy = self._for_game(self._actor)
        super().__init__(setup, settings, policy, self._actor, viewpoint, **kept)
        self.rounds = 1

    def update(
        self, experience: Experience, stage: Stage, rng: np.random.Generator
    ) -> dict[str, float]:
        settings, network, average = self.settings, self._network, self._average
        recurrent, known = network.blueprint.settings.recurrent, experience.following != OPEN
        if np.count_nonzero(known) < 2:
            return {}
        batches = [
            batch
            for _ in range(settings.epochs)
            for batch in minibatches(experience, settings.minibatch, recurrent, rng)
        ]

        horizon = stage.discount, settings.gae_lambda
        gains = advantages(experience.rewards, experience.values, experience.following, *horizon)
        returns = experience.values + gains
        heads = network.value_heads() + (average.value_heads() if average else [])
        network.returns.follow(network.tensor(returns[known]), heads)
        targets = standardised(network, returns)
        explained = 1 - gains[known].var() / max(returns[known].var(), 1e-12)
        if self._critic:
            wanted = self._critic.choices
            played = self._actor.probabilities(experience.decisions()) if wanted else None
            rows = [batch.rows for batch in batches]
            gains = self._critic.advantages(experience, played, rows, stage.rate, *horizon)
        gains = (gains - gains[known].mean()) / (gains[known].std() + 1e-8)

        figures = [self._descend(experience, one, gains, targets, stage) for one in batches]

        # Only now, so that the update began from the very policy that played.
        network.track(experience.decisions().rows(batches[0].rows[:TRACKED_ROWS]))
        if average:
            pace = AVERAGE_PACE / (AVERAGE_PACE + self.updates + 1)
            self._average_weights.lerp_(self._descent.optimiser.weights, pace)
            for slow, current in zip(average.buffers(), network.buffers(), strict=True):
                slow.copy_(current)
        metrics = {name: sum(one[name] for one in figures) / len(figures) for name in figures[0]}
        return metrics | {"explained_variance": float(explained)}

    def _descend(
        self, experience: Experience, batch: Minibatch, gains: Floats, targets: Floats, stage: Stage
    ) -> dict[str, float]:
        """Take one gradient step."""
        settings, average = self.settings, self._average
        decisions = experience.decisions().rows(batch.rows)
        columns = experience.actions, experience.log_probabilities, gains, targets
        actions, old_logs, gains, targets = (one.take(batch.rows, axis=0) for one in columns)
        outputs, gradient_of = self._descent.outputs(decisions, batch.starts)
        slow = average.outputs(decisions, batch.starts) if average else outputs
        near = Proximity(old_logs, settings.clip, settings.magnet, slow)
        # Under a magnet the barrier stays, since it is what keeps the equilibrium stable.
        barrier = settings.barrier * (1 if average else stage.cooling)
        bonus = Bonus(barrier, settings.entropy * stage.cooling)

        slopes, entropy, approx_kl = policy_slopes(
            self._network, outputs, decisions, actions, gains, bonus, near
        )
        value_loss = add_value_slopes(slopes, outputs, targets)
        self._descent.optimiser.descend(gradient_of(slopes), stage.rate)
        return {"entropy": entropy, "approx_kl": approx_kl, "value_loss": value_loss}

    def freeze(self) -> Storable:
        """Under a magnet, the slow average is the player: it evens out the policy's cycles."""
        network = copy.deepcopy(self._average or self._network)
        return self._for_game(NetworkPolicy(network.requires_grad_(False)))

    def _for_game(self, policy: NetworkPolicy) -> Storable:
        return JointPolicy(policy, self._spec) if self._joint else policy


def _told_apart(spec: GameSpec, sides: Sides) -> GameSpec:
    """Give each of these sides roles of its own, so that one network can play each differently."""
    agents = list(spec.agents)
    for number, side in enumerate(sides):
        for at in side:
            agents[at] = replace(agents[at], role=f"{agents[at].role} {number}")
    return replace(spec, agents=tuple(agents))
