import numpy as np
import pytest
from scipy.special import rel_entr

from marl.returns import OPEN
from tests.marl.learners.deep import CARTPOLE, iterations, learner_for


@pytest.mark.parametrize(
    ("game", "bound"), [("leduc", 0.003), ("leduc", 0.3), (CARTPOLE, 0.01)], ids=str
)
def test_every_update_keeps_its_kl_bound_and_most_use_it(game, bound):
    divergences = []
    with learner_for("trpo", game, rollout=256, max_kl=bound) as trpo:
        update = trpo.update

        def watched(experience, stage, rng):
            decisions = experience.decisions().rows(np.flatnonzero(experience.following != OPEN))
            before = trpo.policy.probabilities(decisions).astype(np.float64)
            figures = update(experience, stage, rng)
            after = trpo.policy.probabilities(decisions)
            divergences.append(rel_entr(before, after).sum(axis=1).mean())
            assert figures["kl"] == pytest.approx(divergences[-1], abs=1e-5)
            return figures

        trpo.update = watched
        list(iterations(trpo, 2560))
    assert max(divergences) <= bound + 1e-6
    assert np.median(divergences) > bound / 3
