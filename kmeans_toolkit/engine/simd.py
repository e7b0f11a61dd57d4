"""A SIMD vector of sixteen numbers, as a numba type, for use inside kernels.

Numba's own vectoriser will not keep running sums in registers across a loop. These operations are
plain LLVM vector code, which compiles to AVX, NEON or whatever the machine has. The one exception
is `add_pair_products`, which needs AVX2 or AVX-512.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import models, overload, register_model

SIMD_WIDTH = 16
SQUARE = 8  # rows and columns that `transpose_square` moves at once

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


@intrinsic
def transpose_square(
    _: Any, data: Any, picked: Any, first: Any, column: Any, origin: Any, tile: Any, element: Any
) -> Any:
    """Move a square of `data`, less `origin`, into `tile`, transposed.

    `tile[column + c, element + r] = data[picked[first + r], column + c] - origin[column + c]`
    """

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data_, picked_, first_, column_, origin_, tile_, lane_ = values

        def at(kind: Any, array: Any, *index: Any) -> Any:
            return _pointer(context, builder, kind, array, list(index), SQUARE)

        wanted = ir.VectorType(context.get_data_type(tile.dtype), SQUARE)
        resize = builder.fptrunc if data.dtype.bitwidth > tile.dtype.bitwidth else builder.fpext
        subtract = builder.sub if isinstance(data.dtype, types.Integer) else builder.fsub
        offset = builder.load(at(origin, origin_, column_), align=4)
        numbers = builder.load(at(picked, picked_, first_), align=4)
        rows = []
        for r in range(SQUARE):
            number = builder.extract_element(numbers, ir.IntType(32)(r))
            row = builder.load(at(data, data_, number, column_), align=4)
            rows.append(resize(subtract(row, offset), wanted))
        # Three rounds of the shuffles that processors do in one instruction.
        for step, low, high in (
            (1, [0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]),
            (2, [0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15]),
            (4, [0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15]),
        ):
            for r in (r for r in range(SQUARE) if not r & step):
                pair = rows[r], rows[r + step]
                rows[r], rows[r + step] = (
                    _shuffle(builder, *pair, low),
                    _shuffle(builder, *pair, high),
                )
        for c, r in enumerate((0, 2, 1, 3, 4, 6, 5, 7)):
            target = at(tile, tile_, builder.add(column_, column_.type(c)), lane_)
            builder.store(rows[r], target, align=4)

    index = types.intp
    return types.void(data, picked, index, index, origin, tile, index), build
