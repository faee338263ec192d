"""Where a worker's time goes in the default race: the same slices, taken in turn in this process.

    python -m benchmarks.worker_share [--repeats 3]

The untrained models are measured first and not counted, as the app does that before Train is pressed.
"""

import argparse
import pickle
from collections.abc import Callable
from statistics import median
from time import thread_time
from typing import Any
from unittest.mock import patch

from seqlab.runs.setups import Setup
from seqlab.training import advance, initial_state, slices, status_of
from seqlab.training.in_process import worker_arithmetic
from seqlab.training.slices import SLICE_SECONDS

PARTS = {"evaluation": "score", "rebuilding the model": "model_with", "reloading its weights": "load_weights"}


def one_race(seed: int) -> dict[str, float]:
    spent: dict[str, float] = dict.fromkeys([*PARTS, "state transfer"], 0.0)

    def timed(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*arguments: Any) -> Any:
            started, result = thread_time(), function(*arguments)
            spent[name] += thread_time() - started
            return result

        return wrapper

    setup = Setup().with_value("seed", seed).with_value("device", "cpu")
    configs = [setup.config(entrant) for entrant in setup.entrants]
    states = {config: advance(config, initial_state(config), 0, 0)[0] for config in configs}
    transfer = timed("state transfer", lambda data: pickle.loads(pickle.dumps(data)))
    started = thread_time()
    with patch.dict(vars(slices), {name: timed(part, getattr(slices, name)) for part, name in PARTS.items()}):
        while going := [config for config in configs if status_of(config, states[config]) == "unfinished"]:
            for config in going:
                states[config], _ = transfer(advance(config, states[config], SLICE_SECONDS))
    total = thread_time() - started
    shares = {"training steps": sum(state.seconds for state in states.values()), **spent}
    shares["the rest"] = total - sum(shares.values())
    return {"total (s)": total} | {f"{name} (%)": 100 * seconds / total for name, seconds in shares.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repeats", type=int, default=3)
    with worker_arithmetic():
        races = [one_race(seed) for seed in range(parser.parse_args().repeats)]
    for name in races[0]:
        print(f"{name:<28}{median(race[name] for race in races):6.1f}")


if __name__ == "__main__":
    main()
