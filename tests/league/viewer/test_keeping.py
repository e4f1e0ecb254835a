import numpy as np
import pytest

import league
from envs.errors import UserError
from league.viewer import watching
from marl.recordings import load_recording
from marl.returns import OPEN


def at_the_window(monkeypatch, play):
    """Stand in for the window's loop."""
    window = type("Window", (), {"destroy": lambda self: None})()
    monkeypatch.setattr(watching, "open_window", lambda *_: window)
    monkeypatch.setattr(watching, "run_window", lambda window, timeline, *_: play(timeline))


def move(timeline):
    """Play the human's highest legal action, and let the other answer."""
    while timeline.waiting_for is None:
        timeline.forward()
    action = timeline.now.legal[timeline.waiting_for][-1]
    timeline.forward(action)
    while timeline.waiting_for is None and not timeline.now.done:
        timeline.forward()
    return action


def test_a_humans_games_survive_skipping_rewinding_and_an_interrupt(monkeypatch, tmp_path):
    file, moves = tmp_path / "mine", []

    def play(timeline):
        while not timeline.now.done:
            moves.append(move(timeline))
        assert load_recording(file).finished.tolist() == [True]  # Already on disk.
        moves.append(move(timeline))
        timeline.back()
        timeline.next_episode(play_out=False)
        moves.append(move(timeline))
        raise KeyboardInterrupt

    at_the_window(monkeypatch, play)
    with pytest.raises(KeyboardInterrupt):
        league.watch("human", "random", game="tic_tac_toe", record=file)
    games = load_recording(file)
    human = games.played_by == games.players.index("human")
    assert games.actions[human].tolist() == moves
    assert games.finished.tolist() == [True, False, False]
    assert (games.following[games.episodes > 0] == OPEN).all()
    assert np.isnan(games.log_probabilities[human]).all()
    assert np.exp(-games.log_probabilities[~human]) == pytest.approx(games.masks[~human].sum(1))


@pytest.mark.slow
def test_a_human_is_whom_imitation_clones(monkeypatch, tmp_path):
    at_the_window(monkeypatch, lambda timeline: [move(timeline) for _ in range(12)])
    league.watch("random", "human", game="kuhn", record=tmp_path / "mine")
    league.train("kuhn", tmp_path / "run", steps=600, imitation={"recording": tmp_path / "mine"})
    games, clone = load_recording(tmp_path / "mine"), league.load_player(tmp_path / "run")
    for seen in games.observations[games.agents == 1]:
        assert clone.probabilities(seen, agent="player_1")[1] > 0.9


def test_a_match_without_a_move_leaves_no_file(monkeypatch, tmp_path, command):
    at_the_window(monkeypatch, lambda timeline: None)
    printed = command("watch", "human", "random", "--game", "kuhn", "--record", tmp_path / "mine")
    assert "was not written" in printed
    assert not list(tmp_path.iterdir())


def test_a_saved_match_can_be_recorded_too_but_not_over_any_file(tmp_path):
    options = {"game": "kuhn", "episodes": 3, "save": tmp_path / "last.png"}
    with pytest.raises(UserError, match="a file each"):
        league.watch("random", record=options["save"], **options)
    watched = league.watch("random", record=tmp_path / "games", **options)
    assert tuple(load_recording(watched.recorded).returns.sum(axis=0)) == watched.totals
    with pytest.raises(UserError, match="never replaces"):
        league.watch("random", record=tmp_path / "games", **options)
