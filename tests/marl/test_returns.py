import numpy as np
import pytest

from marl.returns import ENDED, OPEN, advantages, vtrace


def test_advantages_are_the_discounted_sums_of_errors_along_each_chain():
    rng = np.random.default_rng(0)
    rewards, values = rng.normal(size=(2, 7)).astype(np.float32)
    # Two agents' decisions, interleaved: one ends, and the other is still open.
    following = np.array([2, 3, 4, 5, 6, OPEN, ENDED], np.int32)
    result = advantages(rewards, values, following, 0.9, 0.5)

    for chain, last_value in ([0, 2, 4, 6], 0), ([1, 3], values[5]):
        errors = rewards[chain] + 0.9 * np.r_[values[chain[1:]], last_value] - values[chain]
        expected = [errors[at:] @ 0.45 ** np.arange(len(chain) - at) for at in range(len(chain))]
        assert result[chain] == pytest.approx(expected, abs=1e-5)
    assert result[5] == 0


def test_vtrace_sums_errors_weighted_by_the_product_of_weights_so_far():
    rng = np.random.default_rng(0)
    rewards, values, weights = rng.random((3, 7), np.float32)
    following = np.array([2, 3, 4, 5, 6, OPEN, ENDED], np.int32)
    result = vtrace(rewards, values, following, weights, 0.9)

    for chain, last_value in ([0, 2, 4, 6], 0), ([1, 3], values[5]):
        errors = rewards[chain] + 0.9 * np.r_[values[chain[1:]], last_value] - values[chain]
        traces = [np.cumprod(0.9 * weights[chain[at:]]) / 0.9 for at in range(len(chain))]
        expected = [errors[at:] @ trace for at, trace in enumerate(traces)]
        assert result[chain] == pytest.approx(expected, abs=1e-5)
    assert result[5] == 0
