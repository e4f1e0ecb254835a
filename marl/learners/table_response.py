"""A best response learned from sampled play, for games whose histories come up again and again.

Against a fixed policy, an agent's histories form a tree-shaped Markov decision process. Counts
estimate its transitions and rewards, and backward induction solves the estimate.
"""

from collections.abc import Callable

import numpy as np

from envs.arrays import Array, Floats, Ints
from envs.distinct import Numbering, view_keys
from envs.game import Game
from envs.jit import kernel
from envs.memory_views import row
from marl.learners.learner import Report
from marl.opponents import LEARNER
from marl.policies.table import TablePolicy, history_keys
from marl.policy import Policy
from marl.sampling import sample
from marl.seating import Seating

MAX_ENTRIES = 1 << 23
EXPLORATION = 0.25
START = -1


@kernel
def _count(rows: Ints, actions: Ints, tries: Floats, visits: Floats) -> None:
    for at in range(len(rows)):
        tries[rows[at], actions[at]] += 1
        visits[rows[at]] += 1


@kernel
def _pay(rewards: Floats, agents: Ints, rows: Ints, actions: Ints, earned: Floats) -> None:
    for env in range(len(rows)):
        if rows[env] != START:
            earned[rows[env], actions[env]] += rewards[env, agents[env]]


@kernel
def _solve(
    parents: Ints, tries: Floats, earned: Floats, visits: Floats, masks: Array, behaviour: Floats
) -> Ints:
    """Return each row's best action, and fill in the behaviour that explores around it."""
    choices, totals, best = tries.shape[1], earned.copy(), np.zeros(len(parents), np.int32)
    for at in range(len(parents) - 1, -1, -1):
        mask, value, legal, untried = row(masks, at, choices), -np.inf, 0, 0
        for action in range(choices):
            legal += mask[action]
            untried += mask[action] & (tries[at, action] == 0)
            if tries[at, action] and totals[at, action] > value * tries[at, action]:
                best[at], value = action, totals[at, action] / tries[at, action]
        for action in range(choices):
            favoured = (tries[at, action] == 0) / untried if untried else action == best[at]
            behaviour[at, action] = mask[action] * (
                EXPLORATION / legal + (1 - EXPLORATION) * favoured
            )
        if parents[at, 0] != START:
            totals[parents[at, 0], parents[at, 1]] += visits[at] * value
    return best


class TableResponse:
    """Learns each agent's response alone, taking the seats in turn, env by env."""

    def __init__(self, game: Game, opponent: Policy, seed: int, workers: int | None) -> None:
        spec, envs = game.spec, 8192 if game.compiled else 256
        self._agents = np.arange(envs) % len(spec.agents)
        others = self._agents[:, None] != np.arange(len(spec.agents))
        batch = game.batch(envs, seed, restart=False, workers=workers)
        self._seating = Seating(batch, {1: opponent}, np.where(others, 1, LEARNER))
        self._histories = Numbering()
        # Untouched pages of these arrays take no memory.
        shape = MAX_ENTRIES // spec.mask_size, spec.mask_size
        self._tries, self._earned = np.zeros(shape), np.zeros(shape)
        self._masks, self._behaviour = np.zeros(shape, np.bool_), np.zeros(shape, np.float32)
        self._visits, self._parents = np.zeros(shape[0]), np.zeros((shape[0], 2), np.int32)
        self._best = np.zeros(0, np.int32)
        self.full = False

    def iterate(
        self, progress: float, rng: np.random.Generator, enough: Callable[[int], bool]
    ) -> Report:
        """Play an episode in each env. `novelty` is the share of decisions never met before."""
        seating, known = self._seating, len(self._histories)
        step, steps, decided = seating.batch.reset(), 0, 0
        last_rows = np.full(len(self._agents), START, np.int32)
        last_actions = np.zeros(len(self._agents), np.int32)
        while step.alive.any():
            actions, decisions = seating.act(step, rng), seating.decisions(step, LEARNER, 0)
            self.full = len(self._histories) + len(decisions) > len(self._visits)
            if self.full:
                break
            assert decisions.slots is not None
            envs = decisions.slots // seating.batch.spec.slots
            views = view_keys(decisions.observations, decisions.masks, decisions.agents)
            rows, new = self._histories.add(
                history_keys(views, last_rows[envs], last_actions[envs])
            )
            self._masks[rows[new]] = self._behaviour[rows[new]] = decisions.masks[new]
            self._parents[rows[new]] = np.c_[last_rows[envs[new]], last_actions[envs[new]]]
            chosen = sample(self._behaviour, rng, rows)
            _count(rows, chosen, self._tries, self._visits)
            last_rows[envs], last_actions[envs] = rows, chosen
            seating.commit(actions, decisions, chosen, decisions.memory)
            steps, decided = steps + int(step.alive.any(axis=1).sum()), decided + len(rows)
            step = seating.step(actions)
            _pay(step.rewards, self._agents, last_rows, last_actions, self._earned)
        columns: tuple[Array, ...] = (
            self._parents,
            self._tries,
            self._earned,
            self._visits,
            self._masks,
            self._behaviour,
        )
        self._best = _solve(*(column[: len(self._histories)] for column in columns))
        return Report(
            steps, len(last_rows), {"novelty": (len(self._histories) - known) / max(decided, 1)}
        )

    def freeze(self) -> TablePolicy:
        spec = self._seating.batch.spec
        table = np.zeros((len(self._best), spec.mask_size), np.float32)
        table[np.arange(len(table)), self._best] = 1
        return TablePolicy(self._histories.keys.copy(), table, spec.observation_dtype, recalls=True)

    def close(self) -> None:
        self._seating.batch.close()
