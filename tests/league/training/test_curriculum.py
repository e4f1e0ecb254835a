import json

import numpy as np
import pytest
from gymnasium import spaces

import league
from envs.errors import UserError
from league.store.run import Run
from tests.league.training.test_runs import PPO, contents, stop_after
from tests.tiny_games import Tiny

LOCK = np.array([2, 0, 3, 3, 1, 0, 2, 1])


class Lock(Tiny):
    """Pays 1 if the first `digits` are all right. One guess in 65,536 has all eight."""

    length, seen, acts = len(LOCK), spaces.Box(0, 1, (len(LOCK) + 1,)), spaces.Discrete(4)

    def __init__(self, digits: int = len(LOCK)):
        super().__init__()
        self.digits = digits

    def deal(self):
        self.right = True

    def see(self, agent):
        return np.eye(len(LOCK) + 1, dtype=np.float32)[self.time]

    def pay(self, actions):
        self.right &= actions[0] == LOCK[self.time]
        return [float(self.right and self.time == self.digits - 1)]


def stages_logged(folder):
    lines = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
    return [(line["steps"], line["stage"]) for line in lines if "stage" in line]


@pytest.mark.slow
def test_lock_is_learned_with_a_curriculum_and_not_without_at_one_budget(tmp_path):
    stages = [{"options": {"digits": digits}, "until": 0.5} for digits in (2, 4, 6)]
    common = {"steps": 80_000, "workers": 0, "freezes": 2, "ppo": {"rollout": 1000}}
    league.train(Lock, tmp_path / "with", curriculum=stages, **common)
    league.train(Lock, tmp_path / "without", **common)
    opened = {
        name: league.match(tmp_path / name, game=Lock, episodes=100, workers=0).returns[0]
        for name in ("with", "without")
    }
    assert opened["with"] > 0.7
    assert opened["without"] < 0.05


@pytest.mark.parametrize(("until", "early"), [(0.1, True), (5, False)])
def test_stage_ends_on_its_result_or_else_with_its_share(tmp_path, until, early):
    stages = [{"against": ["random"], "until": until}]
    league.train("kuhn", tmp_path, steps=60_000, freezes=2, curriculum=stages, ppo=PPO)
    reached = next(steps for steps, stage in stages_logged(tmp_path) if stage == 2)
    assert reached < 25_000 if early else 30_000 < reached < 38_000
    assert Run.open(tmp_path).members[0].name == "stage1-random"
    assert league.standings(tmp_path).players


@pytest.mark.slow
@pytest.mark.parametrize(("scheme", "iterations"), [("pfsp", 3), ("pfsp", 9), ("alphastar", 9)])
def test_stopped_curriculum_ends_as_one_never_stopped(tmp_path, scheme, iterations):
    stages = [{"options": {"steps": 10}, "at_most": 0.3}]
    options = {"steps": 12_000, "scheme": scheme, "freezes": 2, "curriculum": stages, "ppo": PPO}
    league.train("tag", tmp_path / "straight", **options)
    stopped = league.train("tag", tmp_path / "cut", callback=stop_after(iterations), **options)
    assert stopped.progress < 1
    league.resume(tmp_path / "cut")
    assert contents(tmp_path / "cut") == contents(tmp_path / "straight")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"curriculum": [{"options": {"players": 3}}]}, "agents or spaces differ"),
        ({"curriculum": [{"until": 1}]}, "needs game options or opponents"),
        ({"curriculum": [{"against": "random", "untl": 1}]}, "curriculum.until"),
        ({"curriculum": [{"against": "random", "at_most": 1}]}, "leave no time"),
        ({"curriculum": {"against": "random"}}, r"\[\[curriculum\]\]"),
        ({"curriculum": [{"against": "random"}], "learner": "regret"}, "plays only itself"),
    ],
)
def test_curriculum_that_cannot_work_is_refused_before_a_folder_is_made(tmp_path, options, message):
    with pytest.raises(UserError, match=message):
        league.train("kuhn", tmp_path / "run", steps=100, **options)
    assert not (tmp_path / "run").exists()
