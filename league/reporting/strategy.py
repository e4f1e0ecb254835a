"""A player's strategy in a small game, by hand and history, as the game's painter names them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from envs.arrays import Array, Floats
from envs.batch import NOBODY
from envs.compiled.game import CompiledGame
from envs.distinct import Numbering, view_keys
from envs.game import Game, Nodes
from envs.painters.painter import Painter, Situation
from envs.painters.rendering import painter_of
from envs.tree import Tree
from marl.policy import Policy
from marl.solvers.plans import plan_of

MOST_CELLS = 500


class Choice(NamedTuple):
    action: int
    name: str
    probability: float


@dataclass
class Cell:
    """The information sets that share their names, such as a king of either suit."""

    names: dict[int, str]
    """Of the legal actions."""
    plans: list[Floats] = field(default_factory=list)
    """For each set, the chance that the player's own moves lead there and on to each action."""

    @property
    def own_reach(self) -> float:
        return float(np.sum(self.plans) / len(self.plans))

    @property
    def choices(self) -> list[Choice]:
        """Empty where the player's own moves never lead here."""
        weights = np.sum(self.plans, axis=0)
        return [
            Choice(action, name, float(weights[action] / weights.sum()))
            for action, name in self.names.items()
            if weights.any()
        ]


@dataclass
class Row:
    reached: float = 0.0
    """The share of self-play episodes that come to it."""
    cells: dict[str, Cell] = field(default_factory=dict)


@dataclass
class Stage:
    hands: dict[str, int] = field(default_factory=dict)
    """Each with its rank."""
    rows: dict[tuple[str, str], Row] = field(default_factory=dict)
    """By history and agent."""


class Strategy(NamedTuple):
    stages: dict[str, Stage]
    actions: int
    moves: int | None
    """How many first moves of an episode are covered, if not all of them."""


def naming_painter(game: Game) -> Painter | None:
    """Return the game's painter, if the game has hands to show a strategy by."""
    spec = game.spec
    if not (isinstance(game, CompiledGame) and spec.turn_based and spec.perfect_recall):
        return None
    painter = painter_of(game.rules)
    return None if type(painter).situation is Painter.situation else painter


def strategy(game: Game, painter: Painter, tree: Tree, policy: Policy) -> Strategy | None:
    """Read from the plan, so that a mixture, or a player with memory, is shown as it behaves."""
    if len(tree.set_views) > len(tree.view_agents):  # Its recall is not as perfect as declared.
        return None
    plans = np.zeros(tree.view_masks.shape)
    views = np.repeat(tree.set_views, np.diff(tree.set_starts))
    moved = slice(tree.set_starts[0], None)
    plans[views, tree.sequence_actions[moved]] = plan_of(tree, policy)[moved]

    stages: dict[str, Stage] = {}
    cells: set[Situation] = set()
    for moves, level in enumerate(_levels(game, tree, plans)):
        named = [painter.situation(state, tree.view_agents[view]) for view, state, _ in level]
        cells.update(filter(None, named))
        if len(cells) > MOST_CELLS:
            return Strategy(stages, game.spec.mask_size, moves) if stages else None
        for situation, (view, state, reached) in zip(named, level, strict=True):
            if situation is None:
                continue
            agent, stage = int(tree.view_agents[view]), stages.setdefault(situation.stage, Stage())
            row = stage.rows.setdefault((situation.history, game.spec.agent_names[agent]), Row())
            legal = np.flatnonzero(tree.view_masks[view]).tolist()
            names = {action: painter.action_name(state, agent, action) for action in legal}
            row.cells.setdefault(situation.hand, Cell(names)).plans.append(plans[view])
            row.reached += reached
            stage.hands[situation.hand] = situation.rank
    return Strategy(stages, game.spec.mask_size, None) if stages else None


def _levels(game: Game, tree: Tree, plans: Floats) -> Iterator[list[tuple[int, Array, float]]]:
    """Yield the views after 0, 1, ... moves, each with one of its states and its chance."""
    model, numbering = game.model(), Numbering()
    numbering.add(view_keys(tree.view_observations, tree.view_masks, tree.view_agents))
    behaviour = plans / plans.sum(axis=1, keepdims=True).clip(min=1e-300)
    pieces, chances = model.roots(), np.ones(1)
    while True:
        columns = zip(*(piece[:-1] for piece in pieces), strict=True)
        level = Nodes(*map(np.concatenate, columns))
        if not len(live := np.flatnonzero(level.actors[:, 0] != NOBODY)):
            return
        states, masks = level.states[live], level.masks[live, 0]
        keys = view_keys(level.observations[live, 0], masks, level.actors[live, 0])
        views = numbering.find(keys)
        chances = (chances[level.parents] * level.probabilities)[live]
        distinct, firsts = np.unique(views, return_index=True)
        totals = np.bincount(views, chances)[distinct]
        found = zip(distinct.tolist(), states[firsts], totals.tolist(), strict=True)
        yield sorted(found, key=lambda one: one[1].tolist())  # So that low cards come first.
        rows, actions = np.nonzero(masks)
        pieces = model.children(states[rows], actions[:, None])
        chances = chances[rows] * behaviour[views[rows], actions]
