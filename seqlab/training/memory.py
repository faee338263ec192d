"""Refusing a run that would not fit, before it starts, and keeping what it uses at hand."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from seqlab.config import RunConfig, shape_of, values_of
from seqlab.container import GIGABYTE, machine_memory
from seqlab.models import MODELS
from seqlab.settings import InputError, call_with
from seqlab.tasks import TEST_SIZE
from seqlab.training.devices import is_out_of_memory
from seqlab.training.scoring import TOKENS_AT_ONCE

_THE_APP = 1.25 * GIGABYTE  # the server and two workers, with the runs that they keep

# Measured by benchmarks/memory.py.
_FIRST_USE = 40 * 2**20  # library code and buffers that any run touches
_DRAWING = 150  # bytes for each position of a held-out example: it is picked from many, which exist in several copies


def memory_needed(config: RunConfig, probes: bool = False) -> int:
    """An estimate of a run's peak, in bytes. Its phases take turns, so only the largest of them counts."""
    entry, shape, values = MODELS[config.model], shape_of(config), values_of(config)
    positions = shape.horizon
    settings = {setting.name: values[setting.name] for setting in entry.settings}
    in_a_layer = 4 * call_with(entry.footprint, settings, shape, positions)  # bytes for each position
    logits = 4 * 3 * shape.outputs  # with their softmax and its gradient

    training = config.batch_size * positions * (shape.layers * in_a_layer + logits)
    scored_at_once = min(max(TOKENS_AT_ONCE, positions), TEST_SIZE * positions)
    scoring = scored_at_once * (in_a_layer + logits)  # without gradients, a layer reuses the memory of the last
    tracing = 0
    if probes and (entry.family == "attention" or entry.also_attends):
        tracing = 8 * 4 * shape.layers * values.get("heads", 1) * positions**2  # float64 matrices

    channels = shape.inputs if shape.real_valued else 0
    examples = TEST_SIZE * positions * (_DRAWING + 16 * channels)
    weights = 4 * 12 * shape.layers * shape.width**2 * 10  # with gradients, moments and their copies
    return int(_FIRST_USE + examples + weights + max(training, scoring, tracing))


def check_fits(config: RunConfig, workers: int = 1, probes: bool = False) -> None:
    """Runs that train side by side share half of the machine's memory, or less if the rest could not hold the app."""
    total = machine_memory()
    shared = min(total / 2, max(total - _THE_APP, total / 4))
    needed, limit = memory_needed(config, probes=probes), shared / workers
    if needed > limit:
        raise InputError(
            f"{MODELS[config.model].title} would need about {needed / GIGABYTE:.1f} GB of memory, and a run may use "
            f"{limit / GIGABYTE:.1f} GB here. Lower the length, batch size, size or depth."
        )


@contextmanager
def explaining_exhaustion(config: RunConfig) -> Iterator[None]:
    """For a run that was expected to fit: other programs may hold the memory, or the process may have a limit."""
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        title = MODELS[config.model].title
        raise InputError(f"{title} ran out of memory. Lower the length, batch size, size or depth.") from None


@cache
def keep_freed_memory() -> None:
    """glibc hands each step's large tensors back to the system and faults them in again, which can double a step."""
    trim_threshold, most_mappings = -1, -4  # from malloc.h
    if sys.platform == "linux":
        with suppress(OSError, AttributeError):  # another C library
            ctypes.CDLL(None).mallopt(trim_threshold, 2**28)
            ctypes.CDLL(None).mallopt(most_mappings, 0)
