"""Translating between an agent's own spaces and a batch's flat rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from envs.adapters.failures import BrokenContractError
from envs.arrays import Array, Bools
from envs.errors import UnsupportedError
from envs.spec import Agent

MAX_OBSERVATION_SIZE = 1 << 24
MAX_CHOICES = 1 << 20
MASK, OBSERVATION = "action_mask", "observation"
_ACTION_SPACES = spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary, spaces.Box


def checked_agent(name: str, observations: Any, actions: Any) -> Agent:
    """Return an agent with these spaces, less any mask, or refuse spaces that no policy fits."""
    if not _has_fixed_size(observations):
        raise UnsupportedError(
            f"{name} observes {observations}, which is not a Gymnasium space of a fixed size."
        )
    if not isinstance(actions, _ACTION_SPACES):
        raise UnsupportedError(
            f"{name} acts in {actions}, which is not Discrete, MultiDiscrete, MultiBinary or Box."
        )
    if isinstance(observations, spaces.Dict):
        parts = [(key, part) for key, part in observations.items() if key != MASK]
        if parts:
            observations = parts[0][1] if _is_wrapped(observations) else spaces.Dict(parts)
    agent = Agent(name, name, observations, actions)
    if not 0 < agent.observation_size <= MAX_OBSERVATION_SIZE:
        raise UnsupportedError(
            f"{name} observes {observations}, which is {agent.observation_size:,} numbers when "
            f"flat; it must be from 1 to {MAX_OBSERVATION_SIZE:,}."
        )
    if not 0 < max(sum(agent.choices), agent.action_size) <= MAX_CHOICES:
        raise UnsupportedError(f"{name} acts in {actions}; the limit is {MAX_CHOICES:,} choices.")
    return agent


class Codec:
    """Writes what one agent sees into zeroed rows, and reads its action from a row."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self._size, self._choices = agent.observation_size, sum(agent.choices)
        self._part_starts = np.cumsum([0, *agent.choices[:-1]])
        self._is_array = isinstance(agent.observation_space, spaces.Box | spaces.MultiBinary)
        space = agent.action_space
        self._first_choice = int(space.start) if isinstance(space, spaces.Discrete) else None

    def write_view(self, observation: Any, info: Any, row: Array, mask_row: Bools) -> None:
        self.write_observation(observation, row)
        if not self._choices:
            return
        if isinstance(observation, dict) and MASK in observation:
            mask = observation[MASK]
        else:
            mask = info.get(MASK) if isinstance(info, dict) else None
        if mask is None:
            mask_row[: self._choices] = True
        else:
            self._write_mask(mask, mask_row[: self._choices])

    def write_observation(self, observation: Any, row: Array) -> None:
        if isinstance(observation, dict) and _is_wrapped(observation):
            observation = observation[OBSERVATION]
        space = self.agent.observation_space
        try:
            values = np.asarray(observation) if self._is_array else _flat(space, observation)
            # Reshaping the row, not the values, spares a copy of a transposed picture.
            row[: self._size].reshape(values.shape)[...] = values
            if observation is None:
                raise ValueError("it is None")
        except (ValueError, TypeError, LookupError) as error:
            raise BrokenContractError(
                f"the observation of {self.agent.name} does not fit {space} ({error})"
            ) from error
        written = row if row.dtype.kind == "f" else values
        # On a short row, searching the flags' bytes is several times quicker than `all`.
        if values.dtype.kind in "fO" and 0 in np.isfinite(written).tobytes():
            raise BrokenContractError(f"the observation of {self.agent.name} holds NaN or infinity")

    def read_action(self, action: Any) -> Any:
        """Return a slot's action, a number or a padded vector, as a member of the agent's space."""
        if self._first_choice is not None:
            return self._first_choice + (action if isinstance(action, int) else int(action[0]))
        space: Any = self.agent.action_space
        values = action[: self.agent.action_size].reshape(space.shape)
        if isinstance(space, spaces.Box):
            whole = not np.issubdtype(space.dtype, np.floating)
            values = np.clip(np.rint(values) if whole else values, space.low, space.high)
        elif isinstance(space, spaces.MultiDiscrete):
            values = values + space.start
        return np.array(values, space.dtype)

    def _write_mask(self, mask: Any, row: Bools) -> None:
        name, space = self.agent.name, self.agent.action_space
        values = _joined(mask)
        if isinstance(space, spaces.MultiBinary) and 2 * len(values) == len(row):
            # Gymnasium's form: 0 or 1 forces a bit, and 2 leaves it free.
            values = np.stack([values != 1, values != 0], axis=1).ravel()
        if len(values) != len(row):
            raise BrokenContractError(
                f"the action mask of {name} has {len(values)} entries, but {space} needs {len(row)}"
            )
        row[:] = values
        if len(self._part_starts) == 1:
            playable = np.count_nonzero(row) > 0
        else:
            playable = np.logical_or.reduceat(row, self._part_starts).all()
        if not playable:
            raise BrokenContractError(f"{name} must act, but its action mask allows no action")


def _is_wrapped(parts: Mapping[str, Any]) -> bool:
    """Whether a dict holds nothing but the real observation, and perhaps a mask."""
    keys = parts.keys()
    return OBSERVATION in keys and len(keys) == 1 + (MASK in keys)


def _has_fixed_size(space: Any) -> bool:
    try:
        return isinstance(space, spaces.Space) and space.is_np_flattenable
    except NotImplementedError:  # A space of the user's own making.
        return False


def _flat(space: spaces.Space[Any], value: Any) -> Array:
    if isinstance(space, spaces.Discrete) and not 0 <= value - space.start < space.n:
        raise ValueError(f"it is {value}")  # Flattening would count a low value from the end.
    return np.asarray(spaces.flatten(space, value))


def _joined(mask: Any) -> Array:
    """A MultiDiscrete's mask is a tuple with an array for each part, nested like its shape."""
    if isinstance(mask, tuple | list) and mask and not np.isscalar(mask[0]):
        return np.concatenate([_joined(part) for part in mask])
    return np.asarray(mask).ravel()
