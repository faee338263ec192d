"""x Wᵀ + b, with the matrix products that the recurrent loops use, so that neither family has the better ones."""

from functools import partial
from typing import Any

import numpy as np
import torch
from numba import njit
from torch import Tensor, from_numpy

from seqlab.kernels.chain import Back, Link, new
from seqlab.kernels.matrices import add_row, copy, lean_helper, product, round_up, zeros
from seqlab.kernels.simd import LANES, if_less, load, store

LARGEST_LINEAR = 256 * 256  # beyond it the weights no longer fit the fast caches, and torch's blocked products win

_2D = "f4[:, ::1]"
_PIECE = 64  # rows at a time, which stay in the fastest cache for all that is done with them
_SMALLEST = float(np.finfo(np.float32).tiny)  # x ≤ 0 is x < this, which lets a NaN through
_relu_backward = torch.ops.aten.threshold_backward.default


def linear_link(layer: Any, **relu: bool) -> Link:
    return partial(linear, **relu), (layer.weight, layer.bias)


def linear(x: Any, weight: Any, bias: Any, relu_after: bool = False, relu_before: bool = False) -> tuple[Any, Back]:
    """A ReLU between two layers is applied by the first and differentiated by the second, to save two passes."""
    shape, rows = x.shape, np.ascontiguousarray(x).reshape(-1, x.shape[-1])
    if weight.size > LARGEST_LINEAR:
        return _by_torch(shape, from_numpy(rows), from_numpy(weight), from_numpy(bias), relu_after, relu_before)

    def back(d_y: Any) -> tuple[Any, ...]:
        d_x, d_weight, d_bias = new(*rows.shape), np.empty_like(weight), np.zeros(len(bias), np.float32)
        _backward(np.ascontiguousarray(d_y).reshape(len(rows), -1), rows, weight, d_x, d_weight, d_bias, relu_before)
        return d_x.reshape(shape), d_weight, d_bias

    y = new(len(rows), len(bias))
    _forward(y, rows, weight, bias, relu_after)
    return y.reshape(*shape[:-1], -1), back


def feed_forward_links(block: Any) -> list[Link]:
    first, _, second = block
    return [linear_link(first, relu_after=True), linear_link(second, relu_before=True)]


def _by_torch(
    shape: Any, x: Tensor, weight: Tensor, bias: Tensor, relu_after: bool, relu_before: bool
) -> tuple[Any, Back]:
    def back(d_y: Any) -> tuple[Any, ...]:
        d_rows = from_numpy(d_y.reshape(len(x), -1))
        d_x = _relu_backward(d_rows.mm(weight), x, 0) if relu_before else d_rows.mm(weight)
        return d_x.numpy().reshape(shape), d_rows.T.mm(x).numpy(), d_rows.sum(0).numpy()

    y = bias.addmm(x, weight.T)
    return (y.relu_() if relu_after else y).numpy().reshape(*shape[:-1], -1), back


@lean_helper
def _zero_unless_positive(target: Any, signs: Any) -> None:
    """The rows of both are at least one vector long."""
    for row in range(len(target)):
        for column in range(0, target.shape[1], LANES):
            at = min(column, target.shape[1] - LANES)
            store(target, row, at, if_less(load(signs, row, at), _SMALLEST, 0.0, load(target, row, at)))


@njit(f"void({_2D}, {_2D}, {_2D}, f4[::1], b1)", cache=True, nogil=True, no_cfunc_wrapper=True)
def _forward(y: Any, x: Any, weight: Any, bias: Any, relu: bool) -> None:
    narrow, bias_row = len(weight) < LANES, bias.reshape(1, len(bias))  # narrow rows go through a padded copy
    transposed, padded = zeros(x.shape[1], round_up(len(weight), LANES)), zeros(_PIECE, LANES)
    copy(transposed, weight.T)
    for first in range(0, len(y), _PIECE):
        count = min(_PIECE, len(y) - first)
        piece = padded[:count] if narrow else y[first : first + count]
        product(piece, x[first:], transposed, False)
        for row in range(count):
            add_row(piece, row, bias_row, 0)
        if relu:
            _zero_unless_positive(piece, piece)
        if narrow:
            copy(y[first:], piece)


@njit(f"void({_2D}, {_2D}, {_2D}, {_2D}, {_2D}, f4[::1], b1)", cache=True, nogil=True, no_cfunc_wrapper=True)
def _backward(d_y: Any, x: Any, weight: Any, d_x: Any, d_weight: Any, d_bias: Any, relu: bool) -> None:
    narrow, bias_row, columns = x.shape[1] < LANES, d_bias.reshape(1, len(d_bias)), round_up(x.shape[1], LANES)
    aligned, total = zeros(len(weight), columns), zeros(len(weight), columns)
    padded, d_padded = zeros(_PIECE, LANES), zeros(_PIECE, LANES)
    copy(aligned, weight)
    for first in range(0, len(x), _PIECE):
        piece, count = d_y[first : first + _PIECE], min(_PIECE, len(x) - first)
        if narrow:
            copy(padded, x[first:])
        inputs = padded[:count] if narrow else x[first : first + count]
        d_inputs = d_padded[:count] if narrow else d_x[first : first + count]
        product(d_inputs, piece, aligned, False)
        product(total[:, : inputs.shape[1]], piece.T, inputs, True)
        for row in range(count):
            add_row(bias_row, 0, piece, row)
        if relu:
            _zero_unless_positive(d_inputs, inputs)
        if narrow:
            copy(d_x[first:], d_inputs)
    copy(d_weight, total)
