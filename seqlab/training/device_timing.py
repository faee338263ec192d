"""Times the default models on the CPU and on a GPU. `apple_gpu` runs this in a process of its own."""

import json
import math

from seqlab.config import RunConfig
from seqlab.training.in_process import worker_arithmetic
from seqlab.training.slices import advance, initial_state

TIMED_MODELS = ("rnn", "lstm", "gru", "transformer")
SECONDS_EACH = 0.2


def print_timing(gpu: str = "mps") -> None:
    with worker_arithmetic():
        print(json.dumps([sum(_step_seconds(model, device) for model in TIMED_MODELS) for device in ("cpu", gpu)]))


def _step_seconds(model: str, device: str) -> float:
    config = RunConfig(model=model, device="cpu")
    warm, _ = advance(config, initial_state(config, device), 0)
    state, _ = advance(config, warm, SECONDS_EACH)
    if state.device != device or state.step == warm.step:
        return math.inf
    return (state.seconds - warm.seconds) / (state.step - warm.step)
