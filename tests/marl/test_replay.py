import numpy as np
import pytest

from envs import load_game
from envs.errors import UserError
from marl.experience import Experience
from marl.replay import Replay
from marl.returns import ENDED, OPEN


def numbered(spec, first, following):
    """Return a rollout in which a row's number is its reward and fills its observation."""
    numbers = first + np.arange(len(following))
    columns = {
        "observations": np.repeat(numbers[:, None], spec.observation_size, axis=1),
        "masks": np.ones((len(numbers), spec.mask_size), np.bool_),
        "memory": np.empty((len(numbers), 0)),
        "following": np.array(following),
    }
    return Experience(**dict.fromkeys(Experience._fields, numbers) | columns)


@pytest.mark.parametrize(("capacity", "kept"), [(7, [8, 10, 11, 12]), (4, [11, 12])])
def test_latest_known_decisions_are_drawn_evenly_with_what_followed_them(capacity, kept):
    spec = load_game("kuhn").spec
    replay = Replay(spec, 0, capacity)
    for first, following in (0, [2, 3, ENDED, OPEN, OPEN]), (5, [2, 3, 4, ENDED, OPEN]):
        replay.add(numbered(spec, first, following))
    replay.add(numbered(spec, 10, [2, 3, 4, OPEN, OPEN]))
    drawn = replay.sample(4000, np.random.default_rng(0))

    numbers, counts = np.unique(drawn.rewards, return_counts=True)
    assert numbers.tolist() == kept
    assert counts == pytest.approx(4000 / len(kept), rel=0.1)
    assert (drawn.before.observations[:, 0] == drawn.rewards).all()
    assert (drawn.ended == (drawn.rewards == 8)).all()
    assert (drawn.after.observations[:, 0] == drawn.rewards + 2)[~drawn.ended].all()


def test_replay_with_no_room_for_a_known_decision_is_refused():
    spec = load_game("kuhn").spec
    with pytest.raises(UserError, match="too small"):
        Replay(spec, 0, 2).add(numbered(spec, 0, [1, OPEN, OPEN]))


def test_oversized_replay_is_refused_before_it_is_allocated():
    with pytest.raises(UserError, match="GiB"):
        Replay(load_game("kuhn").spec, 1000, 1 << 26)
