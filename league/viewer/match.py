"""A match, played one step at a time, as moments that can be drawn in any order."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from envs.arrays import Array, Floats, Ints
from envs.batch import NOBODY, Batch, Step
from envs.errors import UnsupportedError, UserError
from envs.spec import GameSpec
from league.viewer.keeping import Keeper
from marl.policy import Policy, Stochastic, Valuing
from marl.recorder import RecordedSeating
from marl.seating import Seating


@dataclass(frozen=True)
class Seat:
    name: str
    policy: Policy | None
    """None is the human."""


@dataclass(frozen=True)
class Thought:
    """What a policy made of its decision."""

    legal: list[int]
    action: Array
    probabilities: Floats | None
    value: float | None


@dataclass(frozen=True)
class Score:
    """The episodes that were played to their end."""

    episodes: int
    totals: Floats
    """(A,)"""
    wins: Ints
    """(A,)"""

    def adding(self, spec: GameSpec, returns: Floats) -> "Score":
        wins = self.wins.copy()
        if (side := winner(spec, returns)) is not None:
            wins[list(spec.sides[side])] += 1
        return Score(self.episodes + 1, self.totals + returns, wins)


def winner(spec: GameSpec, returns: Floats) -> str | None:
    """Return the side whose mean return beats every other's, if there is one."""
    means = {side: returns[list(agents)].mean() for side, agents in spec.sides.items()}
    best = [side for side, mean in means.items() if mean == max(means.values())]
    return best[0] if len(best) == 1 < len(means) else None


@dataclass(frozen=True)
class Moment:
    episode: int
    step: int
    snapshot: Array | None
    """A compiled game's state, an outside env's own frame, or None if it has none."""
    observations: Array
    """(A, D) what each agent saw when it last had to act."""
    legal: Mapping[int, list[int]]
    """The agents that must act, with their legal actions. Empty once the episode is over."""
    thoughts: Mapping[int, Thought]
    """Of the policies that must act, or that made the last move once the episode is over."""
    returns: Floats
    """(A,) of this episode so far."""
    score: Score
    before: "Moment | None" = None
    """Once the episode is over, the moment at which its last move was chosen."""

    @property
    def done(self) -> bool:
        return self.before is not None

    @property
    def nbytes(self) -> int:
        return self.observations.nbytes + (0 if self.snapshot is None else self.snapshot.nbytes)


class Match:
    """Policies decide as soon as it is their turn, so that a moment shows what they will do."""

    now: Moment

    def __init__(
        self,
        batch: Batch,
        seats: Sequence[Seat],
        seed: int,
        episodes: int | None,
        keeper: Keeper | None = None,
    ) -> None:
        policies = {
            agent: seat.policy for agent, seat in enumerate(seats) if seat.policy is not None
        }
        self.spec, self.episodes = batch.spec, episodes
        self.humans = [agent for agent in range(len(seats)) if agent not in policies]
        # The agents of one policy share a controller, so that it acts for them in one call.
        first = {id(policy): agent for agent, policy in reversed(policies.items())}
        controllers = [first.get(id(seat.policy), NOBODY) for seat in seats]
        shared = {agent: policies[agent] for agent in sorted(first.values())}
        self._seating = Seating(batch, shared, np.array(controllers))
        self._keeper = keeper
        if keeper:
            self._seating = RecordedSeating(self._seating, keeper.recorder)
        self._batch, self._rng = batch, np.random.default_rng(seed)
        self._begin(0, Score(0, np.zeros(len(seats)), np.zeros(len(seats), np.int64)))

    @property
    def last_episode(self) -> bool:
        return self.now.episode + 1 == self.episodes

    @property
    def over(self) -> bool:
        return self.now.done and self.last_episode

    @property
    def waiting_for(self) -> int | None:
        """The human agent that must act now, if any."""
        return next((agent for agent in self.humans if agent in self.now.legal), None)

    def advance(self, human_action: int | None = None) -> Moment:
        """Play one step, or begin the next episode if this one is over."""
        before = self.now
        if before.done:
            return self.next_episode()
        if (human := self.waiting_for) is not None:
            assert human_action is not None
            self._actions[0, 0 if self.spec.turn_based else human] = human_action
        step = self._seating.step(self._actions)
        returns, done = before.returns + step.rewards[0], bool(step.done[0])
        if done and self._keeper:
            self._keeper.end_episode()
        self.now = Moment(
            before.episode,
            before.step + 1,
            *self._look(step, before.observations),
            before.thoughts if done else self._decide(step),
            returns,
            before.score.adding(self.spec, returns) if done else before.score,
            before if done else None,
        )
        return self.now

    def next_episode(self) -> Moment:
        """An episode that is left unfinished does not count."""
        self._begin(self.now.episode + 1, self.now.score)
        return self.now

    def _begin(self, episode: int, score: Score) -> None:
        if self._keeper:
            self._keeper.begin_episode()
        self._seating.memory[:] = 0
        step, agents = self._batch.reset(), len(self.spec.agents)
        unseen = np.zeros((agents, self.spec.observation_size), self.spec.observation_dtype)
        seen = self._look(step, unseen)
        self.now = Moment(episode, 0, *seen, self._decide(step), np.zeros(agents), score)

    def _look(self, step: Step, seen: Array) -> tuple[Array | None, Array, dict[int, list[int]]]:
        seen, legal = seen.copy(), {}
        for slot, agent in enumerate(step.actors[0].tolist()):
            if agent != NOBODY:
                seen[agent] = step.observations[0, slot]
                legal[agent] = np.flatnonzero(step.masks[0, slot]).tolist()
        try:
            return self._batch.snapshot(), seen, legal
        except UnsupportedError:
            return None, seen, legal

    def _decide(self, step: Step) -> dict[int, Thought]:
        """Choose the policies' next actions. With a human playing, no thought is even kept."""
        self._actions = np.zeros(self._batch.action_shape, self.spec.action_dtype)
        thoughts: dict[int, Thought] = {}
        for policy, decisions in self._seating.pending(step):
            chosen, memory = policy.act(decisions, self._rng)
            self._seating.commit(self._actions, decisions, chosen, memory)
            if self.humans:
                continue
            probabilities = None
            if self.spec.discrete and isinstance(policy, Stochastic):
                with suppress(UserError):  # Some policies find only now that they cannot tell.
                    probabilities = policy.probabilities(decisions)
            values = policy.values(decisions) if isinstance(policy, Valuing) else None
            for row, agent in enumerate(decisions.agents.tolist()):
                thoughts[agent] = Thought(
                    np.flatnonzero(decisions.masks[row]).tolist(),
                    np.array(chosen[row]),
                    None if probabilities is None else np.array(probabilities[row]),
                    None if values is None else float(values[row]),
                )
        return thoughts
