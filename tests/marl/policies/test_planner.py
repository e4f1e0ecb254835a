import numpy as np
import pytest

from envs import load_game
from envs.errors import UserError
from marl.networks.dynamics import Dynamics
from marl.policies.planner import Effort, Planner
from marl.policies.restoring import restore
from marl.policy import Decisions, Stored
from tests import tiny_games as tiny


def blank(spec, planner, masks):
    count = len(masks)
    views = np.zeros((count, spec.observation_size), spec.observation_dtype)
    memory = np.zeros((count, planner.memory_size), np.float32)
    return Decisions(views, masks, np.zeros(count, np.int32), memory)


def test_planning_finds_the_peak_of_a_known_return():
    spec, peak = load_game(tiny.Aim).spec, np.array([0.5, -0.2, 0.8])
    model = Dynamics(spec, 4, 1)
    model.returns = lambda views, agents, plans: -np.square(plans[..., 0].T - peak).sum(axis=2).T
    planner = Planner(model, Effort(horizon=3, candidates=256, refinements=8))
    decisions = blank(spec, planner, np.zeros((20, 0), np.bool_))
    actions, memory = planner.act(decisions, np.random.default_rng(0))
    assert actions == pytest.approx(np.full((20, 1), 17.5), abs=0.05)  # Aim's run from 10 to 20.
    assert memory == pytest.approx(np.tile([-0.2, 0.8, 0], (20, 1)), abs=0.01)


def test_restored_planner_takes_the_same_actions_and_only_legal_ones():
    spec = load_game("tic_tac_toe").spec
    planner = Planner(Dynamics(spec, 8, 2, seed=3), Effort(2, 8, 2))
    masks = np.random.default_rng(0).random((100, 9)) < 0.3
    masks[:, 4] = True
    ours, theirs = (
        one.act(blank(spec, one, masks), np.random.default_rng(1))[0]
        for one in (planner, restore(planner.stored(), spec, ()))
    )
    assert (ours == theirs).all()
    assert masks[np.arange(100), ours].all()


@pytest.mark.parametrize(
    "change",
    [
        {"model": {"width": 10**6, "depth": 2}},
        {"model": {"width": 4, "depth": 2}},
        {"effort": {"horizon": 10**9, "candidates": 8, "refinements": 1}},
    ],
    ids=str,
)
def test_stored_planner_with_wrong_sizes_is_refused(change):
    spec = load_game("kuhn").spec
    description, arrays = Planner(Dynamics(spec, 8, 2), Effort(2, 8, 2)).stored()
    with pytest.raises(UserError, match="malformed"):
        restore(Stored(description | change, arrays), spec, ())
