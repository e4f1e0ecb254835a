import sys
from dataclasses import replace

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image, ImageSequence

from envs.compiled.game import CompiledGame
from envs.errors import UserError
from envs.loading import load_game
from league.viewer import Seat, saving, watch
from tests.league.viewer.players import HUMAN, RANDOM, Viewer, first_legal

SMALL = 480, 300


class Broken:
    memory_size = 0

    def act(self, decisions, rng):
        raise RuntimeError("the policy was asked")


def save(path, game="leduc", seats=(RANDOM, RANDOM), **options):
    return watch(load_game(game), seats, save=path, **{"size": SMALL} | options)


def frames_of(path):
    with Image.open(path) as gif:
        frames = ImageSequence.Iterator(gif)
        return [(np.array(frame.convert("RGB")), frame.info["duration"]) for frame in frames]


def test_a_gif_shows_a_few_whole_hands_faithfully_at_a_readable_pace(tmp_path):
    watched = save(tmp_path / "match.gif")
    assert 2 <= watched.episodes <= 6
    assert not watched.cut_short
    viewer = Viewer("leduc", [RANDOM, RANDOM])
    for index, (frame, milliseconds) in enumerate(frames_of(tmp_path / "match.gif")):
        if index:
            viewer.timeline.forward()
        drawn = viewer.scene.draw(viewer.timeline.now, None, SMALL).pixels
        assert np.abs(frame - drawn.astype(int)).mean() < 0.5
        assert milliseconds >= 1000
    assert viewer.timeline.now.done
    assert tuple(viewer.timeline.now.score.totals) == watched.totals


def test_a_seed_replays_the_same_match(tmp_path):
    files = []
    for seed in 1, 1, 2:
        save(tmp_path / "match.gif", seed=seed, episodes=2)
        files.append((tmp_path / "match.gif").read_bytes())
    assert files[0] == files[1] != files[2]
    assert [path.name for path in tmp_path.iterdir()] == ["match.gif"]


def test_a_png_shows_the_end_of_an_episode(tmp_path):
    assert save(tmp_path / "match.PNG", view="player_1").episodes == 1
    viewer = Viewer("leduc", [RANDOM, RANDOM], episodes=1)
    viewer.timeline.next_episode(play_out=True)
    with Image.open(tmp_path / "match.PNG") as still:
        assert np.array_equal(still, viewer.scene.draw(viewer.timeline.now, 1, SMALL).pixels)


@pytest.mark.slow
def test_an_mp4_lasts_as_long_as_the_gif(tmp_path):
    for name in "match.mp4", "match.gif":
        save(tmp_path / name, episodes=1, size=(481, 301))
    _, seconds = imageio_ffmpeg.count_frames_and_secs(tmp_path / "match.mp4")
    milliseconds = sum(duration for _, duration in frames_of(tmp_path / "match.gif"))
    assert seconds == pytest.approx(milliseconds / 1000, abs=0.1)


def test_a_fast_game_keeps_its_pace_in_frames_that_gif_players_honour(tmp_path):
    rules = load_game("tic_tac_toe").rules
    game = CompiledGame(replace(rules, spec=replace(rules.spec, steps_per_second=100)))
    save(tmp_path / "match.gif", game, [first_legal()] * 2, episodes=1)
    durations = [duration for _, duration in frames_of(tmp_path / "match.gif")]
    assert min(durations) >= 20
    assert sum(durations) == 500 + 6 * 10 + 1200


def test_a_long_episode_is_cut_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(saving, "USUAL", 3)
    assert save(tmp_path / "match.gif", "tic_tac_toe").cut_short
    assert len(frames_of(tmp_path / "match.gif")) == 3


@pytest.mark.slow
def test_an_outside_env_with_continuous_actions_is_saved(tmp_path):
    game = "mpe/simple_spread-v4(continuous_actions=true,max_cycles=4)"
    assert save(tmp_path / "match.gif", game, [RANDOM] * 3, episodes=1).episodes == 1
    assert len(frames_of(tmp_path / "match.gif")) == 5
    with pytest.raises(UserError, match="not single choices"):
        watch(load_game(game), [HUMAN, RANDOM, RANDOM])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("match.avi", "must end in"),
        ("missing/match.gif", "no folder"),
        ("folder.gif", "is a folder"),
        ("x" * 300 + ".gif", "too long"),
        ("match.mp4", r'pip install "\.\[video\]"'),
    ],
)
def test_a_bad_path_is_refused_before_playing(tmp_path, monkeypatch, name, message):
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    (tmp_path / "folder.gif").mkdir()
    with pytest.raises(UserError, match=message):
        save(tmp_path / name, seats=[Seat("broken", Broken())] * 2)


def test_a_failure_leaves_the_old_file_as_it_was(tmp_path):
    (tmp_path / "match.gif").write_text("old")
    with pytest.raises(RuntimeError, match="was asked"):
        save(tmp_path / "match.gif", seats=[RANDOM, Seat("broken", Broken())])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("seats", "options", "message"),
    [
        ([RANDOM], {}, "has 2 seats"),
        ([HUMAN, HUMAN], {}, "only one seat"),
        ([HUMAN, RANDOM], {"view": "player_1"}, "only its own view"),
        ([HUMAN, RANDOM], {"save": "match.gif"}, "plays in a window"),
        ([RANDOM, RANDOM], {"view": "player1"}, "Did you mean 'player_1'"),
        ([RANDOM, RANDOM], {"episodes": 0}, "episodes must be from 1"),
        ([RANDOM, RANDOM], {"seed": -1}, "seed must be from 0"),
        ([RANDOM, RANDOM], {"size": (960, 10)}, "height must be from 200"),
    ],
)
def test_a_bad_request_names_its_cause(seats, options, message):
    with pytest.raises(UserError, match=message):
        watch(load_game("leduc"), seats, **options)
