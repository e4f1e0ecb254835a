import copy
import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from envs import UserError, load_game
from marl.networks.network import Network
from marl.networks.policy import NetworkPolicy
from marl.policies.mixture import Mixture
from marl.policies.restoring import restore
from marl.policies.table import TablePolicy
from marl.policy import Stored
from marl.seating import Seating
from marl.settings import NetworkSettings

KUHN = load_game("kuhn")


def stored_network(game=KUHN, **options):
    network = Network.for_game(game.spec, NetworkSettings(**{"width": 8, **options}), 0)
    description, arrays = NetworkPolicy(network).stored()
    return Stored(json.loads(json.dumps(description)), arrays)


def stored_mixture():
    table = TablePolicy(np.arange(3, dtype=np.uint64), np.full((3, 2), 0.5), np.dtype("f4"), False)
    members = restore(stored_network(), KUHN.spec, ()), table
    description, arrays = Mixture(members, np.full((2, 2), 0.5)).stored()
    return Stored(json.loads(json.dumps(description)), arrays)


def places(data):
    """Yield each container in a description, with each of its keys."""
    for key in range(len(data)) if isinstance(data, list) else data:
        yield data, key
        if isinstance(data[key], list | dict):
            yield from places(data[key])


def play(policy):
    batch = KUHN.batch(16)
    seating = Seating(batch, {0: policy}, np.zeros(2, np.int32))
    return seating.step(seating.act(batch.reset(), np.random.default_rng(0)))


MIXTURE = stored_mixture()
ODD_VALUES = [None, True, -1, 0, 1, 3, 4096, 10**12, 0.5, "", "cnn", "O", [], [0], [3, 10**9], {}]


def test_any_change_to_a_description_plays_legally_or_is_refused_with_a_message():
    played = 0
    for at, _ in enumerate(places(MIXTURE.description)):
        for value in [*ODD_VALUES, ...]:
            description = copy.deepcopy(MIXTURE.description)
            container, key = list(places(description))[at]
            container[key] = value
            if value is ...:
                del container[key]
            try:
                policy = restore(Stored(description, MIXTURE.arrays), KUHN.spec, ())
            except UserError:
                continue
            played += play(policy).alive.all()
    assert played


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(
    st.sampled_from(sorted(MIXTURE.arrays)), st.sampled_from([(), (1,), (3, 3), (2, 2, 2), None])
)
def test_missing_or_misshapen_array_is_refused(name, shape):
    arrays = dict(MIXTURE.arrays)
    original = arrays.pop(name)
    if shape is not None:
        arrays[name] = np.ones((*shape, 7), original.dtype)
    with pytest.raises(UserError, match="malformed"):
        restore(Stored(MIXTURE.description, arrays), KUHN.spec, ())


@pytest.mark.parametrize("weight", [np.nan, -1.0, 0.0])
def test_mixture_without_proper_weights_is_refused(weight):
    arrays = MIXTURE.arrays | {"weights": np.full((2, 2), weight)}
    with pytest.raises(UserError, match="malformed"):
        restore(Stored(MIXTURE.description, arrays), KUHN.spec, ())


def test_small_file_cannot_ask_for_a_huge_network():
    game = load_game("spread(agents=100)")
    stored = stored_network(game, sharing="none")
    stored.description["blueprint"]["settings"] |= {"width": 4096, "depth": 16}  # Over 100 GB.
    with pytest.raises(UserError, match="no larger than its weights"):
        restore(stored, game.spec, ())


def test_network_of_another_game_is_refused():
    with pytest.raises(UserError, match="the game's spaces"):
        restore(stored_network(load_game("leduc")), KUHN.spec, ())


def test_trusting_one_function_lets_no_other_file_run(tmp_path):
    (tmp_path / "other.py").write_text("open(__file__ + '.ran', 'w').close()")
    stored, hidden = stored_network(), "/.." * 40 + f"{tmp_path}/other.py"
    part = stored.description["blueprint"]["paths"][0]["parts"][0]
    part["encoder"] = f"torch.nn:Identity(unused='{hidden}:make')"
    with suppress(UserError):
        restore(stored, KUHN.spec, ["torch.nn:Identity"])
    assert not (tmp_path / "other.py.ran").exists()
