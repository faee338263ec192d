"""seqlab's training step against a plain PyTorch loop, taken in turn on one thread.

    python -m benchmarks.speed [--rounds 5] [--lengths 16,64,256,1024]

Both sides flush denormals and keep freed memory, so the baseline has every advantage that is not a kernel.
The floor is the step's matrix products alone: their FLOPs at the best rate that any product here reaches.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from statistics import median
from time import thread_time

import torch
from torch.profiler import profile

import seqlab
from benchmarks.plain_pytorch import plain_step
from seqlab import kernels
from seqlab.config import RunConfig, sample, shape_of
from seqlab.training import advance, initial_state
from seqlab.training.in_process import worker_arithmetic
from seqlab.training.slices import SLICE_SECONDS

WIDTHS = {"rnn": 64, "lstm": 64, "gru": 64, "transformer": 32}
GATES = {"rnn": 1, "lstm": 4, "gru": 3}


def case(model: str, task: str, length: int) -> RunConfig:
    return RunConfig(task, model, length, steps=100_000, lr=1e-3, width=WIDTHS[model], device="cpu")


def seconds_each(work: Callable[[], object], least: float = SLICE_SECONDS) -> float:
    started, count = thread_time(), 0
    while not count or thread_time() - started < least:
        work()
        count += 1
    return (thread_time() - started) / count


def compare(config: RunConfig, rounds: int) -> tuple[float, float, float]:
    """Median seconds for a plain step and for ours, and the median of their ratios."""
    plain, pairs = plain_step(config), []
    plain()
    state, _ = advance(config, initial_state(config), 0)
    for _ in range(rounds):
        before, (state, _) = state, advance(config, state, SLICE_SECONDS)
        pairs.append((seconds_each(plain), (state.seconds - before.seconds) / (state.step - before.step)))
    return median(a for a, _ in pairs), median(b for _, b in pairs), median(a / b for a, b in pairs)


def product_flops(config: RunConfig) -> float:
    """Of the products that the loss needs. The backward pass has two for each one forwards."""
    shape, batch = shape_of(config), sample(config)
    width, length, answers = shape.width, shape.horizon, shape.horizon - batch.first_answer
    forwards = answers * width * shape.outputs
    if config.model in GATES:
        forwards += length * GATES[config.model] * width**2
    else:
        for asking in [length] * (shape.layers - 1) + [answers]:
            keys_seen = asking * (length - (asking - 1) / 2)
            forwards += 2 * length * width**2 + asking * 2 * width * (width + shape.inner) + int(2 * keys_seen * width)
    return 2.0 * 3 * forwards * config.batch_size


def best_rate() -> float:
    """FLOPs a second, by torch or by our own products, on matrices that stay in the cache."""
    from seqlab.kernels.matrices import multiply

    a, b, c = (torch.rand(128, 128) for _ in range(3))
    arrays = c.numpy(), a.numpy(), b.numpy()
    return 2 * 128**3 / min(seconds_each(lambda: torch.mm(a, b, out=c)), seconds_each(lambda: multiply(*arrays)))


def peak_bytes(config: RunConfig) -> int:
    """The most that torch holds during one step, which includes all that the kernels keep for the backward pass."""
    from seqlab.training.examples import training_batch
    from seqlab.training.scoring import training_loss

    model = seqlab.build_model(config)
    kernels.speed_up(model)
    with profile(profile_memory=True) as record:
        training_loss(model, training_batch(config, 1), torch.device("cpu")).backward()
    assert record.profiler is not None and record.profiler.kineto_results is not None
    events = [event for event in record.profiler.kineto_results.events() if event.name() == "[memory]"]
    sizes = [event.nbytes() for event in sorted(events, key=lambda event: event.start_ns())]
    return int(torch.tensor(sizes).cumsum(0).max())


def seconds_to_sort(seed: int) -> float:
    config = RunConfig("sort", "transformer", 6, seed, 600, device="cpu", options={"symbols": 3})
    history = seqlab.train(config).history
    return float(history.loc[history["exact_match"] == 1, "train_seconds"].min())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--lengths", default="16,64,256,1024")
    arguments = parser.parse_args()
    if failure := kernels.load():
        raise SystemExit(f"The compiled kernels could not be loaded. {failure}")
    rate = best_rate()
    print(f"Best product: {rate / 1e9:.0f} GFLOP/s\n\ntask     model        length  plain ms  ours ms  faster  ÷ floor")
    for task in ("recall", "reverse"):
        for model in WIDTHS:
            for length in map(int, arguments.lengths.split(",")):
                config = case(model, task, length)
                plain, ours, ratio = compare(config, arguments.rounds if length < 1000 else min(3, arguments.rounds))
                figures = (
                    f"{1000 * plain:10.2f}{1000 * ours:9.2f}{ratio:8.1f}{ours * rate / product_flops(config):9.1f}"
                )
                print(f"{task:<9}{model:<13}{length:>6}{figures}", flush=True)

    print("\nRecall at 1,000 against 100")
    for model in GATES:
        short = case(model, "recall", 100)
        long = replace(short, length=1000)
        time = compare(long, 3)[1] / compare(short, 3)[1]
        print(f"{model:<6}time {time:.1f}×, memory {peak_bytes(long) / peak_bytes(short):.1f}×", flush=True)
    times = ", ".join(f"{seconds_to_sort(seed):.2f}" for seed in range(1000, 1005))
    print(f"\nSeconds to sort 6 of 3 values with 100% exact match, on 5 seeds: {times}")


if __name__ == "__main__":
    with worker_arithmetic():
        main()
