"""Draw docs/images/GAME.png for the named built-in games, or for all, and one of the viewer."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from envs.compiled.game import CompiledGame
from envs.games import GAMES
from envs.loading import load_game
from envs.painters.rendering import painter_of
from league.viewer import Seat, watch
from marl.policies.fixed import UniformPolicy

FOLDER = Path(__file__).parent / "images"
HEIGHT, EPISODES = 300, 5
SEED, VIEWER_SEED = 1, 11


def telling_state(game: CompiledGame) -> np.ndarray:
    """Return the middle of a real-time episode, or the end of the longest of a few others."""
    batch, episodes = game.batch(1, SEED, restart=False), []
    real_time = game.spec.steps_per_second is not None
    choose = batch.scripted_actions if real_time else batch.random_actions
    for _ in range(EPISODES):
        step, states = batch.reset(), []
        while not step.done[0]:
            step = batch.step(choose())
            states.append(batch.snapshot())
        episodes.append(states)
    longest = max(episodes, key=len)
    return longest[len(longest) // 2 if real_time else -1]


for name in sys.argv[1:] or GAMES:
    game = load_game(name)
    picture = painter_of(game.rules).picture(telling_state(game), height=HEIGHT)
    Image.fromarray(picture).quantize(255).save(FOLDER / f"{name}.png", optimize=True)

seats = [Seat("random", UniformPolicy())] * 2
watch(load_game("leduc"), seats, seed=VIEWER_SEED, save=FOLDER / "viewer.png")
Image.open(FOLDER / "viewer.png").quantize(255).save(FOLDER / "viewer.png", optimize=True)
