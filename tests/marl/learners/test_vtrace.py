import numpy as np
import pytest
from gymnasium import spaces

from marl.learners import vtrace
from tests import tiny_games as tiny
from tests.marl.learners.deep import iterations, learner_for, score


class Ledge(tiny.Tiny):
    """Stay for 0, or set out and then step well for 1 and badly for −3.

    To uniform play, setting out is worth −1, so its uncorrected returns teach staying.
    """

    length, seen = 2, spaces.Discrete(3)

    def deal(self):
        self.place = 0

    def see(self, agent):
        return self.place

    def pay(self, actions):
        if self.time == 0:
            self.place = 1 + actions[0]
            return [0.0]
        return [(4.0 * actions[0] - 3) * (self.place == 2)]


def after_stale_play():
    """Return the mean returns of the policy that played, and of the one that learned from it."""
    with learner_for("vtrace", Ledge, lag=10**9, rollout=64) as learner:
        reports = list(iterations(learner, 6000))
        return reports[-1].episodes.returns.mean(), score(learner.freeze(), Ledge)


@pytest.mark.slow
def test_best_policy_is_learned_from_play_that_never_improves():
    played, learned = after_stale_play()
    assert played == pytest.approx(-0.5, abs=0.25)
    assert learned > 0.8


@pytest.mark.slow
def test_stale_play_misleads_without_the_importance_weights(monkeypatch):
    corrected = vtrace.vtrace

    def uncorrected(rewards, values, following, weights, discount):
        return corrected(rewards, values, following, np.ones_like(weights), discount)

    monkeypatch.setattr(vtrace, "vtrace", uncorrected)
    assert after_stale_play()[1] < 0.2
