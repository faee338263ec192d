"""The linear recurrence of the minGRU and of Mamba. Each unit keeps n numbers:

    h = keep × h + gain × x × write
    y = h · read + skip × x

The backward pass works the states out again, a chunk at a time, from the state that was kept at each chunk's start.
"""

from typing import Any

import numpy as np

from seqlab.kernels.chain import Back, blank, new
from seqlab.kernels.matrices import copy, lean_helper, lean_kernel
from seqlab.kernels.simd import LANES, fma, load, store, sum_of_lanes, vector

_CHUNK = 16  # positions
_KEEP, _GAIN, _X, _Y, _D_KEEP, _D_GAIN, _D_X, _SKIP = range(8)  # a chunk's rows, padded to whole vectors
_STEPS = "f4[:, :, :], "
_REST = "f4[:, :, :, ::1], f4[:, :, ::1], f4[:, :, ::1]"


def scan(x: Any, keep: Any, gain: Any, write: Any, read: Any, skip: Any) -> tuple[Any, Back]:
    """x and y are (size, T, width), `write` and `read` (size, T, n), and `skip` is (width,).

    `keep` and `gain` are (size, T, groups): the units of a group lie side by side and share them.
    """
    (size, length, width), n, given = x.shape, write.shape[2], (x, keep, gain, write, read)
    padded = width + -width % LANES
    starts = new(size, -(-length // _CHUNK), n, padded)
    rows, states = blank(8, _CHUNK, padded), blank(_CHUNK + 2, n, padded)
    rows[_SKIP, 0, :width] = skip

    def back(d_y: Any) -> tuple[Any, ...]:
        gradients = [new(*part.shape) for part in given]
        _backward(d_y, *given, *gradients, starts, rows, states)
        return *gradients, np.array(rows[_SKIP, 1, :width])

    y = new(*x.shape)
    _forward(y, *given, starts, rows, states)
    return y, back


@lean_helper
def _spread(units: Any, groups: Any, width: int) -> None:
    each = width // groups.shape[1]
    if each == 1:
        copy(units, groups)
        return
    for t in range(len(groups)):
        for unit in range(0, width, each):
            value = groups[t, unit // each]
            for place in range(unit, unit + each):
                units[t, np.uintp(place)] = value


@lean_helper
def _collect(groups: Any, units: Any, width: int) -> None:
    each = width // groups.shape[1]
    if each == 1:
        copy(groups, units)
        return
    for t in range(len(groups)):
        for group in range(groups.shape[1]):
            total = np.float32(0)
            for place in range(group * each, (group + 1) * each):
                total += units[t, np.uintp(place)]
            groups[t, group] = total


@lean_kernel(f"void({'f4[:, :], ' * 5}f4[:, :, ::1], f4[:, :, ::1])", no_cpython_wrapper=True)
def _advance(x: Any, keep: Any, gain: Any, write: Any, read: Any, rows: Any, states: Any) -> None:
    """Through one chunk from states[0], filling the later states, and the rows up to y."""
    _spread(rows[_KEEP], keep, x.shape[1])
    _spread(rows[_GAIN], gain, x.shape[1])
    copy(rows[_X], x)
    for t in range(len(x)):
        before, after = states[t], states[t + 1]
        for j in range(0, rows.shape[2], LANES):
            kept, added = load(rows[_KEEP], t, j), load(rows[_GAIN], t, j) * load(rows[_X], t, j)
            y = load(rows[_SKIP], 0, j) * load(rows[_X], t, j)
            for n in range(len(before)):
                h = fma(kept, load(before, n, j), added * write[t, n])
                store(after, n, j, h)
                y = fma(h, read[t, n], y)
            store(rows[_Y], t, j, y)


@lean_kernel(f"void({_STEPS * 6}{_REST})")
def _forward(y: Any, x: Any, keep: Any, gain: Any, write: Any, read: Any, starts: Any, rows: Any, states: Any) -> None:
    for b in range(len(x)):
        for chunk in range(starts.shape[1]):
            at = slice(chunk * _CHUNK, (chunk + 1) * _CHUNK)
            copy(states[0], states[_CHUNK if chunk else _CHUNK + 1])  # the last of all is still zero
            copy(starts[b, chunk], states[0])
            _advance(x[b, at], keep[b, at], gain[b, at], write[b, at], read[b, at], rows, states)
            copy(y[b, at], rows[_Y])


@lean_kernel(f"void({_STEPS * 11}{_REST})")
def _backward(
    d_y: Any,
    x: Any,
    keep: Any,
    gain: Any,
    write: Any,
    read: Any,
    d_x: Any,
    d_keep: Any,
    d_gain: Any,
    d_write: Any,
    d_read: Any,
    starts: Any,
    rows: Any,
    states: Any,
) -> None:
    """Leaves the gradient of `skip` in the row after it."""
    d_state, d_outputs, skip, columns = states[_CHUNK + 1], rows[_Y], rows[_SKIP], range(0, rows.shape[2], LANES)
    added, d_added, d_kept = rows[_D_X], rows[_D_GAIN], rows[_D_KEEP]  # two of them only until their step is done
    for b in range(len(x)):
        for n in range(len(d_state)):
            for j in columns:
                store(d_state, n, j, vector(0.0))
        for chunk in range(starts.shape[1] - 1, -1, -1):
            first = chunk * _CHUNK
            at = slice(first, first + _CHUNK)
            copy(states[0], starts[b, chunk])
            _advance(x[b, at], keep[b, at], gain[b, at], write[b, at], read[b, at], rows, states)
            copy(d_outputs, d_y[b, at])
            for t in range(min(_CHUNK, x.shape[1] - first) - 1, -1, -1):
                for j in columns:
                    store(added, t, j, load(rows[_GAIN], t, j) * load(rows[_X], t, j))
                    store(d_added, t, j, vector(0.0))
                    store(d_kept, t, j, vector(0.0))
                for n in range(len(d_state)):
                    writes, reads = vector(write[b, first + t, n]), vector(read[b, first + t, n])
                    d_writes, d_reads = vector(0.0), vector(0.0)
                    for j in columns:
                        d_output = load(d_outputs, t, j)
                        d_h = fma(d_output, reads, load(d_state, n, j))
                        d_reads = fma(d_output, load(states[t + 1], n, j), d_reads)
                        d_writes = fma(d_h, load(added, t, j), d_writes)
                        store(d_added, t, j, fma(d_h, writes, load(d_added, t, j)))
                        store(d_kept, t, j, fma(d_h, load(states[t], n, j), load(d_kept, t, j)))
                        store(d_state, n, j, d_h * load(rows[_KEEP], t, j))
                    d_write[b, first + t, n], d_read[b, first + t, n] = sum_of_lanes(d_writes), sum_of_lanes(d_reads)
                for j in columns:
                    value, d_output, d_sum = load(rows[_X], t, j), load(d_outputs, t, j), load(d_added, t, j)
                    store(rows[_D_X], t, j, fma(d_sum, load(rows[_GAIN], t, j), d_output * load(skip, 0, j)))
                    store(rows[_D_GAIN], t, j, d_sum * value)
                    store(skip, 1, j, fma(d_output, value, load(skip, 1, j)))
            copy(d_x[b, at], rows[_D_X])
            _collect(d_keep[b, at], rows[_D_KEEP], x.shape[2])
            _collect(d_gain[b, at], rows[_D_GAIN], x.shape[2])
