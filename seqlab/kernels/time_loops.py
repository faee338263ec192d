"""The whole time loop of an RNN, LSTM or GRU, forwards and backwards. The equations are those of cells.py.

Each gate's units are padded to `P`, a whole number of vectors, and the batch to whole tiles. `table` holds
W x + b for each distinct input, and `rows[t, example]` says which row a position reads. `b` is four examples.
"""

from typing import Any

from numba import njit

from seqlab.kernels.matrices import add_row, copy, helper, product, zeros
from seqlab.kernels.simd import LANES, fma, four_from, if_less, inlined, load, sigmoid, store, tanh

RNN_TANH, RNN_RELU, LSTM, GRU = range(4)

_2D, _3D = "f4[:, ::1]", "f4[:, :, ::1]"


_ONLY_ROW = (0, 0, 0, 0)
_SPARE = 16  # columns, so that rows do not lie a power of two apart and compete for the same places in the cache


@inlined
def _sum(table: Any, row: Any, from_state: Any, bias: Any, b: Any, unit: int) -> Any:
    return load(table, row, unit) + load(from_state, b, unit) + load(bias, _ONLY_ROW, unit)


@inlined
def _rows_at(rows: Any, t: int, b: Any) -> Any:
    return rows[t, b[0]], rows[t, b[1]], rows[t, b[2]], rows[t, b[3]]


@helper
def _padded(matrix: Any, gates: int, P: int) -> Any:
    """(rows, gates × width) -> (rows, gates × P + _SPARE)."""
    width, padded = matrix.shape[1] // gates, zeros(len(matrix), gates * P + _SPARE)
    for gate in range(gates):
        copy(padded[:, gate * P :], matrix[:, gate * width : (gate + 1) * width])
    return padded


@helper
def _unpad(matrix: Any, padded: Any, gates: int, P: int) -> None:
    width = matrix.shape[1] // gates
    for gate in range(gates):
        copy(matrix[:, gate * width : (gate + 1) * width], padded[:, gate * P :])


@njit(f"b1(i8, b1, {_2D}, i8[:, ::1], {_2D}, {_2D}, {_3D}, {_3D})", cache=True, nogil=True, no_cfunc_wrapper=True)
def forward(cell: int, has_state: bool, table: Any, rows: Any, weights: Any, bias: Any, hidden: Any, kept: Any) -> bool:
    """Fills `hidden` (T + 1, size, P) from its first entry, and `kept` with what `backward` needs.

    That entry is zero unless `has_state`. If no gradient is wanted, `kept` may be two steps long: it is used as a
    ring. Returns False if a row is not in the table.
    """
    for entry in rows.ravel():
        if not 0 <= entry < len(table):
            return False
    gates, (_, size, P) = len(weights) // weights.shape[1], hidden.shape
    table, bias, weights = _padded(table, gates, P), _padded(bias, gates, P), _padded(weights.T, gates, P)
    from_state = zeros(size, gates * P)
    for t in range(len(rows)):
        before, after, now, earlier = hidden[t], hidden[t + 1], kept[(t + 1) % len(kept)], kept[t % len(kept)]
        if t or has_state:
            product(from_state, before, weights, False)
        for first in range(0, size, 4):
            b = four_from(first)
            row = _rows_at(rows, t, b)
            if cell == LSTM:
                for j in range(0, P, LANES):
                    i = sigmoid(_sum(table, row, from_state, bias, b, j))
                    f = sigmoid(_sum(table, row, from_state, bias, b, P + j))
                    g = tanh(_sum(table, row, from_state, bias, b, 2 * P + j))
                    store(now, b, j, i)
                    store(now, b, P + j, f)
                    store(now, b, 2 * P + j, g)
                    store(now, b, 3 * P + j, sigmoid(_sum(table, row, from_state, bias, b, 3 * P + j)))
                    store(now, b, 4 * P + j, fma(f, load(earlier, b, 4 * P + j), i * g))
            elif cell == GRU:
                for j in range(0, P, LANES):
                    store(now, b, j, sigmoid(_sum(table, row, from_state, bias, b, j)))
                    store(now, b, P + j, sigmoid(_sum(table, row, from_state, bias, b, P + j)))
                    store(now, b, 3 * P + j, load(from_state, b, 2 * P + j) + load(bias, _ONLY_ROW, 2 * P + j))
            else:
                for j in range(0, P, LANES):
                    total = _sum(table, row, from_state, bias, b, j)
                    store(after, b, j, tanh(total) if cell == RNN_TANH else if_less(total, 0.0, 0.0, total))
            # In a second pass, because these wait for the gates.
            if cell == LSTM:
                for j in range(0, P, LANES):
                    store(after, b, j, load(now, b, 3 * P + j) * tanh(load(now, b, 4 * P + j)))
            elif cell == GRU:
                for j in range(0, P, LANES):
                    n = tanh(fma(load(now, b, j), load(now, b, 3 * P + j), load(table, row, 2 * P + j)))
                    store(now, b, 2 * P + j, n)
                    store(after, b, j, fma(load(now, b, P + j), load(before, b, j) - n, n))
    return True


@inlined
def _lstm_back(now: Any, earlier: Any, d_hidden: Any, d_cell: Any, d_gates: Any, b: Any, j: int, P: int) -> None:
    i, f, g, o = load(now, b, j), load(now, b, P + j), load(now, b, 2 * P + j), load(now, b, 3 * P + j)
    squashed, dh = tanh(load(now, b, 4 * P + j)), load(d_hidden, b, j)
    dc = fma(dh * o, 1.0 - squashed * squashed, load(d_cell, b, j))
    store(d_gates, b, j, dc * g * i * (1.0 - i))
    store(d_gates, b, P + j, dc * load(earlier, b, 4 * P + j) * f * (1.0 - f))
    store(d_gates, b, 2 * P + j, dc * i * (1.0 - g * g))
    store(d_gates, b, 3 * P + j, dh * squashed * o * (1.0 - o))
    store(d_cell, b, j, dc * f)


@inlined
def _gru_back(now: Any, before: Any, d_hidden: Any, d_gates: Any, b: Any, j: int, P: int) -> None:
    r, z, n, dh = load(now, b, j), load(now, b, P + j), load(now, b, 2 * P + j), load(d_hidden, b, j)
    dn = dh * (1.0 - z) * (1.0 - n * n)
    store(d_gates, b, j, dn * load(now, b, 3 * P + j) * r * (1.0 - r))
    store(d_gates, b, P + j, dh * (load(before, b, j) - n) * z * (1.0 - z))
    store(d_gates, b, 2 * P + j, dn * r)  # the candidate's gradient on the state's side,
    store(d_gates, b, 3 * P + j, dn)  # and on the input's
    store(d_hidden, b, j, dh * z)


@njit(
    f"{_2D}(i8, b1, i8[:, ::1], {_2D}, {_3D}, {_3D}, {_3D}, {_2D}, {_2D}, {_2D})",
    cache=True,
    nogil=True,
    no_cfunc_wrapper=True,
)
def backward(
    cell: int,
    has_state: bool,
    rows: Any,
    weights: Any,
    hidden: Any,
    kept: Any,
    d_outputs: Any,
    d_table: Any,
    d_weights: Any,
    d_bias: Any,
) -> Any:
    """From `d_outputs` (examples, last steps, width), fills the three other gradients. Returns the first state's."""
    width, (_, size, P) = weights.shape[1], hidden.shape
    gates, start = len(weights) // width, len(rows) - d_outputs.shape[1]
    padded = zeros(len(weights), P)
    copy(padded, weights)
    d_hidden, d_cell, d_gates = zeros(size, P), zeros(size, P), zeros(size, 4 * P + _SPARE)
    table_sum, bias_sum = zeros(len(d_table), gates * P), zeros(1, gates * P)
    weights_sum = zeros(width, gates * P)

    for t in range(len(rows) - 1, -1, -1):
        before, after, now, earlier = hidden[t], hidden[t + 1], kept[t + 1], kept[t]
        if t >= start:
            arriving = d_outputs[:, t - start]
            for example in range(len(d_outputs)):
                add_row(d_hidden, example, arriving, example)
        for first in range(0, size, 4):
            b = four_from(first)
            for j in range(0, P, LANES):
                if cell == LSTM:
                    _lstm_back(now, earlier, d_hidden, d_cell, d_gates, b, j, P)
                elif cell == GRU:
                    _gru_back(now, before, d_hidden, d_gates, b, j, P)
                else:
                    h, dh = load(after, b, j), load(d_hidden, b, j)
                    store(d_gates, b, j, dh * (1.0 - h * h) if cell == RNN_TANH else if_less(0.0, h, dh, 0.0))
            row = _rows_at(rows, t, b)
            for j in range(0, gates * P, LANES):
                on_input_side, total = j + P if cell == GRU and j >= 2 * P else j, load(bias_sum, 0, j)
                for k in range(4):  # one by one: they may have read the same row
                    store(table_sum, row[k], j, load(table_sum, row[k], j) + load(d_gates, b[k], on_input_side))
                    total = total + load(d_gates, b[k], j)
                store(bias_sum, 0, j, total)
        if t or has_state:
            product(weights_sum, before.T, d_gates, True)
            for gate in range(gates):
                of_gate = padded[gate * width : (gate + 1) * width]
                product(d_hidden, d_gates[:, gate * P :], of_gate, cell == GRU or gate > 0)

    _unpad(d_table, table_sum, gates, P)
    for gate in range(gates):
        copy(d_weights[gate * width : (gate + 1) * width], weights_sum[:, gate * P :].T)
    _unpad(d_bias, bias_sum, gates, P)
    return d_hidden
