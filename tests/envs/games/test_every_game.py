import pettingzoo
import pytest

import envs
from envs.conformance import check_game
from envs.games import GAMES


@pytest.mark.slow
@pytest.mark.parametrize("name", GAMES)
def test_passes_the_conformance_checks(name):
    check_game(name, episodes=32)


@pytest.mark.parametrize("name", GAMES)
def test_is_registered_with_pettingzoo_in_the_forms_that_it_has(name):
    spec, registered = envs.load_game(name).spec, f"league/{name}"
    assert pettingzoo.make("aec", registered).possible_agents == list(spec.agent_names)
    assert (registered in pettingzoo.parallel_registry) != spec.turn_based
    if not spec.turn_based:
        assert isinstance(pettingzoo.make("parallel", registered), pettingzoo.ParallelEnv)


@pytest.mark.parametrize("name", GAMES)
def test_has_a_summary_and_a_painter(name):
    game = envs.load_game(name)
    assert game.spec.summary
    assert game.rules.painter
