import os
import subprocess
import sys
from enum import IntEnum
from types import ModuleType

import numba
import numpy as np
import pytest

from envs.jit import inline, kernel

GAME = """
import prizes
from tests.envs.compiled.toys import toy

def apply(state, actions, rewards, chance):
    rewards[0] = 100 + prizes.bonus()

make = toy(apply=apply)
"""
PRIZES = """
from envs.compiled import rule

@rule
def bonus():
    return 1
"""
PLAY = """
import envs, game
from numba.core import event

with event.install_recorder("numba:compile") as compiled:
    batch = envs.make_batch(game.make, 1)
    batch.reset()
    print(batch.step(batch.random_actions()).rewards[0, 0], bool(compiled.buffer))
"""


@pytest.mark.slow
def test_a_second_process_hits_the_cache_until_rules_or_a_helper_are_edited(tmp_path):
    paths = os.pathsep.join([str(tmp_path), *sys.path])
    settings = {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONPATH": paths}

    def play(game, prizes):
        (tmp_path / "game.py").write_text(game)
        (tmp_path / "prizes.py").write_text(prizes)
        command = [sys.executable, "-B", "-c", PLAY]
        return subprocess.check_output(command, env=os.environ | settings, text=True).split()

    assert play(GAME, PRIZES) == ["101.0", "True"]
    assert play(GAME, PRIZES) == ["101.0", "False"]
    assert play(GAME, PRIZES.replace("1", "2")) == ["102.0", "True"]
    assert play(GAME.replace("100", "200"), PRIZES) == ["201.0", "True"]


def module_with(value):
    module = ModuleType("settings")
    module.value = value
    return module


def cache_name(reached):
    def reads():
        return reached.value

    return kernel(reads).__qualname__


@pytest.mark.parametrize(
    "holding",
    [
        lambda number: number,
        lambda number: (0, (number,)),
        lambda number: np.array([0] * 2000 + [number] + [0] * 2000),
        lambda number: inline(lambda: number),
        lambda number: inline(lambda given=number: given),
        lambda number: numba.vectorize(lambda given: given + number),
        lambda number: IntEnum("Prize", {"FIRST": number}),
        module_with,
    ],
)
def test_the_cache_key_covers_whatever_a_kernel_can_reach(holding):
    first, again, edited = (cache_name(module_with(holding(number))) for number in (1, 1, 2))
    assert first == again != edited


def test_code_with_and_without_bounds_checks_is_cached_apart(monkeypatch):
    checked = cache_name(module_with(1))
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", None)
    assert cache_name(module_with(1)) != checked
