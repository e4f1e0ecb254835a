"""Each promise that a compiled game makes, and the check of it."""

import io
import warnings
from collections.abc import Mapping
from contextlib import redirect_stdout
from functools import partial
from typing import Any, get_args

import numpy as np
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test

from envs.compiled.faces.aec import CompiledAecEnv
from envs.compiled.faces.parallel import CompiledParallelEnv
from envs.compiled.game import CompiledGame
from envs.conformance.playouts import FORGETS, Playouts, failed, require
from envs.errors import GameError, UnsupportedError
from envs.loading import GameSource, load_game
from envs.spec import GameSpec, Setting
from envs.tree import build_tree

MAX_TREE_NODES = 1_000_000
CYCLES = 50


def run_checks(source: GameSource, options: Mapping[str, Any], episodes: int, seed: int) -> None:
    game = load_game(source, **options)
    if not isinstance(game, CompiledGame):
        raise UnsupportedError(
            f"{game.spec.name} is not a compiled game. Check it with pettingzoo.test instead."
        )
    _check_spec(game.spec)
    Playouts(game, episodes, seed, scripted=False).check()
    if game.rules.scripted is not None:
        Playouts(game, episodes, seed, scripted=True).check()
    _check_repeatable(game, seed)
    _check_tree(game)
    _check_pettingzoo(game)
    _check_painter(game, seed)


def _check_spec(spec: GameSpec) -> None:
    settings = get_args(Setting)
    require(spec, spec.setting in settings, f"its setting must be one of {settings}")
    named = len(spec.action_names) in (0, spec.mask_size)
    require(spec, named, f"it has {spec.mask_size} actions, but {len(spec.action_names)} names")
    hidden = spec.perfect_information and spec.slots > 1
    require(spec, not hidden, "it declares perfect_information, but agents act at the same time")
    for agent in spec.agents:
        first = next(other for other in spec.agents if other.role == agent.role)
        alike = (
            agent.observation_space == first.observation_space and agent.choices == first.choices
        )
        require(spec, alike, f"{first.name} and {agent.name} share a role, but not their spaces")


def _check_repeatable(game: CompiledGame, seed: int) -> None:
    alone, shared = game.batch(31, seed), game.batch(31, seed)
    alone.threads, shared.threads = 1, 3
    alone.reset()
    shared.reset()
    for _ in range(CYCLES):
        pairs = zip((alone.states, *alone.current), (shared.states, *shared.current), strict=True)
        require(
            game.spec,
            all(np.array_equal(one, other, equal_nan=True) for one, other in pairs),
            "one seed gave two results. Draw only from `chance`, and keep all else in `state`",
        )
        alone.step(alone.random_actions())
        shared.step(shared.random_actions())


def _check_tree(game: CompiledGame) -> None:
    """Building the tree of a small game also plays the lines that random play never finds."""
    spec = game.spec
    try:
        tree = build_tree(game, MAX_TREE_NODES)
    except UnsupportedError:
        return
    if spec.perfect_recall:
        merged = tree.view_agents[np.bincount(tree.set_views) > 1]
        if len(merged):
            raise failed(spec, FORGETS.format(agent=spec.agent_names[merged[0]]))
    if spec.setting == "adversarial":
        payoffs = tree.leaf_payoffs
        balanced = np.abs(payoffs.sum(axis=0)) <= 1e-4 * np.abs(payoffs).max(initial=0)
        require(spec, balanced.all(), "it is adversarial, but some returns do not sum to zero")


def _check_pettingzoo(game: CompiledGame) -> None:
    aec, parallel = partial(CompiledAecEnv, game), partial(CompiledParallelEnv, game)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
            api_test(aec(), CYCLES)
            seed_test(aec, CYCLES)
            if not game.spec.turn_based:
                parallel_api_test(parallel(), CYCLES)
                if game.rules.legal is None:  # This test pays no heed to masks.
                    parallel_seed_test(parallel, CYCLES)
    except AssertionError as error:
        raise GameError(f"{game.spec.name} fails PettingZoo's tests: {error}") from error


def _check_painter(game: CompiledGame, seed: int) -> None:
    if game.rules.painter is None:
        return
    from envs.painters.rendering import painter_of  # Imports pygame.

    batch = game.batch(1, seed, restart=False)
    batch.reset()
    opening = batch.snapshot()
    while not batch.step(batch.random_actions()).done[0]:
        pass
    drawn = False
    for state in opening, batch.snapshot():
        state.flags.writeable = False
        for view in None, 0, len(game.spec.agents) - 1:
            try:
                picture = painter_of(game.rules).picture(state, view, height=120)
            except Exception as error:
                raise GameError(f"The painter of {game.spec.name} raised {error!r}.") from error
            drawn |= bool((picture != picture[0, 0]).any())
    require(game.spec, drawn, "its painter draws nothing")
