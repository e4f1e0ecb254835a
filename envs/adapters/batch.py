"""Envs written in Python as a batch, stepped in this process, in workers, or in both."""

import logging
import weakref
from itertools import pairwise

import numpy as np

from envs.adapters.actions import first_illegal_slot, random_actions
from envs.adapters.board import clear, mapped_board, shared_file
from envs.adapters.crew import MAX_WORKERS, Crew, helpful_processes, helpful_remote_workers
from envs.adapters.share import Plan, Share
from envs.adapters.worker import RESET, STEP, Worker
from envs.arrays import Array
from envs.batch import Batch, Step
from envs.cluster.executor import Executor, current_executor
from envs.errors import UnsupportedError, UserError, check_range

_log = logging.getLogger(__name__)


class AdaptedBatch(Batch):
    """Given a number of workers, every env is in one, so no crash or hang reaches this process.

    Left to choose, this process steps a share too, since it would otherwise only wait. On a cluster
    the workers are its actors, unless the envs are too quick to repay the messages.
    """

    def __init__(self, plan: Plan, num_envs: int, workers: int | None) -> None:
        super().__init__(plan.spec, num_envs, plan.seed, plan.restart)
        check_range("workers", workers or 0, 0, MAX_WORKERS)
        self._plan, self._rng = plan, np.random.default_rng(plan.seed)
        self._started = False
        self._memory = shared_file()
        self._board = mapped_board(plan.spec, num_envs, self._memory.fileno())
        self.current = self._board.step
        clear(self.current)
        self._crew = Crew(plan, self._board, self._memory.fileno())
        weakref.finalize(self, self._memory.close)
        weakref.finalize(self, self._crew.close)
        executor = current_executor()
        if executor and workers is None:
            workers = helpful_remote_workers(num_envs, plan.step_seconds, executor.cpus) or None
        if plan.render or workers == 0:
            self._own = self._divide(1, keep_one=True)
        elif workers:
            self._own = self._divide(min(workers, num_envs), keep_one=False, executor=executor)
        else:
            processes = helpful_processes(num_envs, plan.step_seconds)
            try:
                self._own = self._divide(processes, keep_one=True)
            except UserError as error:
                if processes == 1:
                    raise
                self._own = self._divide(1, keep_one=True)
                _log.warning("%s All envs run in this process instead.", error)

    @property
    def worker_pids(self) -> list[int]:
        return [one.process.pid for one in self._crew.workers if isinstance(one, Worker)]

    def reset(self) -> Step:
        return self._advance(RESET)

    def step(self, actions: Array) -> Step:
        actions = self._as_actions(actions)
        if not self._started:
            raise UserError("The batch has not started, or has failed: call reset() before step().")
        if (place := first_illegal_slot(self.spec, self.current, actions)) >= 0:
            env, slot = divmod(place, self.spec.slots)
            if self.spec.discrete:
                raise self._illegal(self.current, actions, env, slot)
            agent = self.spec.agents[self.current.actors[env, slot]]
            raise UserError(
                f"Illegal action {actions[env, slot, : agent.action_size]} by {agent.name} in env "
                f"{env} of {self.spec.name}: it is masked, NaN, or outside {agent.action_space}."
            )
        self._board.actions[:] = actions
        return self._advance(STEP)

    def random_actions(self) -> Array:
        return random_actions(self.spec, self.current, self._rng)

    def snapshot(self, env: int = 0) -> Array:
        if not self._plan.render:
            raise UnsupportedError(
                f"Make the batch of {self.spec.name} with render=True to draw it."
            )
        check_range("env", env, 0, len(self._own.drivers) - 1)
        return self._own.frame(env)

    def close(self) -> None:
        self._started = False
        self._crew.close()
        self._memory.close()
        self._own.close()

    def _divide(self, processes: int, keep_one: bool, executor: Executor | None = None) -> Share:
        """Share the envs out evenly, and return this process's share, which may be empty."""
        bounds = [self.num_envs * part // processes for part in range(processes + 1)]
        shares = [range(first, last) for first, last in pairwise(bounds)]
        own = shares.pop(0) if keep_one else range(0)
        try:
            self._crew.hire(shares, executor)
            share = Share(self._plan, self._board, own)
            self._crew.wait_until_ready()
        except BaseException:
            self._crew.close()
            raise
        return share

    def _advance(self, command: bytes) -> Step:
        if self._memory.closed:
            raise UserError("The batch is closed.")
        self._started = False
        self._crew.order(command)
        if self._own.drivers:
            (self._own.reset if command == RESET else self._own.step)()
        self._crew.collect()
        self._started = True
        return self.current
