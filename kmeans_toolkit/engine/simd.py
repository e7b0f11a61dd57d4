"""A SIMD vector of sixteen numbers, as a numba type, for use inside kernels.

Numba's own vectoriser will not keep running sums in registers across a loop. These operations are
plain LLVM vector code, which compiles to AVX, NEON or whatever the machine has. The one exception
is `add_pair_products`, which needs AVX2 or AVX-512.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import models, overload, register_model

from kmeans_toolkit.engine.compiling import helper

SIMD_WIDTH = 16
SQUARE = 8  # rows and columns that `transpose_rows` moves at once
CACHE_LINE = 64  # bytes

_CPU_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2]
# How many int16 pairs the processor multiplies in one instruction. With none, float32 is used.
PAIR_WIDTH = 16 if "+avx512bw" in _CPU_FEATURES else 8 if "+avx2" in _CPU_FEATURES else 0

intrinsic: Any = extending.intrinsic  # its own annotation counts the typing context as an argument


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, SIMD_WIDTH))


def _pointer(
    context: Any, builder: Any, kind: Any, array: Any, index: list[Any], width: int
) -> Any:
    """A pointer to `width` numbers that start at `array[index]`."""
    fields = context.make_array(kind)(context, builder, array)
    first = cgutils.get_item_pointer(context, builder, kind, fields, index)
    return builder.bitcast(
        first, ir.VectorType(context.get_data_type(kind.dtype), width).as_pointer()
    )


def _shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(picks)), picks)
    return builder.shuffle_vector(first, second, mask)


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    vector = vectors[0].type
    suffix = f"v{vector.count}{vector.element.intrinsic_name}"
    signature = ir.FunctionType(vector, [vector] * len(vectors))
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, vectors)


@intrinsic
def load(_: Any, array: Any, row: Any, column: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(
            _pointer(context, builder, array, values[0], values[1:], SIMD_WIDTH), align=4
        )

    return Vector(array.dtype)(array, types.intp, types.intp), build


@intrinsic
def store(_: Any, vector: Any, array: Any, row: Any, column: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        target = _pointer(context, builder, array, values[1], values[2:], SIMD_WIDTH)
        builder.store(values[0], target, align=4)

    return types.void(vector, array, types.intp, types.intp), build


@intrinsic
def broadcast(_: Any, number: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        blank = ir.Constant(ir.VectorType(values[0].type, SIMD_WIDTH), None)
        first = builder.insert_element(blank, values[0], ir.IntType(32)(0))
        return _shuffle(builder, first, blank, [0] * SIMD_WIDTH)

    return Vector(number)(number), build


@helper
def floats(number: float) -> Any:
    """A vector of this number in float32."""
    return broadcast(np.float32(number))


@intrinsic
def load_one(_: Any, array: Any, row: Any, column: Any) -> Any:
    """`broadcast(array[row, column])`, without numba's test for a negative index."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        one = builder.load(_pointer(context, builder, array, values[0], values[1:], 1), align=4)
        return _shuffle(builder, one, one, [0] * SIMD_WIDTH)

    return Vector(array.dtype)(array, types.intp, types.intp), build


@intrinsic
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """Start to bring a row into the cache. The processor cannot foresee a list of picked rows."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        fields = context.make_array(array)(context, builder, values[0])
        size = builder.extract_value(fields.strides, 0)
        start = cgutils.pointer_add(
            builder, fields.data, builder.mul(size, values[1]), cgutils.voidptr_t
        )
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        read_and_keep = [cgutils.int32_t(flag) for flag in (0, 3, 1)]
        with cgutils.for_range_slice(builder, size.type(0), size, size.type(CACHE_LINE)) as loop:
            builder.call(function, [builder.gep(start, [loop[0]]), *read_and_keep])

    return types.void(array, types.intp), build


@intrinsic
def where_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *values[:2]), *values[2:])

    return then(left, right, then, otherwise), build


@intrinsic
def less_bits(_: Any, left: Any, right: Any) -> Any:
    """A number whose bit i says whether `left[i] < right[i]`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", *values), ir.IntType(SIMD_WIDTH))
        return builder.zext(bits, context.get_value_type(types.intp))

    return types.intp(left, right), build


def _reduction(operation: Callable[..., Any]) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left = values[0]
        while half := left.type.count // 2:
            halves = (_shuffle(builder, left, left, list(range(n, n + half))) for n in (0, half))
            left = operation(builder, *halves)
        return builder.extract_element(left, ir.IntType(32)(0))

    return intrinsic(lambda _, vector: (vector.dtype(vector), build))


def _lesser(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _unary(name: str) -> Any:
    def typed(_: Any, vector: Any) -> Any:
        return vector(vector), lambda context, builder, signature, values: _call(
            builder, name, *values
        )

    return intrinsic(typed)


def _binary(operation: Callable[..., Any]) -> Any:
    def typed(_: Any, left: Any, right: Any) -> Any:
        return left(left, right), lambda context, builder, signature, values: operation(
            builder, *values
        )

    return intrinsic(typed)


def _define_operator(symbol: Any, instruction: str) -> None:
    apply = _binary(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=("contract",)))

    @overload(symbol, inline="always")
    def typed(a, b):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        return (lambda a, b: apply(a, b)) if isinstance(a, Vector) and a == b else None


sqrt = _unary("sqrt")
absolute = _unary("fabs")
lowest = _reduction(_lesser)
integer_sum = _reduction(lambda builder, a, b: builder.add(a, b))
minimum = _binary(_lesser)
maximum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@intrinsic
def scatter(_: Any, vector: Any, array: Any, picked: Any, first: Any) -> Any:
    """`array[picked[first + i]] = vector[i]`, with every address read before any write."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        places = builder.load(
            _pointer(context, builder, picked, values[2], values[3:], SIMD_WIDTH), align=4
        )
        start = context.make_array(array)(context, builder, values[1]).data
        for element in map(ir.IntType(32), range(SIMD_WIDTH)):
            target = builder.gep(start, [builder.extract_element(places, element)])
            builder.store(builder.extract_element(values[0], element), target)

    return types.void(vector, array, picked, types.intp), build


@intrinsic
def to_floats(_: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sitofp(values[0], ir.VectorType(ir.FloatType(), SIMD_WIDTH))

    return Vector(types.float32)(vector), build


@intrinsic
def trailing_zeros(_: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(1))

    return types.intp(types.intp), build


@intrinsic
def add_pair_products(_: Any, total: Any, left: Any, right: Any) -> Any:
    """Read each int32 as two int16: add both products to the int32 `total` (x86's pmaddwd)."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        width = PAIR_WIDTH
        shorts, whole = (
            ir.VectorType(ir.IntType(16), 2 * width),
            ir.VectorType(ir.IntType(32), width),
        )
        name = "llvm.x86.avx512.pmaddw.d.512" if width == 16 else "llvm.x86.avx2.pmadd.wd"
        instruction = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(whole, [shorts, shorts]), name
        )
        parts = [
            builder.call(
                instruction,
                [builder.bitcast(_shuffle(builder, v, v, part), shorts) for v in values[1:]],
            )
            for part in (list(range(first, first + width)) for first in range(0, SIMD_WIDTH, width))
        ]
        return builder.add(
            values[0], _shuffle(builder, parts[0], parts[-1], list(range(SIMD_WIDTH)))
        )

    return total(total, left, right), build


def _transposed(builder: Any, rows: list[Any]) -> list[Any]:
    """A square's columns, by three rounds of the shuffles that processors do in one instruction."""
    for step, low, high in (
        (1, [0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]),
        (2, [0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15]),
        (4, [0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15]),
    ):
        for r in (r for r in range(SQUARE) if not r & step):
            pair = rows[r], rows[r + step]
            rows[r], rows[r + step] = _shuffle(builder, *pair, low), _shuffle(builder, *pair, high)
    return [rows[r] for r in (0, 2, 1, 3, 4, 6, 5, 7)]


@intrinsic
def transpose_rows(
    _: Any, data: Any, picked: Any, first: Any, origin: Any, tile: Any, position: Any
) -> Any:
    """Move eight rows, of at least eight columns, into `tile`. Integers ignore the origin's values.

    `tile[c, position + r] = data[picked[first + r], c] - origin[c]`
    """

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data_, picked_, first_, origin_, tile_, position_ = values
        index = first_.type

        def at(kind: Any, array: Any, *place: Any) -> Any:
            return _pointer(context, builder, kind, array, list(place), SQUARE)

        wanted = ir.VectorType(context.get_data_type(tile.dtype), SQUARE)
        resize = builder.fptrunc if data.dtype.bitwidth > tile.dtype.bitwidth else builder.fpext
        numbers = builder.load(at(picked, picked_, first_), align=4)
        numbers = [builder.extract_element(numbers, index(r)) for r in range(SQUARE)]
        columns = context.make_array(origin)(context, builder, origin_).nitems
        last = builder.sub(columns, index(SQUARE))  # the last square overlaps the one before
        with cgutils.for_range_slice(builder, index(0), columns, index(SQUARE)) as (start, _):
            column = builder.select(builder.icmp_signed("<", start, last), start, last)
            rows = [builder.load(at(data, data_, number, column), align=4) for number in numbers]
            if isinstance(data.dtype, types.Float):
                offset = builder.load(at(origin, origin_, column), align=4)
                rows = [resize(builder.fsub(row, offset), wanted) for row in rows]
            for c, moved in enumerate(_transposed(builder, rows)):
                target = at(tile, tile_, builder.add(column, index(c)), position_)
                builder.store(moved, target, align=4)

    return types.void(data, picked, types.intp, origin, tile, types.intp), build
