"""Compiled rules as a batch, threaded when there is enough work to share."""

import numba
import numpy as np

from envs.arrays import Array
from envs.batch import Batch, Step
from envs.compiled.chance import streams
from envs.compiled.kernels import CRASHED, FINE, RESET, STEP, STEP_AND_RESTART, Kernels
from envs.compiled.rules import Rules
from envs.errors import GameError

# Below this many bytes of state and observations, waking a thread costs more than it saves.
BYTES_PER_THREAD = 16_384


class CompiledBatch(Batch):
    def __init__(
        self, rules: Rules, kernels: Kernels, num_envs: int, seed: int, restart: bool
    ) -> None:
        super().__init__(rules.spec, num_envs, seed, restart)
        self.states = np.zeros((num_envs, rules.state_size), rules.state_dtype)
        self.current = Step.allocate(rules.spec, num_envs)
        self._rules, self._kernels = rules, kernels
        self._mode = STEP_AND_RESTART if restart else STEP
        self.reseed(seed)
        shares = (self.states.nbytes + self.current.observations.nbytes) // BYTES_PER_THREAD
        self._threads = min(shares, num_envs, numba.get_num_threads()) if shares > 1 else 1

    def reseed(self, seed: int) -> None:
        self._chances = streams(seed, self.num_envs)
        # A stream apart, so that the cards dealt don't depend on who asks for random actions.
        self._action_chances = streams(seed, self.num_envs * self.spec.slots, purpose=1)

    def reset(self) -> Step:
        return self._advance(RESET, np.empty(self.action_shape, np.int32))

    def step(self, actions: Array) -> Step:
        return self._advance(self._mode, self._as_actions(actions))

    def random_actions(self) -> Array:
        actions = np.empty(self.action_shape, np.int32)
        arrays = self.current.masks, self._action_chances, actions
        if self._threads > 1:
            self._kernels.sample_threaded(self._threads, *arrays)
        else:
            self._kernels.sample(0, self.num_envs, *arrays)
        return actions

    def scripted_actions(self) -> Array:
        if self._rules.scripted is None:
            return super().scripted_actions()
        actions = np.zeros(self.action_shape, np.int32)
        self._kernels.scripted(self.states, self.current.actors, self._action_chances, actions)
        return actions

    def observe(self, env: int, agent: int) -> Array:
        """Return what an agent sees now, whether or not it is to act, in its space's shape."""
        flat = np.zeros(self.spec.observation_size, self.spec.observation_dtype)
        self._kernels.observe(self.states[env], agent, flat)
        seat = self.spec.agents[agent]
        space = seat.observation_space
        return flat[: seat.observation_size].reshape(space.shape).astype(space.dtype, copy=False)

    def snapshot(self, env: int = 0) -> Array:
        return np.array(self.states[env])

    def live_arrays(self) -> dict[str, Array]:
        now = self.current
        return {
            "states": self.states,
            "chances": self._chances,
            "action_chances": self._action_chances,
            "actors": now.actors,
            "observations": now.observations,
            "masks": now.masks,
        }

    def _advance(self, mode: int, actions: Array) -> Step:
        arguments = mode, self.states, self._chances, actions, self.current
        if self._threads > 1:
            result = self._kernels.advance_threaded(self._threads, *arguments)
        else:
            result = self._kernels.advance(0, self.num_envs, *arguments)
        if result == CRASHED:
            raise GameError(
                f"The rules of {self.spec.name} raised an error in a thread. "
                "Set NUMBA_NUM_THREADS=1 to see it."
            )
        if result != FINE:
            raise self._illegal(self.current, actions, *divmod(result, self.spec.slots))
        return self.current
