"""Playing whole episodes, and holding every step to what the game's spec declares."""

from typing import Any

import numpy as np

from envs.arrays import Array, Ints
from envs.batch import NOBODY, Step
from envs.compiled.game import CompiledGame
from envs.distinct import view_keys
from envs.errors import GameError
from envs.spec import GameSpec

MAX_STEPS = 20_000
MAX_ENVS, BYTES_AT_ONCE = 256, 1 << 18
FORGETS = "it declares perfect_recall, but {agent} has one observation after different histories"
_HIDES = (
    "it declares perfect_information, but the state holds something, perhaps only a counter, "
    "that {agent} cannot tell from all that it has seen"
)


def failed(spec: GameSpec, fault: str) -> GameError:
    return GameError(f"{spec.name} fails its check: {fault}.")


def require(spec: GameSpec, holds: Any, fault: str) -> None:
    if not holds:
        raise failed(spec, fault)


class Playouts:
    """Random or scripted episodes, played side by side."""

    def __init__(self, game: CompiledGame, episodes: int, seed: int, scripted: bool) -> None:
        self._spec = spec = game.spec
        fitting = BYTES_AT_ONCE // (spec.slots * spec.observation_size) + 1
        self._batch = game.batch(min(episodes, MAX_ENVS, fitting), seed, restart=False)
        self._batch.threads = 1  # Only then does an error in the rules keep its message.
        self._rounds, self._scripted = -(-episodes // self._batch.num_envs), scripted
        self._histories_by_view: dict[int, int] = {}
        self._states_by_history: dict[int, int] = {}

    def check(self) -> None:
        for _ in range(self._rounds):
            self._play_round()

    def _play_round(self) -> None:
        spec, batch = self._spec, self._batch
        step = batch.reset()
        returns, sizes = np.zeros((2, *step.rewards.shape))
        histories = np.zeros(step.rewards.shape, np.uint64)
        for _ in range(MAX_STEPS):
            self._check_views(step)
            if not step.alive.any():
                break
            actions = self._actions(step)
            if spec.perfect_recall or spec.perfect_information:
                self._check_knowledge(step, actions, histories)
            step = batch.step(actions)
            require(spec, np.isfinite(step.rewards).all(), "a reward is not a finite number")
            returns += step.rewards
            sizes += np.abs(step.rewards)
        require(spec, not step.alive.any(), f"an episode did not end in {MAX_STEPS:,} steps")
        uneven = returns[np.abs(returns.sum(axis=1)) > 1e-5 * sizes.sum(axis=1)]
        if spec.setting == "adversarial" and len(uneven):
            raise failed(spec, f"it is adversarial, but returns {uneven[0]} do not sum to zero")

    def _actions(self, step: Step) -> Ints:
        if not self._scripted:
            return self._batch.random_actions()
        before, actions = self._batch.states.tobytes(), self._batch.scripted_actions()
        require(self._spec, self._batch.states.tobytes() == before, "scripted() changes the state")
        legal = (step.masks & (np.arange(self._spec.mask_size) == actions[..., None])).any(axis=2)
        illegal = actions[~legal & (step.actors != NOBODY)]
        if len(illegal):
            raise failed(self._spec, f"scripted() chose the illegal action {illegal[0]}")
        return actions

    def _check_views(self, step: Step) -> None:
        spec, batch = self._spec, self._batch
        # In one env that is in play or has just ended, also ask what the waiting agents see.
        sampled = int(np.argmax(step.alive[:, 0] + 2 * step.done))
        before = batch.states[sampled].tobytes()
        for seat, agent in enumerate(spec.agents):
            acting = step.actors == seat
            masks, choices = step.masks[acting], agent.choices[0]
            require(spec, masks.any(axis=1).all(), f"{agent.name} must act but has no legal action")
            require(spec, not masks[:, choices:].any(), f"{agent.name} is allowed actions it lacks")
            self._check_observations(seat, step.observations[acting])
            self._check_observations(seat, step.final_observations[step.truncated[:, seat], seat])
            self._check_observations(seat, batch.observe(sampled, seat).reshape(1, -1))
        require(spec, batch.states[sampled].tobytes() == before, "observe() changes the state")

    def _check_observations(self, seat: int, observations: Array) -> None:
        agent = self._spec.agents[seat]
        space: Any = agent.observation_space
        seen, beyond = np.split(observations, [agent.observation_size], axis=1)
        require(self._spec, not beyond.any(), f"{agent.name} observes more than its space holds")
        inside = (seen >= space.low.ravel()) & (seen <= space.high.ravel()) & np.isfinite(seen)
        if not inside.all():
            row, at = np.argwhere(~inside)[0]
            fault = f"{agent.name} observes {seen[row, at]} at index {at}, outside its space"
            raise failed(self._spec, fault)

    def _check_knowledge(self, step: Step, actions: Ints, histories: Array) -> None:
        """`histories` holds a key for all that each agent has seen and done, and is updated."""
        spec = self._spec
        envs, slots = np.nonzero(step.actors != NOBODY)
        agents, masks = step.actors[envs, slots], step.masks[envs, slots]
        views = view_keys(step.observations[envs, slots], masks, agents)
        pasts = histories[envs, agents]
        known = view_keys(np.stack([pasts, views], axis=1), masks, agents)
        if spec.perfect_recall:
            self._check_tells(self._histories_by_view, views, pasts, agents, FORGETS)
        if spec.perfect_information:
            states = view_keys(self._batch.states[envs], masks, agents)
            self._check_tells(self._states_by_history, known, states, agents, _HIDES)
        histories[envs, agents] = known + actions[envs, slots].astype(np.uint64)

    def _check_tells(
        self, met: dict[int, int], keys: Array, values: Array, agents: Ints, fault: str
    ) -> None:
        """Require that each key has only ever come with one value."""
        for key, value, agent in zip(keys.tolist(), values.tolist(), agents, strict=True):
            if met.setdefault(key, value) != value:
                raise failed(self._spec, fault.format(agent=self._spec.agent_names[agent]))
