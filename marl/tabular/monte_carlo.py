"""Monte Carlo methods: a value is the average of the returns that followed.

Only an episode that is cut short leans on an estimate, for the part that was never played.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from envs.arrays import Array, Bools, Floats
from envs.errors import check_range
from envs.game import Game
from envs.jit import kernel
from envs.loading import GameSource, load_game
from marl.learners.learner import Setup
from marl.policy import Policy
from marl.returns import ENDED
from marl.settings import filled, ranged
from marl.state import State, nested, part
from marl.tabular.action_values import best_value, greedy_chance, move
from marl.tabular.control import ActionValueLearner, ActionValueSettings
from marl.tabular.play import Transitions, transitions
from marl.tabular.prediction import StateValues, watch
from marl.tabular.schedules import resolved_control
from marl.tabular.whole_episodes import WholeEpisodes, first_visits

LONGEST_PREDICTED = 10_000


@kernel
def _predict(
    episodes: Transitions, first: Bools, values: Floats, counts: Floats, discount: float
) -> None:
    """V(S) is the mean of the returns G that followed each episode's first visit to S."""
    gain = 0.0
    for at in range(len(first) - 1, -1, -1):
        if episodes.last[at]:
            after = episodes.next_states[at]
            gain = 0.0 if after == ENDED else values[after]
        gain = episodes.rewards[at] + discount * gain
        if first[at]:
            move(values, counts, episodes.states[at], gain, 0.0)


def first_visit(
    game: GameSource, policy: Policy, steps: int, *, discount: float = 1.0, seed: int = 0
) -> StateValues:
    """Estimate the values of `policy`, which takes every seat."""
    check_range("discount", discount, 0, 1)
    loaded = load_game(game)
    result = StateValues(loaded.spec)
    whole = WholeEpisodes(len(loaded.spec.agents), LONGEST_PREDICTED)
    for experience, _ in watch(loaded, policy, steps, seed, table := result.table):
        episodes = whole.add(transitions(experience, experience.values))
        first = first_visits(episodes, episodes.states)
        _predict(episodes, first, table["values"], table["counts"], float(discount))
    return result


@kernel
def _on_policy(
    episodes: Transitions,
    first: Bools,
    values: Floats,
    counts: Floats,
    _: Bools,
    step_size: float,
    discount: float,
) -> None:
    """Q(S, A) moves toward the return G that followed the episode's first visit to S, A."""
    gain = 0.0
    for at in range(len(first) - 1, -1, -1):
        if episodes.last[at]:
            after = episodes.next_states[at]
            gain = 0.0 if after == ENDED else values[after, episodes.next_actions[at]]
        gain = episodes.rewards[at] + discount * gain
        if first[at]:
            move(values, counts, (episodes.states[at], episodes.actions[at]), gain, step_size)


@kernel
def _off_policy(
    episodes: Transitions,
    values: Floats,
    counts: Floats,
    masks: Bools,
    step_size: float,
    discount: float,
) -> None:
    """Weighted importance sampling of the greedy policy's returns.

    G counts with the weight W = Π π(A | S) / b(A | S) over the steps after it.
    """
    gain = weight = 0.0
    for at in range(len(episodes.states) - 1, -1, -1):
        state, action = episodes.states[at], episodes.actions[at]
        if episodes.last[at]:
            after, weight = episodes.next_states[at], 1.0
            gain = 0.0 if after == ENDED else best_value(values, masks, after)
        if 0 < weight < 1e200:
            gain = episodes.rewards[at] + discount * gain
            ratio = greedy_chance(values, masks, state, action) / episodes.chances[at]
            move(values, counts, (state, action), gain, step_size, weight)
            weight *= ratio


@dataclass(frozen=True)
class MonteCarloSettings(ActionValueSettings):
    """Monte Carlo control."""

    step_size: float = ranged(0.1, 0.0, 1.0)
    """How fast old returns are forgotten at first; it falls to 0, which averages them all."""
    off_policy: bool = False
    """Learn the greedy policy's values by importance sampling, not those of the ε-greedy one."""
    longest: int = ranged(200, 1, 100_000)
    """After this many decisions, an episode's return is completed with an estimate."""


class MonteCarlo(ActionValueLearner):
    Settings = MonteCarloSettings

    @staticmethod
    def resolved(
        settings: MonteCarloSettings, game: Game, responding: bool, most_steps: int | None = None
    ) -> MonteCarloSettings:
        # Off-policy, each exploring action wastes all of the episode that came before it.
        settings = filled(settings, exploration=0.15 if settings.off_policy else None)
        return resolved_control(settings, game, responding, most_steps)

    def __init__(self, setup: Setup, settings: MonteCarloSettings) -> None:
        super().__init__(setup, settings)
        self._whole = WholeEpisodes(len(setup.game.spec.agents), settings.longest)

    def update(self, steps: Transitions, rng: np.random.Generator) -> None:
        episodes = self._whole.add(steps)
        if self.settings.off_policy:
            _off_policy(episodes, *self.estimates())
        else:
            pairs = episodes.states * self.table["masks"].shape[1] + episodes.actions
            _on_policy(episodes, first_visits(episodes, pairs), *self.estimates())

    def state(self) -> State:
        state = super().state()
        # Where the envs cannot be copied, the unfinished episodes will never go on.
        return state | nested(unfinished=self._whole.state() if part(state, "play") else {})

    def restore(self, state: Mapping[str, Array]) -> None:
        super().restore(state)
        if held := part(state, "unfinished"):
            self.table.expect_pairs(held["states"], held["actions"])
            self.table.expect_pairs(held["next_states"], held["next_actions"])
        self._whole.restore(held)
