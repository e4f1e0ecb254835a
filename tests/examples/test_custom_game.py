import re
import runpy
from pathlib import Path

import pytest

import envs

EXAMPLE = Path(__file__).parents[2] / "examples" / "custom_game.py"


@pytest.mark.slow
def test_the_example_passes_its_checks_and_its_script_beats_random_play(capsys):
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert int(re.search(r"(\d+)%", capsys.readouterr().out)[1]) > 70


def test_the_example_loads_by_its_path_with_options():
    game = envs.load_game(f"{EXAMPLE}:pig(goal=30)")
    assert (game.compiled, game.spec.options) == (True, {"goal": 30})
