"""Whatever stops a run names its cause, and leaves the last good checkpoint."""

import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import league
from envs.errors import GameError
from league.cli.main import main
from league.store.run import Run
from marl.errors import DivergedError
from tests import tiny_games as tiny
from tests.league.training.repeating import contents

OPTIONS = {"steps": 8000, "freezes": 4, "ppo": {"rollout": 512}}
HERE = "tests.league.training.test_failures"
broken = []


class Fragile(tiny.Roles):
    def pay(self, actions):
        if broken:
            raise RuntimeError("the axle broke")
        return super().pay(actions)


def shaping(step):
    """A reward this large overflows in the update."""
    return np.full(step.rewards.shape, 3e38 if broken else 0.0)


def break_after_two_freezes(status):
    if status.players > 2:
        broken.append(True)


@pytest.fixture(autouse=True)
def mended():
    broken.clear()


def test_full_disk_names_the_file_and_the_run_ends_the_same_once_there_is_room(tmp_path, capsys):
    league.train("kuhn", tmp_path / "straight", **OPTIONS)
    run, usual = tmp_path / "full", resource.getrlimit(resource.RLIMIT_FSIZE)
    league.train("kuhn", run, callback=lambda status: status.players < 3, **OPTIONS)
    before, checkpoint = contents(run), next((run / "checkpoints").iterdir())
    # There is room for the next player, but not for the checkpoint that goes with it.
    resource.setrlimit(resource.RLIMIT_FSIZE, (checkpoint.stat().st_size // 2, usual[1]))
    try:
        with pytest.raises(SystemExit) as stop:
            main(["resume", str(run)])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert stop.value.code == 1
    assert f"File too large: '{run / 'checkpoints'}" in capsys.readouterr().err
    assert (contents(run), list((run / "checkpoints").iterdir())) == (before, [checkpoint])
    league.resume(run)
    assert contents(run) == contents(tmp_path / "straight")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_diverged_update_stops_and_the_run_goes_on_from_before_it(tmp_path):
    options = OPTIONS | {"ppo": {"rollout": 512, "shaping": f"{HERE}:shaping"}}
    league.train("kuhn", tmp_path / "straight", **options)
    with pytest.raises(DivergedError, match="diverged"):
        league.train("kuhn", tmp_path / "run", callback=break_after_two_freezes, **options)
    run = Run.open(tmp_path / "run")
    assert len(run.members) == 3
    assert all(np.isfinite(array).all() for array in run.checkpoint()[1].values())
    broken.clear()
    league.resume(run.folder, trust=[f"{HERE}:shaping"])
    assert contents(run.folder) == contents(tmp_path / "straight")


def test_crashing_env_stops_with_its_error_and_the_run_resumes_once_it_is_mended(tmp_path):
    options = {"steps": 800, "freezes": 4, "workers": 0, "ppo": {"rollout": 128}}
    with pytest.raises(GameError, match=r"seed \d+: RuntimeError: the axle broke .*test_failures"):
        league.train(Fragile, tmp_path, callback=break_after_two_freezes, **options)
    before = Run.open(tmp_path).members
    assert len(before) == 3
    broken.clear()
    assert league.resume(tmp_path, game=Fragile).progress == 1
    assert Run.open(tmp_path).members[:3] == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("width = 128", "width = 64", "does not fit"), ("self_play", "alphastar", "cannot change")],
)
def test_config_edited_to_another_shape_is_refused(tmp_path, mistake, old, new, message):
    league.train("kuhn", tmp_path, callback=lambda status: False, **OPTIONS)
    config = tmp_path / "config.toml"
    config.write_text(config.read_text().replace(old, new))
    assert message in mistake("resume", tmp_path)


def test_other_commands_read_a_run_while_it_trains(tmp_path, command, mistake):
    run, seen = tmp_path / "run", []

    def look(status):
        if status.players > 2 and not seen:
            seen.append(command("standings", run, "--json")["players"])
            assert command("exploit", run, "--json")["exploitability"] > 0
            command("watch", run, "random", "--save", tmp_path / "match.gif", "--episodes", "1")
            assert "Another process is training" in mistake("resume", run)

    assert league.train("kuhn", run, callback=look, **OPTIONS).progress == 1
    assert len(seen[0]) == 3
    assert (tmp_path / "match.gif").stat().st_size


@pytest.mark.slow
def test_short_soak_loses_nothing():
    soak = Path(__file__).parents[3] / "benchmarks" / "soak.py"
    ended = subprocess.run([sys.executable, soak, "--kills", "4"], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    assert "4 kills: nothing was lost" in ended.stdout
