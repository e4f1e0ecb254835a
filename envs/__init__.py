"""What is played: compiled games, and adapters for other libraries' environments."""

from typing import TYPE_CHECKING, Any

import pettingzoo

from envs.batch import NOBODY, Batch, Step
from envs.errors import GameError, UnsupportedError, UserError
from envs.game import Game
from envs.games import GAMES, TURN_BASED
from envs.loading import GameSource, load_game
from envs.spec import Agent, GameSpec

if TYPE_CHECKING:  # They need Numba, which is slow to import, so they wait until they are used.
    from envs.compiled.faces.aec import CompiledAecEnv
    from envs.compiled.faces.parallel import CompiledParallelEnv

__all__ = [
    "NOBODY",
    "Agent",
    "Batch",
    "Game",
    "GameError",
    "GameSpec",
    "Step",
    "UnsupportedError",
    "UserError",
    "aec_env",
    "load_game",
    "make_batch",
    "parallel_env",
]


def make_batch(
    game: GameSource, num_envs: int, seed: int = 0, *, workers: int | None = None, **options: Any
) -> Batch:
    """Return `num_envs` copies of any game, stepped together. Call `reset` first."""
    return load_game(game, **options).batch(num_envs, seed, workers=workers)


def aec_env(game: GameSource, render_mode: str | None = None, **options: Any) -> "CompiledAecEnv":
    """Return any compiled game as a PettingZoo AEC env."""
    from envs.compiled.faces.aec import CompiledAecEnv

    return CompiledAecEnv(game, render_mode, **options)


def parallel_env(
    game: GameSource, render_mode: str | None = None, **options: Any
) -> "CompiledParallelEnv":
    """Return a compiled game in which everyone acts at once as a PettingZoo Parallel env."""
    from envs.compiled.faces.parallel import CompiledParallelEnv

    return CompiledParallelEnv(game, render_mode, **options)


for _name in GAMES:
    pettingzoo.register("aec", f"league/{_name}", aec_env, kwargs={"game": _name})
    if _name not in TURN_BASED:
        pettingzoo.register("parallel", f"league/{_name}", parallel_env, kwargs={"game": _name})
