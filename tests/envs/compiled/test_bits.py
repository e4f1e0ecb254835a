import numpy as np
import pytest
from numba.core.errors import TypingError

from envs.compiled import rule, write_bits

FIRST, SECOND = -0x1234_5678_9ABC_DEF1, 0x0F0F_3355_00FF_1248


@pytest.mark.parametrize("count", [1, 17, 64])
def test_bits_land_in_order_and_nothing_else_is_touched(count):
    @rule
    def write(array, first, second):
        write_bits(array, 1, count, first)
        write_bits(array, count + 2, count, (first, second))

    array = np.full(3 * count + 3, 7, np.int8)
    write(array, FIRST, SECOND)
    alone = [FIRST >> bit & 1 for bit in range(count)]
    paired = [board >> bit & 1 for bit in range(count) for board in (FIRST, SECOND)]
    assert array.tolist() == [7, *alone, 7, *paired, 7]


@rule
def write_four(array, start):
    write_bits(array, start, 4, 0b1010)


@pytest.mark.parametrize("start", [-1, 3])
def test_writing_past_either_end_is_an_error(start):
    with pytest.raises(IndexError):
        write_four(np.zeros(6, np.int8), start)


def test_wider_numbers_than_bytes_are_refused():
    with pytest.raises(TypingError, match="into bytes"):
        write_four(np.zeros(6, np.float32), 0)
