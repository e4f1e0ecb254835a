import numpy as np
import pytest

import league
from envs.errors import UserError
from league.cli.main import main
from league.store.run import Run
from marl.likelihood import likelihood
from marl.recordings import load_recording
from tests.league.bots import leaning, rock
from tests.tiny_games import Aim, Memory

SMALL = {"width": 32}


def clone(game, folder, steps, network=SMALL, callback=None, **imitation):
    imitation = {"recording": folder.parent / "games"} | imitation
    options = {"steps": steps, "freezes": 2, "network": network, "imitation": imitation}
    league.train(game, folder, callback=callback, **options)
    return league.load_player(folder, game)


@pytest.mark.slow
def test_a_clone_of_cfr_is_about_as_unexploitable(tmp_path):
    games, run = str(tmp_path / "games"), str(tmp_path / "run")
    main(["match", "cfr", "--game", "kuhn", "--episodes", "100000", "--record", games])
    main(["train", "kuhn", "--out", run, "--steps", "400000", "--imitation.recording", games])
    # Uniform play has 0.458.
    assert league.exploitability(league.load_player(run)).exploitability < 0.005


@pytest.mark.slow
def test_a_warm_start_learns_faster(tmp_path):
    league.match("cfr(iterations=50)", game="leduc", episodes=20_000, record=tmp_path / "games")
    start = clone("leduc", tmp_path / "clone", 400_000)
    found = {}
    for name, options in {"cold": {"network": SMALL}, "warm": {"init": start}}.items():
        league.train("leduc", tmp_path / name, learner="ppo", steps=30_000, freezes=1, **options)
        found[name] = league.exploitability(league.load_player(tmp_path / name)).exploitability
    assert found["warm"] < found["cold"] / 2
    assert league.load_player(f"{tmp_path / 'warm'}@main-000").sha256 == start.sha256


def test_only_the_chosen_player_is_cloned(tmp_path):
    league.match(rock, leaning(2, 0.7), game="rps", episodes=2000, record=tmp_path / "games")
    seen = load_recording(tmp_path / "games").observations[0]
    player = clone("rps", tmp_path / "run", 40_000, player="play")
    assert player.probabilities(seen, agent="player_0") == pytest.approx([0.1, 0.1, 0.8], abs=0.04)
    with pytest.raises(UserError, match="any of rock, play"):
        clone("rps", tmp_path / "other", 100)
    with pytest.raises(UserError, match="Did you mean 'rock'"):
        clone("rps", tmp_path / "other", 100, player="rocks")
    with pytest.raises(UserError, match="holds games of rps"):
        clone("kuhn", tmp_path / "other", 100)
    with pytest.raises(UserError, match="needs games to clone"):
        league.train("rps", tmp_path / "other", learner="imitation")
    assert not (tmp_path / "other").exists()


def recalling():
    cue = None

    def play(observation, mask, agent):
        nonlocal cue
        cue = int(observation[0]) if observation[:2].any() else cue
        return cue if observation[2] else 0

    return play


@pytest.mark.slow
@pytest.mark.parametrize("memory", [{"recurrent": True}, {"stack": 2}])
def test_a_network_with_memory_clones_a_player_that_remembers(tmp_path, memory):
    # One env at a time, since the function has only one memory.
    options = {"episodes": 40, "save": tmp_path / "last.png", "record": tmp_path / "games"}
    league.watch(recalling(), game=Memory, **options)
    player = clone(Memory, tmp_path / "run", 16_000, SMALL | memory)
    assert league.match(player, episodes=200).returns[0] > 0.95


@pytest.mark.slow
def test_continuous_actions_are_cloned(tmp_path):
    def aim(observation, mask, agent):
        return (observation - 5000) / 30

    league.match(aim, game=Aim, episodes=300, record=tmp_path / "games")
    player = clone(Aim, tmp_path / "run", 20_000, minibatch=32)
    assert league.match(player, episodes=200).returns[0] > -0.3  # Always 15 earns -2.


@pytest.mark.slow
def test_held_out_games_keep_noise_from_being_learned(tmp_path):
    league.match("random", game="tic_tac_toe", episodes=120, record=tmp_path / "games")
    league.match("random", game="tic_tac_toe", episodes=500, seed=1, record=tmp_path / "fresh")
    fresh, excess = load_recording(tmp_path / "fresh"), {}
    for held_out in 0.0, None:
        player = clone("tic_tac_toe", tmp_path / str(held_out), 100_000, held_out=held_out)
        logs = likelihood(player.policy, fresh.decisions(), fresh.actions).logs
        excess[held_out] = np.mean(fresh.log_probabilities - logs)
    assert excess[None] < excess[0.0] / 3


@pytest.mark.slow
def test_a_resumed_run_ends_as_one_never_stopped_unless_its_games_changed(tmp_path):
    league.match("random", game="kuhn", episodes=500, record=tmp_path / "games")
    network = SMALL | {"recurrent": True}
    whole = clone("kuhn", tmp_path / "whole", 8000, network)
    clone("kuhn", tmp_path / "parts", 8000, network, lambda status: status.progress < 0.3)
    assert league.resume(tmp_path / "parts").progress == 1
    assert Run.open(tmp_path / "parts").champion[1] == whole.sha256
    (tmp_path / "games").unlink()
    league.match("random", game="kuhn", episodes=500, seed=1, record=tmp_path / "games")
    with pytest.raises(UserError, match="recordings have changed"):
        league.resume(tmp_path / "parts", steps=9000)
