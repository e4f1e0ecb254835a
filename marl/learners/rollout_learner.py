"""All that a learner needs around its update rule: envs, a rollout, schedules and a checkpoint."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from torch import nn

from envs.arrays import Array, Floats
from envs.game import Game
from envs.spec import GameSpec
from marl.experience import Experience
from marl.learners.learner import Report, Setup
from marl.learners.ppo_defaults import discount_for
from marl.making_way import making_way_for
from marl.networks.network import Network, load_weights, weights_of
from marl.objectives import Objective
from marl.opponents import Episodes, SelfPlay
from marl.policies.joint import JointView
from marl.policies.restoring import restore
from marl.policy import Storable
from marl.returns import OPEN
from marl.rollout import Actor, Rollout, check_size
from marl.settings import NetworkSettings, filled, ranged
from marl.state import State, copy_into, nested, part

LAST_RATE = 0.03
MAX_NORM = 1.0
TRACKED_ROWS = 2048
COUNTS_KEPT = 0.95
ITERATION_DECISIONS, MOST_ROUNDS = 1024, 32
"""Short rollouts share an iteration, so that the league's work between iterations stays small."""
FEWEST_ROUNDS = 8
"""Rollouts that should fit in the longest iteration that the budget has room for."""
ROLLOUT_BYTES = 1 << 27
SMALLEST_ROLLOUT, FEWEST_ENVS = 64, 4
NOT_RECURRENT = "a network that is not recurrent (--network.stack gives it memory too)"


@dataclass(frozen=True)
class RolloutSettings:
    envs: int | None = ranged(None, 1, 1 << 20)
    """Envs played side by side."""
    rollout: int | None = ranged(None, 1, 1 << 24)
    """The learner's decisions between updates."""
    learning_rate: float | None = ranged(None, 0.0, 1.0)
    """The first rate; it falls to 3% of that as the budget is spent."""
    discount: float | None = ranged(None, 0.0, 1.0)
    """Per decision, for training only. Unless solo or zero-sum, it follows episodes' length."""


def sized(
    settings: Any,
    game: Game,
    most_steps: int | None,
    rollout: int,
    run: int,
    least: int = SMALLEST_ROLLOUT,
) -> Any:
    """Fill in about `rollout` decisions, `run` in a row from each env, and the discount.

    A small budget shrinks the rollout, down to `least`, so that it still has many updates.
    """
    spec = game.spec
    if not game.compiled:  # A step's agents all see much the same.
        rollout, least = rollout * spec.slots, least * spec.slots
    if most_steps is not None:
        rollout = min(rollout, max(least, most_steps * spec.slots // FEWEST_ROUNDS))
    rollout = settings.rollout or min(rollout, most_rows(spec, ROLLOUT_BYTES))
    usual = spec.setting == "adversarial" or len(spec.agents) == 1
    return filled(
        settings,
        rollout=rollout,
        envs=min(max(FEWEST_ENVS, rollout // (spec.slots * run)), 4096 if game.compiled else 128),
        discount=1.0 if spec.bluffing else 0.99 if usual else None,
    )


def most_rows(spec: GameSpec, size: int) -> int:
    """How many observations and their masks fit in `size` bytes."""
    row = spec.observation_size * spec.observation_dtype.itemsize + spec.mask_size
    return max(SMALLEST_ROLLOUT, size // row)


def standardised(network: Network, returns: Floats) -> Floats:
    """Return value targets in the units of the network's value head."""
    mean, spread = network.returns.units()
    return (returns - mean) / spread


class Stage(NamedTuple):
    """Where the schedules stand at an update."""

    cooling: float
    """From 1 down to LAST_RATE."""
    rate: float
    discount: float
    rescaling: bool
    """Whether to update running statistics too, which once an iteration is enough."""


class Viewpoint(NamedTuple):
    """What a learner is rewarded for, and what it sees beyond each agent's own view."""

    objective: Objective
    central: bool = False
    joint: JointView | None = None


@runtime_checkable
class Stateful(Protocol):
    def state(self) -> State: ...

    def restore(self, state: Mapping[str, Array]) -> None: ...


class RolloutLearner(ABC):
    """Plays a rollout with `actor` and hands it to `update`, over and over."""

    meets_opponents = warm_starts = True
    restarts = True
    """Whether a finished env begins its next episode at once."""

    @staticmethod
    def objection(spec: GameSpec, network: NetworkSettings) -> str | None:
        return None

    def __init__(
        self,
        setup: Setup,
        settings: Any,
        policy: Storable,
        actor: Actor,
        viewpoint: Viewpoint | None = None,
        **kept: nn.Module | Stateful,
    ) -> None:
        """`settings` are resolved, and `kept` names all else that a checkpoint must hold."""
        self.settings, self.policy, self._setup = settings, policy, setup
        self.rounds = min(max(1, ITERATION_DECISIONS // settings.rollout), MOST_ROUNDS)
        objective, central, joint = viewpoint or Viewpoint(Objective(setup.game.spec))
        check_size(setup.game.spec, settings.rollout, settings.envs)
        self.batch = setup.game.batch(
            settings.envs, setup.seed, restart=self.restarts, workers=setup.workers
        )
        opponents, size = setup.opponents or SelfPlay(), settings.rollout
        self._rollout = Rollout(
            self.batch, actor, opponents, objective, size, setup.sides, central, joint
        )
        self._counts = {name: np.zeros(1) for name in ("updates", "decisions", "endings")}
        self._kept = kept | {"rollout": self._rollout}

    @abstractmethod
    def update(
        self, experience: Experience, stage: Stage, rng: np.random.Generator
    ) -> dict[str, float]:
        """Learn from a rollout in which some outcome is known, and return figures to log."""

    @property
    def updates(self) -> int:
        """How many times `update` has returned."""
        return int(self._counts["updates"].item())

    def play(
        self, rng: np.random.Generator, enough: Callable[[int], bool]
    ) -> tuple[Experience, Episodes, int]:
        with making_way_for(self._setup.game):
            return self._rollout.collect(rng, enough)

    def iterate(
        self, progress: float, rng: np.random.Generator, enough: Callable[[int], bool]
    ) -> Report:
        counts, finished, steps = self._counts, [], 0
        metrics: dict[str, float] = {}

        def enough_in_all(more: int) -> bool:
            return enough(steps + more)

        counts["decisions"] *= COUNTS_KEPT
        counts["endings"] *= COUNTS_KEPT
        for _ in range(self.rounds):
            experience, episodes, played = self.play(rng, enough_in_all)
            finished.append(episodes)
            steps += played
            if known := np.count_nonzero(experience.following != OPEN):
                counts["decisions"] += known
                counts["endings"] += (
                    np.count_nonzero(experience.following < 0) - self._rollout.waiting
                )
                stage = self._stage(progress, rescaling=not metrics)
                metrics |= self.update(experience, stage, rng)
                metrics |= {"learning_rate": stage.rate, "discount": stage.discount}
                counts["updates"] += 1
            if enough(steps):
                break
        episodes = Episodes(*(np.concatenate(column) for column in zip(*finished, strict=True)))
        return Report(steps, len(episodes.sides), metrics, episodes)

    def _stage(self, progress: float, rescaling: bool) -> Stage:
        cooling, discount = 1 - (1 - LAST_RATE) * progress, self.settings.discount
        if discount is None:
            decisions, endings = self._counts["decisions"].item(), self._counts["endings"].item()
            discount = discount_for(decisions / max(endings, 1))
        return Stage(cooling, self.settings.learning_rate * cooling, discount, rescaling)

    def freeze(self) -> Storable:
        return restore(self.policy.stored(), self._setup.game.spec, [self._setup.network.encoder])

    def state(self) -> State:
        parts = {
            name: one.state() if isinstance(one, Stateful) else weights_of(one)
            for name, one in self._kept.items()
        }
        return nested(counts=self._counts, **parts)

    def restore(self, state: Mapping[str, Array]) -> None:
        copy_into(self._counts, part(state, "counts"))
        for name, one in self._kept.items():
            if isinstance(one, Stateful):
                one.restore(part(state, name))
            else:
                load_weights(one, part(state, name))

    def close(self) -> None:
        self.batch.close()
