import json
import sys

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import league
from envs.errors import UserError
from tests.league.training.test_runs import PPO, stop_after


@pytest.mark.slow
def test_tensorboard_reads_the_logged_figures_under_familiar_names(tmp_path):
    options = {"steps": 10_000, "freezes": 2, "ppo": PPO, "tensorboard": True}
    league.train("kuhn", tmp_path, callback=stop_after(3), **options)
    league.resume(tmp_path)
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    lines = [json.loads(line) for line in (tmp_path / "metrics.jsonl").read_text().splitlines()]
    for tag, key, sign in [
        ("rollout/ep_rew_mean", "return", 1),
        ("rollout/ep_len_mean", "episode_steps", 1),
        ("train/approx_kl", "approx_kl", 1),
        ("train/entropy_loss", "entropy", -1),
        ("train/explained_variance", "explained_variance", 1),
        ("eval/exploitability_exact", "exploitability", 1),
    ]:
        logged = {line["steps"]: sign * line[key] for line in lines if key in line}
        assert {one.step: one.value for one in events.Scalars(tag)} == pytest.approx(logged)
    assert events.Scalars("time/fps")[-1].value > 0


def test_missing_extra_names_its_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorboard", None)
    with pytest.raises(UserError, match=r'pip install "\.\[tensorboard\]"'):
        league.train("kuhn", tmp_path / "run", tensorboard=True)
    assert not (tmp_path / "run").exists()
