import numpy as np
import pytest

from league.evaluation.nash import cyclicity, general_sum_mixtures, zero_sum_mixture

BIASED = np.array([[0, -0.25, 0.5], [0.25, 0, -0.05], [-0.5, 0.05, 0]])


def test_biased_rock_paper_scissors_has_its_known_equilibrium():
    assert zero_sum_mixture(BIASED) == pytest.approx(np.array([1, 10, 5]) / 16)


def test_symmetric_equilibrium_of_hawk_and_dove_is_mixed():
    assert general_sum_mixtures(np.array([[-1.0, 2], [0, 1]]))[0] == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize("seed", range(10))
def test_neither_side_gains_by_leaving_a_general_sum_equilibrium(seed):
    tables = np.random.default_rng(seed).normal(size=(2, 6, 6))
    mixtures = general_sum_mixtures(*tables)
    for table, own, other in zip(tables, mixtures, mixtures[::-1], strict=True):
        assert (table @ other).max() - own @ table @ other < 1e-4


def test_cyclicity_runs_from_a_ladder_to_a_circle():
    ratings = np.array([0.0, 1, 5])
    assert cyclicity(ratings[:, None] - ratings) == pytest.approx(0)
    assert cyclicity(np.sign(BIASED)) == pytest.approx(1)
