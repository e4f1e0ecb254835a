import pickle
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

import league
from envs.errors import UserError
from envs.loading import load_game
from marl import recordings
from marl.recordings import load_recording, load_recordings


@pytest.fixture
def file(tmp_path):
    league.match("random", game="kuhn", episodes=20, record=tmp_path / "games")
    return tmp_path / "games"


def flipped(content):
    return content[:-30] + bytes([content[-30] ^ 1]) + content[-29:]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda content: b"", "damaged, or is not a recording"),
        (lambda content: content[:-1], "damaged, or is not a recording"),
        (flipped, "checksum"),
        (lambda content: content.replace(b"random", b"tandem"), "checksum"),
        (lambda content: pickle.dumps({"actions": [1]}), "is not a recording"),
        (lambda content: safetensors.numpy.save({"weights": np.ones(3)}), "but not a recording"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(file, change, cause):
    file.write_bytes(change(file.read_bytes()))
    with pytest.raises(UserError, match=cause):
        load_recording(file)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("agents", lambda old: old + 2, "agents are out of range"),
        ("actions", lambda old: old.astype(np.float32), "actions are float32"),
        ("observations", lambda old: old[:, 1:], "observations are int8 of shape"),
        ("following", np.zeros_like, "out of order"),
        ("masks", np.zeros_like, "illegal action"),
        ("rewards", lambda old: old * np.nan, "rewards are not all finite"),
        ("game", lambda old: {"name": "kuhn"}, "damaged"),
    ],
)
def test_arrays_that_contradict_each_other_are_refused(file, name, change, cause):
    games = load_recording(file)
    file.write_bytes(replace(games, **{name: change(getattr(games, name))}).to_bytes())
    with pytest.raises(UserError, match=cause):
        load_recording(file)


def test_a_later_format_and_a_missing_file_are_named(file, monkeypatch):
    with pytest.raises(UserError, match="no recording at"):
        load_recording(file.parent)
    monkeypatch.setattr(recordings, "FORMAT", 0)
    with pytest.raises(UserError, match="newer marl-league"):
        load_recording(file)


def test_only_the_same_game_or_its_twin_may_read_a_file(file):
    twin = load_game("openspiel:kuhn_poker").spec
    assert load_recordings([file], twin).observations.dtype == np.float32
    with pytest.raises(UserError, match="games of kuhn, which is not"):
        load_recording(file, load_game("kuhn(players=3)").spec)
    with pytest.raises(UserError, match="other rules"):
        load_recording(file, replace(load_game("kuhn").spec, version=2))


def test_several_files_join_with_their_links_and_players_intact(file, tmp_path):
    spec, other = load_game("kuhn").spec, tmp_path / "other"
    league.match("cfr(iterations=5)", "random", game="kuhn", episodes=30, record=other)
    first, second = load_recording(file), load_recording(other)
    both = load_recordings([file, other], spec)
    assert both.players == ["random", "cfr(iterations=5)"]
    assert both.played_by.tolist() == [*first.played_by, *(1 - second.played_by)]
    linked = np.flatnonzero(both.following >= 0)
    assert linked.max() > len(first.agents)
    for column in both.episodes, both.agents:
        assert np.array_equal(column[both.following[linked]], column[linked])
    assert np.array_equal(np.unique(both.episodes), np.arange(50))
    with pytest.raises(UserError, match="count twice"):
        load_recordings([file, file], spec)
