import shutil
import sqlite3
from contextlib import closing

import pytest

import league
from envs.errors import UserError
from league.store.run import Run
from league.store.writer import RunWriter

GAME = """
import pathlib
from dataclasses import replace
from envs.games.kuhn import kuhn

def make():
    pathlib.Path(__file__).with_name("ran").touch()
    rules = kuhn()
    return replace(rules, spec=replace(rules.spec, twins=(), version={version}))
"""
SMALL = {"steps": 2000, "freezes": 2, "ppo": {"rollout": 512}}


@pytest.fixture
def copy(kuhn_run, tmp_path):
    return shutil.copytree(kuhn_run, tmp_path / "moved")


def edit(folder, statement):
    with closing(sqlite3.connect(folder / "index.sqlite")) as index, index:
        index.execute(statement)


def champion_file(folder):
    return folder / "weights" / f"{Run.open(folder).champion[1]}.safetensors"


def test_moved_run_opens_and_reading_writes_nothing(kuhn_run, copy):
    before = {path: path.stat().st_mtime_ns for path in copy.rglob("*")}
    assert league.standings(copy).players == league.standings(kuhn_run).players
    league.exploitability(copy)
    assert {path: path.stat().st_mtime_ns for path in copy.rglob("*")} == before


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:-1] + b"\x7e"])
def test_damaged_weights_are_named_and_never_played(copy, damage):
    path = champion_file(copy)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(UserError, match=f"{path.name} is truncated or altered"):
        league.load_player(copy)


def test_newer_format_is_refused(copy):
    edit(copy, "PRAGMA user_version = 99")
    with pytest.raises(UserError, match="format 99"):
        league.standings(copy)


def test_damaged_index_is_named(copy):
    (copy / "index.sqlite").write_bytes(b"not a database, however long it goes on" * 9)
    with pytest.raises(UserError, match=r"index\.sqlite"):
        league.standings(copy)


def test_nothing_outside_the_folder_is_read(copy, tmp_path):
    path = champion_file(copy)
    path.symlink_to(path.rename(tmp_path / "elsewhere.safetensors"))
    with pytest.raises(UserError, match="leads out of the run"):
        league.load_player(copy)
    edit(copy, "UPDATE players SET sha256 = '../../elsewhere'")
    with pytest.raises(UserError, match="not a SHA-256"):
        league.load_player(f"{copy}@main-001")


def test_second_trainer_is_refused_while_readers_work(copy):
    with RunWriter(copy, Run.open(copy).origin):
        with pytest.raises(UserError, match="Another process is training"):
            league.resume(copy)
        assert len(league.standings(copy).players) == 9


def test_train_never_overwrites(copy, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "mine.txt").write_text("kept")
    for taken in copy, tmp_path / "notes", tmp_path / "notes" / "mine.txt":
        with pytest.raises(UserError, match="already"):
            league.train("kuhn", taken, steps=10)
    assert (tmp_path / "notes" / "mine.txt").read_text() == "kept"


@pytest.mark.slow
def test_game_that_a_run_names_is_run_only_if_the_user_names_it_and_its_rules_stand(tmp_path):
    for version in 1, 2:
        (tmp_path / f"game{version}.py").write_text(GAME.format(version=version))
    league.train(f"{tmp_path}/game1.py:make", tmp_path / "run", **SMALL)
    (tmp_path / "ran").unlink()
    assert len(league.standings(tmp_path / "run").players) == 3
    for opening in league.load_player, league.resume:
        with pytest.raises(UserError, match="--game"):
            opening(tmp_path / "run")
    assert not (tmp_path / "ran").exists()
    assert league.load_player(tmp_path / "run", game=f"{tmp_path}/game1.py:make").sha256
    with pytest.raises(UserError, match="changed to version 2"):
        league.load_player(tmp_path / "run", game=f"{tmp_path}/game2.py:make")


def test_encoder_and_opponent_that_a_run_names_need_trust(tmp_path):
    encoder, bot = f"{tmp_path}/net.py:make", "tests.league.bots:rock"
    (tmp_path / "net.py").write_text(
        "import torch\ndef make(shape, width):\n    return torch.nn.Linear(shape[0], width)\n"
    )
    run = tmp_path / "run"
    league.train("kuhn", run, network={"encoder": encoder}, against=bot, **SMALL)
    for player in run, f"{run}@fixed-rock":
        with pytest.raises(UserError, match="--trust"):
            league.load_player(player)
        assert league.load_player(player, trust=[encoder, bot]).sha256
    with pytest.raises(UserError, match="--trust"):
        league.resume(run, steps=3000, trust=[encoder])
    assert league.resume(run, steps=3000, trust=[encoder, bot]).steps >= 3000
