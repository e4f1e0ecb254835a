"""A game's dynamics written out in full, for the methods that are given a model."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from gymnasium import spaces
from scipy.sparse import csr_array

from envs.adapters.transition_table import transition_table
from envs.arrays import Array, Bools, Floats, Ints
from envs.batch import NOBODY
from envs.distinct import Numbering, view_keys
from envs.errors import UnsupportedError, UserError
from envs.game import Game, Nodes
from envs.loading import GameSource, load_game
from envs.spec import GameSpec
from marl.policies.table import TablePolicy
from marl.policy import Decisions, Policy, Stochastic
from marl.tabular.table import basic_needs, unmet
from marl.view_memory import ViewMemory

MAX_OUTCOMES = {True: 1_000_000, False: 100_000}
"""By whether the game is compiled."""


def model_needs(spec: GameSpec) -> dict[str, bool]:
    alone = len(spec.agents) == 1
    listed = alone and isinstance(spec.agents[0].observation_space, spaces.Discrete)
    duel = len(spec.agents) == 2 and spec.turn_based and spec.setting == "adversarial"
    return basic_needs(spec) | {
        "one agent, or two in a zero-sum game of turns": alone or duel,
        "a transition table or perfect information": listed or spec.perfect_information,
    }


@dataclass(frozen=True)
class Mdp:
    """S states with K actions each; the pair s, a is row s K + a of a sparse matrix.

    Rewards and values are the first agent's. In a zero-sum game the second agent minimises them.
    """

    views: Decisions
    """What the agent to act sees in each state."""
    starts: Floats
    """(S,) the chance that an episode begins in each."""
    rewards: Floats
    """(S, K) expected rewards."""
    transitions: csr_array
    """(S K, S) the chance of going on to each state. What a row lacks of 1 ends the episode."""
    endings: csr_array
    """(S K, S) the chance of ending the episode in each state, where the env names that state."""

    @staticmethod
    def of(game: GameSource) -> "Mdp":
        """A Gymnasium env keeps its own state numbers. Time limits are left out."""
        loaded = load_game(game)
        if objection := unmet(model_needs(spec := loaded.spec)):
            raise UnsupportedError(f"{spec.name} cannot be written out: that needs {objection}.")
        return _explored(loaded) if spec.perfect_information else _listed(loaded)

    @property
    def masks(self) -> Bools:
        return self.views.masks

    def action_values(self, values: Floats, discount: float) -> Floats:
        """q(s, a) = r(s, a) + γ Σ p(s' | s, a) v(s')"""
        ahead = (self.transitions @ values).reshape(self.rewards.shape)
        return np.asarray(self.rewards + discount * ahead)

    def probabilities(self, policy: Policy | Floats) -> Floats:
        """Return a policy as its (S, K) table, which may also be given as it is."""
        if isinstance(policy, np.ndarray):
            table = policy.astype(np.float64)
        elif isinstance(policy, Stochastic) and not policy.memory_size:
            table = policy.probabilities(self.views).astype(np.float64)
        else:
            raise UnsupportedError("A model needs a memoryless policy with known probabilities.")
        if table.shape != self.masks.shape:
            raise UserError(f"A policy must have shape {self.masks.shape}, not {table.shape}.")
        totals = table.sum(axis=1, keepdims=True)
        if not np.allclose(totals, 1, atol=1e-4) or table.min() < 0 or table[~self.masks].any():
            raise UserError("Each row of a policy must share 1 among the state's legal actions.")
        return np.asarray(table / totals)

    def policy(self, probabilities: Floats) -> TablePolicy:
        """Return an (S, K) table as a policy that can play the game."""
        table, dtype = self.probabilities(probabilities), self.views.observations.dtype
        return TablePolicy(_keys(self.views), table.astype(np.float32), dtype, recalls=False)

    def states_of(self, decisions: Decisions) -> Ints:
        """Return each view's state, or -1."""
        numbering = Numbering()
        numbering.add(_keys(self.views))
        seen = decisions.observations.astype(self.views.observations.dtype, copy=False)
        return numbering.find(_keys(replace(decisions, observations=seen)))

    def averaging(self, probabilities: Floats) -> csr_array:
        """Return the (S, S K) matrix that averages each state's pairs under a policy."""
        pairs = np.arange(probabilities.size)
        return csr_array((probabilities.ravel(), (pairs // probabilities.shape[1], pairs)))

    def against(self, opponent: Policy | Floats, seat: int) -> "Mdp":
        """Fix the agent numbered `seat`: whatever it picks, it plays as `opponent` does."""
        fixed = np.repeat(self.views.agents == seat, self.masks.shape[1])
        if not fixed.any():
            raise UserError(f"The game has no agent numbered {seat}.")
        pairs, averages = np.arange(len(fixed)), self.averaging(self.probabilities(opponent))
        played = csr_array((1.0 * fixed, (pairs, pairs // self.masks.shape[1]))) @ averages
        mixing = played + csr_array((1.0 * ~fixed, (pairs, pairs)))
        rewards = (mixing @ self.rewards.ravel()).reshape(self.rewards.shape)
        return Mdp(
            self.views, self.starts, rewards, mixing @ self.transitions, mixing @ self.endings
        )


def _keys(views: Decisions) -> Array:
    return view_keys(views.observations, views.masks, views.agents)


def _assembled(views: Decisions, starts: Floats, outcomes: Floats) -> Mdp:
    """`outcomes` is laid out as in a TransitionTable, with a next state of -1 for none."""
    states, actions, chances, after, rewards, ended = outcomes.T
    shape = views.masks.size, len(views)
    pairs = (states * views.masks.shape[1] + actions).astype(np.int64)
    going_on, ending = (
        csr_array((chances[kept], (pairs[kept], after[kept].astype(np.int64))), shape)
        for kept in (ended == 0, (ended != 0) & (after >= 0))
    )
    expected = np.bincount(pairs, chances * rewards, shape[0]).reshape(views.masks.shape)
    return Mdp(views, starts, np.asarray(expected, np.float64), going_on, ending)


def _listed(game: Game) -> Mdp:
    outcomes, masks, starts = transition_table(game)
    one_hot, agents = np.eye(len(masks), dtype=game.spec.observation_dtype), np.zeros(len(masks))
    views = Decisions(
        one_hot, masks, agents.astype(np.int32), np.empty((len(masks), 0), np.float32)
    )
    return _assembled(views, starts, outcomes)


def _explored(game: Game) -> Mdp:
    """Walk the game's model breadth first. Positions that look the same are one state."""
    model, known, count = game.model(), ViewMemory(game.spec), 0
    frontier: list[tuple[Array, Ints]] = []

    def outcomes_of(pieces: Iterable[Nodes], states: Ints, actions: Ints) -> Iterable[Floats]:
        nonlocal count
        for nodes in pieces:
            if (count := count + len(nodes.parents)) > (most := MAX_OUTCOMES[game.compiled]):
                raise UnsupportedError(
                    f"{game.spec.name} is too large to write out: it has over {most:,} transitions."
                )
            live, before = np.flatnonzero(nodes.actors[:, 0] != NOBODY), len(known)
            after, seen = np.full(len(nodes.parents), -1), (nodes.observations, nodes.masks)
            after[live] = known.rows_of(seen[0][live, 0], seen[1][live, 0], nodes.actors[live, 0])
            numbers, firsts = np.unique(after, return_index=True)
            if (new := numbers >= before).any():
                frontier.append((nodes.states[firsts[new]], numbers[new]))
            pair = states[nodes.parents], actions[nodes.parents]
            yield np.c_[*pair, nodes.probabilities, after, nodes.rewards[:, 0], after < 0]

    nothing = np.zeros(1, np.int64)
    roots, outcomes = np.concatenate([*outcomes_of(model.roots(), nothing, nothing)]), []
    while frontier:
        positions, states = frontier.pop(0)
        rows, actions = np.nonzero(known["masks"][states])
        children = model.children(positions[rows], actions[:, None].astype(np.int32))
        outcomes += [*outcomes_of(children, states[rows], actions)]
    _, _, chances, firsts, _, _ = roots[roots[:, 3] >= 0].T
    starts = np.asarray(np.bincount(firsts.astype(np.int64), chances, len(known)), np.float64)
    return _assembled(known.decisions(np.arange(len(known))), starts, np.concatenate(outcomes))
