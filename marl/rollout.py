"""Collecting a learner's decisions from a batch in which other policies may be playing too."""

from collections.abc import Callable, Mapping
from typing import Protocol, cast, runtime_checkable

import numpy as np

from envs.arrays import Array
from envs.batch import NOBODY, Batch, Step
from envs.compiled.batch import CompiledBatch
from envs.errors import UserError
from envs.spec import GameSpec
from marl.experience import NO_ROW, Choice, Course, Experience, append, credit
from marl.objectives import Objective
from marl.opponents import LEARNER, Blocks, Episodes, Opponents, Sides
from marl.policies.joint import JointView
from marl.policy import Decisions
from marl.seating import Seating
from marl.state import State, copy_into, nested, part

MAX_ROLLOUT_BYTES = 1 << 32
MAX_BLOCKS = 4
ROWS_PER_SEAT = 3
"""Room beyond a rollout's size: a decision carried over, one too many, and a final view."""
SPRINT_SLOTS, SPRINT_MOVES = 128, 64
"""With fewer slots than this, and rollouts this long, Python's calls would be most of the cost."""


class Actor(Protocol):
    @property
    def memory_size(self) -> int: ...

    def choose(self, decisions: Decisions, rng: np.random.Generator) -> Choice: ...


@runtime_checkable
class Sprinter(Protocol):
    """An actor that can play a compiled batch alone, without returning to Python at each step."""

    @property
    def sprints(self) -> bool: ...

    def sprint(
        self, batch: CompiledBatch, course: Course, rng: np.random.Generator
    ) -> tuple[int, int, bool]:
        """Play until an episode or the course ends. Return the moves, rows and any truncation."""


def check_size(spec: GameSpec, size: int, envs: int) -> None:
    """Refuse, before any env is made, a rollout whose observations alone would be too large."""
    view_bytes = spec.observation_size * spec.observation_dtype.itemsize
    _check_bytes((size + ROWS_PER_SEAT * envs * len(spec.agents)) * view_bytes)


def _check_bytes(needed: int) -> None:
    if needed > MAX_ROLLOUT_BYTES:
        raise UserError(
            f"A rollout would take {needed / 2**30:.1f} GiB or more, over the limit of "
            f"{MAX_ROLLOUT_BYTES >> 30} GiB. Lower the learner's rollout or envs."
        )


class Rollout:
    """A decision whose outcome is still open when a rollout ends is carried into the next."""

    def __init__(
        self,
        batch: Batch,
        actor: Actor,
        opponents: Opponents,
        objective: Objective,
        size: int,
        sides: Sides | None = None,
        central: bool = False,
        joint: JointView | None = None,
    ) -> None:
        spec, agents = batch.spec, len(batch.spec.agents)
        self._actor, self._objective, self._size = actor, objective, size
        self._joint, self._slots = joint, spec.slots
        self._seating = Seating(batch, {}, np.full(agents, LEARNER))
        sides = sides or list(spec.sides.values())
        # Each block costs a forward pass a step, which only many envs repay.
        blocks = min(MAX_BLOCKS, max(2, batch.num_envs // 64), max(1, batch.num_envs // len(sides)))
        self._blocks = Blocks(self._seating, opponents, sides, blocks)
        self._latest = np.full((batch.num_envs, agents), NO_ROW, np.int32)
        self._returns = np.zeros((batch.num_envs, agents))
        views = batch.num_envs, agents * central, spec.observation_size
        self._views = np.zeros(views, spec.observation_dtype)
        self._rows = self._allocate(size + ROWS_PER_SEAT * self._latest.size, central)
        self._seating.widen_memory(actor.memory_size)  # Once the size is known to be allowed.
        self._count = 0
        self._step = batch.reset()
        self._fresh = True
        slots = self._step.actors.size
        narrow = slots < SPRINT_SLOTS and size >= SPRINT_MOVES * slots
        plain = objective.as_given and not (central or joint)
        plain = plain and isinstance(batch, CompiledBatch) and batch.restart
        self._sprints = narrow and plain and isinstance(actor, Sprinter) and actor.sprints

    def collect(
        self, rng: np.random.Generator, enough: Callable[[int], bool]
    ) -> tuple[Experience, Episodes, int]:
        """Play until the rollout is full or `enough(steps)`. The next call reuses the arrays."""
        self._carry_over()
        self._blocks.redraw(rng, MAX_BLOCKS if self._fresh else 1)
        self._blocks.begin(np.full(len(self._latest), self._fresh))
        self._fresh, steps, target = False, 0, self._count + self._size
        finished: list[Episodes] = []
        while not steps or (self._count < target and not enough(steps)):
            room = self._sprints and not enough(steps + SPRINT_MOVES * len(self._latest))
            moves = self._sprint(target, rng) if room else 0
            if not moves:
                self._act(rng)
            if not finished or np.count_nonzero(self._step.done):
                finished.append(self._finish_episodes())
            steps += max(moves, 1) * len(self._latest)
        episodes = Episodes(*(np.concatenate(column) for column in zip(*finished, strict=True)))
        return Experience._make(column[: self._count] for column in self._rows), episodes, steps

    @property
    def waiting(self) -> int:
        """How many decisions are still open."""
        return int(np.count_nonzero(self._latest != NO_ROW))

    def _sprint(self, target: int, rng: np.random.Generator) -> int:
        """Do as `_act` does many times over, and return how many; 0 beside any opponent."""
        if self._seating.policies:
            return 0
        batch, actor = cast(CompiledBatch, self._seating.batch), cast(Sprinter, self._actor)
        course = Course(self._rows, self._count, target, SPRINT_MOVES, self._latest, self._returns)
        moves, self._count, cut = actor.sprint(batch, course, rng)
        if cut:
            self._bootstrap(self._step, rng)
        return moves

    def _act(self, rng: np.random.Generator) -> None:
        seating, rows, step = self._seating, self._rows, self._step
        actions = seating.act(step, rng)
        if self._views.size:
            envs, slots = np.nonzero(step.actors != NOBODY)
            self._views[envs, step.actors[envs, slots]] = step.observations[envs, slots]
        decisions = seating.decisions(step, LEARNER, self._actor.memory_size)
        if len(decisions):
            added, choice = self._decide(decisions, rng)
            chosen = choice.actions, choice.memory
            if self._joint:
                chosen = self._joint.split(decisions, *chosen)
            seating.commit(actions, decisions, *chosen)
            if self._views.size:
                rows.all_actions[added] = actions[rows.envs[added]]
        step = self._step = seating.batch.step(actions)
        paid = self._objective.rewards(step, self._returns)
        if credit(paid, step, self._latest, rows.rewards, rows.following, self._returns):
            self._bootstrap(step, rng)
        seating.forget(step)
        if self._views.size:
            self._views[step.terminated | step.truncated | step.done[:, None]] = 0

    def _decide(self, decisions: Decisions, rng: np.random.Generator) -> tuple[slice, Choice]:
        """Ask the actor, and add a row for each of its decisions."""
        decisions = self._joint.merge(decisions) if self._joint else decisions
        assert decisions.slots is not None
        choice, rows = self._actor.choose(decisions, rng), self._rows
        seen = decisions.observations, decisions.masks, decisions.agents, decisions.memory
        append(rows, self._count, (*seen, decisions.slots), choice, self._slots, self._latest)
        added = slice(self._count, self._count + len(choice.actions))
        if self._views.size:
            rows.all_observations[added] = self._views[rows.envs[added]]
        self._count = added.stop
        return added, choice

    def _bootstrap(self, step: Step, rng: np.random.Generator) -> None:
        """Give each truncated agent one more row, which lends the value of its final view."""
        if self._views.size:
            self._views[step.truncated] = step.final_observations[step.truncated]
        ours = self._seating.controllers == LEARNER if self._joint else self._latest != NO_ROW
        envs, agents = np.nonzero(step.truncated & ours)
        memory = self._seating.memory[envs, agents, : self._actor.memory_size]
        masks = np.ones((len(envs), step.masks.shape[2]), np.bool_)
        slots = envs * self._slots + agents % self._slots
        views = step.final_observations[envs, agents]
        final = Decisions(views, masks, agents.astype(np.int32), memory, None, slots)
        previous = self._latest[envs, agents]
        added, _ = self._decide(final, rng)
        self._rows.all_actions[added] = self._rows.all_actions[previous[previous != NO_ROW]]
        self._latest[envs, agents] = NO_ROW

    def _finish_episodes(self) -> Episodes:
        envs = np.flatnonzero(self._step.done)
        episodes = Episodes(
            self._blocks.playing[envs], self._blocks.sides[envs], self._returns[envs]
        )
        self._returns[envs] = 0
        self._blocks.begin(self._step.done)
        return episodes

    def _carry_over(self) -> None:
        waiting = self._latest != NO_ROW
        kept = self._latest[waiting]
        for column in self._rows:
            if column.size:
                column[: len(kept)] = column.take(kept, axis=0)
        self._latest[waiting], self._count = np.arange(len(kept)), len(kept)

    def _allocate(self, capacity: int, central: bool) -> Experience:
        spec = self._joint.spec if self._joint else self._seating.batch.spec
        layouts = Experience(
            observations=np.empty(spec.observation_size, spec.observation_dtype),
            masks=np.empty(spec.mask_size, np.bool_),
            agents=np.empty((), np.int32),
            memory=np.empty(self._actor.memory_size, np.float32),
            envs=np.empty((), np.int32),
            actions=np.empty(spec.action_shape, spec.action_dtype),
            log_probabilities=np.empty((), np.float32),
            values=np.empty((), np.float32),
            rewards=np.empty((), np.float32),
            following=np.empty((), np.int32),
            all_observations=self._views[0],
            all_actions=np.empty((spec.slots * central, *spec.action_shape), spec.action_dtype),
        )
        _check_bytes(capacity * sum(layout.nbytes for layout in layouts))
        return Experience._make(np.zeros((capacity, *one.shape), one.dtype) for one in layouts)

    def _live_arrays(self) -> State:
        own: State = {
            "latest": self._latest,
            "returns": self._returns,
            "views": self._views,
            "controllers": self._seating.controllers,
            "drawn": self._blocks.drawn,
            "playing": self._blocks.playing,
        }
        carried = {name: rows[: self._count] for name, rows in self._rows._asdict().items()}
        return nested(own=own, carried=carried, batch=self._seating.batch.live_arrays())

    def state(self) -> State:
        """Return play in progress. Where the envs cannot be copied, episodes restart instead."""
        if self._fresh or not self._seating.batch.live_arrays():
            return {}
        self._carry_over()
        return self._live_arrays() | {"memory": self._seating.memory}

    def restore(self, state: Mapping[str, Array]) -> None:
        if state:
            self._fresh, self._count = False, len(part(state, "carried")["agents"])
            copy_into(self._live_arrays(), state)
            self._seating.memory = state["memory"].copy()
            self._blocks.load()
