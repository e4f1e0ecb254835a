"""What the AEC and the Parallel form of a compiled game have in common."""

import operator
import secrets
import warnings
from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium import spaces

from envs.arrays import Array
from envs.compiled.game import CompiledGame
from envs.errors import UnsupportedError, UserError, unknown
from envs.loading import GameSource, load_game

RENDER_MODES = "human", "rgb_array"
MOVES_PER_SECOND = 2


class Face:
    """One env of a batch, with agents known by name. It can be copied or pickled in mid-episode.

    As in PettingZoo's own games, an observation comes in a dictionary with its `action_mask` if
    the game has turns or illegal actions, and is otherwise a plain array.
    """

    _renderer: Any

    def __init__(self, game: GameSource, render_mode: str | None = None, **options: Any) -> None:
        self._source = game, options
        self._open()
        spec = self._spec
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise unknown("render_mode", str(render_mode), RENDER_MODES)
        self.render_mode = render_mode
        self.metadata = {
            "name": spec.name,
            "render_modes": list(RENDER_MODES),
            "render_fps": spec.steps_per_second or MOVES_PER_SECOND,
            "is_parallelizable": not spec.turn_based,
        }
        self.possible_agents = list(spec.agent_names)
        self.agents: list[str] = []
        self._masked = spec.turn_based or self._rules.legal is not None
        # Each agent gets spaces of its own, since a space holds a random generator.
        self.action_spaces = {agent.name: deepcopy(agent.action_space) for agent in spec.agents}
        self.observation_spaces: dict[str, spaces.Space[Any]] = {}
        for agent in spec.agents:
            seen, mask = deepcopy(agent.observation_space), spaces.Box(0, 1, agent.choices, np.int8)
            masked = spaces.Dict({"observation": seen, "action_mask": mask})
            self.observation_spaces[agent.name] = masked if self._masked else seen
        together = spaces.Tuple(agent.observation_space for agent in spec.agents)
        self.state_space = spaces.flatten_space(together)
        self._started = False
        self._actions = np.zeros(self._batch.action_shape, np.int32)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def state(self) -> Array:
        """Return every agent's observation, laid flat and end to end, as the mpe2 games do."""
        self._require_start("state")
        seats = range(len(self.possible_agents))
        return np.concatenate([self._batch.observe(0, seat).ravel() for seat in seats])

    def render(self) -> Array | None:
        if self.render_mode is None:
            warnings.warn("render() draws nothing, as the env has no render_mode.", stacklevel=2)
            return None
        self._require_start("render")
        if self._renderer is None:
            from envs.painters.rendering import Renderer  # Imports pygame.

            self._renderer = Renderer(self._rules, self.render_mode)
        frame: Array | None = self._renderer.render(self._batch.snapshot())
        return frame

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()
            self._renderer = None

    def __getstate__(self) -> dict[str, Any]:
        opened = "_rules", "_spec", "_batch", "_renderer", "_slots"
        kept = {name: value for name, value in vars(self).items() if name not in opened}
        return kept | {"arrays": self._batch.live_arrays()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        arrays = state.pop("arrays")
        vars(self).update(state)
        self._open()
        for name, array in self._batch.live_arrays().items():
            array[:] = arrays[name]

    def _open(self) -> None:
        source, options = self._source
        game = load_game(source, **options)
        if not isinstance(game, CompiledGame):
            raise UnsupportedError(
                f"{game.spec.name} is not a compiled game. Make it with its own library, as in "
                "pettingzoo.make('aec', id), or step it as arrays with envs.make_batch."
            )
        self._rules, self._spec = game.rules, game.spec
        self._batch = game.batch(1, secrets.randbits(63), restart=False)
        self._renderer = None
        # Where the batch writes each agent's observation and mask, when that agent is to act.
        self._slots: list[tuple[Array, Array]] = []
        for seat, agent in enumerate(game.spec.agents):
            slot, step = 0 if game.spec.turn_based else seat, self._batch.current
            flat = step.observations[0, slot, : agent.observation_size]
            mask = step.masks[0, slot, : agent.choices[0]].view(np.int8)
            self._slots.append((flat.reshape(agent.observation_space.shape), mask))

    def _begin(self, seed: int | None) -> None:
        if seed is not None:
            self._batch.reseed(seed)
        self._batch.reset()
        self._started, self.agents = True, self.possible_agents.copy()
        if self.render_mode == "human":
            self.render()

    def _play(self) -> tuple[dict[str, float], bool, bool]:
        """Play the chosen actions. Return the rewards, and whether play terminated or truncated."""
        step = self._batch.step(self._actions)
        if self.render_mode == "human":
            self.render()
        rewards = dict(zip(self.possible_agents, step.rewards.tolist()[0], strict=True))
        return rewards, step.terminated.item(0), step.truncated.item(0)

    def _choose(self, seat: int, action: Any) -> None:
        """Note an agent's action for the next `_play`, or refuse it and change nothing."""
        mask = self._slots[seat][1]
        try:
            number = operator.index(action)
        except TypeError:
            number = -1
        if not (0 <= number < len(mask) and mask[number]):
            raise UserError(
                f"Illegal action {action!r} by {self.possible_agents[seat]} in {self._spec.name}; "
                f"the legal actions are {np.flatnonzero(mask).tolist()}."
            )
        self._actions[0, 0 if self._spec.turn_based else seat] = number

    def _observation(self, seat: int, acting: bool) -> Any:
        written, mask = self._slots[seat]
        dtype = self._spec.agents[seat].observation_space.dtype
        seen = written.astype(dtype) if acting else self._batch.observe(0, seat)
        if not self._masked:
            return seen
        legal = mask.copy() if acting else np.zeros(len(mask), np.int8)
        return {"observation": seen, "action_mask": legal}

    def _require_start(self, call: str) -> None:
        if not self._started:
            raise UserError(f"The env has not started: call reset() before {call}().")

    def _not_playing(self) -> UserError:
        reason = "episode is over" if self._started else "env has not started"
        return UserError(f"The {reason}: call reset() before step().")
