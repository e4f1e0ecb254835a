import ctypes
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pygame
import pytest

from envs import GameError, UnsupportedError, load_game
from envs.adapters.share import episode_seed
from tests.envs.adapters.play import one_env, random_play
from tests.envs.adapters.toy_envs import Echo, Scripted

FIRST_SEED = episode_seed(0, 0, 0)


def test_an_exception_is_reported_with_its_seed_step_and_line():
    def divide(env):
        return 1 / (env.seed != FIRST_SEED or env.time - 2)

    expected = rf"step 2 .* seed {FIRST_SEED}: ZeroDivisionError.*test_containment.py, line \d+"
    with pytest.raises(GameError, match=expected):
        one_env(lambda: Scripted(on_step=divide), 2)


@pytest.mark.parametrize("reward", [float("nan"), np.float32("inf"), None, 1e39])
def test_a_reward_that_is_no_number_is_reported_with_its_seed_and_step(reward):
    def pay(env, agent, actions):
        return reward if (env.seed, env.time, agent) == (FIRST_SEED, 3, "b") else 0

    with pytest.raises(GameError, match=f"step 3 .* seed {FIRST_SEED}: the reward of b is"):
        one_env(lambda: Scripted(pay=pay), 3)


@pytest.mark.parametrize("workers", [0, 1])
def test_what_an_env_prints_goes_to_standard_error(capfd, workers):
    def chatter(_):
        print("from Python")
        os.write(1, b"from the descriptor\n")
        ctypes.CDLL(None).puts(b"from C")

    def make():
        chatter(None)
        return Scripted(on_step=chatter)

    game = load_game(make)
    assert capfd.readouterr().out == ""
    with game.batch(1, workers=workers) as batch:
        random_play(batch, 1)
    print("result")
    printed = capfd.readouterr()
    assert printed.out == "result\n"
    assert all(printed.err.count(f"from {way}") == 2 for way in ("Python", "the descriptor", "C"))


def test_mpe_renders_and_closing_it_leaves_the_window_open():
    pygame.display.init()
    window = pygame.display.set_mode((32, 32))
    with load_game("mpe/simple_spread-v4").batch(1, render=True) as batch:
        batch.reset()
        frame = batch.snapshot()
    assert (frame.shape, frame.dtype) == ((700, 700, 3), np.uint8)
    assert len(np.unique(frame)) > 2
    assert pygame.display.get_surface() is window
    pygame.display.quit()
    assert not pygame.display.get_init()


def test_an_env_that_opens_a_window_to_draw_leaves_the_viewers_alone():
    class Windowed(Echo):
        def render(self):
            screen = pygame.display.set_mode((6, 4))
            screen.fill("white")
            return pygame.surfarray.array3d(screen)

    window = pygame.display.set_mode((32, 32))
    with load_game(Windowed).batch(1, render=True) as batch:
        batch.reset()
        assert (batch.snapshot() == 255).all()
    assert window.get_size() == (32, 32)
    assert not pygame.surfarray.array3d(window).any()


def test_a_factory_without_options_still_renders():
    class Drawn(Echo):
        def render(self):
            return np.full((2, 5, 3), 9, np.uint8) if self.render_mode == "rgb_array" else None

    with load_game(lambda: Drawn()).batch(1, render=True) as batch:
        batch.reset()
        assert batch.snapshot().shape == (2, 5, 3)


def test_an_env_that_prints_its_board_is_drawn_as_text():
    class Printed(Echo):
        def render(self):
            print("X.O")

    with load_game(Printed).batch(1, render=True) as batch:
        batch.reset()
        assert len(np.unique(batch.snapshot())) > 3


def test_a_failure_to_draw_is_reported_with_its_seed():
    class Blind(Echo):
        def render(self):
            raise OSError("no sprite")

    with load_game(Blind).batch(1, render=True) as batch:
        batch.reset()
        with pytest.raises(GameError, match=f"seed {FIRST_SEED}: OSError: no sprite"):
            batch.snapshot()


def test_an_env_without_a_picture_says_so():
    with load_game(Scripted).batch(1, render=True) as batch:
        batch.reset()
        with pytest.raises(UnsupportedError, match="cannot be drawn"):
            batch.snapshot()


@pytest.mark.slow
def test_rendering_needs_no_display():
    script = (
        "import envs\n"
        "batch = envs.load_game('mpe/simple_spread-v4').batch(1, render=True)\n"
        "batch.reset()\n"
        "print(batch.snapshot().shape)"
    )
    env = {
        key: value for key, value in os.environ.items() if not key.endswith(("DRIVER", "DISPLAY"))
    }
    root = Path(__file__).parents[3]
    printed = subprocess.check_output([sys.executable, "-c", script], env=env, cwd=root, text=True)
    assert printed == "(700, 700, 3)\n"
