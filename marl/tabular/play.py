"""Sampled play as transitions, which is all that the model-free methods see."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from envs.arrays import Array, Bools, Floats, Ints
from envs.game import Game
from marl.experience import Choice, Experience
from marl.learners.learner import Report, Setup
from marl.objectives import Objective
from marl.opponents import Episodes, SelfPlay
from marl.policy import Decisions
from marl.returns import ENDED, OPEN
from marl.rollout import Actor, Rollout
from marl.settings import filled, ranged

ITERATION_STEPS = 32
"""For each env."""
FEWEST_ENVS = 8


@dataclass(frozen=True)
class PlaySettings:
    envs: int | None = ranged(None, 1, 1 << 16)
    """Envs played side by side."""


S = TypeVar("S", bound=PlaySettings)


def with_envs(settings: S, game: Game, most_steps: int | None) -> S:
    """A small budget gets fewer envs, so that it still holds many updates."""
    envs = max(FEWEST_ENVS, 1024 // game.spec.slots) if game.compiled else 16
    if most_steps is not None:
        envs = min(envs, max(FEWEST_ENVS, most_steps // (8 * ITERATION_STEPS)))
    return filled(settings, envs=envs)


class Transitions(NamedTuple):
    """M steps S, A, R, S', A', each from an agent's decision to its next, in the order played."""

    states: Ints
    actions: Ints
    rewards: Floats
    next_states: Ints
    """ENDED after a termination. After a truncation, it is the final view."""
    next_actions: Ints
    chances: Floats
    """The probability with which the action was chosen."""
    envs: Ints
    agents: Ints
    last: Bools
    """The agent's episode stopped here, by termination or truncation."""


def transitions(experience: Experience, states: Array) -> Transitions:
    """Return the decisions whose outcome is known. `states` numbers each row of `experience`."""
    known, states = np.flatnonzero(experience.following != OPEN), states.astype(np.int32)
    after, logs = experience.following[known], experience.log_probabilities
    ended = after == ENDED
    return Transitions(
        states=states[known],
        actions=experience.actions[known],
        rewards=experience.rewards[known],
        next_states=np.where(ended, ENDED, states[after]),
        next_actions=experience.actions[after],
        chances=np.exp(logs[known]),
        envs=experience.envs[known],
        agents=experience.agents[known],
        last=ended | (logs[after] == -np.inf),
    )


def are_final(decisions: Decisions) -> bool:
    """Whether these are the last views of truncated episodes, which are no longer in a batch."""
    return decisions.batch is None


def choice_of(
    decisions: Decisions, actions: Array, chances: Floats | float = 1.0, states: Ints | int = 0
) -> Choice:
    """An action at a final view is never played, so its chance is 0.

    Values are looked up when they are needed, so their column carries each view's number instead.
    """
    logs, numbers = np.empty((2, len(decisions)), np.float32)
    logs[:], numbers[:] = -np.inf if are_final(decisions) else np.log(chances), states
    return Choice(actions, decisions.memory, logs, numbers)


class Play:
    """Hands over experience about every `lag` steps of the batch, for learning nearly online."""

    def __init__(self, setup: Setup, actor: Actor, envs: int | None, lag: int = 4) -> None:
        assert envs is not None
        spec, self._steps = setup.game.spec, envs * ITERATION_STEPS
        batch = setup.game.batch(envs, setup.seed, workers=setup.workers)
        # A size of 1 is one step, however few of the seats are the learner's.
        size, opponents = 1 + (lag - 1) * envs * spec.slots, setup.opponents or SelfPlay()
        rollout = Rollout(batch, actor, opponents, Objective(spec), size, setup.sides)
        self.collect, self.state, self.restore = rollout.collect, rollout.state, rollout.restore
        self.close = batch.close

    def iterate(
        self,
        learn: Callable[[Experience], object],
        rng: np.random.Generator,
        enough: Callable[[int], bool],
    ) -> Report:
        steps, finished = 0, []

        def spent(more: int) -> bool:
            return steps + more >= self._steps or enough(steps + more)

        while not steps or not spent(0):
            experience, ended, played = self.collect(rng, spent)
            learn(experience)
            steps += played
            finished.append(ended)
        episodes = Episodes._make(map(np.concatenate, zip(*finished, strict=True)))
        return Report(steps, len(episodes.sides), {}, episodes)
