"""A batch of an OpenSpiel game whose positions can be searched.

Its envs may be in other processes, so a position is replayed from its episode's seed and moves.
"""

import numpy as np

from envs.adapters.batch import AdaptedBatch
from envs.adapters.openspiel_driver import OpenSpielDriver
from envs.adapters.openspiel_model import OpenSpielModel
from envs.adapters.share import Plan, episode_seed
from envs.arrays import Array, Ints
from envs.batch import Step
from envs.game import Simulator


class SearchableBatch(AdaptedBatch):
    def __init__(self, plan: Plan, num_envs: int, workers: int | None) -> None:
        super().__init__(plan, num_envs, workers)
        self._moves = np.zeros((num_envs, 16), np.int32)
        self._lengths = np.zeros(num_envs, np.int64)
        self._replays: dict[int, tuple[OpenSpielDriver, int, int]] = {}
        """For each env that was asked for: a driver, its episode, and the moves it has made."""

    def reset(self) -> Step:
        self._lengths[:] = 0
        return super().reset()

    def step(self, actions: Array) -> Step:
        step = super().step(actions)
        if self._lengths.max() == self._moves.shape[1]:
            self._moves = np.hstack([self._moves, self._moves])
        self._moves[np.arange(self.num_envs), self._lengths] = self._board.actions[:, 0]
        self._lengths = np.where(step.done, 0, self._lengths + 1)
        return step

    def positions(self, envs: Ints) -> tuple[Simulator, Array]:
        drivers = [self._caught_up(env) for env in envs.tolist()]
        states = np.fromiter((driver.state.clone() for driver in drivers), object, len(drivers))
        return OpenSpielModel(self.spec, drivers[0]), states

    def _caught_up(self, env: int) -> OpenSpielDriver:
        driver, followed, made = self._replays.get(env) or (self._plan.make(False), -1, 0)
        assert isinstance(driver, OpenSpielDriver)
        episode, length = int(self._board.episodes[env]) - 1, int(self._lengths[env])
        if followed != episode:
            driver.reset(episode_seed(self._plan.seed, env, episode))
            made = 0
        for move in self._moves[env, made:length].tolist():
            driver.step({driver.state.current_player(): move})
        self._replays[env] = driver, episode, length
        return driver
