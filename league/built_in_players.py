"""The players that need no training."""

from collections.abc import Callable
from functools import partial

from envs.errors import check_range
from envs.game import Game
from envs.names import split_options
from envs.options import checked_options
from envs.tree import build_tree
from marl.policies.fixed import ScriptedPolicy, UniformPolicy
from marl.policies.search import RolloutSearchPolicy
from marl.policy import Storable
from marl.search.fitness import simulator_of
from marl.solvers.cfr import solve
from marl.solvers.plans import table_policy


def _random(_: Game) -> Storable:
    return UniformPolicy()


def _scripted(game: Game) -> Storable:
    with game.batch(1, workers=0) as batch:
        batch.reset()
        batch.scripted_actions()  # Refuses now, rather than in mid-match, if there is no script.
    return ScriptedPolicy()


def _cfr(game: Game, target: float = 1e-4, iterations: int = 2000) -> Storable:
    check_range("target", target, 0, 1e9)
    check_range("iterations", iterations, 1, 10**7)
    tree = build_tree(game)
    return table_policy(tree, solve(tree, target, iterations))


def _mcts(game: Game, simulations: int = 1000, exploration: float = 1.4) -> Storable:
    simulator_of(game)  # Refuses now, rather than in mid-match.
    return RolloutSearchPolicy(game.spec, simulations, exploration)


BUILT_IN: dict[str, Callable[..., Storable]] = {
    "random": _random,
    "scripted": _scripted,
    "cfr": _cfr,
    "mcts": _mcts,
}


def built_in_policy(text: str, game: Game) -> Storable:
    name, options = split_options(text)
    factory = partial(BUILT_IN[name], game)
    factory.__annotations__ = BUILT_IN[name].__annotations__
    return factory(**checked_options(factory, options))
