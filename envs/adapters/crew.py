"""A batch's worker processes: how many help, and what happens when one is lost."""

import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import cloudpickle
import numpy as np

from envs.adapters.board import Board, clear
from envs.adapters.remote_worker import RemoteWorker
from envs.adapters.share import Plan, episode_seed
from envs.adapters.worker import RESET, START_SECONDS, STEP, Worker
from envs.arrays import Array, Bools, Ints
from envs.batch import NOBODY
from envs.cluster.executor import MAX_LOSSES_IN_A_ROW, Executor, WorkerLostError
from envs.errors import GameError, UnsupportedError, UserError

# Below this much work in each step, waking a process costs more than it saves.
MIN_SHARE_SECONDS = 300e-6
MIN_REMOTE_SHARE_SECONDS = 5e-3
MAX_WORKERS = 256
MIN_PATIENCE_SECONDS = 30.0

_log = logging.getLogger(__name__)


def helpful_processes(num_envs: int, step_seconds: float) -> int:
    """Return how many processes should step envs, this one included."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min(cores or 1, num_envs, int(num_envs * step_seconds / MIN_SHARE_SECONDS)))


def helpful_remote_workers(num_envs: int, step_seconds: float, cpus: int) -> int:
    """Return how many of a cluster's CPUs should step envs: none, if they are quicker here."""
    worth = min(num_envs, MAX_WORKERS, int(num_envs * step_seconds / MIN_REMOTE_SHARE_SECONDS))
    at_home = helpful_processes(num_envs, step_seconds)
    return min(worth, cpus) if worth >= max(2, min(at_home, cpus)) else 0


class _Before(NamedTuple):
    """What is needed to cut an env's episode short, kept where a dying worker cannot write."""

    actors: Ints
    observations: Array
    alive: Bools


class Crew:
    def __init__(self, plan: Plan, board: Board, memory: int) -> None:
        self.workers: list[Worker | RemoteWorker] = []
        self._executor: Executor | None = None
        self._plan, self._board, self._memory = plan, board, memory
        self._pickled_plan = b""
        self._before: _Before | None = None
        self._losses: list[int] = []

    def hire(self, shares: Sequence[range], executor: Executor | None) -> None:
        """Start a worker for each share. They make their envs while this process goes on."""
        self._executor = executor
        try:
            self._pickled_plan = cloudpickle.dumps(self._plan) if shares else b""
        except Exception as error:
            raise UnsupportedError(
                f"The factory of {self._plan.spec.name} cannot be sent to a worker: {error}."
            ) from error
        self._losses = [0] * len(shares)
        self.workers.extend(self._started(envs) for envs in shares)
        for worker in self.workers:
            worker.send(self._pickled_plan)

    def wait_until_ready(self) -> None:
        for worker in self.workers:
            try:
                worker.wait(START_SECONDS + self._patience(worker))
            except WorkerLostError as lost:
                name = self._plan.spec.name
                raise UserError(f"A worker {lost} while making the envs of {name}.") from None

    def order(self, command: bytes) -> None:
        """Set every worker to RESET or STEP. `collect` waits until they have."""
        now = self._board.step
        self._before = None
        if self.workers and command == STEP:
            self._before = _Before(now.actors.copy(), now.observations.copy(), now.alive.copy())
        for index, worker in enumerate(self.workers):
            if worker.busy:  # An error or Ctrl-C cut the last order short.
                with suppress(GameError):
                    self._collect(index)
            self.workers[index].send(command)

    def collect(self) -> None:
        for index in range(len(self.workers)):
            self._collect(index)

    def close(self) -> None:
        for worker in self.workers:
            worker.dismiss()
        while self.workers:
            self.workers.pop().stop()

    def _collect(self, index: int) -> None:
        worker = self.workers[index]
        try:
            worker.wait(self._patience(worker))
        except WorkerLostError as lost:
            self._replace(index, lost)
            return
        if self._losses[index] and self._board.rows(worker.envs).step.done.any():
            self._losses[index] = 0

    def _replace(self, index: int, lost: WorkerLostError) -> None:
        envs = self.workers[index].envs
        while True:
            self.workers[index].stop(grace=0)
            self._report(index, lost)
            clear(self._board.rows(envs).step)
            worker = self.workers[index] = self._started(envs)
            try:
                worker.send(self._pickled_plan)
                worker.wait(START_SECONDS + self._patience(worker))
                if self._plan.restart or self._before is None:
                    worker.send(RESET)
                    worker.wait(self._patience(worker))
                break
            except WorkerLostError as again:
                lost = again
        if self._before is not None:
            self._cut_short(envs, self._before)

    def _report(self, index: int, lost: WorkerLostError) -> None:
        worker, plan = self.workers[index], self._plan
        envs, episodes = worker.envs, self._board.episodes
        seeds = [
            str(episode_seed(plan.seed, env, max(int(episodes[env]) - 1, 0))) for env in envs[:8]
        ]
        report = (
            f"The worker for envs {envs[0]} to {envs[-1]} of {plan.spec.name} {lost}, in the "
            f"episodes with seeds {', '.join(seeds)}{', ...' if len(envs) > len(seeds) else '.'}"
        )
        self._losses[index] += 1
        if self._losses[index] > MAX_LOSSES_IN_A_ROW:
            raise GameError(f"{report} It was lost {self._losses[index]} times in a row.")
        _log.warning("%s It is replaced, and those episodes are cut short.", report)

    def _cut_short(self, envs: range, before: _Before) -> None:
        """Truncate the lost episodes where they stood. An agent that was waiting saw nothing."""
        step = self._board.rows(envs).step
        actors, observations, alive = (array[envs.start : envs.stop] for array in before)
        step.truncated[:], step.done[:] = alive, alive.any(axis=1)
        step.final_observations[:] = 0
        rows, slots = np.nonzero(actors != NOBODY)
        step.final_observations[rows, actors[rows, slots]] = observations[rows, slots]

    def _started(self, envs: range) -> Worker | RemoteWorker:
        if self._executor:
            return RemoteWorker(self._executor, envs, self._board)
        return Worker(envs, len(self._board.episodes), self._memory)

    def _patience(self, worker: Worker | RemoteWorker) -> float:
        return max(MIN_PATIENCE_SECONDS, 20 * len(worker.envs) * self._plan.slowest_seconds)
