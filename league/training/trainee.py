"""An entrant at work: its learner, the opponents that it draws, and how it has fared."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from envs.arrays import Array, Floats, Ints
from envs.game import Game
from league.evaluation.arena import shares_of
from league.schemes.scheme import FIXED, Entrant
from league.schemes.win_rates import WinRates
from league.training.budget import Budget
from league.training.curriculum import Curriculum, lineage_of
from marl.learners.learner import Learner, Report
from marl.opponents import Opponents
from marl.policy import Policy, Storable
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
    stage: int = 0
    trial: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])
    """The returns so far that count toward leaving the stage."""
    stride: int = 0
    """The steps of its last iteration."""


LearnerMaker = Callable[[Game, Opponents, Career, Policy | None], Learner]


class Trainee:
    """It is the Field that its entrant's rules read, and its learner's source of Opponents."""

    def __init__(
        self,
        entrant: Entrant,
        curriculum: Curriculum,
        fixed_share: float,
        make_learner: LearnerMaker,
        career: Career,
        init: Policy | None = None,
    ) -> None:
        self.entrant, self.career, self.age = entrant, career, 0.0
        self._fixed_share, self._make_learner = fixed_share, make_learner
        self._curriculum = curriculum
        self._begin(init)

    def _begin(self, init: Policy | None = None) -> None:
        game = self._curriculum.games[self.career.stage]
        self.learner = self._make_learner(game, self, self.career, init)
        self._win_rates = WinRates(game.spec)

    def join(self, league: League) -> None:
        self._league = league

    @property
    def level(self) -> float:
        """Its steps, weighed so that entrants who have had their shares are level."""
        return self.career.steps / self.entrant.share

    def is_due(self, budget: Budget) -> bool:
        """Whether it is to be frozen now."""
        self.age = budget.periods_since(self.career.frozen_at)
        return self.age >= self.entrant.lifetime or self.entrant.ready(self)

    def start(
        self, budget: Budget, rng: np.random.Generator, halted: Callable[[], bool], pending: int
    ) -> None:
        """Begin an iteration, leaving room in the budget for others' `pending` steps."""
        began = budget.clock()

        def enough(steps: int) -> bool:
            spent = budget.progress(pending + steps) >= 1
            return halted() or spent or budget.outlasts_period(steps, began)

        self.age = budget.periods_since(self.career.frozen_at)
        self._report = self._train(budget.progress(), rng, enough)

    def finish(self) -> Report | None:
        """Wait for that iteration, which in this process is already over."""
        return self._report

    def freeze(self) -> Storable:
        return self.learner.freeze()

    def _train(
        self, progress: float, rng: np.random.Generator, enough: Callable[[int], bool]
    ) -> Report:
        # One that is to start again has only its own lifetime in which to cool down.
        own = min(1, self.age / self.entrant.lifetime) if self.entrant.reset_chance else progress
        report = self.learner.iterate(own, rng, enough)
        self.career.steps, self.career.stride = self.career.steps + report.steps, report.steps
        if report.episodes is not None:
            self._win_rates.record(report.episodes)
        if self._curriculum.stages:
            stage = self.career.stage
            if stage < len(self._curriculum.stages) and self._has_passed(report, progress):
                self._advance()
            report = report._replace(metrics=report.metrics | {"stage": stage + 1})
        return report

    def _has_passed(self, report: Report, progress: float) -> bool:
        curriculum, stage, episodes = self._curriculum, self.career.stage, report.episodes
        if episodes is None or curriculum.overdue(stage, progress):
            return curriculum.overdue(stage, progress)
        returns = episodes.own_returns(shares_of(list(curriculum.games[0].spec.sides.values())))
        if len(opponents := self.frozen(lineage_of(stage))):  # Not those of the stage before.
            returns = returns[np.isin(episodes.opponents, opponents)]
        return curriculum.passed(stage, self.career.trial, returns)

    def _advance(self) -> None:
        self.career.stage, self.career.trial = self.career.stage + 1, Career().trial
        if self._curriculum.changes_game(self.career.stage):
            learned = self.learner.freeze()
            self.close()
            self._begin(learned)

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
        if self._curriculum.stages and len(named := self.frozen(lineage_of(self.career.stage))):
            return int(rng.choice(named))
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
