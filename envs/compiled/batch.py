"""Compiled rules as a batch, threaded when there is enough work to share."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

import numba
import numpy as np

from envs.arrays import Array
from envs.batch import MAX_BATCH_BYTES, Batch, Step
from envs.compiled.addresses import Reins, address_of
from envs.compiled.chance import streams
from envs.compiled.failures import explained, fault, no_legal_action
from envs.compiled.kernels import Kernels
from envs.compiled.random_actions import sample_kernel
from envs.compiled.rules import Rules
from envs.compiled.stepping import FINE, RESET, STEP, STEP_AND_RESTART
from envs.compiled.threads import advance_in_threads, sample_in_threads
from envs.errors import UserError, check_range

# Below this many bytes of state and observations, waking a thread costs more than it saves.
BYTES_PER_THREAD = 32_768

T = TypeVar("T")


class CompiledBatch(Batch):
    def __init__(
        self, rules: Rules, kernels: Kernels, num_envs: int, seed: int, restart: bool
    ) -> None:
        super().__init__(rules.spec, num_envs, seed, restart)
        state_bytes = rules.state_size * np.dtype(rules.state_dtype).itemsize
        env_bytes = state_bytes + sum(array.nbytes for array in Step.allocate(rules.spec, 1))
        check_range("num_envs", num_envs, 1, MAX_BATCH_BYTES // env_bytes)
        self.states = np.zeros((num_envs, rules.state_size), rules.state_dtype)
        self.current = Step.allocate(rules.spec, num_envs)
        self.rules, self.kernels = rules, kernels
        self._mode = STEP_AND_RESTART if restart else STEP
        self._sample = sample_kernel(self.spec.mask_size)
        self._started = np.zeros(1, np.bool_)  # An array, so that it is saved with the others.
        self._chances = np.empty((num_envs, 1), np.uint64)
        # A stream apart, so that the cards dealt don't depend on who asks for random actions.
        self._action_chances = np.empty((num_envs * self.spec.slots, 1), np.uint64)
        self.reseed(seed)
        shares = (self.states.nbytes + self.current.observations.nbytes) // BYTES_PER_THREAD
        self.threads = min(shares, num_envs, numba.get_num_threads()) if shares > 1 else 1
        """How many parts the envs are shared out in, which changes no result."""

    def reseed(self, seed: int) -> None:
        check_range("seed", seed, 0, 2**63 - 1)
        self._chances[:] = streams(seed, len(self._chances))
        self._action_chances[:] = streams(seed, len(self._action_chances), purpose=1)

    def reset(self) -> Step:
        self._advance(RESET, np.empty(self.action_shape, np.int32))
        self._started[0] = True
        return self.current

    def step(self, actions: Array) -> Step:
        self._require_start("step")
        self._advance(self._mode, self._as_actions(actions))
        return self.current

    def drive(self, loop: Callable[..., tuple[int, T]], *arguments: Any) -> T:
        """Run a kernel that takes `Reins`, and returns its last step's result and its own."""
        self._require_start("drive")
        actions = np.zeros(self.action_shape, np.int32)
        arrays = self.states, self._chances, actions, self.current
        result, own = self._run(loop, Reins(self._advance_address, self._mode, *arrays), *arguments)
        self._check(result, actions)
        return cast(T, own)

    def random_actions(self) -> Array:
        self._require_start("random_actions")
        actions = np.empty(self.action_shape, np.int32)
        arrays = self.current.masks, self._action_chances, actions
        if self.threads > 1:
            sample_in_threads(self._sample_address, self.threads, *arrays)
        else:
            self._sample(0, actions.size, *arrays)
        return actions

    def scripted_actions(self) -> Array:
        if self.rules.scripted is None:
            return super().scripted_actions()
        self._require_start("scripted_actions")
        actions = np.zeros(self.action_shape, np.int32)
        arrays = self.states, self.current.actors, self._action_chances, actions
        self._run(self.kernels.scripted, *arrays)
        return actions

    def observe(self, env: int, agent: int) -> Array:
        """Return what an agent sees now, whether or not it is to act, in its space's shape."""
        check_range("agent", agent, 0, len(self.spec.agents) - 1)
        flat = np.zeros(self.spec.observation_size, self.spec.observation_dtype)
        self._run(self.kernels.observe, self.states[env], agent, flat)
        seat = self.spec.agents[agent]
        space = seat.observation_space
        return flat[: seat.observation_size].reshape(space.shape).astype(space.dtype, copy=False)

    def snapshot(self, env: int = 0) -> Array:
        return np.array(self.states[env])

    def live_arrays(self) -> dict[str, Array]:
        now = self.current
        return {
            "started": self._started,
            "states": self.states,
            "chances": self._chances,
            "action_chances": self._action_chances,
            "actors": now.actors,
            "alive": now.alive,
            "observations": now.observations,
            "masks": now.masks,
        }

    def _require_start(self, call: str) -> None:
        if not self._started[0]:
            raise UserError(f"The batch has not started: call reset() before {call}().")

    def _advance(self, mode: int, actions: Array) -> None:
        arguments = mode, self.states, self._chances, actions, self.current
        if self.threads > 1:
            result = advance_in_threads(self._advance_address, self.threads, *arguments)
        else:
            result = self._run(self.kernels.advance, 0, self.num_envs, *arguments)
        self._check(result, actions)

    def _check(self, result: int, actions: Array) -> None:
        if result >= 0:
            env, slot = divmod(result, self.spec.slots)
            if not self.current.masks[env, slot].any():
                raise no_legal_action(self.spec, self.current.actors[env, slot])
            raise self._illegal(self.current, actions, env, slot)
        if result != FINE:
            self._started[0] = False
            raise fault(self.spec, result)

    def _run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except Exception as error:
            self._started[0] = False  # Some envs may have moved, and others not.
            raise explained(self.spec, error) from error

    @cached_property
    def _advance_address(self) -> int:
        arrays = self.states, self._chances, self.current.actors, self.current
        return int(self._run(address_of, self.kernels.advance, 0, 0, RESET, *arrays))

    @cached_property
    def _sample_address(self) -> int:
        arrays = self.current.masks, self._action_chances, self.current.actors
        return address_of(self._sample, 0, 0, *arrays)
