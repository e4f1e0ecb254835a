"""Envs written in Python as a batch."""

import numpy as np

from envs.adapters.actions import illegal_slots, random_actions
from envs.adapters.failures import play_failure
from envs.adapters.frames import frame_of
from envs.adapters.share import Board, Plan, Share
from envs.arrays import Array
from envs.batch import Batch, Step
from envs.errors import UnsupportedError, UserError, check_range


class AdaptedBatch(Batch):
    def __init__(self, plan: Plan, num_envs: int) -> None:
        super().__init__(plan.spec, num_envs, plan.seed, plan.restart)
        self._plan, self._rng = plan, np.random.default_rng(plan.seed)
        self.current = Step.allocate(plan.spec, num_envs)
        actions = np.zeros(self.action_shape, plan.spec.action_dtype)
        self._board = Board(self.current, actions, np.zeros(num_envs, np.int64))
        self._own = Share(plan, self._board, range(num_envs))
        self._started = False

    def reset(self) -> Step:
        self._own.reset()
        self._started = True
        return self.current

    def step(self, actions: Array) -> Step:
        actions = self._as_actions(actions)
        if not self._started:
            raise UserError("The batch has not started: call reset() before step().")
        illegal = illegal_slots(self.spec, self.current, actions)
        if illegal.any():
            raise self._illegal(self.current, actions, *np.argwhere(illegal)[0].tolist())
        self._board.actions[:] = actions
        self._own.step()
        return self.current

    def random_actions(self) -> Array:
        return random_actions(self.spec, self.current, self._rng)

    def snapshot(self, env: int = 0) -> Array:
        return frame_of(self._own.drivers[env], self.spec.name)

    def close(self) -> None:
        self._own.close()
