"""The small operations before, between and after the large ones, so that a whole model can be one chain.

Each rounds as torch's own layer does, mostly by calling its kernel.
"""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numba import njit
from torch import Tensor, from_numpy

from seqlab.kernels.chain import Back, new
from seqlab.kernels.linear import linear
from seqlab.kernels.matrices import add_row
from seqlab.models.positions import sinusoids
from seqlab.tasks import UNSCORED

_layer_norm_backward = torch.ops.aten.native_layer_norm_backward.default


def embed(tokens: Any, table: Any) -> tuple[Any, Back]:
    """table[tokens]."""
    tokens = np.ascontiguousarray(tokens, np.int64)
    if tokens.min() < 0:
        raise IndexError(f"Token ids must be from 0 to {len(table) - 1}.")
    x = table.take(tokens, axis=0, out=new(*tokens.shape, table.shape[1]))

    def back(d_x: Any) -> tuple[Any, ...]:
        d_table = np.zeros(table.shape, np.float32)
        _add_rows(d_table, tokens.ravel(), np.ascontiguousarray(d_x).reshape(tokens.size, -1))
        return (d_table,)

    return x, back


def add_sinusoids(x: Any) -> tuple[Any, Back]:
    """In place."""
    x += kept_sinusoids(x.shape[1], x.shape[2], 0).numpy()
    return x, lambda d_x: (d_x,)


def add_learned(x: Any, table: Any) -> tuple[Any, Back]:
    """In place. Positions beyond the table share its last row."""
    codes, codes_back = embed(np.arange(x.shape[1]).clip(max=len(table) - 1), table)
    x += codes
    return x, lambda d_x: (d_x, *codes_back(d_x.sum(axis=0)))


@lru_cache(maxsize=4)
def kept_sinusoids(length: int, width: int, start: int) -> Tensor:
    return sinusoids(length, width, torch.empty(0), start)


def token_table(embeddings: Any, weight: Any, bias: Any) -> tuple[Any, Back]:
    """W x + b for each kind of token."""

    def back(d_table: Any) -> tuple[Any, ...]:
        d_y = from_numpy(d_table)
        d_embeddings, d_weight = d_y.mm(from_numpy(weight)), from_numpy(d_table.T).mm(from_numpy(embeddings))
        return d_embeddings.numpy(), d_weight.numpy(), d_y.sum(0).numpy()

    return linear(embeddings, weight, bias)[0], back


def layer_norm(epsilon: float, x: Any, weight: Any, bias: Any) -> tuple[Any, Back]:
    shape, given, own = weight.shape, from_numpy(x), (from_numpy(weight), from_numpy(bias))
    y, mean, scale = torch.native_layer_norm(given, shape, *own, epsilon)

    def back(d_y: Any) -> list[Any]:
        gradients = _layer_norm_backward(from_numpy(d_y), given, shape, mean, scale, *own, (True, True, True))
        return [gradient.numpy() for gradient in gradients]

    return y.numpy(), back


def cross_entropy(answers: Any, logits: Any) -> tuple[Any, Back]:
    """The mean over the scored positions."""
    shape = logits.shape
    log_p = from_numpy(logits.reshape(-1, shape[-1])).log_softmax(1)
    d_log_p = np.zeros(log_p.shape, np.float32)
    loss = _mean_surprise(log_p.numpy(), answers.ravel(), d_log_p)

    def back(d_loss: Any) -> tuple[Any, ...]:
        d_logits = torch._log_softmax_backward_data(from_numpy(d_log_p * d_loss), log_p, 1, torch.float32)
        return (d_logits.numpy().reshape(shape),)

    return np.array(loss, np.float32), back


@njit("void(f4[:, ::1], i8[::1], f4[:, ::1])", cache=True, nogil=True, no_cfunc_wrapper=True)
def _add_rows(target: Any, rows: Any, source: Any) -> None:
    for number in range(len(rows)):
        add_row(target, rows[number], source, number)


@njit("f8(f4[:, ::1], i8[::1], f4[:, ::1])", cache=True, nogil=True, no_cfunc_wrapper=True, error_model="numpy")
def _mean_surprise(log_p: Any, answers: Any, d_log_p: Any) -> float:
    """The mean of -log p(answer). Also fills in its gradient."""
    count, total = 0, 0.0
    for answer in answers:
        count += answer != UNSCORED
    for row in range(len(log_p)):
        if answers[row] != UNSCORED:
            if not 0 <= answers[row] < log_p.shape[1]:
                raise IndexError("A target is out of bounds.")
            total -= log_p[row, answers[row]]
            d_log_p[row, answers[row]] = np.float32(-1) / np.float32(count)
    return total / count
