"""A training step of each default model, here and in an earlier release, taken in turn on one thread.

    python -m benchmarks.step_against_release FOLDER [--rounds 30] [--task reverse] [--length 12]

FOLDER holds a checkout of the release. Each side has its own process, and they take turns at the same 25 steps, so
whatever else the machine does slows both. A step is the run's own compute time: the batch, forward, backward and the
optimiser. The last column adds what a worker does around the steps, such as evaluation.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from time import thread_time
from typing import Any

MODELS = ("rnn", "lstm", "gru", "transformer")
STEPS = 25  # in a turn


def take_turns() -> None:
    """One side: reads a run from each line, and trains it a turn further. It uses only what every release has."""
    import torch

    from seqlab.config import RunConfig
    from seqlab.training import advance, initial_state
    from seqlab.training.memory import keep_freed_memory

    keep_freed_memory()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    states = {}
    for line in sys.stdin:
        config = RunConfig(**json.loads(line), steps=1_000_000, device="cpu")
        if config not in states:
            states[config], _ = advance(config, initial_state(config), float("inf"), 0)
        before, started = states[config], thread_time()
        after, _ = advance(config, before, float("inf"), before.step + STEPS)
        slice_seconds, states[config] = thread_time() - started, after
        if after.step < before.step + STEPS or not after.kernel.startswith("Numba"):
            raise SystemExit(f"{config.model} cannot be timed. {after.diverged or after.kernel_notice}")
        turn = {
            "step": (after.seconds - before.seconds) / STEPS,
            "slice": slice_seconds,
            "weights": hashlib.sha256(after.weights.tobytes()).hexdigest(),
        }
        print(json.dumps(turn), flush=True)


def start_side(checkout: Path) -> "subprocess.Popen[str]":
    environment = os.environ | {"PYTHONPATH": str(checkout), "PYTHONDONTWRITEBYTECODE": "1", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, __file__, str(checkout), "--side"]
    return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def one_turn(side: "subprocess.Popen[str]", run: dict[str, Any]) -> Any:
    assert side.stdin and side.stdout
    print(json.dumps(run), file=side.stdin, flush=True)
    answer = side.stdout.readline()
    if not answer:
        raise SystemExit("One side has stopped; its reason is above.")
    return json.loads(answer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--task", default="reverse")
    parser.add_argument("--length", type=int, default=12)
    parser.add_argument("--side", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not (arguments.folder / "seqlab" / "__init__.py").is_file():
        parser.error(f"{arguments.folder} holds no checkout of seqlab.")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1.")
    if arguments.side:
        take_turns()
        return

    if sys.platform == "linux":  # both sides inherit one core, since cores can differ in speed
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with ExitStack() as stack:
        checkouts = arguments.folder.resolve(), Path(__file__).resolve().parents[1]
        sides = [stack.enter_context(start_side(checkout)) for checkout in checkouts]
        print("model        release ms  here ms  faster  whole slices  weights")
        for model in MODELS:
            run = {"task": arguments.task, "model": model, "length": arguments.length}
            rounds = [[one_turn(side, run) for side in sides] for _ in range(arguments.rounds)]
            old_ms, new_ms = (1000 * median(turn["step"] for turn in turns) for turns in zip(*rounds, strict=True))
            step, whole = (median(old[part] / new[part] for old, new in rounds) for part in ("step", "slice"))
            weights = "same" if all(old["weights"] == new["weights"] for old, new in rounds) else "differ"
            print(f"{model:<13}{old_ms:10.2f}{new_ms:9.2f}{step:8.2f}{whole:14.2f}  {weights}", flush=True)


if __name__ == "__main__":
    main()
