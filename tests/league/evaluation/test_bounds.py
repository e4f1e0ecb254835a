import itertools

import numpy as np

import league
from league.evaluation.arena import Arena
from league.evaluation.bounds import bound


def test_at_least_seldom_exceeds_the_truth_though_the_best_of_many_is_picked():
    exact = league.exploitability("random", game="kuhn")
    # All are equally good, so scoring on the episodes that picked one would be far too high.
    candidates = {str(copy): exact.exploiter.policy for copy in range(20)}
    arena, lows = Arena(exact.player.game), []
    for seed in range(100):
        clock = itertools.count().__next__
        found = bound(
            arena, exact.player.policy, candidates, clock, 30, np.random.default_rng(seed)
        )
        lows.append(found.nash_conv.interval[0])
    assert sum(low > exact.nash_conv for low in lows) <= 5
    assert np.mean(lows) > exact.nash_conv / 2
