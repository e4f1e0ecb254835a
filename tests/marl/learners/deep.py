"""Training the deep learners directly, on small networks."""

from contextlib import closing
from functools import cache

import numpy as np

from envs import load_game
from league.evaluation.arena import Arena
from marl.learners import learner_class
from marl.learners.learner import Setup
from marl.settings import NetworkSettings

CARTPOLE = "gymnasium:CartPole-v1"
game_of = cache(load_game)


def learner_for(name, game, network=None, setup=None, **options):
    kind, network = learner_class(name), NetworkSettings(**{"width": 32} | (network or {}))
    given = Setup(game_of(game), network=network, workers=0, **setup or {})
    return closing(kind(given, kind.Settings(**options)))


def iterations(learner, steps):
    """Yield each iteration's report, until the steps are spent."""
    rng, done = np.random.default_rng(0), 0
    while done < steps:
        report = learner.iterate(done / steps, rng, lambda more, at=done: at + more >= steps)
        done += report.steps
        yield report


def learn(name, game, steps, network=None, setup=None, **options):
    """Return the frozen player."""
    with learner_for(name, game, network, setup, **options) as learner:
        for _ in iterations(learner, steps):
            pass
        return learner.freeze()


def score(policy, game, episodes=200):
    """Return the first agent's mean return, with the policy in every seat."""
    with Arena(game_of(game), workers=0) as arena:
        lineup = [policy] * len(arena.game.spec.agents)
        return arena.play([lineup], [episodes], np.random.default_rng(1))[0].means[0]
