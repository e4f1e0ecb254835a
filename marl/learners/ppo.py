"""Proximal policy optimisation, with masks and an optional pull toward its own slow average."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import torch

from envs.arrays import Array, Floats
from envs.errors import UnsupportedError
from envs.game import Game
from envs.spec import GameSpec
from marl.learners.critics import CentralCritic
from marl.learners.learner import Report, Setup
from marl.minibatches import Minibatch, minibatches
from marl.networks.network import Network, load_weights, weights_of
from marl.networks.optimiser import Optimiser, flatten
from marl.networks.policy import NetworkPolicy
from marl.objectives import Objective
from marl.opponents import SelfPlay, Sides
from marl.policies.joint import JointPolicy, JointView
from marl.policy import Storable
from marl.returns import OPEN, advantages
from marl.rollout import Experience, Rollout
from marl.settings import NetworkSettings, PpoSettings, filled
from marl.state import State, nested, part
from marl.threads import leaving_cores_to
from marl.user_code import load_function

LAST_RATE = 0.05
VALUE_WEIGHT = 0.25
MAX_NORM = 1.0
ROLLOUT_BYTES = 1 << 27
TRACKED_ROWS = 2048


class Ppo:
    meets_opponents = True

    @staticmethod
    def objection(spec: GameSpec, network: NetworkSettings) -> str | None:
        return None

    @staticmethod
    def resolved(settings: PpoSettings, game: Game, responding: bool) -> PpoSettings:
        spec = game.spec
        # Bluffing needs mixed strategies, around which plain policy gradient cycles.
        bluffing = spec.setting == "adversarial" and spec.perfect_recall
        bluffing &= not (spec.perfect_information or responding)
        view_bytes = spec.observation_size * spec.observation_dtype.itemsize
        rollout = settings.rollout or min(
            16384 if game.compiled else 4096, ROLLOUT_BYTES // view_bytes
        )
        horizon = 8 if spec.turn_based else 32
        return filled(
            settings,
            envs=min(max(2, rollout // (spec.slots * horizon)), 4096 if game.compiled else 64),
            rollout=rollout,
            epochs=1 if game.compiled else 2,
            minibatch=max(16, rollout // 8),
            learning_rate=1e-3 if bluffing else 3e-3,
            discount=1.0 if bluffing else 0.99 if spec.setting == "adversarial" else 0.95,
            gae_lambda=0.9,
            entropy=0.1 if bluffing else 0.02 if spec.discrete else 0.0,
            magnet=0.5 if bluffing else 0.0,
        )

    def __init__(self, setup: Setup, settings: PpoSettings) -> None:
        game, settings = setup.game, replace(settings, magnet=0.0) if setup.responding else settings
        self._settings = self.resolved(settings, game, setup.responding)
        spec, settings = game.spec, self._settings
        assert settings.envs
        assert settings.rollout
        central, shaping = settings.critic != "own", settings.shaping
        if settings.joint and central:
            raise UnsupportedError("A joint controller sees all already: leave ppo.critic as own.")
        self._game, self._joint = game, JointView(spec) if settings.joint else None
        seen = self._joint.spec if self._joint else _told_apart(spec, setup.sides or ())
        self._network = Network.for_game(seen, setup.network, setup.seed).on(setup.device)
        self._actor = NetworkPolicy(self._network)
        self._optimiser = Optimiser(self._network, MAX_NORM, beta1=0.5 if settings.magnet else 0.9)
        self._average = copy.deepcopy(self._network).requires_grad_(False)
        self._average_weights = flatten(self._average)
        self._critic = None
        if central:
            counterfactual, width = settings.critic == "counterfactual", setup.network.width
            self._critic = CentralCritic(spec, counterfactual, width, setup.seed, setup.device)
        kind = (
            "team" if settings.joint and settings.objective == "individual" else settings.objective
        )
        objective = Objective(
            spec, kind, settings.reward_scale, load_function(shaping) if shaping else None
        )
        self._batch = game.batch(settings.envs, setup.seed, workers=setup.workers)
        opponents = setup.opponents or SelfPlay()
        self._rollout = Rollout(
            self._batch,
            self._actor,
            opponents,
            objective,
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
        known = experience.following != OPEN
        metrics = self.update(experience, progress, rng) if known.sum() > 1 else {}
        return Report(steps, len(episodes.sides), metrics, episodes)

    def update(
        self, experience: Experience, progress: float, rng: np.random.Generator
    ) -> dict[str, float]:
        settings, network = self._settings, self._network
        assert settings.epochs
        assert settings.minibatch
        assert settings.learning_rate is not None
        assert settings.discount is not None
        assert settings.gae_lambda is not None
        cooling = 1 - (1 - LAST_RATE) * progress
        rate, horizon = settings.learning_rate * cooling, (settings.discount, settings.gae_lambda)
        recurrent, known = network.blueprint.settings.recurrent, experience.following != OPEN
        batches = [
            batch
            for _ in range(settings.epochs)
            for batch in minibatches(experience, settings.minibatch, recurrent, rng)
        ]

        gains = advantages(experience.rewards, experience.values, experience.following, *horizon)
        returns = experience.values + gains
        network.returns.update(network.tensor(returns[known, None]))
        targets = (returns - float(network.returns.mean)) / float(network.returns.spread)
        explained = 1 - gains[known].var() / max(returns[known].var(), 1e-12)
        if self._critic:
            played = (
                self._actor.probabilities(experience.decisions()) if self._critic.choices else None
            )
            rows = [batch.rows for batch in batches]
            gains = self._critic.advantages(experience, played, rows, rate, *horizon)
        gains = (gains - gains[known].mean()) / (gains[known].std() + 1e-8)

        figures = [
            self._descend(experience, batch, gains, targets, rate, cooling) for batch in batches
        ]

        # Only now, so that the update began from the very policy that played.
        network.track(experience.decisions().rows(batches[0].rows[:TRACKED_ROWS]))
        if settings.magnet:
            self._average_weights.lerp_(self._optimiser.weights, settings.magnet_rate)
            for slow, current in zip(self._average.buffers(), network.buffers(), strict=True):
                slow.copy_(current)
        entropy, approx_kl, value_loss = torch.stack(figures).mean(dim=0).tolist()
        return {
            "entropy": entropy,
            "approx_kl": approx_kl,
            "value_loss": value_loss,
            "explained_variance": float(explained),
            "learning_rate": rate,
        }

    def _descend(
        self,
        experience: Experience,
        batch: Minibatch,
        gains: Floats,
        targets: Floats,
        rate: float,
        cooling: float,
    ) -> torch.Tensor:
        """Take one gradient step. Return the entropy, the KL from the old policy, the value loss."""
        settings, network = self._settings, self._network
        decisions = experience.decisions().rows(batch.rows)
        columns = experience.actions, experience.log_probabilities, gains, targets
        actions, old_logs, advantage, target = (
            network.tensor(column.take(batch.rows, axis=0)) for column in columns
        )
        outputs = network.forward(decisions, batch.starts)
        policy = network.distribution(outputs, decisions)

        log_ratio = policy.log_probability(actions) - old_logs
        ratio = log_ratio.clamp(max=20).exp()
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        surrogate = torch.minimum(ratio * advantage, clipped * advantage).mean()
        value_loss = (outputs.values - target).square().mean()
        entropy = policy.entropy().mean()
        loss = VALUE_WEIGHT * value_loss - surrogate - (settings.entropy or 0) * cooling * entropy
        if settings.magnet:
            slow = self._average.distribution(
                self._average.forward(decisions, batch.starts), decisions
            )
            loss = loss + settings.magnet * policy.divergence(slow).mean()

        self._optimiser.step(loss, rate)
        with torch.no_grad():
            return torch.stack([entropy, (ratio - 1 - log_ratio).mean(), value_loss])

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
            critic=self._critic.state() if self._critic else {},
            rollout=self._rollout.state(),
        )

    def restore(self, state: Mapping[str, Array]) -> None:
        load_weights(self._network, part(state, "network"))
        if self._settings.magnet:
            load_weights(self._average, part(state, "average"))
        self._optimiser.restore(part(state, "optimiser"))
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
