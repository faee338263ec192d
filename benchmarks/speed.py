"""A training step of every model and position code against stock PyTorch, and against an earlier release.

    python -m benchmarks.speed [--release FOLDER] [--lengths 12,64,150,512] [--long 1024] [--rounds 5] [--models ...]

FOLDER holds a checkout of the release. Each checkout has its own process, on one thread of one core. They take turns at
the same steps, so whatever else the machine does slows all sides. A step is the CPU time of making the batch, forward,
backward and the optimiser. Stock is the setting `kernels=stock`. The exit status is 1 if a target is missed.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import lru_cache
from itertools import count
from pathlib import Path
from statistics import median
from time import thread_time
from typing import Any

import torch

from seqlab.config import RunConfig, refusal
from seqlab.models import MODELS
from seqlab.settings import by_name
from seqlab.training import initial_state
from seqlab.training.examples import training_batches
from seqlab.training.kernel_choice import apply_kernels
from seqlab.training.memory import keep_freed_memory
from seqlab.training.optimiser import CompiledAdamW, StockAdamW
from seqlab.training.scoring import training_loss
from seqlab.training.state import model_with

Side = Callable[[], dict[str, Any]]  # takes a turn
LINEAR_IN_LENGTH = ("mamba", "mingru", "longformer")
NOISE = 0.95  # of a median ratio between two sides that do the same


@lru_cache(maxsize=4)
def trainer(task: str, case: str, length: int, stock: bool) -> Side:
    """It uses only what the releases since 68cac0f share, and leaves out the scoring that `advance` would add."""
    name, _, positions = case.partition(":")
    options = ({"positions": positions} if positions else {}) | ({"kernels": "stock"} if stock else {})
    config, cpu = (
        RunConfig(task, name, length, steps=1_000_000, device="cpu", options=dict(options)),
        torch.device("cpu"),
    )
    state = initial_state(config)
    model = model_with(config, state.weights)
    state = apply_kernels(config, state, model)
    if state.kernel_notice:
        raise SystemExit(state.kernel_notice)
    optimiser = (StockAdamW if stock else CompiledAdamW)(list(model.parameters()), state.moments, 1.0)
    each = max(1, 128 // length)
    firsts = count(1, each)

    def turn() -> dict[str, Any]:
        started, first = thread_time(), next(firsts)
        steps = range(first, first + each)
        for step, batch in zip(steps, training_batches(config, steps), strict=True):
            optimiser.backward(training_loss(model, batch, cpu, stock and not MODELS[name].generates))
            optimiser.step(1e-3, step)
        seconds = (thread_time() - started) / each
        return {"seconds": seconds, "weights": hashlib.sha256(optimiser.arrays()[0].tobytes()).hexdigest()}

    turn()  # the first pays for one-off set-up
    return turn


def serve_turns() -> None:
    keep_freed_memory()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    for line in sys.stdin:
        task, case, length, stock = json.loads(line)
        known = case.partition(":")[0] in MODELS
        print(json.dumps(trainer(task, case, length, stock)() if known else {}), flush=True)


class Checkout:
    def __init__(self, folder: Path, task: str, stack: ExitStack) -> None:
        settings = {"PYTHONPATH": str(folder.resolve()), "PYTHONDONTWRITEBYTECODE": "1", "OMP_NUM_THREADS": "1"}
        command, pipe = [sys.executable, __file__, "--side"], subprocess.PIPE
        process = subprocess.Popen(command, env=os.environ | settings, stdin=pipe, stdout=pipe, text=True)
        self.task, self.process = task, stack.enter_context(process)

    def side(self, case: str, length: int, stock: bool = False) -> Side:
        def turn() -> Any:
            assert self.process.stdin and self.process.stdout
            print(json.dumps([self.task, case, length, stock]), file=self.process.stdin, flush=True)
            if not (answer := self.process.stdout.readline()):
                raise SystemExit("One side has stopped; its reason is above.")
            return json.loads(answer)

        return turn


def in_turn(sides: list[Side], rounds: int) -> list[tuple[dict[str, Any], ...]]:
    """The turns of each side."""
    return list(zip(*([side() for side in sides] for _ in range(rounds)), strict=True))


def ratio(turns: Any, others: Any) -> float:
    return float(median(turn["seconds"] / other["seconds"] for turn, other in zip(turns, others, strict=True)))


def all_cases(task: str) -> list[str]:
    """Each model as it comes, and the Transformer with each other position code."""
    positions = by_name(MODELS["transformer"].settings)["positions"]
    codes = [f"transformer:{code}" for code in positions.choices if code != positions.default]
    return [name for name in MODELS if not refusal(task, name)] + codes


def against_stock(here: Checkout, release: Checkout | None, case: str, length: int, rounds: int) -> list[str]:
    """Prints a row of the table. Returns its misses."""
    sides = [here.side(case, length), here.side(case, length, stock=True)]
    ours, stock, *earlier = in_turn(sides + ([release.side(case, length)] if release else []), rounds)
    misses = [f"{case} at {length} is not twice as fast as stock"] if ratio(stock, ours) < 2 else []
    row = f"{case:<24}{length:>6}{1000 * median(turn['seconds'] for turn in ours):10.2f}{ratio(stock, ours):9.2f}"
    if earlier and earlier[0][0]:
        same = earlier[0][-1]["weights"] == ours[-1]["weights"]
        row += f"{ratio(earlier[0], ours):11.2f}  {'same' if same else 'differ'}"
        misses += [f"{case} at {length} is slower than the release"] if ratio(earlier[0], ours) < NOISE else []
    print(row, flush=True)
    return misses


def against_attention(here: Checkout, cases: list[str], length: int, most: float, rounds: int) -> list[str]:
    full, *others = in_turn([here.side(case, length) for case in ("transformer", *cases)], rounds)
    shares = {case: ratio(turns, full) for case, turns in zip(cases, others, strict=True)}
    print(
        f"A step at {length} ÷ the Transformer's: {', '.join(f'{case} {share:.2f}' for case, share in shares.items())}"
    )
    return [
        f"{case} at {length} takes over {most} times the Transformer's step" for case in cases if shares[case] > most
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--release", type=Path)
    parser.add_argument("--task", default="reverse")
    parser.add_argument("--models", help="such as lstm,transformer:rotary")
    parser.add_argument("--lengths", default="12,64,150,512")
    parser.add_argument("--long", type=int, default=1024, help="where full attention should lose; 0 skips it")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--side", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.side:
        serve_turns()
        return 0
    if arguments.release and not (arguments.release / "seqlab" / "__init__.py").is_file():
        parser.error(f"{arguments.release} holds no checkout of seqlab.")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1.")

    if sys.platform == "linux":  # all sides inherit one core, since cores can differ in speed
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    cases, misses = arguments.models.split(",") if arguments.models else all_cases(arguments.task), []
    with ExitStack() as stack:
        here = Checkout(Path(__file__).parents[1], arguments.task, stack)
        release = Checkout(arguments.release, arguments.task, stack) if arguments.release else None
        print(f"{'model':<24}length   ours ms  × stock{'  × release  weights' if release else ''}")
        for length in map(int, arguments.lengths.split(",")):
            for case in cases:
                misses += against_stock(here, release, case, length, arguments.rounds)
        misses += against_attention(here, ["mamba"], 12, 1.5, 5 * arguments.rounds)
        if arguments.long:
            misses += against_attention(here, list(LINEAR_IN_LENGTH), arguments.long, 1, arguments.rounds)
    print("\n".join(f"Missed: {miss}." for miss in misses) or "Every target is met.")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
