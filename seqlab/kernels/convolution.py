"""Mamba's short convolution, each channel by itself over the last four positions, and the SiLU after it."""

from typing import Any

from seqlab.kernels.chain import Back, blank, new
from seqlab.kernels.matrices import copy, lean_kernel
from seqlab.kernels.simd import LANES, fma, inlined, load, sigmoid, store

TAPS = 4


def convolve(x: Any, weight: Any, bias: Any) -> tuple[Any, Back]:
    """x is (size, T, channels), and `weight` (channels, 1, TAPS)."""
    _, length, channels = x.shape
    taps, d_taps = blank(2, TAPS + 1, channels + -channels % LANES)
    taps[:TAPS, :channels], taps[TAPS, :channels] = weight[:, 0].T, bias
    padded = 2, length + TAPS - 1, taps.shape[1]

    def back(d_y: Any) -> tuple[Any, ...]:
        d_x = new(*x.shape)
        _backward(d_y, x, d_x, taps, d_taps, *blank(*padded))
        return d_x, d_taps[:TAPS, :channels].T[:, None].copy(), d_taps[TAPS, :channels]

    y = new(*x.shape)
    _forward(y, x, taps, *blank(*padded))
    return y, back


@inlined
def _sum(inputs: Any, taps: Any, t: int, j: int) -> Any:
    total = load(taps, TAPS, j)
    for tap in range(TAPS):
        total = fma(load(taps, tap, j), load(inputs, t + tap, j), total)
    return total


@lean_kernel(f"void({'f4[:, :, :], ' * 2}{'f4[:, ::1], ' * 3})")
def _forward(y: Any, x: Any, taps: Any, inputs: Any, outputs: Any) -> None:
    for b in range(len(x)):
        copy(inputs[TAPS - 1 :], x[b])
        for t in range(x.shape[1]):
            for j in range(0, taps.shape[1], LANES):
                total = _sum(inputs, taps, t, j)
                store(outputs, t, j, total * sigmoid(total))
        copy(y[b], outputs)


@lean_kernel(f"void({'f4[:, :, :], ' * 3}{'f4[:, ::1], ' * 4})")
def _backward(d_y: Any, x: Any, d_x: Any, taps: Any, d_taps: Any, inputs: Any, d_sums: Any) -> None:
    for b in range(len(x)):
        copy(inputs[TAPS - 1 :], x[b])
        copy(d_sums, d_y[b])
        for t in range(x.shape[1]):
            for j in range(0, taps.shape[1], LANES):
                total = _sum(inputs, taps, t, j)
                share = sigmoid(total)
                store(d_sums, t, j, load(d_sums, t, j) * share * fma(total, 1.0 - share, 1.0))
        for t in range(x.shape[1]):
            for j in range(0, taps.shape[1], LANES):
                d_sum = load(d_sums, t, j)
                d_input = d_sum * load(taps, TAPS - 1, j)
                store(d_taps, TAPS, j, load(d_taps, TAPS, j) + d_sum)
                for tap in range(TAPS):
                    store(d_taps, tap, j, fma(d_sum, load(inputs, t + tap, j), load(d_taps, tap, j)))
                for later in range(1, TAPS):
                    d_input = fma(load(d_sums, t + later, j), load(taps, TAPS - 1 - later, j), d_input)
                store(d_sums, t, j, d_input)  # no later position needs this row
        copy(d_x[b], d_sums)
