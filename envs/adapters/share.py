"""The envs that one process steps, each writing its own row of a batch's arrays."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np

from envs.adapters.board import Board, clear
from envs.adapters.containment import close_alone, drawing_off_screen, printing_to_stderr
from envs.adapters.driver import AgentId, Driver, Maker, Turn
from envs.adapters.failures import BrokenContractError, loading_failure, play_failure
from envs.adapters.frames import frame_of
from envs.adapters.seats import ListedSeats, OpenSeats, Seat
from envs.arrays import Array, Ints
from envs.batch import Step
from envs.errors import UnsupportedError
from envs.spec import GameSpec

MAX_EMPTY_EPISODES = 100


@dataclass(frozen=True)
class Plan:
    """All that a process needs to make and step any of a batch's envs."""

    spec: GameSpec
    make: Maker
    agent_ids: tuple[AgentId, ...] | None
    """The env's own id for each of the spec's agents, or None if it makes them up as it goes."""
    step_seconds: float
    """How long a usual step took, which decides how many workers help."""
    slowest_seconds: float
    """How long the slowest step or reset took, which decides when a worker counts as hung."""
    seed: int = 0
    restart: bool = True
    render: bool = False


def episode_seed(seed: int, env: int, episode: int) -> int:
    """Return a seed of 31 bits, which every library accepts."""
    return int(np.random.SeedSequence(seed, spawn_key=(env, episode)).generate_state(1)[0]) >> 1


def checked_reward(agent: AgentId, reward: Any) -> float:
    try:
        value = float(reward.item() if isinstance(reward, np.ndarray) else reward)
    except (TypeError, ValueError):
        value = math.nan
    if not abs(value) < 3e38:  # The largest float32, and false for NaN.
        shown = repr(reward).replace("nan", "NaN")
        raise BrokenContractError(f"the reward of {agent} is {shown}, not a finite number")
    return value


def checked_turn(turn: Turn) -> Turn:
    if turn.alive and not turn.views:
        raise BrokenContractError("agents are alive, but none of them has an observation")
    return turn


class Share:
    def __init__(self, plan: Plan, board: Board, envs: range) -> None:
        spec, ids = plan.spec, plan.agent_ids
        seats = OpenSeats(spec) if ids is None else ListedSeats(spec, ids)
        self._plan, self._board = plan, board.rows(envs)
        self._screen = drawing_off_screen if plan.render else nullcontext
        try:
            with printing_to_stderr(), self._screen():
                self.drivers = [plan.make(plan.render) for _ in envs]
        except Exception as error:
            raise loading_failure(spec.name, error) from error
        self._copies = [
            _Copy(plan, driver, seats, board, env)
            for env, driver in zip(envs, self.drivers, strict=True)
        ]

    def reset(self) -> None:
        self._advance(None)

    def step(self) -> None:
        actions = self._board.actions
        self._advance(actions.tolist() if self._plan.spec.discrete else actions)

    def replay(self, history: Sequence[Array], ages: Ints) -> None:
        """Begin each env's latest episode again and play its last `age` actions. Skip age -1."""
        clear(self._board.step)
        discrete = self._plan.spec.discrete
        with printing_to_stderr():
            for row in np.flatnonzero(ages >= 0).tolist():
                copy, own = self._copies[row], self._board.rows(range(row, row + 1))
                own.episodes[0] -= 1
                try:
                    copy.reset()
                    for actions in history[len(history) - ages[row] :]:
                        clear(own.step)
                        copy.step(actions[row].tolist() if discrete else actions[row])
                except Exception as error:
                    name = self._plan.spec.name
                    raise play_failure(name, copy.seed, copy.steps, error) from error

    def frame(self, row: int) -> Array:
        name, copy = self._plan.spec.name, self._copies[row]
        try:
            return frame_of(self.drivers[row], name)
        except UnsupportedError:
            raise
        except Exception as error:
            raise play_failure(name, copy.seed, copy.steps, error) from error

    def close(self) -> None:
        with printing_to_stderr():
            while self.drivers:
                close_alone(self.drivers.pop())

    def _advance(self, actions: Any) -> None:
        clear(self._board.step)
        with printing_to_stderr(), self._screen():
            for row, copy in enumerate(self._copies):
                try:
                    if actions is None:
                        copy.reset()
                    else:
                        copy.step(actions[row])
                except Exception as error:
                    name = self._plan.spec.name
                    raise play_failure(name, copy.seed, copy.steps, error) from error


class _Copy:
    """One env, and its row of each array, which arrives cleared."""

    def __init__(
        self, plan: Plan, driver: Driver, seats: ListedSeats | OpenSeats, board: Board, env: int
    ) -> None:
        self._plan, self._driver, self._seats, self._env = plan, driver, seats, env
        self._episodes, self._done = board.episodes, board.step.done
        self._row = Step(*(array[env] for array in board.step))
        self._seated: dict[AgentId, Seat] = {}
        self._acting: list[tuple[AgentId, int, Seat]] = []
        self.seed = self.steps = 0

    def reset(self) -> None:
        # An episode in which nobody gets to act has no step on which to report its end.
        for _ in range(MAX_EMPTY_EPISODES):
            self.seed = episode_seed(self._plan.seed, self._env, int(self._episodes[self._env]))
            self._episodes[self._env] += 1
            self.steps, self._seated = 0, {}
            turn = checked_turn(self._driver.reset(self.seed))
            if turn.alive:
                self._seat(turn)
                self._show(turn)
                return
        raise BrokenContractError(f"no agent could act after any of {MAX_EMPTY_EPISODES} resets")

    def step(self, actions: Any) -> None:
        if not self._acting:
            return
        self.steps += 1
        chosen = {
            agent: seat.codec.read_action(actions[slot]) for agent, slot, seat in self._acting
        }
        turn = checked_turn(self._driver.step(chosen))
        self._seat(turn)  # Before any seat is freed, so that none changes hands within a step.
        self._report(turn)
        if turn.alive:
            self._show(turn)
            return
        self._done[self._env], self._acting = True, []
        if self._plan.restart:
            self.reset()

    def _seat(self, turn: Turn) -> None:
        for agent in turn.alive:
            if agent not in self._seated:
                self._seated[agent] = self._seats.take(agent, self._driver, self._seated)

    def _report(self, turn: Turn) -> None:
        row, seated = self._row, self._seated
        for agent, reward in turn.rewards.items():
            if agent in seated:
                row.rewards[seated[agent].number] = checked_reward(agent, reward)
        for agent in turn.terminated:
            row.terminated[seated.pop(agent).number] = True
        for agent, observation in turn.truncated.items():
            number, codec = seated.pop(agent)
            row.truncated[number] = True
            row.final_observations[number] = 0
            if observation is not None:
                codec.write_observation(observation, row.final_observations[number])

    def _show(self, turn: Turn) -> None:
        row, self._acting = self._row, []
        for seat in self._seated.values():
            row.alive[seat.number] = True
        for agent, (observation, info) in turn.views.items():
            seat = self._seated[agent]
            slot = 0 if self._driver.turn_based else seat.number
            row.actors[slot] = seat.number
            seat.codec.write_view(observation, info, row.observations[slot], row.masks[slot])
            self._acting.append((agent, slot, seat))
