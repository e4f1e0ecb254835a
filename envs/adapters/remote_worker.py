"""A worker on a cluster: the driver's handle on it, and its own side.

Only actions and their results travel. The driver keeps the actions of the episodes in progress,
so that a lost worker's successor can play them again and go on as if nothing had happened.
"""

import logging
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from envs.adapters.board import Board, mapped_board, shared_file
from envs.adapters.share import Share
from envs.adapters.worker import CLOSING_SECONDS, RESET, START_SECONDS, STEP, unpickled_plan
from envs.arrays import Array, Ints
from envs.cluster.executor import Executor, Remote, WorkerLostError
from envs.errors import GameError, UserError

MAX_REPLAYED_STEPS = 100_000
LOSSES_REPLAYED = 2
"""In one step. An env that kills or hangs its worker may do so in every replay."""

_log = logging.getLogger(__name__)


class RemoteWorker:
    """It takes the messages of a `Worker`, and fills in the same rows of the board."""

    def __init__(self, executor: Executor, envs: range, board: Board) -> None:
        self.envs, self.busy = envs, False
        self._executor, self._rows, self._num_envs = executor, board.rows(envs), len(board.episodes)
        self._remote: Remote
        self._plan = self._order = b""
        self._history: deque[Array] = deque(maxlen=MAX_REPLAYED_STEPS)
        self._ages = np.zeros(len(envs), np.int64)
        """How many of the last actions belong to each env's episode."""

    def send(self, message: bytes) -> None:
        self.busy, self._order = True, message
        if message == STEP:
            self._actions = self._rows.actions.copy()
            self._remote.start("step", self._actions)
        elif message == RESET:
            self._remote.start("reset")
        else:
            self._hire(message)
            self._plan = message

    def wait(self, patience: float) -> None:
        try:
            reply = self._reply(patience)
        except (GameError, UserError):
            self.busy = False
            raise
        self.busy = False
        if reply is None:
            return
        step = self._rows.step
        for array, sent in zip((*step, self._rows.episodes), reply, strict=True):
            if sent is not None:
                array[:] = sent
        if self._order == STEP:
            self._history.append(self._actions)
        going_on = (self._order == STEP) & ~step.done & step.alive.any(axis=1)
        self._ages = (self._ages + 1) * going_on
        for _ in range(len(self._history) - int(self._ages.max())):
            self._history.popleft()

    def dismiss(self) -> None:
        if self._plan:
            self._remote.start("close")

    def stop(self, grace: float = CLOSING_SECONDS) -> None:
        if self._plan:
            if grace:
                with suppress(Exception):  # It is killed next, whatever closing came to.
                    self._remote.result(grace)
            self._remote.stop()

    def _reply(self, patience: float) -> list[Array | None] | None:
        for losses in range(LOSSES_REPLAYED + 1):
            try:
                if losses and not self._take_over(patience):
                    break
                return self._remote.result(patience)  # type: ignore[no-any-return]
            except WorkerLostError as error:  # A node that loses power looks like a hang at first.
                lost = error
                _log.warning("The worker for envs %d to %d %s.", self.envs[0], self.envs[-1], lost)
        raise lost

    def _take_over(self, patience: float) -> bool:
        """Give the order to a new worker, unless it cannot bring the envs to where they were."""
        self._remote.stop()
        self._hire(self._plan)
        if self._order == self._plan:
            return True
        self._remote.result(START_SECONDS + patience)
        if self._order == STEP:
            step = self._rows.step
            if self._ages.max() > len(self._history):
                return False
            ages = np.where(step.alive.any(axis=1), self._ages, -1)
            self._remote.start("replay", list(self._history), ages)
            seen = self._remote.result(patience * (1 + len(self._history) / 10))
            if not all(map(np.array_equal, seen, (step.actors, step.observations, step.masks))):
                return False
        self.send(self._order)
        return True

    def _hire(self, plan: bytes) -> None:
        arguments = plan, self._num_envs, self.envs, self._rows.episodes
        self._remote = self._executor.hire(_Envs, *arguments)


class _Envs:
    def __init__(self, pickled_plan: bytes, num_envs: int, envs: range, episodes: Ints) -> None:
        plan = unpickled_plan(pickled_plan)
        with shared_file() as memory:  # Rows that are never touched take no memory.
            board = mapped_board(plan.spec, num_envs, memory.fileno())
        self._rows, self._share = board.rows(envs), Share(plan, board, envs)
        self._rows.episodes[:] = episodes

    def reset(self) -> list[Array | None]:
        self._share.reset()
        return self._report()

    def step(self, actions: Array) -> list[Array | None]:
        self._rows.actions[:] = actions
        self._share.step()
        return self._report()

    def replay(self, history: Sequence[Array], ages: Ints) -> tuple[Array, ...]:
        """Return what the envs then show. An env whose age is -1 was idle."""
        with suppress(GameError):  # An env that is not repeatable may refuse the old actions.
            self._share.replay(history, ages)
            return self._rows.step.actors, self._rows.step.observations, self._rows.step.masks
        return (np.empty(0),)

    def close(self) -> None:
        self._share.close()

    def _report(self) -> list[Array | None]:
        step = self._rows.step
        unused = None if step.truncated.any() else step.final_observations
        return [None if array is unused else array for array in (*step, self._rows.episodes)]
