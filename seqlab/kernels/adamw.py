"""The arithmetic of `FlatAdamW.step` in two passes over the weights, in the same order and precision."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic


@intrinsic
def _fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = arguments[0].type
        return builder.call(
            builder.module.declare_intrinsic("llvm.fmuladd", [kind], ir.FunctionType(kind, [kind] * 3)), arguments
        )

    return types.float32(types.float32, types.float32, types.float32), code


@njit(
    "void(f4[::1], f4[:, ::1], f4, f4, f4, f4, f4)", cache=True, nogil=True, no_cfunc_wrapper=True, error_model="numpy"
)
def update_moments(
    gradient: Any, moments: Any, norm: Any, clip: Any, rate_1: Any, rate_2: Any, correction: Any
) -> None:
    """The rates are 1 - β. Leaves v̂ in place of the gradient."""
    mean, square, one = moments[0], moments[1], np.float32(1)
    scale = min(one / (norm + np.float32(1e-6)) * clip, one) if clip else one
    for i in range(len(gradient)):
        g = gradient[i] * scale
        mean[i] = _fma(rate_1, g - mean[i], mean[i])
        square[i] = _fma(rate_2, g * g - square[i], square[i])
        gradient[i] = square[i] / correction


@njit("void(f4[::1], f4[::1], f4[::1], f4, f4, f4)", cache=True, nogil=True, no_cfunc_wrapper=True, error_model="numpy")
def update_weights(weights: Any, mean: Any, spread: Any, epsilon: Any, kept: Any, rate: Any) -> None:
    for i in range(len(weights)):
        weights[i] = weights[i] * kept - rate * mean[i] / (spread[i] + epsilon)
