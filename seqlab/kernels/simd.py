"""A vector of floats as a Numba type, so that the loops can be written like scalar code and still fill the registers.

LLVM maps it to whatever the CPU has: AVX-512, AVX2 or NEON. Nothing here checks bounds.

Given four rows instead of one, `load` and `store` move four vectors as one long one. Each instruction of `exp` waits
for the one before, and with four side by side the CPU has something to do meanwhile.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import binding, ir
from numba import njit, types
from numba.core import cgutils, config
from numba.extending import intrinsic, models, overload, register_model

_FEATURES = config.CPU_FEATURES if config.CPU_FEATURES is not None else binding.get_host_cpu_features().flatten()
LANES = 16 if "+avx512f" in _FEATURES else 8

FLOATS = ir.VectorType(ir.FloatType(), LANES)


class VectorType(types.Type):
    def __init__(self, lanes: int) -> None:
        super().__init__(f"seqlab_vector_{lanes}")
        self.lanes = lanes


register_model(VectorType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.VectorType(ir.FloatType(), kind.lanes))
)


def _integers(values: Sequence[int]) -> Any:
    return ir.VectorType(ir.IntType(32), len(values))(list(values))


def spread(builder: Any, scalar: Any, lanes: int = LANES) -> Any:
    first = builder.insert_element(FLOATS(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _integers([0] * lanes))


def multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    kind, name = ir.FunctionType(a.type, [a.type] * 3), f"llvm.fmuladd.v{a.type.count}f32"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [a, b, c])


def _lanewise(emit: Callable[..., Any], *kinds: Any) -> Any:
    """The signature and code of an operation on vectors. A number among its arguments is spread over all lanes."""
    result = next((kind for kind in kinds if isinstance(kind, VectorType)), VectorType(LANES))

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors = [
            value
            if kind == result
            else spread(builder, context.cast(builder, value, kind, types.float32), result.lanes)
            for value, kind in zip(arguments, signature.args, strict=True)
        ]
        return emit(builder, *vectors)

    return result(*kinds), code


def _define_operator(symbol: Any, instruction: str) -> None:
    operation = intrinsic(lambda _, a, b: _lanewise(lambda builder, x, y: getattr(builder, instruction)(x, y), a, b))
    overload(symbol)(lambda a, b: (lambda a, b: operation(a, b)) if VectorType in (type(a), type(b)) else None)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@intrinsic
def vector(typing: Any, number: Any) -> Any:
    return _lanewise(lambda builder, spread_out: spread_out, number)


@intrinsic
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a b + c."""
    return _lanewise(multiply_add, a, b, c)


@intrinsic
def if_less(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` where a < b. A NaN compares false, so callers put the value that must survive into `otherwise`."""
    return _lanewise(
        lambda builder, a, b, x, y: builder.select(builder.fcmp_ordered("<", a, b), x, y), a, b, then, otherwise
    )


@intrinsic
def sum_of_lanes(typing: Any, x: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (total,) = arguments
        while (half := total.type.count // 2) >= 1:
            halves = (builder.shuffle_vector(total, total, _integers(range(at, at + half))) for at in (0, half))
            total = builder.fadd(*halves)
        return builder.extract_element(total, ir.IntType(32)(0))

    return types.float32(x), code


@intrinsic
def _power_of_two(typing: Any, rounded: Any) -> Any:
    """2ⁿ, from a float whose lowest bits hold n: move them into the exponent."""

    def emit(builder: Any, x: Any) -> Any:
        offset, shift = _integers([127] * x.type.count), _integers([23] * x.type.count)
        exponent = builder.add(builder.bitcast(x, offset.type), offset)
        return builder.bitcast(builder.shl(exponent, shift), x.type)

    return _lanewise(emit, rounded)


def address(context: Any, builder: Any, kind: Any, array: Any, row: Any, column: Any, of: Any = FLOATS) -> Any:
    found = cgutils.get_item_pointer(
        context, builder, kind, context.make_array(kind)(context, builder, array), [row, column]
    )
    return builder.bitcast(found, of.as_pointer())


def _addresses(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    array, row, column = arguments[:3]
    rows = [row] if signature.args[1] == types.intp else cgutils.unpack_tuple(builder, row)
    return [address(context, builder, signature.args[0], array, each, column) for each in rows]


def _row_type(row: Any) -> Any:
    return types.UniTuple(types.intp, 4) if isinstance(row, types.BaseTuple) else types.intp


@intrinsic
def load(typing: Any, array: Any, row: Any, column: Any) -> Any:
    """array[row, column : column + LANES]."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        parts = [
            builder.load(place, align=4, typ=FLOATS) for place in _addresses(context, builder, signature, arguments)
        ]
        while len(parts) > 1:
            both = _integers(range(2 * parts[0].type.count))
            parts = [builder.shuffle_vector(a, b, both) for a, b in zip(parts[::2], parts[1::2], strict=True)]
        return parts[0]

    lanes = LANES if _row_type(row) == types.intp else 4 * LANES
    return VectorType(lanes)(array, _row_type(row), types.intp), code


@intrinsic
def store(typing: Any, array: Any, row: Any, column: Any, value: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for number, place in enumerate(_addresses(context, builder, signature, arguments)):
            lanes = _integers(range(number * LANES, (number + 1) * LANES))
            builder.store(builder.shuffle_vector(arguments[3], arguments[3], lanes), place, align=4)

    return types.void(array, _row_type(row), types.intp, value), code


@intrinsic
def transpose_square(typing: Any, target: Any, source: Any, row: Any, column: Any) -> Any:
    """target[row + i, column + j] = source[row + i, column + j] for i, j < LANES, where `source` is transposed."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        written, read, top, left = arguments
        places = (address(context, builder, source, read, top, builder.add(left, left.type(j))) for j in range(LANES))
        rows, half = [builder.load(place, align=4, typ=FLOATS) for place in places], LANES // 2
        zips = [_integers([at + i // 2 + i % 2 * LANES for i in range(LANES)]) for at in (0, half)]
        for _ in range(half.bit_length()):  # so many perfect shuffles make a transposition
            rows = [builder.shuffle_vector(rows[i], rows[half + i], order) for i in range(half) for order in zips]
        for i, values in enumerate(rows):
            builder.store(values, address(context, builder, target, written, builder.add(top, top.type(i)), left), 4)

    return types.void(target, source, types.intp, types.intp), code


inlined = njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)


@inlined
def four_from(row: int) -> Any:
    return row, row + 1, row + 2, row + 3


@inlined
def larger(a: Any, b: Any) -> Any:
    return if_less(a, b, b, a)


@inlined
def exp(x: Any) -> Any:
    return exp_in_range(larger(if_less(87.0, x, 87.0, x), -87.0))


@inlined
def exp_in_range(x: Any) -> Any:
    """For -88 ≤ x ≤ 88, and exactly zero at -88.

    eˣ = 2ⁿ eʳ with |r| ≤ ln 2 / 2, where six terms of the series for eʳ reach float32's precision.
    """
    rounded = fma(x, 1.4426950408889634, 12582912.0)  # adding 1.5 × 2²³ rounds to a whole number
    n = rounded - 12582912.0
    r = fma(n, 2.12194440e-4, fma(n, -0.693359375, x))  # ln 2 in two parts, the first exact in float32
    series = fma(fma(fma(fma(fma(fma(r, 1 / 720, 1 / 120), r, 1 / 24), r, 1 / 6), r, 1 / 2), r, 1.0), r, 1.0)
    return series * _power_of_two(rounded)


@inlined
def sigmoid(x: Any) -> Any:
    return 1.0 / (1.0 + exp(0.0 - x))


@inlined
def tanh(x: Any) -> Any:
    """Near zero 1 - 2 / (e²ˣ + 1) loses its digits, so the series takes over."""
    square = x * x
    return if_less(square, 0.004, fma(x * square, fma(square, 2 / 15, -1 / 3), x), 1.0 - 2.0 / (exp(x + x) + 1.0))
