"""The worker's side of a RemoteTrainee: an ordinary trainee, and the League that it sees."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from envs.arrays import Array, Floats, Ints
from league.clock import running_clock
from league.schemes.scheme import CURRENT_MAIN
from league.training.budget import Budget
from league.training.pool import IN_MEMORY
from league.training.trainee import Career, Trainee
from marl.learners.learner import Report
from marl.policies.sending import Sent
from marl.policy import Decisions, Policy, Stored
from marl.state import State


class News(NamedTuple):
    frozen: Sequence[tuple[str, Sent]]
    """Players with their lineages, in the order of their ids."""
    changing: Mapping[int, Sent]
    """The present CURRENT_MAIN, and MIXTURE if there is one."""


class Workplace:
    def __init__(self, make: Callable[[Career, Policy | None], Trainee]) -> None:
        self._make, self._main = make, _Changing()
        self._frozen: list[tuple[str, Sent]] = []
        self._changing: Mapping[int, Sent] = {}
        self._player = lru_cache(IN_MEMORY)(lambda player: self._frozen[player - 1][1]())
        self._trainee: Trainee | None = None

    def begin(
        self, news: News | None, career: Career, init: Sent | None, state: State | None
    ) -> State:
        self._hear(news)
        self.close()
        trainee = self._trainee = self._make(career, init() if init else None)
        trainee.join(self)
        if state:
            trainee.restore(state)
        return trainee.state()

    def train(
        self,
        news: News,
        career: Career,
        budget: Budget,
        seconds: float,
        rng: np.random.Generator,
        pending: int,
    ) -> tuple[Report | None, Career, State]:
        assert self._trainee is not None
        self._hear(news)
        self._trainee.career = career
        with running_clock(seconds) as budget.clock:
            self._trainee.start(budget, rng, lambda: False, pending)
        return self._trainee.finish(), career, self._trainee.state()

    def freeze(self, news: News) -> Stored:
        assert self._trainee is not None
        self._hear(news)
        return self._trainee.freeze().stored()

    def close(self) -> None:
        if self._trainee:
            self._trainee.close()

    def frozen(self, *lineages: str) -> Ints:
        wanted = [not lineages or lineage in lineages for lineage, _ in self._frozen]
        return np.flatnonzero(wanted) + 1

    def policy(self, opponent: int) -> Policy:
        if opponent == CURRENT_MAIN:
            return self._main
        return self._changing[opponent]() if opponent < 0 else self._player(opponent)

    def _hear(self, news: News | None) -> None:
        if news:
            self._frozen += news.frozen
            self._changing = news.changing
            self._main.fetch, self._main.fetched = news.changing[CURRENT_MAIN], None


class _Changing:
    """The main learner's policy. Episodes in progress meet each new version, as in the driver."""

    fetch: Sent
    fetched: Policy | None = None

    @property
    def memory_size(self) -> int:
        return self._policy().memory_size

    def act(self, decisions: Decisions, rng: np.random.Generator) -> tuple[Array, Floats]:
        return self._policy().act(decisions, rng)

    def _policy(self) -> Policy:
        if self.fetched is None:
            self.fetched = self.fetch()
        return self.fetched
