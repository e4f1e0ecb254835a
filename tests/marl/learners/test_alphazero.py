import numpy as np
import pytest

import envs
import league
from envs.errors import UserError
from league.store.run import Run
from marl.learners.alphazero import AlphaZero, AlphaZeroSettings
from marl.learners.alphazero_replay import Moves, Replay
from marl.learners.learner import Setup
from marl.policy import Decisions
from tests.marl.search import gamble

slow = pytest.mark.slow
TINY = {"games": 32, "simulations": 8, "minibatch": 32, "reuse": 2, "memory": 200}


@slow
def test_greedy_network_alone_never_loses_tic_tac_toe(tmp_path):
    options = {"games": 256, "minibatch": 256}
    league.train(
        "tic_tac_toe", tmp_path, learner="alphazero", steps=50_000, freezes=1, alphazero=options
    )
    assert league.exploitability(tmp_path, method="exact").exploitability == 0
    assert league.exploitability(f"{tmp_path}@main-000").exploitability > 0.4


@slow
def test_values_and_moves_are_learned_through_chance_and_a_second_turn():
    settings = AlphaZeroSettings(games=128, minibatch=128, reuse=3, opening=1)
    learner = AlphaZero(Setup(envs.load_game(gamble.gamble)), settings)
    rng = np.random.default_rng(0)
    for iteration in range(60):
        learner.iterate(iteration / 60, rng, lambda _: False)
    views, masks = np.array([[0, 0], [1, 0]], np.int8), np.array([[True, True, False]] * 2)
    first_moves = Decisions(views, masks, np.zeros(2, np.int32), np.empty((2, 0), np.float32))
    player = learner.freeze()
    assert player.act(first_moves, rng)[0].tolist() == [gamble.SAFE, gamble.TOSS]
    best = np.maximum(gamble.TOSS_VALUES, gamble.SAFE_VALUE)
    assert player.values(first_moves) == pytest.approx(best, abs=0.1)


def test_value_targets_look_ahead_round_the_ring_but_not_past_a_cut():
    replay = Replay(envs.load_game("tic_tac_toe").spec, games=1, positions=3)
    for value in 9, 9, 1, 2, 4:
        replay.add(Moves(0, True, 0, 0, values=value, offsets=10 * value, links=-0.5))
        if value == 1:
            replay.cut()
    targets = replay.sample(100, np.random.default_rng(0))[2]
    assert set(targets.tolist()) == {1, 20 - 0.5 * 4, 4}


@slow
def test_stopped_and_resumed_run_ends_as_one_never_stopped(tmp_path):
    options = {"learner": "alphazero", "steps": 640, "freezes": 2, "alphazero": TINY}
    league.train("tic_tac_toe", tmp_path / "straight", **options)
    league.train("tic_tac_toe", tmp_path / "broken", callback=lambda at: at.steps < 100, **options)
    assert league.resume(tmp_path / "broken", callback=lambda at: at.steps < 400).progress < 1
    assert league.resume(tmp_path / "broken").progress == 1
    assert Run.open(tmp_path / "broken").champion == Run.open(tmp_path / "straight").champion


@slow
def test_go_trains_resumes_and_warm_starts(tmp_path):
    game, first = "openspiel:go(board_size=5)", tmp_path / "first"
    options = {"learner": "alphazero", "freezes": 1, "alphazero": TINY}
    league.train(game, first, steps=128, **options)
    assert league.resume(first, steps=256).steps == 256
    hashes = [member.sha256 for member in Run.open(first).members]
    assert len(set(hashes)) == 3
    league.train(game, tmp_path / "second", steps=32, init=str(first), **options)
    assert Run.open(tmp_path / "second").members[0].sha256 == hashes[-1]


@pytest.mark.parametrize(
    ("game", "options", "cause"),
    [
        ("kuhn", {}, "perfect information"),
        ("rps", {}, "take turns"),
        ("openspiel:pig(players=3,winscore=4)", {}, "two agents"),
        ("tic_tac_toe", {"network": {"recurrent": True}}, "without memory"),
        ("tic_tac_toe", {"against": "random"}, "plays only itself"),
    ],
)
def test_unfit_game_or_setting_is_refused(tmp_path, game, options, cause):
    with pytest.raises(UserError, match=cause):
        league.train(game, tmp_path / "run", learner="alphazero", steps=10, **options)
    assert not (tmp_path / "run").exists()
