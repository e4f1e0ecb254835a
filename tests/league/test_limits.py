"""Past a stated limit, a command refuses before it takes the memory."""

import json
import re
import subprocess
import sys

import pytest

CAPPED = """
import contextlib, io, json, pathlib, resource, sys
import league.training.runs, marl.learners.ppo
from league.cli.main import main

mapped = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (mapped + 2**30, mapped + 2**30))
for words in json.loads(sys.argv[1]):
    with contextlib.redirect_stderr(io.StringIO()) as said:
        try:
            ending = main(words)
        except BaseException as error:
            ending = getattr(error, "code", repr(error))
    print(json.dumps([ending, said.getvalue()]))
"""
GAMES = """
from dataclasses import replace
from envs.games.kuhn import kuhn
from tests.tiny_games import Crowd

def compiled_crowd():
    rules = kuhn()
    agents = tuple(replace(rules.spec.agents[0], name=str(at)) for at in range(5000))
    return replace(rules, spec=replace(rules.spec, agents=agents))

def large_state():
    return replace(kuhn(), state_size=2**24)

class Throng(Crowd):
    names = tuple(f"agent_{at}" for at in range(5000))
"""
EXACT = "exploit random --method exact --game"
REFUSALS = {
    "train kuhn --ppo.envs 1e9": "ppo.envs must be from 1 to 1,048,576",
    "train spread(agents=100) --ppo.envs 1048576": "limit of 4 GiB",
    "train spread(agents=100) --network.sharing none --network.width 4096": "limit is 536,870,912",
    "train {games}:large_state --ppo.envs 4096": "num_envs must be from 1 to 127",
    "train spread(agents=1000000)": "agents must be from 1 to 100",
    "train {games}:compiled_crowd": "1 to 1,024, not 5000",
    "train {games}:Throng": "to 1,024, not 5000",
    "train spread(agents=20) --ppo.rollout 1.6e7": "limit of 4 GiB",
    "train kuhn --ppo.envs 1048576 --network.recurrent --network.width 512": "limit of 4 GiB",
    f"{EXACT} connect_four": "5,000,000 nodes",
    f"{EXACT} liars_dice(dice=5,sides=12)": "5,000,000 nodes",
    f"{EXACT} openspiel:chess": "5,000,000 nodes",
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="The cap is set from /proc.")
def test_each_limit_is_refused_under_a_cap_on_memory(tmp_path):
    (games := tmp_path / "games.py").write_text(GAMES)
    out = ["--out", str(tmp_path / "run")]
    commands = [[word.format(games=games) for word in line.split()] + out for line in REFUSALS]
    ended = subprocess.run(
        [sys.executable, "-c", CAPPED, json.dumps(commands)], capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stderr
    endings = dict(zip(REFUSALS, map(json.loads, ended.stdout.splitlines()), strict=True))
    assert not {
        line: (code, said)
        for line, (code, said) in endings.items()
        if code != 2 or not re.search(REFUSALS[line], said)
    }
    assert not (tmp_path / "run").exists()
