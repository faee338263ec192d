"""The slices that the app hands to workers, taken one after another in this process."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch

from seqlab.config import RunConfig
from seqlab.training.devices import turn_off_tf32
from seqlab.training.memory import check_fits, explaining_exhaustion, keep_freed_memory
from seqlab.training.slices import SLICE_SECONDS, advance, initial_state
from seqlab.training.state import Log, State, status_of


def train_to_end(config: RunConfig, after_slice: Callable[[State, Log], None]) -> tuple[State, Log]:
    check_fits(config)
    # With gradients, whatever the caller has switched off.
    with explaining_exhaustion(config), worker_arithmetic(), torch.inference_mode(False), torch.enable_grad():
        state, log = initial_state(config), Log()
        while status_of(config, state) == "unfinished":
            state, measured = advance(config, state, SLICE_SECONDS)
            log += measured
            after_slice(state, log)
    return state, log


@contextmanager
def worker_arithmetic() -> Iterator[None]:
    """Compute as every worker does, so that a seed gives the same weights here and there.

    One thread fixes the order of sums. Vanishing gradients end in denormal numbers, which some CPUs
    handle a hundred times slower, so those are flushed to zero.
    """
    keep_freed_memory()
    threads, was_flushing = torch.get_num_threads(), bool(torch.tensor(1e-30) * 1e-10 == 0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    restore_tf32 = turn_off_tf32()
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        torch.set_flush_denormal(was_flushing)
        restore_tf32()
