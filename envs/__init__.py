"""What is played: compiled games, and adapters for other libraries' environments."""

from typing import Any

from envs.batch import NOBODY, Batch, Step
from envs.errors import GameError, UnsupportedError, UserError
from envs.game import Game
from envs.loading import GameSource, load_game
from envs.spec import Agent, GameSpec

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
    "load_game",
    "make_batch",
]


def make_batch(
    game: GameSource, num_envs: int, seed: int = 0, *, workers: int | None = None, **options: Any
) -> Batch:
    """Return `num_envs` copies of any game, stepped together. Call `reset` first."""
    return load_game(game, **options).batch(num_envs, seed, workers=workers)
