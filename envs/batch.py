"""The batch contract: many copies of a game, stepped together as arrays."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Self

import numpy as np

from envs.arrays import Array, Bools, Floats, Ints
from envs.errors import UnsupportedError, UserError, check_range
from envs.spec import GameSpec

NOBODY = -1
MAX_ENVS = 1 << 22
MAX_BATCH_BYTES = 1 << 33


class Step(NamedTuple):
    """The state of N envs with A agents after a step. The next step overwrites these arrays.

    A turn-based game has S = 1 slot, which holds whoever is to move. A simultaneous game has a
    slot for each agent. Observations are flat and padded with zeros to the longest, and so are
    masks, which list each discrete part's choices in turn.

    `actors`, `observations`, `masks` and `alive` look forward: in an env that has just restarted
    they belong to the new episode. The other fields report on the step that was taken.
    """

    actors: Ints
    """(N, S) the agent that must act in each slot, or NOBODY."""
    observations: Array
    """(N, S, D) what each actor sees."""
    masks: Bools
    """(N, S, K) each actor's legal actions."""
    alive: Bools
    """(N, A) agents that are in the episode, acting or waiting."""
    rewards: Floats
    """(N, A) what every agent received, whether or not it acted."""
    terminated: Bools
    """(N, A) agents whose episode has just reached its true end."""
    truncated: Bools
    """(N, A) agents whose episode has just been cut short; never set with `terminated`."""
    final_observations: Array
    """(N, A, D) an agent's last observation, valid only where `truncated`."""
    done: Bools
    """(N,) envs whose episode has just ended for everyone."""

    @classmethod
    def allocate(cls, spec: GameSpec, num_envs: int) -> Self:
        slots, agents = (num_envs, spec.slots), (num_envs, len(spec.agents))
        return cls(
            actors=np.full(slots, NOBODY, np.int32),
            observations=np.zeros((*slots, spec.observation_size), spec.observation_dtype),
            masks=np.zeros((*slots, spec.mask_size), np.bool_),
            alive=np.zeros(agents, np.bool_),
            rewards=np.zeros(agents, np.float32),
            terminated=np.zeros(agents, np.bool_),
            truncated=np.zeros(agents, np.bool_),
            final_observations=np.zeros((*agents, spec.observation_size), spec.observation_dtype),
            done=np.zeros(num_envs, np.bool_),
        )


class Batch(ABC):
    """Envs with a random stream each, so that results don't depend on threads or workers.

    With `restart`, a finished env begins a new episode at once. Without, it idles until `reset`,
    with NOBODY to act and no reward or flag set.
    """

    def __init__(self, spec: GameSpec, num_envs: int, seed: int, restart: bool) -> None:
        views = spec.slots + len(spec.agents)
        env_bytes = views * spec.observation_size * spec.observation_dtype.itemsize
        check_range("num_envs", num_envs, 1, min(MAX_ENVS, MAX_BATCH_BYTES // max(env_bytes, 1)))
        check_range("seed", seed, 0, 2**63 - 1)
        self.spec, self.num_envs, self.restart = spec, num_envs, restart
        self.action_shape = (num_envs, spec.slots, *spec.action_shape)
        self._action_dtype = spec.action_dtype

    @abstractmethod
    def reset(self) -> Step:
        """Begin a new episode in every env. The random streams carry on."""

    @abstractmethod
    def step(self, actions: Array) -> Step:
        """Apply one action per slot; discrete choices count from 0. Empty slots are ignored.

        An illegal action raises a UserError, and no env moves.
        """

    @abstractmethod
    def random_actions(self) -> Array:
        """Return a uniformly random legal action for every slot."""

    def scripted_actions(self) -> Array:
        """Return what the game's scripted player would do in every slot."""
        raise UnsupportedError(f"{self.spec.name} has no scripted player.")

    def snapshot(self, env: int = 0) -> Array:
        """Return a copy of what is needed to draw an env: its state, or its own RGB frame."""
        raise UnsupportedError(f"{self.spec.name} cannot be drawn.")

    def live_arrays(self) -> dict[str, Array]:
        """Return the arrays that hold the whole batch, or none if its envs cannot be copied.

        Writing saved values back into them resumes play in mid-episode.
        """
        return {}

    def close(self) -> None:  # noqa: B027 (most batches hold nothing to release)
        """Release envs and worker processes."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _as_actions(self, actions: Array) -> Array:
        """Return `actions` in the contract's shape and type; a lone slot's axis is optional."""
        given = np.asarray(actions)
        if given.shape != self.action_shape:
            if self.spec.slots > 1 or given.shape != (self.num_envs, *self.spec.action_shape):
                raise UserError(f"Actions must have shape {self.action_shape}, not {given.shape}.")
            given = given.reshape(self.action_shape)
        cast = np.ascontiguousarray(given, self._action_dtype)
        if given.dtype != cast.dtype and self.spec.discrete and not np.array_equal(cast, given):
            raise UserError(f"Actions in {self.spec.name} must be action numbers, from 0 up.")
        return cast

    def _illegal(self, step: Step, actions: Array, env: int, slot: int) -> UserError:
        """Return the error for the illegal action in one slot."""
        if step.actors[env, slot] == NOBODY:
            return UserError("The batch has not started: call reset() before step().")
        agent = self.spec.agent_names[step.actors[env, slot]]
        legal = np.flatnonzero(step.masks[env, slot]).tolist()
        return UserError(
            f"Illegal action {actions[env, slot]} by {agent} in env {env} of {self.spec.name}; "
            f"the legal actions are {legal}."
        )
