import numpy as np
import pytest

from envs import load_game
from marl.learners.policy_slopes import Bonus, autograd_slopes, policy_slopes
from marl.networks.network import Network
from marl.policy import Decisions
from marl.sampling import sample
from marl.settings import NetworkSettings


def test_closed_form_slopes_are_autograds():
    spec, rng = load_game("tic_tac_toe").spec, np.random.default_rng(0)
    network = Network.for_game(spec, NetworkSettings(width=4), seed=0)
    masks = (rng.random((30, 9)) < 0.3) | (np.arange(9) == 4)
    decisions = Decisions(None, masks, np.zeros(30, np.int32), None)
    outputs, gains = 5 * rng.standard_normal((30, 10), np.float32), rng.standard_normal(30)
    given = network, outputs, decisions, sample(masks, rng), gains, Bonus(0.3, 0.7)
    for ours, expected in zip(policy_slopes(*given), autograd_slopes(*given), strict=True):
        assert ours == pytest.approx(expected, abs=1e-6)
