"""The viewer in a real window on a private X server, with real input events."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pygame
import pytest
from PIL import ImageGrab

from envs.games.tic_tac_toe import MARKS
from tests.league.viewer.players import (
    HUMAN,
    RANDOM,
    SIZE,
    Viewer,
    first_legal,
    steered_tic_tac_toe,
)

pytestmark = pytest.mark.slow
BOARD = np.s_[50:480, 100:570]
PROGRAM = """
from envs.loading import load_game
from league.viewer import watch
from tests.league.viewer.players import *
print(list(watch({}).totals))
"""
NO_DISPLAY = {
    name: value
    for name, value in os.environ.items()
    if name not in ("SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR")
}


def start(arguments, environment):
    command = [sys.executable, "-c", PROGRAM.format(arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=environment, cwd=Path(__file__).parents[3], **pipes)


class Desktop:
    def __init__(self, display):
        self.display, self.program = display, None
        self.environment = NO_DISPLAY | {"DISPLAY": display}

    def xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        return subprocess.check_output(command, env=self.environment, text=True, timeout=60)

    def watch(self, arguments):
        self.program = start(arguments, self.environment)
        self.until(lambda: self.screen().any())
        self.window = self.xdotool("search", "--onlyvisible", "--class", ".").strip()
        self.xdotool("windowmove", self.window, 0, 0, "windowfocus", "--sync", self.window)

    def screen(self):
        return np.array(ImageGrab.grab(xdisplay=self.display))

    def until(self, condition):
        for _ in range(1200):
            if condition():
                return
            assert self.program.poll() is None, self.program.stderr.read()
            time.sleep(0.05)
        pytest.fail("The window never showed what was expected.")

    def shows(self, viewer, size=SIZE):
        """Wait until the window is, pixel for pixel, what the viewer draws without one."""
        expected = viewer.picture(size).pixels
        self.until(lambda: np.array_equal(self.screen()[: size[1], : size[0]], expected))

    def totals(self):
        output, errors = self.program.communicate(timeout=60)
        assert self.program.returncode == 0, errors
        return json.loads(output)


@pytest.fixture
def desktop():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp"]
    with subprocess.Popen([*command, "-noreset"], stdout=subprocess.PIPE, text=True) as server:
        desktop = Desktop(f":{int(server.stdout.readline())}")
        yield desktop
        if desktop.program is not None:
            desktop.program.kill()
            desktop.program.communicate()
        server.terminate()


def test_keys_step_switch_the_view_and_quit_and_the_window_resizes(desktop):
    desktop.watch("load_game('leduc'), [RANDOM, RANDOM]")
    twin = Viewer("leduc", [RANDOM, RANDOM])
    desktop.xdotool("key", *["Left"] * 30)
    twin.press(pygame.K_LEFT)
    desktop.shows(twin)
    desktop.xdotool("key", "n", "Right", "period", "comma", "v", "plus")
    twin.press(pygame.K_n, pygame.K_RIGHT, pygame.K_v, pygame.K_UP)
    desktop.shows(twin)
    desktop.xdotool("windowsize", desktop.window, 1201, 755)
    desktop.shows(twin, (1201, 755))
    desktop.xdotool("key", "Escape")
    assert len(desktop.totals()) == 2


def test_a_human_wins_by_mouse(desktop):
    desktop.watch("load_game('tic_tac_toe'), [HUMAN, first_legal()], episodes=1")
    twin = Viewer("tic_tac_toe", [HUMAN, first_legal()], episodes=1)
    desktop.xdotool("key", "Up", "Up", "Up")
    twin.press(*[pygame.K_UP] * 3)
    for y in 120, 270, 420:
        desktop.xdotool("mousemove", 480, y)
        desktop.shows(twin)
        desktop.xdotool("click", 1)
        twin.click((480, y))
        twin.wait(1)
    assert desktop.totals() == [1, -1]


def test_a_human_steers_by_a_held_key(desktop):
    desktop.watch("steered_tic_tac_toe(), [HUMAN, first_legal()]")
    twin = Viewer(steered_tic_tac_toe(), [HUMAN, first_legal()])
    desktop.shows(twin)
    empty = desktop.screen()[BOARD]
    desktop.xdotool("keydown", "Up")
    twin.send(pygame.KEYDOWN, key=pygame.K_UP, unicode="")
    twin.wait(0.55)
    assert twin.timeline.now.snapshot[MARKS] == 1 << 5
    desktop.until(lambda: not np.array_equal(desktop.screen()[BOARD], empty))
    desktop.xdotool("keyup", "Up", "key", *["comma"] * 60, "period")
    twin.press(pygame.K_p)
    desktop.shows(twin)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_it_says_to_save():
    environment = NO_DISPLAY | {"SDL_VIDEODRIVER": ""}
    _, errors = start("load_game('leduc'), [RANDOM, RANDOM]", environment).communicate(timeout=60)
    assert b"UserError: There is no display" in errors
    assert b"--save" in errors
