"""Proximal policy optimisation, with masks and an optional pull toward its own slow average."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from envs.arrays import Array, Floats
from envs.errors import UnsupportedError
from envs.spec import GameSpec
from marl.learners import ppo_defaults
from marl.learners.critics import CentralCritic
from marl.learners.learner import Report, Setup
from marl.learners.starting import first_network
from marl.minibatches import Minibatch, minibatches
from marl.networks.network import load_weights, weights_of
from marl.networks.optimiser import Optimiser, flatten
from marl.networks.policy import NetworkPolicy
from marl.objectives import Objective
from marl.opponents import SelfPlay, Sides
from marl.policies.joint import JointPolicy, JointView
from marl.policy import Storable
from marl.returns import OPEN, advantages
from marl.rollout import Experience, Rollout
from marl.settings import NetworkSettings, PpoSettings
from marl.state import State, copy_into, nested, part
from marl.threads import leaving_cores_to
from marl.user_code import load_function

LAST_RATE = 0.03
VALUE_WEIGHT = 0.25
MAX_NORM = 1.0
TRACKED_ROWS = 2048
AVERAGE_PACE = 6
"""The slow average spans about the last sixth of the updates so far."""
COUNTS_KEPT = 0.95


class Ppo:
    Settings = PpoSettings
    meets_opponents = warm_starts = True
    resolved = staticmethod(ppo_defaults.resolved)

    @staticmethod
    def objection(spec: GameSpec, network: NetworkSettings) -> str | None:
        return None

    def __init__(self, setup: Setup, given: PpoSettings) -> None:
        game, spec = setup.game, setup.game.spec
        given = replace(given, magnet=0.0) if setup.responding else given
        settings: Any = self.resolved(
            given, game, setup.responding
        )  # None is left only in discount.
        central = settings.critic != "own"
        if settings.joint and central:
            raise UnsupportedError("A joint controller sees all already: leave ppo.critic as own.")
        self._settings, self._game = settings, game
        self._joint = JointView(spec) if settings.joint else None
        seen = self._joint.spec if self._joint else _told_apart(spec, setup.sides or ())
        self._network = first_network(setup, seen)
        self._actor, self._optimiser = (
            NetworkPolicy(self._network),
            Optimiser(self._network, MAX_NORM),
        )
        self._average = copy.deepcopy(self._network).requires_grad_(False)
        self._average_weights = flatten(self._average)
        self._counts = {name: np.zeros(1) for name in ("updates", "decisions", "endings")}
        self._critic = None
        if central:
            counterfactual, width = settings.critic == "counterfactual", setup.network.width
            self._critic = CentralCritic(spec, counterfactual, width, setup.seed, setup.device)
        kind = "team" if self._joint and settings.objective == "individual" else settings.objective
        shaping = load_function(settings.shaping) if settings.shaping else None
        self._batch = game.batch(settings.envs, setup.seed, workers=setup.workers)
        self._rollout = Rollout(
            self._batch,
            self._actor,
            setup.opponents or SelfPlay(),
            Objective(spec, kind, settings.reward_scale, shaping),
            settings.rollout,
            setup.sides,
            central,
            self._joint,
        )

    def iterate(
        self, progress: float, rng: np.random.Generator, enough: Callable[[int], bool]
    ) -> Report:
        with leaving_cores_to(self._game):
            experience, episodes, steps = self._rollout.collect(rng, enough)
        known = np.count_nonzero(experience.following != OPEN)
        counts, waiting = self._counts, self._rollout.waiting
        counts["decisions"][:] = COUNTS_KEPT * counts["decisions"] + known
        endings = np.count_nonzero(experience.following < 0) - waiting
        counts["endings"][:] = COUNTS_KEPT * counts["endings"] + endings
        metrics = self._update(experience, progress, rng) if known > 1 else {}
        return Report(steps, len(episodes.sides), metrics, episodes)

    def _update(
        self, experience: Experience, progress: float, rng: np.random.Generator
    ) -> dict[str, float]:
        settings, network, counts = self._settings, self._network, self._counts
        cooling, discount = 1 - (1 - LAST_RATE) * progress, settings.discount
        if discount is None:
            discount = ppo_defaults.discount_for(
                counts["decisions"].item() / max(counts["endings"].item(), 1)
            )
        rate, horizon = settings.learning_rate * cooling, (discount, settings.gae_lambda)
        recurrent, known = network.blueprint.settings.recurrent, experience.following != OPEN
        batches = [
            batch
            for _ in range(settings.epochs)
            for batch in minibatches(experience, settings.minibatch, recurrent, rng)
        ]

        gains = advantages(experience.rewards, experience.values, experience.following, *horizon)
        returns = experience.values + gains
        heads = network.value_heads() + self._average.value_heads()
        network.returns.follow(network.tensor(returns[known]), heads)
        targets = (returns - float(network.returns.mean)) / float(network.returns.spread)
        explained = 1 - gains[known].var() / max(returns[known].var(), 1e-12)
        if self._critic:
            wanted = self._critic.choices
            played = self._actor.probabilities(experience.decisions()) if wanted else None
            rows = [batch.rows for batch in batches]
            gains = self._critic.advantages(experience, played, rows, rate, *horizon)
        gains = (gains - gains[known].mean()) / (gains[known].std() + 1e-8)

        figures = [self._descend(experience, one, gains, targets, rate, cooling) for one in batches]

        # Only now, so that the update began from the very policy that played.
        network.track(experience.decisions().rows(batches[0].rows[:TRACKED_ROWS]))
        counts["updates"] += 1
        if settings.magnet:
            pace = AVERAGE_PACE / (AVERAGE_PACE + counts["updates"].item())
            self._average_weights.lerp_(self._optimiser.weights, pace)
            for slow, current in zip(self._average.buffers(), network.buffers(), strict=True):
                slow.copy_(current)
        metrics = {name: sum(one[name] for one in figures) / len(figures) for name in figures[0]}
        return metrics | {
            "explained_variance": float(explained),
            "learning_rate": rate,
            "discount": discount,
        }

    def _descend(
        self,
        experience: Experience,
        batch: Minibatch,
        gains: Floats,
        targets: Floats,
        rate: float,
        cooling: float,
    ) -> dict[str, float]:
        """Take one gradient step."""
        settings, network, average = self._settings, self._network, self._average
        decisions = experience.decisions().rows(batch.rows)
        columns = experience.actions, experience.log_probabilities, gains, targets
        actions, old_logs, advantage, target = (
            network.tensor(column.take(batch.rows, axis=0)) for column in columns
        )
        outputs = network.forward(decisions, batch.starts)
        policy = network.distribution(outputs, decisions)

        log_ratio = policy.log_probability(actions) - old_logs
        ratio = log_ratio.clamp(max=20).exp()
        # The gradient of min(r A, clip(r) A) is that of r A, until r has moved far enough.
        with torch.no_grad():
            weights = advantage * ((ratio - 1) * advantage.sign() < settings.clip) / len(ratio)
        value_loss = torch.nn.functional.mse_loss(outputs.values, target)
        loss = VALUE_WEIGHT * value_loss - ratio @ weights
        # Under a magnet the barrier stays, since it is what keeps the equilibrium stable.
        loss += settings.barrier * (1 if settings.magnet else cooling) * policy.barrier().mean()
        if settings.entropy:
            loss -= settings.entropy * cooling * policy.entropy().mean()
        if settings.magnet:
            slow = average.distribution(average.forward(decisions, batch.starts), decisions)
            loss += settings.magnet * policy.divergence(slow).mean()

        self._optimiser.step(loss, rate)
        with torch.no_grad():
            return {
                "entropy": float(policy.entropy().mean()),
                "approx_kl": float((ratio - log_ratio).mean()) - 1,
                "value_loss": float(value_loss),
            }

    @property
    def policy(self) -> Storable:
        return self._for_game(self._actor)

    def freeze(self) -> Storable:
        """Under a magnet, the slow average is the player: it evens out the policy's cycles."""
        network = self._average if self._settings.magnet else self._network
        return self._for_game(NetworkPolicy(copy.deepcopy(network).requires_grad_(False)))

    def _for_game(self, policy: NetworkPolicy) -> Storable:
        return JointPolicy(policy, self._game.spec) if self._joint else policy

    def state(self) -> State:
        return nested(
            network=weights_of(self._network),
            average=weights_of(self._average) if self._settings.magnet else {},
            optimiser=self._optimiser.state(),
            counts=self._counts,
            critic=self._critic.state() if self._critic else {},
            rollout=self._rollout.state(),
        )

    def restore(self, state: Mapping[str, Array]) -> None:
        load_weights(self._network, part(state, "network"))
        if self._settings.magnet:
            load_weights(self._average, part(state, "average"))
        self._optimiser.restore(part(state, "optimiser"))
        copy_into(self._counts, part(state, "counts"))
        if self._critic:
            self._critic.restore(part(state, "critic"))
        self._rollout.restore(part(state, "rollout"))

    def close(self) -> None:
        self._batch.close()


def _told_apart(spec: GameSpec, sides: Sides) -> GameSpec:
    """Give each of these sides roles of its own, so that one network can play each differently."""
    agents = list(spec.agents)
    for number, side in enumerate(sides):
        for at in side:
            agents[at] = replace(agents[at], role=f"{agents[at].role} {number}")
    return replace(spec, agents=tuple(agents))
