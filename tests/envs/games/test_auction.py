import itertools

import numpy as np
import pytest

import envs
from marl.solvers.best_response import evaluate
from tests.envs.games.originals import tree_of, uniform_play

pytestmark = pytest.mark.slow
SECOND_PRICE = "auction(bidders=3,max_value=4,price=second)"


def truthful_play(name):
    tree = tree_of(name)
    return evaluate(tree, tree.view_observations.astype(float))


def test_truthful_bidding_is_an_equilibrium_at_second_price():
    result = truthful_play(SECOND_PRICE)
    assert result.nash_conv == pytest.approx(0, abs=1e-12)
    values = np.sort(list(itertools.product(range(5), repeat=3)))
    assert result.returns == pytest.approx([(values[:, 2] - values[:, 1]).mean() / 3] * 3)


def test_shading_beats_truthful_bidding_at_first_price():
    result = truthful_play("auction")
    # Against a truthful rival, a bid wins when it is higher, and half the time when equal.
    best = [max((value - bid) * (bid + 0.5) / 11 for bid in range(11)) for value in range(11)]
    assert result.returns == pytest.approx([0, 0])
    assert result.gains == pytest.approx([np.mean(best)] * 2)


def test_no_bidder_is_favoured_and_each_knows_only_its_own_value():
    tree = tree_of(SECOND_PRICE)
    returns = uniform_play(tree).returns
    assert returns == pytest.approx([returns[0]] * 3)
    assert np.bincount(tree.set_agents).tolist() == [5, 5, 5]


@pytest.mark.parametrize(("name", "share"), [("auction", 0.5), (SECOND_PRICE, 1)])
def test_scripted_bidders_follow_the_textbook(name, share):
    batch = envs.make_batch(name, 100)
    values = batch.reset().observations.argmax(axis=2)
    assert np.array_equal(batch.scripted_actions(), np.floor(values * share))


def test_an_unknown_price_lists_the_choices():
    with pytest.raises(envs.UserError, match="first"):
        envs.load_game("auction(price=third)")
