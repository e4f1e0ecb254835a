"""Writing down games as they are played."""

from collections.abc import Iterator, Sequence

import numpy as np

from envs.arrays import Array, Floats, Ints
from envs.batch import NOBODY, Step
from envs.errors import UnsupportedError, UserError
from envs.spec import GameSpec
from marl.likelihood import likelihood
from marl.policy import Decisions, Policy
from marl.recordings import Recording, identity_of
from marl.returns import ENDED, OPEN
from marl.seating import Seating

MAX_BYTES = 1 << 30
NONE_YET = -1


class _Table:
    """Named columns that grow together."""

    def __init__(self, **empty: Array) -> None:
        self._columns, self.rows = empty, 0

    def __getitem__(self, name: str) -> Array:
        return self._columns[name][: self.rows]

    def arrays(self) -> dict[str, Array]:
        return {name: self[name] for name in self._columns}

    def extend(self, count: int, **values: Array | float) -> Ints:
        """Add rows, which are zero in the columns left out, and return their numbers."""
        start, end = self.rows, self.rows + count
        for name, column in self._columns.items():
            if len(column) < end:
                roomier = np.zeros((2 * end, *column.shape[1:]), column.dtype)
                roomier[:start] = column[:start]
                self._columns[name] = roomier
            self._columns[name][start:end] = values.get(name, 0)
        self.rows = end  # Last, so that an interrupt leaves whole rows.
        return np.arange(start, end)


class Recorder:
    """Collects the episodes of any number of batches, none of which restarts its envs."""

    def __init__(self, spec: GameSpec, players: Sequence[tuple[str, Policy | None]]) -> None:
        """Each player is a name and a policy, or None for a human."""
        self._spec, self._names = spec, [name for name, _ in players]
        self._policies = [policy for _, policy in players]
        seats, integers, reals = (0, len(spec.agents)), np.zeros(0, np.int32), np.zeros(0, "f4")
        views = np.zeros((0, spec.observation_size), spec.observation_dtype)
        masks = np.zeros((0, spec.mask_size), np.bool_)
        self._episodes = _Table(
            lineups=np.zeros(seats, np.int32), returns=np.zeros(seats), finished=np.zeros(0, bool)
        )
        self._decisions = _Table(
            **dict.fromkeys(("episodes", "steps", "agents", "following"), integers),
            observations=views,
            masks=masks,
            support=masks,
            actions=np.zeros((0, *spec.action_shape), spec.action_dtype),
            log_probabilities=reals,
            rewards=reals,
        )
        self._cuts = _Table(truncated=integers, final_observations=views)

    @property
    def nbytes(self) -> int:
        tables = self._episodes, self._decisions, self._cuts
        return sum(array.nbytes for table in tables for array in table.arrays().values())

    def begin(self, lineups: Ints) -> None:
        """Start an episode in each of a batch's first envs; `lineups` holds player numbers."""
        self._lineups, self._first, self._step = lineups, self._episodes.rows, 0
        self._last = np.full(lineups.shape, NONE_YET)
        self._stated: list[tuple[Ints, Floats, Array]] = []

    def note_choice(self, decisions: Decisions, chosen: Array) -> None:
        """Ask the policy that has just made these decisions how likely its actions were."""
        assert decisions.slots is not None
        envs = decisions.slots // self._spec.slots
        if not len(kept := np.flatnonzero(envs < len(self._lineups))):
            return
        if (policy := self._policies[self._lineups[envs[0], decisions.agents[0]]]) is None:
            return
        try:
            logs, table = likelihood(policy, decisions.rows(kept), chosen[kept])
        except UnsupportedError:
            logs, table = np.full(len(kept), np.nan), None
        if np.isfinite(logs).all():
            support = decisions.masks[kept] if table is None else table > 0
            self._stated.append((decisions.slots[kept], logs, support))
        else:  # It cannot tell, or has just done what it said that it would not.
            self._policies = [None if one is policy else one for one in self._policies]

    def note_actions(self, step: Step, actions: Array) -> None:
        """Keep the decisions of a step, before the batch overwrites them."""
        if self.nbytes > MAX_BYTES:
            raise too_large()
        if not self._step:
            self._episodes.extend(len(self._lineups), lineups=self._lineups)
        envs, slots = np.nonzero(step.actors[: len(self._lineups)] != NOBODY)
        agents, table = step.actors[envs, slots], self._decisions
        rows = table.extend(
            len(envs),
            episodes=self._first + envs,
            steps=self._step,
            agents=agents,
            observations=step.observations[envs, slots],
            masks=step.masks[envs, slots],
            support=step.masks[envs, slots],
            actions=actions[envs, slots],
            log_probabilities=np.nan,
            following=OPEN,
        )
        for places, logs, support in self._stated:
            stated = rows[np.searchsorted(envs * self._spec.slots + slots, places)]
            table["log_probabilities"][stated], table["support"][stated] = logs, support
        before = self._last[envs, agents]
        table["following"][before[before != NONE_YET]] = rows[before != NONE_YET]
        self._last[envs, agents], self._stated = rows, []
        self._step += 1

    def note_outcome(self, step: Step) -> None:
        count, last, acted = len(self._lineups), self._last, self._last != NONE_YET
        self._episodes["returns"][self._first :] += step.rewards[:count]
        self._episodes["finished"][self._first :] |= step.done[:count]
        self._decisions["rewards"][last[acted]] += step.rewards[:count][acted]
        ended, cut = step.terminated[:count] & acted, step.truncated[:count] & acted
        self._decisions["following"][last[ended]] = ENDED
        final = step.final_observations[:count][cut]
        self._cuts.extend(len(final), truncated=last[cut], final_observations=final)
        last[ended | cut] = NONE_YET

    def recording(self) -> Recording:
        """Return a copy of all that has been played, unfinished episodes included."""
        order = np.argsort(self._decisions["episodes"], kind="stable")
        places = np.argsort(order).astype(np.int32)
        arrays = {name: array[order] for name, array in self._decisions.arrays().items()}
        for table in self._episodes, self._cuts:
            arrays |= {name: array.copy() for name, array in table.arrays().items()}
        for links in arrays["following"], arrays["truncated"]:
            links[links >= 0] = places[links[links >= 0]]
        recording = Recording(identity_of(self._spec), self._names, **arrays)
        unknown = np.array([policy is None for policy in self._policies])[recording.played_by]
        recording.log_probabilities[unknown] = np.nan
        recording.support[unknown] = recording.masks[unknown]
        return recording


class RecordedSeating(Seating):
    """Plays as another seating does, and tells a recorder all that happens."""

    def __init__(self, seating: Seating, recorder: Recorder) -> None:
        super().__init__(seating.batch, seating.policies, seating.controllers)
        self._recorder = recorder

    def pending(self, step: Step) -> Iterator[tuple[Policy, Decisions]]:
        self._now = step
        return super().pending(step)

    def commit(self, actions: Array, decisions: Decisions, chosen: Array, memory: Floats) -> None:
        self._recorder.note_choice(decisions, chosen)
        super().commit(actions, decisions, chosen, memory)

    def step(self, actions: Array) -> Step:
        self._recorder.note_actions(self._now, actions)
        step = super().step(actions)
        self._recorder.note_outcome(step)
        return step


def too_large() -> UserError:
    return UserError(
        f"A recording can hold at most {MAX_BYTES >> 20:,} MiB. Record fewer --episodes."
    )
