import numpy as np
import pytest
from scipy.special import log_softmax

from envs import load_game
from marl.learners.policy_slopes import Bonus, Proximity, autograd_slopes, policy_slopes
from marl.networks.network import Network
from marl.policy import Decisions
from marl.sampling import sample
from marl.settings import NetworkSettings


@pytest.mark.parametrize("magnet", [None, 0.0, 0.4])
def test_closed_form_slopes_are_autograds(magnet):
    spec, rng = load_game("tic_tac_toe").spec, np.random.default_rng(0)
    network = Network.for_game(spec, NetworkSettings(width=4), seed=0)
    masks = (rng.random((30, 9)) < 0.3) | (np.arange(9) == 4)
    decisions = Decisions(None, masks, np.zeros(30, np.int32), None)
    outputs, gains = 5 * rng.standard_normal((30, 10), np.float32), rng.standard_normal(30)
    actions, slow = sample(masks, rng), rng.standard_normal((30, 10), np.float32)
    logs = log_softmax(np.where(masks, outputs[:, 1:], -np.inf), axis=1)[np.arange(30), actions]
    old_logs = logs + 0.3 * rng.standard_normal(30, np.float32)
    near = None if magnet is None else Proximity(old_logs, 0.2, magnet, slow)
    given = network, outputs, decisions, actions, gains, Bonus(0.3, 0.7), near
    for ours, expected in zip(policy_slopes(*given), autograd_slopes(*given), strict=True):
        assert ours == pytest.approx(expected, abs=1e-6)
