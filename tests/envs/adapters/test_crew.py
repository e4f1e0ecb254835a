import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from envs import NOBODY, GameError, UserError, load_game
from envs.adapters import crew
from envs.adapters.share import episode_seed
from tests.envs.adapters.play import random_play
from tests.envs.adapters.toy_envs import Scripted, fragile

ROOT = Path(__file__).parents[3]


def running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def order(folder, text):
    (folder / "orders").write_text(text)
    return load_game(fragile(str(folder / "orders")))


@pytest.fixture
def two_processes(monkeypatch):
    monkeypatch.setattr("envs.adapters.batch.helpful_processes", lambda *_: 2)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mpe/simple_tag-v4(max_cycles=4)", "openspiel:leduc_poker"])
def test_results_do_not_depend_on_the_workers(name, two_processes):
    game, plays = load_game(name), []
    for workers, started in (0, 0), (None, 1), (3, 3):
        with game.batch(5, 7, workers=workers) as batch:
            assert len(batch.worker_pids) == started
            plays.append(random_play(batch, 12))
    for play in plays[1:]:
        for step, expected in zip(play, plays[0], strict=True):
            assert all(map(np.array_equal, step, expected))


def test_only_enough_work_gets_a_worker(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    assert crew.helpful_processes(16, 5e-6) == 1
    assert crew.helpful_processes(64, 1e-3) == 8
    assert crew.helpful_processes(2, 1.0) == 2


def test_only_slow_envs_go_to_a_cluster(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    assert crew.helpful_remote_workers(64, 5e-3, cpus=32) == 32
    assert crew.helpful_remote_workers(4, 1.0, cpus=32) == 4
    assert crew.helpful_remote_workers(128, 100e-6, cpus=32) == 0


@pytest.mark.slow
@pytest.mark.parametrize(("fate", "report"), [("die", "exit code 7"), ("hang", "hung for")])
def test_a_lost_worker_is_reported_and_replaced(tmp_path, caplog, monkeypatch, fate, report):
    with order(tmp_path, fate).batch(2, workers=1) as batch:
        (lost,) = batch.worker_pids
        random_play(batch, 1)
        if fate == "hang":
            monkeypatch.setattr(crew, "MIN_PATIENCE_SECONDS", 2.0)
        step = batch.step(batch.random_actions())
        assert step.truncated.all()
        assert step.done.all()
        assert (step.final_observations == 1).all()
        assert (step.observations == 0).all()
        assert step.alive.all()
        assert not step.rewards.any()
        assert report in caplog.text
        assert str(episode_seed(0, 1, 0)) in caplog.text
        assert not running(lost)
        assert [batch.step(batch.random_actions()).terminated.sum() for _ in range(3)] == [0, 0, 4]


def test_a_killed_worker_takes_only_its_own_episodes(two_processes):
    with load_game(Scripted).batch(2, restart=False) as batch:
        batch.reset()
        os.kill(batch.worker_pids[0], signal.SIGKILL)
        step = batch.step(batch.random_actions())
        assert step.done.tolist() == [False, True]
        assert step.actors.tolist() == [[0, 1], [NOBODY, NOBODY]]
        assert not batch.step(batch.random_actions()).done.any()
        assert batch.reset().alive.all()


@pytest.mark.slow
def test_a_worker_that_keeps_dying_ends_the_play(tmp_path):
    game = order(tmp_path, "always die")
    with game.batch(1, workers=1) as batch, pytest.raises(GameError, match="4 times in a row"):
        random_play(batch, 20)


def test_an_exception_in_a_worker_reaches_the_parent_and_a_reset_recovers(tmp_path):
    with order(tmp_path, "raise").batch(1, workers=1) as batch:
        with pytest.raises(GameError, match=f"step 2 .* seed {episode_seed(0, 0, 0)}: KeyError"):
            random_play(batch, 2)
        assert random_play(batch, 3)[-1].done.all()


def test_workers_outlast_requests_to_stop_and_end_with_the_batch():
    with load_game(Scripted).batch(1, workers=1) as batch:
        (pid,) = batch.worker_pids
        os.kill(pid, signal.SIGINT)
        os.kill(pid, signal.SIGTERM)
        assert random_play(batch, 3)[-1].terminated.all()
        assert batch.worker_pids == [pid]
        assert running(pid)
    assert not running(pid)


def test_a_factory_that_cannot_be_sent_stays_here_unless_workers_are_demanded(
    two_processes, caplog
):
    lock = threading.Lock()
    game = load_game(lambda: lock and Scripted())
    with game.batch(2) as batch:
        assert random_play(batch, 3)[-1].done.all()
    assert "run in this process" in caplog.text
    with pytest.raises(UserError, match="cannot be sent to a worker"):
        game.batch(2, workers=1)


UNGUARDED_SCRIPT = """
import sys
import envs
from tests.envs.adapters.toy_envs import fragile

make = fragile(sys.argv[1])

batch = envs.make_batch(make, 1, workers=1)
print(*batch.worker_pids, flush=True)
batch.reset()
while True:
    batch.step(batch.random_actions())
"""


@pytest.mark.slow
def test_a_hung_worker_of_an_unguarded_script_does_not_outlive_a_killed_parent(tmp_path):
    script, orders = tmp_path / "script.py", tmp_path / "orders"
    script.write_text(UNGUARDED_SCRIPT)
    orders.write_text("hang")
    command, env = [sys.executable, script, orders], os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=env) as parent:
        try:
            worker = int(parent.stdout.readline())
            while orders.exists() and parent.poll() is None:
                time.sleep(0.02)
            assert running(worker)
        finally:
            parent.kill()
    for _ in range(500):
        if not running(worker):
            return
        time.sleep(0.02)
    os.kill(worker, signal.SIGKILL)
    pytest.fail("The worker outlived its parent.")


def test_a_worker_imports_neither_torch_nor_numba():
    def heavy_imports(*_):
        return float(bool({"torch", "numba"} & set(sys.modules)))

    with load_game(lambda: Scripted(pay=heavy_imports)).batch(1, workers=1) as batch:
        assert not random_play(batch, 1)[-1].rewards.any()
