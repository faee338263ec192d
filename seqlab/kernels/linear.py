"""x Wᵀ + b, with the matrix products that the recurrent loops use, so that neither family has the better ones."""

from typing import Any

import numpy as np
from numba import njit
from torch import from_numpy

from seqlab.kernels.chain import Back, Link, new
from seqlab.kernels.matrices import add_row, copy, product, round_up, zeros
from seqlab.kernels.simd import LANES, if_less, load, store

LARGEST_LINEAR = 256 * 256  # beyond it the weights no longer fit the fast caches, and torch's blocked products win

_2D = "f4[:, ::1]"
_PIECE = 64  # rows at a time, which stay in the fastest cache for all that is done with them
_SMALLEST = float(np.finfo(np.float32).tiny)  # x ≤ 0 is x < this, which lets a NaN through


def linear_link(layer: Any) -> Link:
    return linear, (layer.weight, layer.bias)


def linear(x: Any, weight: Any, bias: Any) -> tuple[Any, Back]:
    if weight.size > LARGEST_LINEAR:
        return _by_torch(x, weight, bias)
    shape, rows = x.shape, np.ascontiguousarray(x).reshape(-1, x.shape[-1])

    def back(d_y: Any) -> tuple[Any, ...]:
        d_x, d_weight, d_bias = new(*rows.shape), np.empty_like(weight), np.zeros(len(bias), np.float32)
        _backward(np.ascontiguousarray(d_y).reshape(len(rows), -1), rows, weight, d_x, d_weight, d_bias)
        return d_x.reshape(shape), d_weight, d_bias

    y = new(len(rows), len(bias))
    _forward(y, rows, weight, bias)
    return y.reshape(*shape[:-1], -1), back


def _by_torch(x: Any, weight: Any, bias: Any) -> tuple[Any, Back]:
    shape, rows, matrix = x.shape, from_numpy(x.reshape(-1, x.shape[-1])), from_numpy(weight)

    def back(d_y: Any) -> tuple[Any, ...]:
        d_rows = from_numpy(d_y.reshape(len(rows), -1))
        return d_rows.mm(matrix).numpy().reshape(shape), d_rows.T.mm(rows).numpy(), d_rows.sum(0).numpy()

    return from_numpy(bias).addmm(rows, matrix.T).numpy().reshape(*shape[:-1], -1), back


def relu(x: Any) -> tuple[Any, Back]:
    """In place both ways, so it belongs between two other links of a chain."""

    def back(d_y: Any) -> tuple[Any, ...]:
        _zero_unless_positive(d_y.reshape(1, -1), x.reshape(1, -1))
        return (d_y,)

    _zero_unless_positive(x.reshape(1, -1), x.reshape(1, -1))
    return x, back


@njit(f"void({_2D}, {_2D}, {_2D}, f4[::1])", cache=True, nogil=True)
def _forward(y: Any, x: Any, weight: Any, bias: Any) -> None:
    narrow, bias_row = len(weight) < LANES, bias.reshape(1, len(bias))  # narrow rows go through a padded copy
    transposed, padded = zeros(x.shape[1], round_up(len(weight), LANES)), zeros(_PIECE, LANES)
    copy(transposed, weight.T)
    for first in range(0, len(y), _PIECE):
        piece = y[first : first + _PIECE]
        product(padded[: len(piece)] if narrow else piece, x[first:], transposed, False)
        if narrow:
            copy(piece, padded)
        for row in range(len(piece)):
            add_row(piece, row, bias_row, 0)


@njit(f"void({_2D}, {_2D}, {_2D}, {_2D}, {_2D}, f4[::1])", cache=True, nogil=True)
def _backward(d_y: Any, x: Any, weight: Any, d_x: Any, d_weight: Any, d_bias: Any) -> None:
    narrow, bias_row, columns = x.shape[1] < LANES, d_bias.reshape(1, len(d_bias)), round_up(x.shape[1], LANES)
    aligned, total = zeros(len(weight), columns), zeros(len(weight), columns)
    padded, d_padded = zeros(_PIECE, LANES), zeros(_PIECE, LANES)
    copy(aligned, weight)
    for first in range(0, len(x), _PIECE):
        piece, count = d_y[first : first + _PIECE], min(_PIECE, len(x) - first)
        product(d_padded[:count] if narrow else d_x[first : first + count], piece, aligned, False)
        if narrow:
            copy(d_x[first:], d_padded)
            copy(padded, x[first:])
        inputs = padded[:count] if narrow else x[first : first + count]
        product(total[:, : inputs.shape[1]], piece.T, inputs, True)
        for row in range(count):
            add_row(bias_row, 0, piece, row)
    copy(d_weight, total)


@njit(f"void({_2D}, {_2D})", cache=True, nogil=True)
def _zero_unless_positive(target: Any, signs: Any) -> None:
    """In vectors by hand: the two may be one array, and then the compiler would go number by number."""
    whole = target.shape[1] // LANES * LANES
    for at in range(0, whole, LANES):
        store(target, 0, at, if_less(load(signs, 0, at), _SMALLEST, 0.0, load(target, 0, at)))
    for at in range(whole, target.shape[1]):
        if signs[0, at] < _SMALLEST:
            target[0, at] = 0
