"""The transition table that Gymnasium's toy-text envs publish as `P`."""

from contextlib import closing
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces

from envs.adapters.coding import MASK
from envs.adapters.containment import printing_to_stderr
from envs.adapters.game import AdaptedGame
from envs.arrays import Bools, Floats
from envs.errors import UnsupportedError
from envs.game import Game

_ALTERING = gymnasium.ObservationWrapper, gymnasium.ActionWrapper, gymnasium.RewardWrapper
SAMPLED_STARTS = 1000


class TransitionTable(NamedTuple):
    """States and actions count from 0."""

    outcomes: Floats
    """(M, 6) state, action, probability, next state, reward, terminated."""
    masks: Bools
    """(S, K)"""
    starts: Floats
    """(S,) the chance of beginning in each state; sampled, if the env does not say."""


def transition_table(game: Game) -> TransitionTable:
    name, seen = game.spec.name, game.spec.agents[0].observation_space
    acts = game.spec.agents[0].action_space
    numbered = isinstance(seen, spaces.Discrete) and isinstance(acts, spaces.Discrete)
    if not (isinstance(game, AdaptedGame) and numbered):
        raise UnsupportedError(f"{name} has no transition table: its spaces must be Discrete.")
    with printing_to_stderr(), closing(game.plan.make()) as driver:
        layer = driver.env
        while isinstance(layer, gymnasium.Wrapper) and not isinstance(layer, _ALTERING):
            layer = layer.env
        if isinstance(layer, _ALTERING):
            raise UnsupportedError(f"No transition table describes what {name}'s wrappers change.")
        if not hasattr(layer, "P"):
            raise UnsupportedError(f"{name} has no transition table: its env must list one as P.")
        try:
            return _read(driver.env, _members(seen), _members(acts))
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise UnsupportedError(
                f"The transition table of {name} cannot be read ({error}). P[state][action] must "
                "list (probability, next state, reward, terminated), and an env that masks "
                "actions needs action_mask(state)."
            ) from error


def _members(space: Any) -> range:
    return range(int(space.start), int(space.start + space.n))


def _read(env: Any, states: range, actions: range) -> TransitionTable:
    core, masks = env.unwrapped, np.ones((len(states), len(actions)), np.bool_)
    if MASK in env.reset(seed=0)[1]:
        masks[:] = [core.action_mask(state) for state in states]
    outcomes = np.array(
        [
            (row, column, chance, states.index(int(after)), reward, ended)
            for row, column in np.argwhere(masks).tolist()
            for chance, after, reward, ended in core.P[states[row]][actions[column]]
        ],
        np.float64,
    )
    totals = np.zeros(masks.shape)
    np.add.at(totals, tuple(outcomes[:, :2].T.astype(int)), outcomes[:, 2])
    if not (np.allclose(totals, masks, atol=1e-6) and np.isfinite(outcomes).all()):
        raise ValueError("an action's probabilities do not sum to 1, or a reward is not finite")
    starts = getattr(core, "initial_state_distrib", None)
    if starts is None:
        firsts = [states.index(int(env.reset(seed=seed)[0])) for seed in range(SAMPLED_STARTS)]
        starts = np.bincount(firsts, minlength=len(states)) / SAMPLED_STARTS
    return TransitionTable(outcomes, masks, np.array(starts, np.float64))
