"""A float32 matrix product for compiled code, on matrices that fit the processor's cache.

Numba cannot keep a tile of sums in vector registers by itself, so the tile is spelled out for LLVM.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from envs.arrays import Floats
from envs.jit import inline

LANES, ROWS = (16, 8) if binding.get_host_cpu_features().get("avx512f") else (8, 4)
PADDING = LANES
"""Both sides of a product must be multiples of this."""


def _tile_of(rows: int, vectors: int) -> Callable[..., None]:
    def tile(_: Any, arrays: Any, starts: Any, strides: Any, depth: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            matrices, offsets, steps = (cgutils.unpack_tuple(builder, one) for one in arguments[:3])
            out, base, left, right = (
                builder.gep(context.make_array(arrays.dtype)(context, builder, one).data, [offset])
                for one, offset in zip(matrices, offsets, strict=True)
            )
            width, base_row, left_row, left_step = steps
            vector, index = ir.VectorType(ir.FloatType(), LANES), ir.IntType(64)
            kind = ir.FunctionType(vector, [vector] * 3)
            fma = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32")

            def place(start: Any, row: Any, stride: Any, column: int) -> Any:
                at = builder.add(builder.mul(row, stride), index(column * LANES))
                return builder.bitcast(builder.gep(start, [at]), vector.as_pointer())

            cells = [(row, column) for row in range(rows) for column in range(vectors)]
            sums = {cell: cgutils.alloca_once(builder, vector) for cell in cells}
            for (row, column), total in sums.items():
                builder.store(
                    builder.load(place(base, index(row), base_row, column), align=4), total
                )
            with cgutils.for_range(builder, arguments[3]) as loop:
                line = [
                    builder.load(place(right, loop.index, width, at), align=4)
                    for at in range(vectors)
                ]
                factors = builder.gep(left, [builder.mul(loop.index, left_step)])
                for row in range(rows):
                    one = builder.load(builder.gep(factors, [builder.mul(index(row), left_row)]))
                    first = builder.insert_element(vector(None), one, index(0))
                    spread = builder.shuffle_vector(
                        first, first, ir.VectorType(ir.IntType(32), LANES)(None)
                    )
                    for column in range(vectors):
                        total = sums[row, column]
                        builder.store(
                            builder.call(fma, [spread, line[column], builder.load(total)]), total
                        )
            for (row, column), total in sums.items():
                builder.store(builder.load(total), place(out, index(row), width, column), align=4)
            return context.get_dummy_value()

        four = types.UniTuple(types.intp, 4)
        return types.none(arrays, four, four, types.intp), generate

    compiled: Callable[..., None] = intrinsic(tile)
    return compiled


# Each has enough sums under way to hide how long one takes.
_wide_tile, _tall_tile = _tile_of(ROWS, 2), _tile_of(2 * ROWS, 1)


@inline
def multiply(
    out: Floats,
    base: Floats,
    left: Floats,
    right: Floats,
    shape: tuple[int, int, int],
    strides: tuple[int, int, int],
) -> None:
    """out = base + left × right, for flat arrays and a `shape` of (rows, depth, width).

    `strides` are those of base's rows, left's rows and left's columns. So base may be one row that
    repeats, and left may be transposed.
    """
    rows, depth, width = shape
    arrays, steps = (out, base, left, right), (width, strides[0], strides[1], strides[2])
    for column in range(0, width, 2 * LANES):
        wide = column + 2 * LANES <= width
        for row in range(0, rows, ROWS if wide else 2 * ROWS):
            starts = row * width + column, row * strides[0] + column, row * strides[1], column
            if wide:
                _wide_tile(arrays, starts, steps, depth)
            else:
                _tall_tile(arrays, starts, steps, depth)
