"""Laying a bitboard out as an array, with a few vector instructions in place of a store a cell."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import RequireLiteralValue, TypingError
from numba.extending import intrinsic

from envs.arrays import Array

WORD = 64


def _write_bits(_: Any, array: Any, start: Any, count: Any, boards: Any) -> Any:
    if not isinstance(count, types.IntegerLiteral):
        raise RequireLiteralValue("write_bits needs a count that is a constant")
    cells = count.literal_value
    kinds = list(boards) if isinstance(boards, types.BaseTuple) else [boards]
    in_bytes = array.layout == "C" and array.dtype in (types.boolean, types.int8, types.uint8)
    if not (in_bytes and 1 <= cells <= WORD and len(kinds) in (1, 2)):
        raise TypingError(f"write_bits writes one or two boards of 1 to {WORD} bits into bytes")
    lanes = max(16, 1 << (cells - 1).bit_length())

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, at, _, given = arguments
        words = cgutils.unpack_tuple(builder, given) if boards != kinds[0] else [given]
        # A lane holds one cell, with a byte for each board.
        vector = ir.VectorType(ir.IntType(8 * len(kinds)), lanes)
        values = empty = vector([0] * lanes)
        for channel, (word, kind) in enumerate(zip(words, kinds, strict=True)):
            bits = builder.trunc(context.cast(builder, word, kind, types.int64), ir.IntType(lanes))
            flags = builder.bitcast(bits, ir.VectorType(ir.IntType(1), lanes))
            values = builder.or_(
                values, builder.select(flags, vector([256**channel] * lanes), empty)
            )
        used = ir.VectorType(ir.IntType(32), cells)(list(range(cells)))
        values = builder.shuffle_vector(values, empty, used)
        view = context.make_array(array)(context, builder, target)
        for end in at, builder.add(at, at.type(cells * len(kinds) - 1)):
            cgutils.do_boundscheck(context, builder, end, view.nitems)
        address = builder.bitcast(builder.gep(view.data, [at]), values.type.as_pointer())
        builder.store(values, address, align=1)
        return context.get_dummy_value()

    return types.none(array, types.intp, count, boards), generate


write_bits: Callable[[Array, int, int, Any], None] = intrinsic(prefer_literal=True)(_write_bits)
"""`write_bits(array, start, count, board)` sets `array[start + i]` to bit i, for compiled code.

The array holds bytes and `count` is a constant. Given a pair of boards, it writes their bits
in turn, as two channels.
"""
