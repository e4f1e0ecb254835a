import numpy as np
import pytest

from envs.distinct import Numbering, view_keys


def test_keys_are_numbered_by_first_sight_as_the_table_grows():
    rng, numbering, expected = np.random.default_rng(0), Numbering(), {}
    for size in 0, 1, 5, 300, 5000, 2:
        keys = rng.integers(2000, size=size).astype(np.uint64) << np.uint64(40)
        new = [key for key in dict.fromkeys(keys.tolist()) if key not in expected]
        numbers, firsts = numbering.add(keys)
        assert numbers.tolist() == [
            expected.setdefault(key, len(expected)) for key in keys.tolist()
        ]
        assert firsts.tolist() == [keys.tolist().index(key) for key in new]
    assert numbering.keys.tolist() == list(expected)


@pytest.mark.parametrize("dtype", [np.int8, np.float32])
@pytest.mark.parametrize("size", [1, 7, 8, 9, 16, 21])
def test_a_change_to_any_part_of_a_view_changes_its_key(size, dtype):
    views = np.eye(2 * size + 2, 2 * size + 1)  # Each has one part set, and the last none.
    parts = views[:, :size].astype(dtype), views[:, size:-1].astype(bool), views[:, -1].astype(int)
    keys = view_keys(*parts)
    assert len(set(keys.tolist())) == len(views)
    assert np.array_equal(view_keys(*(part[::-1] for part in parts)), keys[::-1])
