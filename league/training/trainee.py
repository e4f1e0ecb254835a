"""An entrant at work: its learner, the opponents that it draws, and how it has fared."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from envs.arrays import Array, Floats, Ints
from envs.spec import GameSpec
from league.schemes.scheme import FIXED, Entrant
from league.schemes.win_rates import WinRates
from marl.learners.learner import Learner, Report
from marl.opponents import Opponents
from marl.policy import Policy
from marl.state import State, nested, part


class League(Protocol):
    def frozen(self, *lineages: str) -> Ints: ...

    def policy(self, opponent: int) -> Policy: ...


@dataclass
class Career:
    """What a checkpoint keeps of a trainee, besides its arrays."""

    steps: int = 0
    generation: int = 0
    """How many times it has started again from new weights."""
    frozen_at: tuple[int, float] = (0, 0.0)
    """The run's steps and seconds when it was last frozen."""


class Trainee:
    """It is the Field that its entrant's rules read, and its learner's source of Opponents."""

    def __init__(
        self,
        entrant: Entrant,
        spec: GameSpec,
        fixed_share: float,
        make_learner: Callable[[Opponents, int], Learner],
        career: Career,
    ) -> None:
        self.entrant, self.career, self.age = entrant, career, 0.0
        self._spec, self._fixed_share, self._make_learner = spec, fixed_share, make_learner
        self._begin()

    def _begin(self) -> None:
        self.learner = self._make_learner(self, self.career.generation)
        self._win_rates = WinRates(self._spec)

    def join(self, league: League) -> None:
        self._league = league

    def train(
        self, progress: float, rng: np.random.Generator, enough: Callable[[int], bool]
    ) -> Report:
        # One that is to start again has only its own lifetime in which to cool down.
        own = min(1, self.age / self.entrant.lifetime) if self.entrant.reset_chance else progress
        report = self.learner.iterate(own, rng, enough)
        self.career.steps += report.steps
        if report.episodes is not None:
            self._win_rates.record(report.episodes)
        return report

    def start_again(self) -> None:
        self.close()
        self.career.generation += 1
        self._begin()

    def close(self) -> None:
        self.learner.close()

    def frozen(self, *lineages: str) -> Ints:
        return self._league.frozen(*lineages)

    def win_rates(self, opponents: Ints) -> Floats:
        return self._win_rates.against(opponents)

    def draw(self, rng: np.random.Generator) -> int:
        if len(fixed := self.frozen(FIXED)) and rng.random() < self._fixed_share:
            return int(rng.choice(fixed))
        return self.entrant.opponent(self, rng)

    def policy(self, opponent: int) -> Policy:
        return self._league.policy(opponent)

    def state(self) -> State:
        return nested(learner=self.learner.state(), win_rates=self._win_rates.state())

    def restore(self, state: Mapping[str, Array]) -> None:
        self.learner.restore(part(state, "learner"))
        self._win_rates.restore(part(state, "win_rates"))
