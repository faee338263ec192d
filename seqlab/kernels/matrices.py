"""Small matrix products. At these sizes a BLAS call is mostly overhead, and may not use the widest vectors."""

from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from seqlab.kernels.simd import FLOATS, LANES, address, inlined, load, multiply_add, spread, store, transpose_square

ROWS = LANES // 2  # a tile of ROWS × 3 vectors takes three quarters of the registers

helper = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy")
# Without Numba's runtime a function cannot allocate, and then does not count the references to each slice either.
lean_helper = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy", _nrt=False)
lean_kernel = partial(njit, cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)


def _keep_rolled(body: Any) -> None:
    """Unrolled, a tile's loop has more addresses than the CPU has registers, and takes a third longer."""
    module = body.module
    hint = module.add_metadata([ir.MetaDataString(module, "llvm.loop.unroll.disable")])
    loop = ir.MDValue(module, [], name=str(len(module.metadata)))
    loop.operands = (loop, hint)  # LLVM wants a loop's description to begin with itself
    body.terminator.set_metadata("llvm.loop", loop)


def _tile(vectors: int) -> Any:
    """Code for c[i : i + ROWS, j : j + vectors × LANES], whose sums stay in registers throughout.

    At the edges of c, rows and vectors move inwards and overlap. All are read before any is written, so they agree.
    """

    @intrinsic
    def tile(typing: Any, c: Any, a: Any, b: Any, i: Any, j: Any, add: Any) -> Any:
        def code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            result, left, right, top, first, adding = arguments
            height, width = cgutils.unpack_tuple(builder, context.make_array(c)(context, builder, result).shape)

            def inside(place: Any, size: int, end: Any) -> Any:
                last = builder.sub(end, end.type(size))
                return builder.select(builder.icmp_signed("<", place, last), place, last)

            rows = [inside(builder.add(top, top.type(row)), 1, height) for row in range(ROWS)]
            columns = [builder.add(first, first.type(LANES * number)) for number in range(vectors)]
            columns[-1] = inside(columns[-1], LANES, width)
            places = [[address(context, builder, c, result, row, column) for column in columns] for row in rows]
            sums = [[cgutils.alloca_once_value(builder, FLOATS(None)) for _ in columns] for _ in rows]
            pairs = [pair for row in zip(places, sums, strict=True) for pair in zip(*row, strict=True)]
            with builder.if_then(adding):
                for place, total in pairs:
                    builder.store(builder.load(place, align=4, typ=FLOATS), total)
            depth = builder.extract_value(context.make_array(b)(context, builder, right).shape, 0)
            with cgutils.for_range(builder, depth) as loop:
                found = (address(context, builder, b, right, loop.index, column) for column in columns)
                from_b = [builder.load(place, align=4, typ=FLOATS) for place in found]
                for row, totals in zip(rows, sums, strict=True):
                    place = address(context, builder, a, left, row, loop.index, ir.FloatType())
                    from_a = spread(builder, builder.load(place, typ=ir.FloatType()))
                    for value, total in zip(from_b, totals, strict=True):
                        builder.store(multiply_add(builder, from_a, value, builder.load(total)), total)
                body = builder.block
            _keep_rolled(body)
            for place, total in pairs:
                builder.store(builder.load(total), place, align=4)

        return types.void(c, a, b, types.intp, types.intp, types.boolean), code

    return tile


_tile_of_1, _tile_of_2, _tile_of_3 = _tile(1), _tile(2), _tile(3)
_MATRIX = types.float32[:, :]


@lean_kernel(types.void(_MATRIX, _MATRIX, _MATRIX, types.boolean))
def product(c: Any, a: Any, b: Any, add: bool) -> None:
    """c = a b, or c += a b. c has at least LANES columns; only `a` may be transposed."""
    j = 0
    while j < c.shape[1]:
        left = (c.shape[1] - j + LANES - 1) // LANES
        vectors = 2 if left == 4 else min(left, 3)  # a tile of one has too few sums to keep the CPU busy
        for i in range(0, len(c), ROWS):
            if vectors == 3:
                _tile_of_3(c, a, b, i, j, add)
            elif vectors == 2:
                _tile_of_2(c, a, b, i, j, add)
            else:
                _tile_of_1(c, a, b, i, j, add)
        j += vectors * LANES


@helper
def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


@helper
def zeros(rows: int, columns: int) -> Any:
    """Starting on a cache line, so that no vector straddles two."""
    space = np.zeros(rows * columns + 16, np.float32)
    skip = (16 - np.intp(space.ctypes.data) // 4 % 16) % 16
    return space[skip : skip + rows * columns].reshape(rows, columns)


@lean_kernel(types.void(_MATRIX, _MATRIX))
def copy(target: Any, source: Any) -> None:
    """Where the two overlap, from the top left. Numba's own slice assignment is slow to compile and to run."""
    rows, columns = min(target.shape[0], source.shape[0]), min(target.shape[1], source.shape[1])
    if columns >= LANES and target.strides[1] == source.strides[1] == 4:
        for row in range(rows):
            for column in range(0, columns, LANES):
                first = min(column, columns - LANES)  # the last vector may overlap the one before
                store(target, row, first, load(source, row, first))
    elif min(rows, columns) >= LANES and target.strides[1] == source.strides[0] == 4:
        for row in range(0, rows, LANES):
            for column in range(0, columns, LANES):
                transpose_square(target, source, min(row, rows - LANES), min(column, columns - LANES))
    else:
        for row in range(rows):
            for column in range(columns):
                target[np.uintp(row), np.uintp(column)] = source[np.uintp(row), np.uintp(column)]


@inlined
def add_row(target: Any, row: int, source: Any, source_row: int) -> None:
    """target[row] += source[source_row], as far as `source` goes. Neither may be transposed."""
    last = source.shape[1] - LANES
    if last >= 0:
        end = load(target, row, last) + load(source, source_row, last)  # first, since it may overlap the one before
        for column in range(0, last, LANES):
            store(target, row, column, load(target, row, column) + load(source, source_row, column))
        store(target, row, last, end)
    else:
        for column in range(source.shape[1]):
            target[np.uintp(row), np.uintp(column)] += source[np.uintp(source_row), np.uintp(column)]
