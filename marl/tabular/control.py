"""All that a learner with a table does, apart from its update rule."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from envs.arrays import Array, Floats, Ints
from envs.game import Game
from envs.spec import GameSpec
from marl.experience import Choice, Experience
from marl.learners.learner import Report, Setup
from marl.policies.table import TablePolicy
from marl.policy import Decisions
from marl.sampling import sample
from marl.settings import NetworkSettings, ranged
from marl.state import State, nested, part
from marl.tabular.action_values import epsilon_greedy
from marl.tabular.play import Play, PlaySettings, Transitions, choice_of, transitions
from marl.tabular.schedules import ControlSettings, cooled, resolved_control
from marl.tabular.table import DEFAULT_ROWS, REST, Table, table_needs, unmet


@dataclass(frozen=True)
class TableSettings(PlaySettings):
    rows: int = ranged(DEFAULT_ROWS, 1, 1 << 23)
    """The most views in the table. Those met once it is full are played uniformly."""


class TableLearner(ABC):
    """Each agent has its own rows, and treats the other agents as part of the world."""

    Settings: ClassVar[type[Any]]
    meets_opponents, warm_starts = True, False
    columns: tuple[str, ...] = "values", "counts"
    """Each has a number for every action."""
    lag = 4

    @staticmethod
    def objection(spec: GameSpec, network: NetworkSettings) -> str | None:
        return unmet(table_needs(spec))

    @staticmethod
    @abstractmethod
    def resolved(settings: Any, game: Game, responding: bool, most_steps: int | None = None) -> Any:
        """Return the settings, with those left open chosen by the game's traits."""

    def __init__(self, setup: Setup, settings: Any) -> None:
        spec = setup.game.spec
        self.settings = self.resolved(settings, setup.game, setup.responding)
        self.table = Table(spec, settings.rows, **dict.fromkeys(self.columns, (spec.mask_size,)))
        self.progress, self.memory_size = 0.0, 0
        self._play = Play(setup, self, self.settings.envs, self.lag)

    @abstractmethod
    def behaviour(self, states: Ints, rng: np.random.Generator) -> Floats:
        """Return the (M, K) probabilities with which to play while learning."""

    @abstractmethod
    def update(self, steps: Transitions, rng: np.random.Generator) -> None: ...

    def target(self, states: Ints) -> Floats:
        """Return the (M, K) probabilities of the policy that has been learned."""
        return self.epsilon_greedy(states, 0.0)

    def epsilon_greedy(self, states: Ints, epsilon: float) -> Floats:
        values, masks = (self.table[name].take(states, axis=0) for name in ("values", "masks"))
        return epsilon_greedy(values, masks, epsilon)

    def iterate(
        self, progress: float, rng: np.random.Generator, enough: Callable[[int], bool]
    ) -> Report:
        def learn(experience: Experience) -> None:
            self.update(transitions(experience, experience.values), rng)

        self.progress = progress
        report = self._play.iterate(learn, rng, enough)
        return report._replace(metrics={"views": len(self.table) - 1})

    def choose(self, decisions: Decisions, rng: np.random.Generator) -> Choice:
        states = self.table.admit(decisions)
        actions, chances = _drawn(self.behaviour(states, rng), states, decisions, rng)
        return choice_of(decisions, actions, chances, states)

    def act(self, decisions: Decisions, rng: np.random.Generator) -> tuple[Array, Floats]:
        states = self.table.find(decisions)
        return _drawn(self.target(states), states, decisions, rng)[0], decisions.memory

    @property
    def policy(self) -> Self:
        return self

    def freeze(self) -> TablePolicy:
        return self.table.policy(self.target(np.arange(len(self.table))))

    def state(self) -> State:
        own = {"progress": np.array([self.progress])}
        return own | nested(table=self.table.state(), play=self._play.state())

    def restore(self, state: Mapping[str, Array]) -> None:
        self.progress = float(state["progress"][0])
        self.table.restore(part(state, "table"))
        if carried := part(state, "play/carried"):
            self.table.expect_pairs(carried["values"], carried["actions"])
        self._play.restore(part(state, "play"))

    def close(self) -> None:
        self._play.close()


def _drawn(
    weights: Floats, states: Ints, decisions: Decisions, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Return an action for each decision, and the chance that it had."""
    if len(unknown := np.flatnonzero(states == REST)):
        legal = decisions.masks[unknown]
        weights[unknown] = legal / legal.sum(axis=1, keepdims=True)
    actions = sample(weights, rng)
    return actions, weights[np.arange(len(actions)), actions]


@dataclass(frozen=True)
class ActionValueSettings(TableSettings, ControlSettings):
    """ε-greedy control on a table of action values."""


class ActionValueLearner(TableLearner):
    Settings: ClassVar[type[Any]] = ActionValueSettings
    resolved: Callable[..., Any] = staticmethod(resolved_control)

    def behaviour(self, states: Ints, rng: np.random.Generator) -> Floats:
        return self.epsilon_greedy(states, self.settings.epsilon(self.progress))

    def target(self, states: Ints) -> Floats:
        return self.epsilon_greedy(states, self.settings.players_epsilon(self.progress))

    def estimates(self) -> tuple[Floats, Floats, Array, float, float]:
        """Return what an update needs: Q, its counts, the legal actions, α and γ."""
        table, step_size = self.table, cooled(self.settings.step_size, self.progress)
        return table["values"], table["counts"], table["masks"], step_size, self.settings.discount
