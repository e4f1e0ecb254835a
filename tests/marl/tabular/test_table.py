import numpy as np

from marl.policy import Decisions
from marl.tabular.table import REST, Table
from tests.marl.tabular.toys import random_walk

WALK = random_walk()


def views(states, mask=(True, True), final=False):
    count, batch = len(states), None if final else WALK.batch(1)
    seen, masks = np.eye(7, dtype=np.int8)[states], np.tile(mask, (count, 1))
    return Decisions(seen, masks, np.zeros(count, np.int32), np.empty((count, 0)), batch)


def test_a_full_table_keeps_its_rows_and_lumps_the_rest_together():
    table = Table(WALK.spec, 3, values=())
    assert table.admit(views([4, 5])).tolist() == [1, 2]
    assert table.admit(views([0, 5, 1, 0])).tolist() == [3, 2, REST, 3]
    assert table.admit(views([6, 4])).tolist() == [REST, 1]


def test_a_truncated_episodes_last_view_finds_its_row_without_the_mask():
    table = Table(WALK.spec, 10, values=())
    rows = table.admit(views([1, 2], mask=(True, False)))
    assert table.admit(views([2, 1], final=True)).tolist() == rows[::-1].tolist()
