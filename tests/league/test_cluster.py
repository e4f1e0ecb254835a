"""Everything that needs the two-node cluster, which is too costly to start more than once."""

import itertools
import os
import time
from dataclasses import asdict

import numpy as np
import pytest
import torch

import league
from envs import GameError, UserError, load_game
from envs.cluster.executor import current_executor, spread_over
from league.evaluation import arena, exploitability
from league.store.run import Run
from tests.envs.adapters.play import kept, random_play
from tests.envs.adapters.toy_envs import Scripted, fragile
from tests.envs.cluster.two_nodes import two_nodes

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("cluster")]

LEAGUE = {
    "steps": 60_000,
    "freezes": 5,
    "scheme": "alphastar",
    "ppo": {"envs": 64, "rollout": 1024},
}


@pytest.fixture(scope="module")
def cluster():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # As in a worker: the number of threads changes how sums are rounded.
    with two_nodes() as nodes:
        yield nodes
    torch.set_num_threads(threads)


@pytest.fixture
def executor(cluster):
    with spread_over(cluster.address):
        yield current_executor()


@pytest.fixture(scope="module")
def local_league(cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("league") / "run"
    league.train("kuhn", folder, **LEAGUE)
    return folder


@pytest.fixture
def jobs_here(monkeypatch):
    """Make jobs short, and collect those that this process plays besides each match's first."""
    played, afresh = [], arena.Arena._afresh
    monkeypatch.setattr(arena, "BATCHES_PER_CACHE", 1)
    monkeypatch.setattr(arena.Arena, "_afresh", lambda *call: played.append(1) or afresh(*call))
    return played


def contents(folder):
    run = Run.open(folder)
    players = [(one.name, one.sha256, one.steps) for one in run.members]
    state = {name: array.tobytes() for name, array in run.checkpoint()[1].items()}
    return players, sorted(run.results()), state


def dice(**options):
    """Episodes of five steps, whose rewards depend on the seed and on every action so far."""

    def pay(env, agent, actions):
        return float(env.rng.random(1 + actions[agent])[-1])

    return Scripted(ends={"a": (5, "truncated"), "b": (3, "terminated")}, pay=pay, **options)


def assert_same(steps, expected):
    for step, other in zip(steps, expected, strict=True):
        assert all(map(np.array_equal, step, other))


def test_a_task_lost_with_its_node_is_done_again_and_reported_once(cluster, executor, tmp_path):
    def work(number):
        if number == 1 and not (tmp_path / "begun").exists():
            (tmp_path / "begun").touch()
            time.sleep(600)
        return number

    results = executor.map(work, [(number,) for number in range(12)])
    while not (tmp_path / "begun").exists():
        time.sleep(0.05)
    cluster.replace_worker_node()
    assert list(results) == list(range(12))


def test_an_error_in_a_task_arrives_as_itself(executor):
    with pytest.raises(UserError, match="Unknown"):
        list(executor.map(load_game, [("no_such_game",)]))


def test_envs_go_on_mid_episode_when_their_node_is_killed(cluster, executor, caplog):
    game = load_game(dice)
    with game.batch(5, 3, workers=0) as batch:
        expected = random_play(batch, 14)
    with game.batch(5, 3, workers=2) as batch:
        steps = random_play(batch, 7)
        assert not batch.worker_pids
        cluster.replace_worker_node()
        steps += [kept(batch.step(batch.random_actions())) for _ in range(7)]
    assert "died" in caplog.text
    for step in steps + expected:
        step.final_observations[~step.truncated] = 0
    assert_same(steps, expected)


def test_an_env_that_cannot_be_played_again_is_cut_short(executor, tmp_path, caplog):
    make = fragile(str(tmp_path / "orders"))

    def unrepeatable():
        env = make()
        env.observe = lambda agent: np.array([env.time + os.getpid() % 997 / 997], np.float32)
        return env

    (tmp_path / "orders").write_text("die")
    with load_game(unrepeatable).batch(1, workers=1) as batch:
        assert random_play(batch, 2)[-1].truncated.all()
        assert "cut short" in caplog.text
        (tmp_path / "orders").write_text("raise")
        with pytest.raises(GameError, match=r"step 2 .* KeyError"):
            random_play(batch, 2)


ENV_FILE = """
from pathlib import Path
from cluster_scale import SCALE
from tests.envs.adapters.toy_envs import Scripted

def make():
    prize = float((Path(__file__).parent / "prize.txt").read_text())
    return Scripted(pay=lambda *_: SCALE * prize)
"""


def test_a_users_files_reach_workers_that_cannot_read_the_originals(executor, tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "game.py").write_text(ENV_FILE)
    (folder / "cluster_scale.py").write_text("SCALE = 3")
    (folder / "prize.txt").write_text("7")
    game = load_game(f"{folder}/game.py:make")
    list(executor.map(int, []))  # The driver reads the files.
    folder.rename(tmp_path / "gone")
    with game.batch(1, workers=1) as batch:
        assert (random_play(batch, 1)[-1].rewards == 21).all()


def test_a_match_of_python_envs_equals_the_local_one_though_a_node_is_killed(cluster, caplog):
    def play(on_decision, **options):
        decisions = itertools.count()

        def player(observation, mask, agent):
            on_decision(next(decisions))
            return [0.25, 0.75]

        return league.match(player, "random", game=dice, episodes=12, workers=1, **options)

    killed = play(lambda at: at == 20 and cluster.replace_worker_node(), ray=cluster.address)
    assert "died" in caplog.text
    assert killed == play(lambda _: None)


def test_a_match_of_a_compiled_game_equals_the_local_one(cluster, local_league, jobs_here, command):
    words = "match", local_league, "random", "--episodes", 100_000, "--seed", 5, "--json"
    spread = command(*words, "--ray", cluster.address)
    assert not jobs_here
    assert spread == command(*words)
    assert len(jobs_here) == 6


def test_a_round_robin_equals_the_local_one(cluster, local_league, jobs_here):
    spread = league.standings(local_league, "cfr", episodes=2000, ray=cluster.address)
    assert not jobs_here
    assert asdict(spread) == asdict(league.standings(local_league, "cfr", episodes=2000))
    assert jobs_here


def test_exploiters_train_on_the_cluster(cluster, monkeypatch):
    names, bound = [], exploitability.bound
    monkeypatch.setattr(
        exploitability, "bound", lambda *call: names.extend(call[2]) or bound(*call)
    )
    found = league.exploitability(
        "random", "kuhn", method="learned", seconds=2, ray=cluster.address
    )
    assert {"network", "attempt 2: network"} <= set(names)
    assert found.interval[1] > 0.3
    assert found.interval[0] < 0.916667 / 2 + 0.02


def test_a_league_ends_as_the_local_one_though_stopped_and_a_node_is_killed(
    cluster, local_league, tmp_path, caplog, command
):
    killed = []

    def disturb(status):
        if status.progress > 0.3 and not killed:
            killed.append(cluster.replace_worker_node())
        return status.progress < 0.6

    folder = tmp_path / "run"
    assert (
        league.train("kuhn", folder, callback=disturb, ray=cluster.address, **LEAGUE).progress < 1
    )
    assert "The worker of main_exploiter died" in caplog.text
    assert "The worker of league_exploiter died" in caplog.text
    command("resume", folder, "--ray", cluster.address)
    assert contents(folder) == contents(local_league)
    assert len({one.lineage for one in Run.open(folder).members}) == 3


def test_training_steps_python_envs_on_the_cluster_as_it_does_here(cluster, tmp_path):
    options = {"steps": 400, "freezes": 1, "scheme": "self_play", "ppo": {"rollout": 256}}
    league.train(dice, tmp_path / "here", workers=0, **options)
    league.train(dice, tmp_path / "there", workers=1, ray=cluster.address, **options)
    assert contents(tmp_path / "there") == contents(tmp_path / "here")
