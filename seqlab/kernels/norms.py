"""Layer norm and RMS norm. torch's take several times as long on rows this short.

A row's last vector may overlap the one before it. So each lane of each vector has a slot of its own in `slots`, where
the row `_COUNTS` is zero for a unit that is met a second time.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from seqlab.kernels.chain import Back, new
from seqlab.kernels.matrices import lean_kernel
from seqlab.kernels.simd import LANES, fma, load, store, sum_of_lanes, vector

_COUNTS, _WEIGHT, _BIAS, _D_WEIGHT, _D_BIAS = range(5)
_PIECE = 64  # rows: all their sums come first, so that the CPU need not wait for each square root
_2D = "f4[:, ::1], "


def normalise(epsilon: float, x: Any, weight: Any, bias: Any = None) -> tuple[Any, Back]:
    """Along the last axis. With a bias it is layer norm; without, the mean stays in, as in RMS norm."""
    shape, width, centred = x.shape, x.shape[-1], bias is not None
    units, counts = _units_in_slots(width)
    slots = np.zeros((5, len(units)), np.float32)
    slots[_COUNTS], slots[_WEIGHT], slots[_BIAS] = counts, weight[units], bias[units] if centred else 0
    rows = _as_rows(x)
    y, moments = new(*rows.shape), new(len(rows), 2)
    _forward(y, rows, slots, moments, width, centred, epsilon)

    def back(d_y: Any) -> tuple[Any, ...]:
        d_x = new(*rows.shape)
        _backward(_as_rows(d_y), d_x, rows, slots, moments, width, centred)
        return d_x[:, :width].reshape(shape), *slots[_D_WEIGHT : _D_BIAS + centred].compress(counts, axis=1)

    return y[:, :width].reshape(shape), back


def _as_rows(x: Any) -> Any:
    rows = np.ascontiguousarray(x).reshape(-1, x.shape[-1])
    return rows if rows.shape[1] >= LANES else np.pad(rows, ((0, 0), (0, LANES - rows.shape[1])))


@lru_cache(maxsize=16)
def _units_in_slots(width: int) -> tuple[Any, Any]:
    starts = np.arange(0, width, LANES)[:, None]
    units = starts.clip(max=max(width - LANES, 0)) + np.arange(LANES)
    return units.clip(max=width - 1).ravel(), ((units >= starts) & (units < width)).ravel()


@lean_kernel(f"void({_2D * 4}i8, b1, f4)")
def _forward(y: Any, x: Any, slots: Any, moments: Any, width: int, centred: bool, epsilon: float) -> None:
    last, share = x.shape[1] - LANES, np.float32(1 / width)
    for first in range(0, len(x), _PIECE):
        end = min(first + _PIECE, len(x))
        for row in range(first, end):
            total, squares = vector(0.0), vector(0.0)
            origin = x[row, 0] if centred else np.float32(0)  # near the mean, so the variance keeps its digits
            for slot in range(0, slots.shape[1], LANES):
                value = (load(x, row, min(slot, last)) - origin) * load(slots, _COUNTS, slot)
                total, squares = total + value, fma(value, value, squares)
            mean = sum_of_lanes(total) * share if centred else origin
            moments[row, 0] = origin + mean
            moments[row, 1] = np.float32(1) / np.sqrt(sum_of_lanes(squares) * share - mean * mean + epsilon)
        for row in range(first, end):
            mean, scale = moments[row, 0], moments[row, 1]
            for slot in range(0, slots.shape[1], LANES):
                normal = (load(x, row, min(slot, last)) - mean) * scale
                store(y, row, min(slot, last), fma(normal, load(slots, _WEIGHT, slot), load(slots, _BIAS, slot)))


@lean_kernel(f"void({_2D * 5}i8, b1)")
def _backward(d_y: Any, d_x: Any, x: Any, slots: Any, moments: Any, width: int, centred: bool) -> None:
    last, share = x.shape[1] - LANES, np.float32(1 / width)
    for row in range(len(x)):
        mean, scale, total, along = moments[row, 0], moments[row, 1], vector(0.0), vector(0.0)
        for slot in range(0, slots.shape[1], LANES):
            normal, d_output = (load(x, row, min(slot, last)) - mean) * scale, load(d_y, row, min(slot, last))
            store(slots, _D_WEIGHT, slot, fma(d_output, normal, load(slots, _D_WEIGHT, slot)))
            store(slots, _D_BIAS, slot, d_output + load(slots, _D_BIAS, slot))
            d_normal = d_output * load(slots, _WEIGHT, slot) * load(slots, _COUNTS, slot)
            total, along = total + d_normal, fma(d_normal, normal, along)
        d_mean, d_size = sum_of_lanes(total) * share if centred else np.float32(0), sum_of_lanes(along) * share
        for slot in range(0, slots.shape[1], LANES):
            normal = (load(x, row, min(slot, last)) - mean) * scale
            d_normal = load(d_y, row, min(slot, last)) * load(slots, _WEIGHT, slot)
            store(d_x, row, min(slot, last), (d_normal - fma(normal, d_size, d_mean)) * scale)
