import numpy as np
import pytest

from envs.tree import build_tree
from marl.opponents import OneOpponent
from marl.policies.fixed import UniformPolicy
from marl.policy import Decisions
from marl.solvers.best_response import evaluate_plan
from marl.solvers.plans import plan_of
from tests import tiny_games as tiny
from tests.marl.learners.deep import CARTPOLE, game_of, learn, score

pytestmark = pytest.mark.slow


class Paid(tiny.Tiny):
    """The second action pays 1, and the view never changes."""

    def pay(self, actions):
        return [float(actions[0])]


class PaidUntilCut(Paid):
    truncates = True


def test_pole_is_balanced():
    assert score(learn("dqn", CARTPOLE, 24_000, {"width": 128}), CARTPOLE, 8) > 150  # Random: 22.


def test_pixel_game_is_solved():
    assert score(learn("dqn", tiny.Pixels, 1100, minibatch=32), tiny.Pixels) > 0.9


def test_best_response_in_kuhn_earns_the_exact_value():
    game, uniform = game_of("kuhn"), UniformPolicy()
    setup = {"opponents": OneOpponent(uniform), "responding": True}
    player, tree = learn("dqn", "kuhn", 150_000, setup=setup), build_tree(game)
    theirs, ours = plan_of(tree, uniform), plan_of(tree, player)
    for seat, best in enumerate([1 / 2, 5 / 12]):
        plan = theirs.copy()
        plan[tree.leaf_sequences[seat]] = ours[tree.leaf_sequences[seat]]
        assert evaluate_plan(tree, plan).returns[seat] == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize(("game", "value"), [(Paid, 1), (PaidUntilCut, 1 / (1 - 0.5))])
def test_truncation_bootstraps_and_termination_does_not(game, value):
    player = learn("dqn", game, 2100, discount=0.5, exploration=1.0, minibatch=16)
    view = np.ones((1, 1), np.float32)
    decisions = Decisions(view, np.ones((1, 2), np.bool_), np.zeros(1, np.int32), view[:, :0])
    assert player.values(decisions)[0] == pytest.approx(value, abs=0.05)
