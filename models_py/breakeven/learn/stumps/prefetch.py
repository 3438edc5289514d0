"""A cache prefetch intrinsic, which Numba does not provide."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _define_prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """In a kernel, start loading `array[index]` into the cache. `index` may be out of bounds."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        int32 = ir.IntType(32)
        function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        # The flags select a read access, maximum temporal locality and the data cache.
        builder.call(function, [address, int32(0), int32(3), int32(1)])

    return types.void(array, index), generate_code


prefetch_element = cast(Callable[[Any, int], None], intrinsic(_define_prefetch))
