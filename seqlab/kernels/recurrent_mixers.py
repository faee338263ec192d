"""The minGRU and Mamba as links of a chain, around the one scan."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import from_numpy
from torch.nn import functional as F

from seqlab.kernels.chain import Back, Link, new
from seqlab.kernels.convolution import convolve
from seqlab.kernels.linear import linear_link
from seqlab.kernels.norms import normalise
from seqlab.kernels.scan import scan

_silu_backward = torch.ops.aten.silu_backward.default


def mingru_links(mixer: Any, start: int) -> list[Link]:
    return [linear_link(mixer.gate_and_candidate), (partial(_mingru, start), ())]


def mamba_links(mixer: Any, start: int) -> list[Link]:
    own = mixer.convolution.weight, mixer.convolution.bias, mixer.dt_bias, mixer.log_rate, mixer.skip
    norm = partial(normalise, mixer.norm.eps), (mixer.norm.weight,)
    return [linear_link(mixer.project), (partial(_mamba, mixer.width, start), own), norm, linear_link(mixer.output)]


def _after_zeros(start: int, d_y: Any) -> Any:
    """The gradient of all positions, from that of those from `start` on."""
    if not start:
        return d_y
    d_all = new(len(d_y), start + d_y.shape[1], d_y.shape[2])
    d_all[:, :start], d_all[:, start:] = 0, d_y
    return d_all


def _mingru(start: int, from_input: Any) -> tuple[Any, Back]:
    (size, length), width = from_input.shape[:2], from_input.shape[2] // 2
    keep, ones = new(size, length, width), np.ones((size, length, 1), np.float32)
    keep[:] = from_input[..., :width]
    from_numpy(keep).sigmoid_()
    gain = 1 - keep
    hidden, scan_back = scan(from_input[..., width:], keep, gain, ones, ones, 0)

    def back(d_hidden: Any) -> tuple[Any, ...]:
        d_candidate, d_gate, d_gain, *_ = scan_back(_after_zeros(start, d_hidden))
        d_gate -= d_gain
        d_gate *= keep
        d_gate *= gain
        return (np.concatenate([d_gate, d_candidate], axis=-1),)

    return np.ascontiguousarray(hidden[:, start:]), back


def _mamba(
    width: int, start: int, projected: Any, taps: Any, bias: Any, dt_bias: Any, log_rate: Any, skip: Any
) -> tuple[Any, Back]:
    """From the projection to the gated y."""
    heads, n, rate = len(skip), (len(bias) - width) // 2, np.exp(log_rate)
    inputs, inputs_back = convolve(projected[..., width:-heads], taps, bias)
    raw_dt = from_numpy(projected[..., -heads:].transpose(2, 0, 1).copy())  # a head to a row, for long loops
    raw_dt += from_numpy(dt_bias[:, None, None])
    dt = F.softplus(raw_dt).numpy()
    keep = np.exp(dt * -rate[:, None, None])
    x, B, C = inputs[..., :width], inputs[..., width:-n], inputs[..., -n:]
    y, scan_back = scan(x, keep.transpose(1, 2, 0), dt.transpose(1, 2, 0), B, C, skip.repeat(width // heads))
    raw_gate, y = from_numpy(projected[:, start:, :width].copy()), y[:, start:]
    gate = F.silu(raw_gate).numpy()

    def back(d_gated: Any) -> tuple[Any, ...]:
        d_x, d_keep, d_dt, d_B, d_C, d_skip = scan_back(_after_zeros(start, d_gated * gate))
        d_inputs, *d_convolution = inputs_back(np.concatenate([d_x, d_B, d_C], axis=-1))
        by_decay = np.multiply(d_keep.transpose(2, 0, 1), keep, order="C") * -rate[:, None, None]
        d_raw_dt = (by_decay + d_dt.transpose(2, 0, 1)) * raw_dt.sigmoid().numpy()
        d_gate = _silu_backward(from_numpy(d_gated * y), raw_gate).numpy()
        d_projected = np.concatenate([_after_zeros(start, d_gate), d_inputs, d_raw_dt.transpose(1, 2, 0)], axis=-1)
        d_own = d_raw_dt.sum(axis=(1, 2)), (by_decay * dt).sum(axis=(1, 2)), d_skip.reshape(heads, -1).sum(axis=1)
        return d_projected, *d_convolution, *d_own

    return y * gate, back
