import numpy as np
import pyspiel
import pytest

import league
from envs.errors import UserError
from league.evaluation import recorded
from marl import recorder
from marl.likelihood import likelihood, replayed
from marl.recordings import load_recording
from marl.returns import ENDED, OPEN
from tests.envs.adapters.toy_envs import Scripted, Turns
from tests.league.bots import dithering, leaning, rock
from tests.league.networks import opinionated
from tests.tiny_games import Mixed


@pytest.fixture
def file(tmp_path):
    return tmp_path / "games.safetensors"


def test_recording_changes_nothing_in_the_match_and_adds_up_to_it(file):
    players = opinionated("leduc"), "random"
    result = league.match(*players, episodes=40_001, record=file)
    assert result == league.match(*players, episodes=40_001)
    games = load_recording(file)
    assert len(games.lineups) == 40_001
    assert games.finished.all()
    for seat, mean in enumerate(result.by_seat[0].values()):
        assert games.returns[games.lineups[:, seat] == 0, seat].mean() == pytest.approx(mean)
    paid = np.zeros_like(games.returns)
    np.add.at(paid, (games.episodes, games.agents), games.rewards)
    assert np.array_equal(paid, games.returns)


def test_each_episode_replays_in_openspiel(file):
    league.match("random", game="kuhn", episodes=50, record=file)
    games, original = load_recording(file), pyspiel.load_game("kuhn_poker")
    for episode, returns in enumerate(games.returns):
        rows, state = np.flatnonzero(games.episodes == episode), original.new_initial_state()
        for card in games.observations[rows[:2], 2:5].argmax(axis=1):
            state.apply_action(card)
        for step, row in enumerate(rows):
            assert (games.agents[row], games.steps[row]) == (state.current_player(), step)
            assert games.observations[row].tolist() == state.information_state_tensor()
            state.apply_action(games.actions[row])
        assert returns.tolist() == state.returns()


def test_probabilities_are_kept_only_for_players_that_state_them(file):
    league.match(rock, leaning(1, 0.4), dithering, game="rps", episodes=60, record=file)
    games = load_recording(file)
    chances, (fixed, mixed, drawn) = np.exp(games.log_probabilities), games.played_by == np.c_[:3]
    assert set(zip(games.actions[fixed], chances[fixed], strict=True)) == {(0, 1)}
    assert (games.support[fixed] == [True, False, False]).all()
    assert chances[mixed] == pytest.approx(np.where(games.actions[mixed] == 1, 0.6, 0.2))
    assert drawn.any()
    assert np.isnan(chances[drawn]).all()


@pytest.mark.parametrize(("game", "settings"), [("leduc", {"recurrent": True}), (Mixed, {})])
def test_a_replay_finds_the_probabilities_that_were_recorded(file, game, settings):
    player = opinionated(game, **settings)
    league.match(player, episodes=30, record=file)
    games = load_recording(file)
    logs = np.zeros(len(games.agents))
    for rows, decisions in replayed(player.policy, games, np.flatnonzero(games.firsts)):
        logs[rows] = likelihood(player.policy, decisions, games.actions[rows]).logs
    assert logs == pytest.approx(games.log_probabilities, abs=1e-4)


def test_rewards_that_arrive_while_an_agent_waits_go_to_its_last_decision(file):
    over = {"a": "terminated", "b": "terminated"}
    script = [("a", {"a": 1, "b": 5}, {}), ("b", {"a": 2}, {}), ("b", {"a": 3, "b": 1}, over)]
    league.match("random", game=lambda: Turns(script), episodes=2, record=file)
    games = load_recording(file)
    assert games.rewards[:3].tolist() == [6, 0, 1]
    assert games.following.tolist() == [ENDED, 2, ENDED, ENDED, 5, ENDED]
    assert games.returns.tolist() == [[6, 6]] * 2


def test_deaths_and_truncations_are_told_apart_and_spare_envs_left_out(file):
    ends = {"a": (1, "terminated"), "b": (2, "truncated")}
    league.match("random", game=lambda: Scripted(ends), episodes=129, record=file, workers=0)
    games = load_recording(file)
    assert games.agents.tolist() == [0, 1, 1] * 129
    assert games.following[:3].tolist() == [ENDED, 2, OPEN]
    assert sorted(games.truncated) == list(range(2, 3 * 129, 3))
    assert games.final_observations.tolist() == [[2]] * 129


def test_a_file_is_never_replaced(file, command, mistake):
    words = "match", "random", "--game", "kuhn", "--episodes", 10, "--record"
    assert command(*words, file, "--json")["recorded"] == str(file)
    before = file.read_bytes()
    assert "never replaces" in mistake(*words, file, "--seed", 1)
    assert file.read_bytes() == before
    assert "Cannot record" in mistake(*words, file.parent / "nowhere" / "games")


@pytest.mark.parametrize("module", [recorder, recorded])
def test_a_recording_that_would_be_too_large_is_refused_and_leaves_no_file(
    file, monkeypatch, module
):
    monkeypatch.setattr(module, "MAX_BYTES", 1 << 20)
    with pytest.raises(UserError, match="fewer --episodes"):
        league.match("random", game="kuhn", episodes=10**9, record=file)
    assert not list(file.parent.iterdir())
