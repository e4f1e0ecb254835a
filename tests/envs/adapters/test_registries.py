import gymnasium
import mpe2  # noqa: F401
import numpy as np
import pettingzoo
import pygame
import pytest

from envs import load_game
from envs.adapters.share import episode_seed
from tests.envs.adapters.play import random_play

IDS = [name for name in pettingzoo.aec_registry if not name.startswith(("atari/", "league/"))]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", IDS)
def test_every_registered_env_loads_steps_and_renders_beside_a_window(name):
    if "multiwalker" in name:
        pytest.importorskip("Box2D", reason="Box2D has no wheel for this platform")
    pygame.display.init()
    window = pygame.display.set_mode((32, 32))
    game = load_game(name)
    assert game.spec.turn_based == (name not in pettingzoo.parallel_registry)
    with game.batch(1, restart=False, render=True) as batch:
        assert any(step.observations.any() for step in random_play(batch, 12))
        frame = batch.snapshot()
    assert (frame.ndim, frame.shape[2], frame.dtype) == (3, 3, np.uint8)
    assert frame.min() < frame.max()
    assert pygame.display.get_surface() is window
    assert window.get_size() == (32, 32)


@pytest.mark.parametrize("name", ["CartPole-v1", "Pendulum-v1"])
def test_a_gymnasium_env_is_a_game_of_one_agent(name):
    env, over = gymnasium.make(name), False
    seen, _ = env.reset(seed=episode_seed(0, 0, 0))
    with load_game(f"gymnasium:{name}").batch(1, workers=0) as batch:
        step = batch.reset()
        while not over:
            assert np.array_equal(step.observations[0, 0], seen)
            actions = batch.random_actions()
            seen, reward, terminated, truncated, _ = env.step(actions[0, 0])
            step, over = batch.step(actions), terminated or truncated
            assert step.rewards[0, 0] == pytest.approx(reward)
            assert (step.terminated[0, 0], step.truncated[0, 0]) == (terminated, truncated)
