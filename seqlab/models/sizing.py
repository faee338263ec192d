"""Building a model from a seed, and sizing it to a parameter budget."""

import threading
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import torch
from torch import nn

from seqlab.models.base import Model, SequenceModel, Shape
from seqlab.models.transformer import Design
from seqlab.settings import Value, call_with

# torch's layers draw from one random generator that all threads share.
_RANDOM_GENERATOR_LOCK = threading.Lock()


def build(model: Model, shape: Shape, options: Mapping[str, Value], seed: int) -> SequenceModel:
    with seeded(seed):
        built = call_with(model.build, options, shape)
    built.pad = shape.pad
    built.streams = not (model.two_way or model.generates or options.get("bidirectional"))
    return built


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """The same seed gives the same weights in any thread. The caller's random state and threads are left alone."""
    with _RANDOM_GENERATOR_LOCK, torch.random.fork_rng(devices=[]), _one_thread():
        torch.default_generator.manual_seed(seed)
        yield


@contextmanager
def _one_thread() -> Iterator[None]:
    """Several threads add in another order: the RNN's eigenvalues move by 5e-7, and training amplifies that."""
    usual = torch.get_num_threads()  # in a new thread, asking is also what applies the process's setting to it
    if usual == 1:  # setting it again would empty torch's caches
        yield
        return
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(usual)


def count_parameters(module: nn.Module) -> int:
    return sum(parameter.numel() for parameter in module.parameters())


def with_width(shape: Shape, width: int, options: Mapping[str, Value]) -> Shape:
    return replace(shape, width=width, inner=int(options.get("expansion", Design.expansion)) * width)


def fit_to_budget(model: Model, shape: Shape, options: Mapping[str, Value], budget: int) -> Shape:
    """The shape whose parameter count is nearest to `budget`."""
    counts: dict[Shape, int] = {}

    def count(candidate: Shape) -> int:
        if candidate not in counts:
            counts[candidate] = count_parameters(build(model, candidate, options, seed=0))
        return counts[candidate]

    stride = int(options.get("heads", model.width_step))  # heads share the width equally
    widest = 4 * stride
    while count(with_width(shape, widest, options)) < budget:
        widest *= 2
    candidates = [with_width(shape, width, options) for width in range(max(2, stride), widest + 1, stride)]
    above = bisect_left(candidates, budget, key=count)
    best = min(candidates[max(above - 1, 0) : above + 1], key=lambda candidate: abs(count(candidate) - budget))

    # Widths come in coarse steps. Where they leave a gap, a feed-forward block can close it.
    gap = budget - count(best)
    per_unit = count(replace(best, inner=best.inner + 1)) - count(best)
    if per_unit and abs(gap) > 0.03 * budget:
        best = replace(best, inner=max(1, best.inner + round(gap / per_unit)))
    return best
