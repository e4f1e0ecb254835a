import subprocess
import sys

import pytest

USE = """
import random, signal, sys
import numpy as np
import torch

def settings():
    return {
        "torch threads": (torch.get_num_threads(), torch.get_num_interop_threads()),
        "torch defaults": (torch.get_default_dtype(), torch.get_default_device()),
        "torch modes": (torch.is_grad_enabled(), torch.is_inference_mode_enabled()),
        "torch checks": (torch.is_anomaly_enabled(), torch.are_deterministic_algorithms_enabled()),
        "torch precision": torch.get_float32_matmul_precision(),
        "torch distributions": torch.distributions.Distribution._validate_args,
        "torch printing": repr(torch.tensor([1 / 3])),
        "torch random": torch.get_rng_state().tolist(),
        "denormals": (torch.tensor(1e-39) * 0.5).item(),
        "numpy": (np.geterr(), np.get_printoptions()),
        "numpy random": [np.asarray(part).tolist() for part in np.random.get_state()],
        "python random": random.getstate(),
        "signals": [signal.getsignal(kind) for kind in (signal.SIGINT, signal.SIGTERM)],
    }

def check(after):
    changed = [name for name, value in settings().items() if value != before[name]]
    assert not changed, f"{after} changed {changed}"

torch.set_num_threads(3)
before = settings()
import league
for name in league.__all__:
    getattr(league, name)
check("importing")
for at, (game, options) in enumerate([
    ("kuhn", {"regret": {"episodes": 64}}),
    ("kuhn", {"scheme": "pfsp", "ppo": {"rollout": 128}, "network": {"recurrent": True}}),
    ("tests.tiny_games:Roles", {"workers": 0, "ppo": {"rollout": 128}}),
]):
    run = f"{sys.argv[1]}/{at}"
    league.train(game, run, steps=300, freezes=1, **options)
    league.resume(run, steps=600, game=game)
    check(f"training {game}")
    league.match(run, "random", game=game, episodes=8, workers=0)
    league.standings(run)
    check(f"playing {game}")
league.exploitability(f"{sys.argv[1]}/0")
check("exploiting")
"""


@pytest.mark.slow
def test_importing_and_using_league_leaves_global_settings_and_random_state_alone(tmp_path):
    ended = subprocess.run([sys.executable, "-c", USE, tmp_path], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
