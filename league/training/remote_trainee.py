"""A trainee whose learner works on the cluster, beside the main one in the driver.

Each iteration sends back the learner's whole state. So the driver can commit it at any time, and
if the worker is lost, another takes that state and does the unfinished iteration again.
"""

import copy
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, Protocol, cast

import numpy as np

from envs.arrays import Array
from envs.cluster.executor import (
    MAX_LOSSES_IN_A_ROW,
    Executor,
    Remote,
    WorkerHungError,
    WorkerLostError,
)
from envs.errors import GameError
from league.schemes.scheme import Entrant
from league.schemes.win_rates import WinRates
from league.training.budget import Budget
from league.training.curriculum import Curriculum
from league.training.trainee import Career, League, LearnerMaker, Trainee
from league.training.workplace import News, Workplace
from marl.learners.learner import Report
from marl.policies.sending import received, sent
from marl.policy import Policy, Storable
from marl.state import State, part

POLL_SECONDS = 0.5

_log = logging.getLogger(__name__)


class _Reporting(League, Protocol):
    def news(self, executor: Executor) -> News: ...


class _Call(NamedTuple):
    method: str
    arguments: tuple[Any, ...]


class RemoteTrainee(Trainee):
    def __init__(
        self,
        executor: Executor,
        entrant: Entrant,
        curriculum: Curriculum,
        fixed_share: float,
        make_learner: LearnerMaker,
        career: Career,
        init: Policy | None = None,
    ) -> None:
        self._executor, self._spec = executor, curriculum.games[0].spec
        self._make = partial(Trainee, entrant, curriculum, fixed_share, make_learner)
        self._remote: Remote | None = None
        self._halted: Callable[[], bool] = lambda: False
        self._told = 0
        """How many of the frozen players the worker knows of."""
        super().__init__(entrant, curriculum, fixed_share, make_learner, career, init)

    def _begin(self, init: Policy | None = None) -> None:
        self._init = init and sent(init, self._spec, self._executor)
        self._win_rates, self._state = WinRates(self._spec), State()
        self._keep(self._ask("begin", self.career, self._init, None))

    def start(
        self, budget: Budget, rng: np.random.Generator, halted: Callable[[], bool], pending: int
    ) -> None:
        portable = copy.copy(budget)
        del portable.clock
        self._halted = halted
        self._send("train", self.career, portable, budget.clock(), rng, pending)

    def finish(self) -> Report | None:
        """Return None if the run was halted first: the iteration is then dropped."""
        try:
            outcome = self._receive()
        finally:
            self._halted = lambda: False
        if outcome is None:
            return None
        report, self.career, state = outcome
        self._keep(state)
        return report  # type: ignore[no-any-return]

    def freeze(self) -> Storable:
        return received(self._ask("freeze"), self._spec)

    def start_again(self) -> None:
        self.career.generation += 1
        self._begin()

    def state(self) -> State:
        return self._state

    def restore(self, state: Mapping[str, Array]) -> None:
        self._keep(dict(state))
        self._ask("begin", self.career, self._init, self._state)

    def close(self) -> None:
        if self._remote:
            self._remote.start("close")
            with suppress(Exception):  # It is killed next, whatever closing came to.
                self._remote.result(POLL_SECONDS)
        self._drop()

    def _keep(self, state: State) -> None:
        self._state = state
        self._win_rates.restore(part(state, "win_rates"))

    def _drop(self) -> None:
        if self._remote:
            self._remote.stop()
        self._remote, self._told = None, 0

    def _ask(self, method: str, *arguments: Any) -> Any:
        self._send(method, *arguments)
        return self._receive()

    def _send(self, method: str, *arguments: Any) -> None:
        self._call = _Call(method, arguments)
        # Kept for a second try, by when the main learner has moved on.
        self._news = cast(_Reporting, self._league).news(self._executor) if self._state else None
        if self._remote:
            self._tell(self._remote, self._call)

    def _tell(self, remote: Remote, call: _Call) -> None:
        news = self._news and self._news._replace(frozen=self._news.frozen[self._told :])
        self._told += len(news.frozen) if news else 0
        remote.start(call.method, news, *call.arguments)

    def _receive(self) -> Any:
        for _ in range(MAX_LOSSES_IN_A_ROW + 1):
            try:
                remote = self._remote or self._replace()
                while not self._halted():
                    with suppress(WorkerHungError):
                        return remote.result(POLL_SECONDS)
                self._drop()
                return None
            except WorkerLostError as error:
                report = f"The worker of {self.entrant.name} {error}."
                _log.warning("%s Another takes over from its last iteration.", report)
                self._drop()
        raise GameError(f"{report} It was lost {MAX_LOSSES_IN_A_ROW + 1} times in a row.")

    def _replace(self) -> Remote:
        remote = self._remote = self._executor.hire(Workplace, self._make)
        remote.result()
        if self._call.method != "begin":
            self._tell(remote, _Call("begin", (self.career, self._init, self._state)))
            remote.result()
        self._tell(remote, self._call)
        return remote
