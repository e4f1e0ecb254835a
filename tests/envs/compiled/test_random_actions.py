import numpy as np
import pytest
from scipy.stats import chisquare

from envs.compiled.chance import streams
from envs.compiled.random_actions import sample_kernel


@pytest.mark.parametrize("size", [3, 9, pytest.param(200, marks=pytest.mark.slow)])
@pytest.mark.parametrize("density", [0.0, 0.4, 1.0])
def test_every_legal_action_and_no_other_is_equally_likely(size, density):
    rng, draws = np.random.default_rng(0), 20_000
    for _ in range(5):
        mask = rng.random(size) < density
        mask[rng.choice(size, 2, replace=False)] = True
        moves = np.empty((draws, 1), np.int32)
        sample_kernel(size)(0, draws, np.tile(mask, (draws, 1, 1)), streams(0, draws), moves)
        counts = np.bincount(moves[:, 0], minlength=size)
        assert not counts[~mask].any()
        assert chisquare(counts[mask]).pvalue > 1e-3
