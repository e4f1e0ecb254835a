import json
import os
import signal
import subprocess
import sys
import time

import pytest

import league
from envs.errors import UserError
from envs.loading import load_game
from league.config import TrainConfig
from league.store.run import Run
from league.training.choices import resolved
from league.training.runs import Stopped
from tests import tiny_games as tiny
from tests.league import bots

slow = pytest.mark.slow
PPO = {"rollout": 1024}


def contents(folder):
    run = Run.open(folder)
    return [member[:5] for member in run.members], run.results(), run.champion


def stop_after(iterations):
    left = iter(range(iterations - 1, -9, -1))
    return lambda status: next(left) > 0


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("kuhn", {"regret": {"episodes": 512}}),
        ("kuhn", {"scheme": "pfsp", "ppo": PPO}),
        pytest.param(
            "leduc", {"scheme": "alphastar", "ppo": PPO, "network": {"recurrent": True}}, marks=slow
        ),
        pytest.param("kuhn(players=3)", {"scheme": "psro", "ppo": PPO}, marks=slow),
        pytest.param(
            "tic_tac_toe", {"scheme": "fictitious", "against": "random", "ppo": PPO}, marks=slow
        ),
        pytest.param("spread", {"ppo": {"rollout": 4096, "critic": "counterfactual"}}, marks=slow),
    ],
    ids=str,
)
def test_stopped_and_resumed_run_ends_as_one_never_stopped(tmp_path, game, options):
    # Several learners stop only between rounds, each of which is many iterations.
    options |= {"steps": 32_000 if "alphastar" in options.values() else 16_000, "freezes": 4}
    league.train(game, tmp_path / "straight", **options)
    assert league.train(game, tmp_path / "broken", callback=stop_after(3), **options).progress < 1
    assert league.resume(tmp_path / "broken", callback=stop_after(2)).progress < 1
    assert league.resume(tmp_path / "broken").progress == 1
    assert contents(tmp_path / "broken") == contents(tmp_path / "straight")
    league.train(game, tmp_path / "other", seed=1, **options)
    assert contents(tmp_path / "other") != contents(tmp_path / "straight")


def test_crash_loses_only_the_work_since_the_last_freeze(tmp_path):
    def crash(status):
        if status.steps > 9000:
            raise RuntimeError

    options = {"steps": 16_000, "freezes": 4, "ppo": PPO}
    league.train("kuhn", tmp_path / "straight", **options)
    with pytest.raises(RuntimeError):
        league.train("kuhn", tmp_path / "broken", callback=crash, **options)
    league.resume(tmp_path / "broken")
    assert contents(tmp_path / "broken") == contents(tmp_path / "straight")
    lines = map(json.loads, (tmp_path / "broken" / "metrics.jsonl").read_text().splitlines())
    steps = [line["steps"] for line in lines if "entrant" in line]
    assert steps == sorted(set(steps))


def test_interrupt_in_python_saves_and_is_raised(tmp_path):
    pending, usual = [signal.SIGINT], signal.getsignal(signal.SIGINT)

    def interrupt(status):
        while pending:
            signal.raise_signal(pending.pop())

    with pytest.raises(Stopped) as stop:
        league.train("kuhn", tmp_path, steps=10**9, callback=interrupt)
    assert Run.open(tmp_path).checkpoint()[0]["position"][0] == stop.value.status.steps > 0
    assert signal.getsignal(signal.SIGINT) is usual


@slow
@pytest.mark.parametrize("kind", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_signalled_command_leaves_a_run_that_resumes(tmp_path, kind):
    words = [
        "-m",
        "league",
        "train",
        "kuhn",
        "--out",
        tmp_path,
        "--seconds",
        "300",
        "--freezes",
        "2000",
    ]
    with subprocess.Popen([sys.executable, *words], stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (
            Run.exists(tmp_path) and len(Run.open(tmp_path).members) > 2
        ):
            time.sleep(0.05)
        os.kill(process.pid, kind)
        printed = process.communicate()[0]
    if kind != signal.SIGKILL:
        assert process.returncode == 128 + kind
        assert f"league resume {tmp_path}" in printed
    before = Run.open(tmp_path).members
    league.resume(tmp_path, callback=stop_after(3))
    assert Run.open(tmp_path).members[: len(before)] == before


def test_resume_takes_a_new_total_and_does_nothing_when_it_is_met(tmp_path):
    first = league.train("kuhn", tmp_path, steps=4000, freezes=2, ppo=PPO)
    assert league.resume(tmp_path).steps == first.steps
    with pytest.raises(UserError, match="new total"):
        league.resume(tmp_path, steps=1000)
    more = league.resume(tmp_path, steps=8000)
    assert 8000 <= more.steps < 8200
    assert more.players > first.players


@pytest.mark.parametrize(
    ("game", "options", "learner", "scheme"),
    [
        ("kuhn", {}, "regret", "self_play"),
        ("rps", {}, "regret", "self_play"),
        ("kuhn", {"scheme": "pfsp"}, "ppo", "pfsp"),
        ("kuhn", {"against": "random"}, "ppo", "best_response"),
        ("kuhn(players=3)", {}, "ppo", "self_play"),
        ("tic_tac_toe", {}, "ppo", "pfsp"),
        ("spread", {}, "ppo", "self_play"),
    ],
)
def test_learner_and_scheme_follow_the_traits(tmp_path, game, options, learner, scheme):
    league.train(game, tmp_path, steps=1, **options)
    config = Run.open(tmp_path).config()
    assert (config.learner, config.scheme) == (learner, scheme)


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("kuhn(players=3)", {"learner": "regret"}, "two agents"),
        ("kuhn", {"learner": "regret", "scheme": "pfsp"}, "plays only itself"),
        ("kuhn", {"learner": "regret", "ppo": PPO}, "Options for ppo"),
        ("kuhn", {"scheme": "best_response"}, "--against"),
        ("kuhn", {"device": "abacus"}, "abacus"),
        ("kuhn", {"network": {"encoder": "cnn"}}, "image"),
        ("kuhn", {"secnds": 1}, "seconds"),
    ],
)
def test_refused_settings_leave_no_folder(tmp_path, game, options, message):
    with pytest.raises(UserError, match=message):
        league.train(game, tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_against_alone_trains_a_best_response(tmp_path):
    league.train("rps", tmp_path, steps=20_000, freezes=2, against=bots.rock, ppo=PPO)
    assert league.match(tmp_path, bots.rock).returns[0] > 0.9


def test_exploitability_is_tracked_and_ends_with_the_champions(kuhn_run):
    lines = map(json.loads, (kuhn_run / "metrics.jsonl").read_text().splitlines())
    last = [line for line in lines if "exploitability" in line][-1]
    assert last["exact"]
    assert last["exploitability"] == pytest.approx(league.exploitability(kuhn_run).exploitability)


@slow
def test_cross_play_shows_that_independent_runs_invent_different_codes(tmp_path):
    runs = [tmp_path / str(seed) for seed in range(3)]
    for seed, run in enumerate(runs):
        league.train("signal", run, steps=150_000, freezes=3, seed=seed, ppo={"rollout": 2048})
    table = league.standings(*runs).table
    assert table.players == [str(run) for run in runs]
    together = [table.returns[at][at] for at in range(3)]
    assert min(together) > max(table.returns[at][at - 1] for at in range(3)) - 0.05
    assert sum(together) > sum(table.returns[at][at - 1] for at in range(3)) + 0.6


@slow
def test_frozen_partners_teach_a_cooperative_game(tmp_path):
    league.train(tiny.Crowd, tmp_path, steps=300, freezes=2, scheme="fictitious", workers=0)
    assert len(Run.open(tmp_path).members) > 1
    league.train("spread", tmp_path / "spread", steps=400_000, scheme="fictitious", freezes=5)
    assert league.match(tmp_path / "spread").returns[0] > -22


@slow
@pytest.mark.parametrize(
    ("game", "original", "steps", "rival"),
    [
        ("spread", "mpe/simple_spread-v4", 150_000, ()),
        ("connect_four", "classic/connect_four-v3", 100_000, ("random",)),
        ("leduc", "openspiel:leduc_poker", 3_000_000, ("random",)),
    ],
)
def test_policy_scores_the_same_on_the_original(tmp_path, game, original, steps, rival):
    league.train(game, tmp_path, steps=steps, freezes=2)
    untrained = league.match(f"{tmp_path}@main-000", *rival)
    ours = league.match(tmp_path, *rival, episodes=20_000)
    theirs = league.match(
        tmp_path, *rival, game=original, episodes=4000 if game == "leduc" else 200, workers=0
    )
    margin = 1.5 * (theirs.intervals[0][1] - theirs.returns[0])
    assert theirs.returns[0] == pytest.approx(ours.returns[0], abs=margin)
    assert theirs.intervals[0][0] > untrained.intervals[0][1]


def test_run_that_has_spent_its_seconds_stays_finished(tmp_path):
    first = league.train("kuhn", tmp_path, seconds=0.5, freezes=3)
    again = league.resume(tmp_path)
    assert (first.progress, again.progress) == (1, 1)
    assert (again.steps, again.champion) == (first.steps, first.champion)


@slow
def test_game_of_many_agents_rates_its_players_without_costly_cross_play(tmp_path):
    league.train("spread(agents=20)", tmp_path, steps=8000, freezes=2, ppo={"envs": 8})
    assert all(result.player == result.opponent for result in Run.open(tmp_path).results())
    assert league.standings(tmp_path).players[0].rating < 0


@pytest.mark.parametrize(
    ("game", "learner"),
    [("leduc", "regret"), ("liars_dice", "regret"), ("phantom_ttt", "ppo"), ("tic_tac_toe", "ppo")],
)
def test_regret_is_the_default_only_for_bluffing_among_views_that_come_up_again(game, learner):
    assert resolved(TrainConfig(), load_game(game)).learner == learner


@pytest.mark.parametrize(
    ("game", "mixes"),
    [("openspiel:oshi_zumo(coins=4)", True), ("classic/rps-v2", True), ("soccer", False)],
)
def test_blind_moves_get_a_magnet_and_self_play_unless_in_real_time(game, mixes):
    config = resolved(TrainConfig(), load_game(game))
    assert (config.scheme == "self_play", config.settings_of("ppo").magnet > 0) == (mixes, mixes)
