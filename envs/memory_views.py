"""Ways into an array's memory that Numba's indexing makes too slow for inner loops."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from envs.arrays import Array


def _row(_: Any, array: Any, index: Any, size: Any) -> Any:
    view_type = types.Array(array.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole, at, length = arguments
        source = context.make_array(signature.args[0])(context, builder, whole)
        view = context.make_array(view_type)(context, builder)
        item = context.get_abi_sizeof(context.get_data_type(array.dtype))
        stride = context.get_constant(types.intp, item)
        data = builder.gep(source.data, [builder.mul(at, length)])
        context.populate_array(
            view, data=data, shape=[length], strides=[stride], itemsize=stride, meminfo=None
        )
        return view._getvalue()

    return (view_type(array, types.intp, types.intp), generate) if array.layout == "C" else None


def _word(_: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source = context.make_array(signature.args[0])(context, builder, arguments[0])
        pointer = context.get_value_type(types.CPointer(types.uint64))
        address = builder.bitcast(builder.gep(source.data, [arguments[1]]), pointer)
        return builder.load(address, align=1)

    return types.uint64(array, types.intp), generate


def _copy(_: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        to, of = (
            context.make_array(kind)(context, builder, array)
            for kind, array in zip(signature.args, arguments, strict=True)
        )
        cgutils.raw_memcpy(builder, to.data, of.data, of.nitems, of.itemsize)
        return context.get_dummy_value()

    alike = target.dtype == source.dtype and target.layout == source.layout == "C"
    return (types.none(target, source), generate) if alike else None


row: Callable[[Array, int, int], Array] = intrinsic(_row)
"""`row(array, i, size)` is `array.ravel()[i * size : (i + 1) * size]`, for compiled code.

The view counts no references, so it must not outlive the array: Numba frees a local one after the
last line that names it. A constant `size` lets the compiler unroll loops over the view.
"""

word: Callable[[Array, int], Any] = intrinsic(_word)
"""`word(bytes, offset)` reads eight bytes as one uint64, for compiled code."""

copy: Callable[[Array, Array], None] = intrinsic(_copy)
"""`copy(target, source)` is `target.ravel()[: source.size] = source.ravel()`, for compiled code."""
