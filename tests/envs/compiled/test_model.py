from collections import Counter

import pytest

import envs
from envs.compiled import flip, pick, uniform
from tests.envs.compiled.toys import SECRET, toy

pytestmark = pytest.mark.slow


def uneven_draws(state, chance):
    if flip(chance, 0.25) and flip(chance, 1.0):
        state[SECRET] = 1 + pick(chance, 2)


def test_the_model_lists_the_chances_that_a_batch_samples():
    game, listed = envs.load_game(toy(start=uneven_draws)), Counter()
    for nodes in game.model().roots():
        listed.update(dict(zip(nodes.states[:, SECRET].tolist(), nodes.probabilities, strict=True)))
    assert listed == {0: 0.75, 1: 0.125, 2: 0.125}
    batch = game.batch(10_000)
    batch.reset()
    for secret, probability in listed.items():
        assert (batch.states[:, SECRET] == secret).mean() == pytest.approx(probability, abs=0.015)


def picks_until_it_succeeds(state, chance):
    while pick(chance, 2) == 0:
        pass


def draws_real_numbers_until_it_succeeds(state, chance):
    while uniform(chance, 0.0, 1.0) < 0.5:
        pass


@pytest.mark.parametrize("start", [picks_until_it_succeeds, draws_real_numbers_until_it_succeeds])
def test_endless_chance_has_no_tree(start):
    with pytest.raises(envs.UnsupportedError, match="has no tree"):
        list(envs.load_game(toy(start=start)).model().roots())
