"""Several compiled operations as one node of autograd's graph.

At these sizes a node costs more than its arithmetic. So an operation here is a plain function of arrays,
`(x, *weights) -> (y, back)`, where `back(d_y)` gives the gradients of `x` and of each weight.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

Back = Callable[[Any], Sequence[Any]]
Operation = Callable[..., tuple[Any, Back]]
Link = tuple[Operation, Sequence[Tensor]]  # with its weights

_ONLY_ONCE = "The compiled kernels can be differentiated only once."


def chain(x: Tensor, *links: Link) -> Tensor:
    """Passes `x` through each link in turn. The result can be differentiated once."""
    if torch.is_grad_enabled():
        output: Tensor = _Chain.apply(links, x, *weights_of(links))
        return output
    array = x.numpy()
    for operation, weights in links:
        array = operation(array, *map(Tensor.numpy, weights))[0]
    return torch.from_numpy(array)


def residual(start: int, *links: Link) -> Link:
    """x + f(x) for the positions from `start` on, which are all that the links of f give."""
    return partial(_residual, start, links), weights_of(links)


def gradients_of(loss: Tensor, parameters: Sequence[Tensor]) -> list[Any] | None:
    """If one chain leads from just these parameters to the loss, autograd has nothing to add. Otherwise None."""
    node: Any = loss.grad_fn
    if sorted(getattr(node, "inputs", ())) != sorted(map(id, parameters)):
        return None
    found = dict(zip(node.inputs, node.back(np.float32(1)), strict=True))
    return [found[id(parameter)] for parameter in parameters]


def new(*shape: int) -> Any:
    """An empty array from torch's allocator, which starts it on a cache line, and which the Cost page measures."""
    return torch.empty(*shape).numpy()


def blank(*shape: int) -> Any:
    """As `new`, filled with zeros."""
    array = new(*shape)
    array.fill(0)
    return array


def weights_of(links: Sequence[Link]) -> list[Tensor]:
    return [weight for _, weights in links for weight in weights]


def run(links: Sequence[Link], x: Any, *weights: Any) -> tuple[Any, Back]:
    remaining, backs = iter(weights), []
    for operation, own in links:
        x, own_back = operation(x, *islice(remaining, len(own)))
        backs.append(own_back)

    def back(d_x: Any) -> list[Any]:
        if not backs:
            raise RuntimeError(_ONLY_ONCE)
        d_weights: list[Any] = []
        while backs:  # popping frees what the operation kept
            d_x, *d_own = backs.pop()(d_x)
            d_weights = d_own + d_weights
        return [d_x, *d_weights]

    return x, back


def _residual(start: int, links: Sequence[Link], x: Any, *weights: Any) -> tuple[Any, Back]:
    y, inner_back = run(links, x, *weights)
    y += x[:, start:]

    def back(d_y: Any) -> Sequence[Any]:
        gradients = inner_back(d_y)
        gradients[0][:, start:] += d_y
        return gradients

    return y, back


class _Chain(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, links: Sequence[Link], *tensors: Tensor) -> Tensor:
        output, context.back = run(links, *map(Tensor.numpy, tensors))
        context.inputs = list(map(id, tensors))
        return torch.from_numpy(output)

    @staticmethod
    def backward(context: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():
            raise RuntimeError(_ONLY_ONCE)
        return None, *map(torch.from_numpy, context.back(d_output.numpy()))
