import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import league
from envs import UserError
from envs.cluster.executor import spread_over


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(UserError, match=r'pip install "\.\[ray\]"'), spread_over("local"):
        pass


@pytest.mark.parametrize("address", ["", "head", "127.0.0.1:port", "127.0.0.1:70000", "ray://a:1"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(UserError, match="HOST:PORT"), spread_over(address):
        pass


def test_an_address_where_nothing_listens_is_refused_and_leaves_no_run(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(UserError, match=f"No Ray cluster answers at {address}"):
            league.train("kuhn", tmp_path / "run", steps=1000, ray=address)
    assert not (tmp_path / "run").exists()


WITHOUT_RAY = """
import sys
from league.cli import exploit, match, resume, standings, train
import league.evaluation.exploiters, league.training.runs
league.match("random", game="gymnasium:CartPole-v1", episodes=4)
assert "ray" not in sys.modules
"""


@pytest.mark.slow
def test_the_default_never_imports_ray():
    subprocess.run([sys.executable, "-c", WITHOUT_RAY], check=True)


# Python runs this in every process. It stops, and notes, any try at another address.
WATCHMAN = """
import sys

def watch(event, arguments):
    host = None
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event in ("socket.connect", "socket.bind") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    if host not in (None, "", "127.0.0.1", "localhost", "::1"):
        with open({log!r}, "a") as log:
            print(host, file=log)
        raise OSError("not loopback")

sys.addaudithook(watch)
"""
LOCAL = """
import ray, sys
from league.cli.main import main
main(["standings", "random", "random", "--game", "gymnasium:CartPole-v1", "--episodes", "2",
      "--workers", "1", "--ray", "local", "--json"])
assert not ray.is_initialized()
"""


@pytest.mark.slow
def test_local_starts_a_cluster_on_loopback_that_contacts_nobody_and_stops_it(tmp_path):
    log = tmp_path / "outside"
    (tmp_path / "sitecustomize.py").write_text(WATCHMAN.format(log=str(log)))
    with tempfile.TemporaryDirectory() as home:  # Short enough for Ray's sockets.
        env = os.environ | {"HOME": home, "RAY_TMPDIR": home, "PYTHONPATH": str(tmp_path)}
        printed = subprocess.check_output([sys.executable, "-c", LOCAL], env=env)
        logs = Path(home, "ray", "session_latest", "logs")
        assert "Usage reporting is disabled" in (logs / "dashboard.log").read_text()
        assert "node:127.0.0.1" in (logs / "raylet.out").read_text()
        assert any(":actor_name:_Host" in one.read_text() for one in logs.glob("worker-*.out"))
        servers = subprocess.check_output(["ps", "-ww", "-eo", "args"], text=True)
        assert f"{home}/ray" not in servers
    assert len(json.loads(printed)["players"]) == 2
    assert not log.exists()
