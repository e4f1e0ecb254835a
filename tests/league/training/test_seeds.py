import json

import pytest

import league
from envs.errors import UserError
from league.cli.main import main
from tests.league.training.test_runs import PPO, contents, stop_after

OPTIONS = {"steps": 8000, "freezes": 2, "ppo": PPO}


def test_each_seed_is_the_run_that_it_would_be_alone_even_if_stopped(tmp_path):
    first = league.train_seeds("kuhn", tmp_path, 2, seed=4, callback=stop_after(2), **OPTIONS)
    assert [status.progress < 1 for status in first] == [True]
    league.train_seeds("kuhn", tmp_path, 2, seed=4, **OPTIONS)
    league.train("kuhn", tmp_path / "alone", seed=4, **OPTIONS)
    assert contents(tmp_path / "seed-4") == contents(tmp_path / "alone")
    assert contents(tmp_path / "seed-4") != contents(tmp_path / "seed-5")


def test_seeds_of_other_settings_are_not_mixed_in(tmp_path, capsys):
    main(["train", "kuhn", "--out", str(tmp_path), "--seeds", "2", "--steps", "2000", "--json"])
    assert len(json.loads(capsys.readouterr().out)["runs"]) == 2
    with pytest.raises(UserError, match="other settings"):
        league.train_seeds("kuhn", tmp_path, 3, **OPTIONS)
    with pytest.raises(UserError, match="not leduc"):
        league.train_seeds("leduc", tmp_path, 3, steps=2000)
