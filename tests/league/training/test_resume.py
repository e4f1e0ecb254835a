"""Every learner and every scheme ends the same, however often it is stopped."""

from dataclasses import fields

import pytest

import league
from envs import load_game
from league.schemes import SCHEMES
from marl.learners import LEARNERS, learner_class
from marl.settings import NetworkSettings
from tests.league.training.repeating import contents

GAMES = "kuhn", "rps", "tic_tac_toe"
NETWORK = {"width": 16}
STEPS = 3000
# Whichever of these a learner has, so that the budget holds many cheap iterations.
SMALL = {
    "envs": 16,
    "rollout": 128,
    "episodes": 64,
    "games": 16,
    "simulations": 4,
    "minibatch": 16,
    "fit_steps": 2,
    "horizon": 2,
    "candidates": 8,
}


def options_for(learner, game, folder):
    names = {option.name for option in fields(learner_class(learner).Settings)}
    table = {name: value for name, value in SMALL.items() if name in names}
    if "recording" in names:
        table["recording"] = folder / "games.safetensors"
        league.match("random", game=game, episodes=200, record=table["recording"])
    return {"learner": learner, learner: table, "network": NETWORK, "steps": STEPS, "freezes": 3}


def until(share):
    return lambda status: status.progress < share


@pytest.mark.slow
@pytest.mark.parametrize(
    ("learner", "scheme"),
    [*((name, "auto") for name in LEARNERS), *(("ppo", name) for name in SCHEMES)],
)
def test_run_stopped_twice_ends_bit_for_bit_as_one_never_stopped(tmp_path, learner, scheme):
    objection, network = learner_class(learner).objection, NetworkSettings(**NETWORK)
    game = next(name for name in GAMES if not objection(load_game(name).spec, network))
    options = options_for(learner, game, tmp_path) | {"scheme": scheme}
    options["against"] = ["random"] * (scheme == "best_response")
    league.train(game, tmp_path / "straight", **options)

    first = league.train(game, tmp_path / "stopped", callback=until(0.2), **options)
    second = league.resume(tmp_path / "stopped", callback=until(0.5))
    assert 0 < first.steps < second.steps < STEPS <= league.resume(tmp_path / "stopped").steps
    assert contents(tmp_path / "stopped") == contents(tmp_path / "straight")
