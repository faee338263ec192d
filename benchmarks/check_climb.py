"""Why a gated model's accuracy on reversal climbs again at the far end.

    python -m benchmarks.check_climb [--seeds 4]

The last answer needs the first letter, which is far away but easy to single out while reading. So the models are
trained again with letters in front that are never asked for. Every distance stays as it was. If their number is fixed,
a model can still count to the first needed letter; if it varies, it cannot.
"""

import argparse
from dataclasses import replace
from statistics import median

import numpy as np

import seqlab
from seqlab.tasks import TASKS, Batch
from seqlab.training import model_with
from seqlab.training.loop import train_to_end
from seqlab.training.scoring import score

LENGTH, SYMBOLS, TESTED = 12, 8, 1024
IN_FRONT = {"none": [0], "always 4": [4], "0 to 8": list(range(9))}


def reversal(rng: np.random.Generator, size: int, in_front: int) -> Batch:
    whole = TASKS["reverse"].generate(rng, size, LENGTH + in_front, SYMBOLS)
    end = whole.inputs.shape[1] - in_front
    return Batch(whole.inputs[:, :end], whole.targets[:, :end], whole.distance[:, :end])


def accuracy_by_distance(model: str, seed: int, name: str) -> list[float]:
    def generate(rng: np.random.Generator, size: int, length: int, symbols: int) -> Batch:
        return reversal(rng, size, int(rng.choice(IN_FRONT[name])))

    TASKS[name] = replace(TASKS["reverse"], generate=generate, pose=None)
    config = seqlab.RunConfig(name, model, LENGTH, seed)
    state, _ = train_to_end(config, lambda state, log: None)
    examples = reversal(np.random.default_rng(10_000 + seed), TESTED, int(median(IN_FRONT[name])))
    return [accuracy for _, accuracy in sorted(score(model_with(config, state.weights), examples)[1].items())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=4)
    seeds = range(parser.parse_args().seeds)
    print("| Model | Letters in front | Worst | Farthest | Climb in points, by seed |", "| --- " * 5 + "|", sep="\n")
    for model in ("lstm", "gru"):
        for name in IN_FRONT:
            curves = [accuracy_by_distance(model, seed, name) for seed in seeds]
            worst, farthest = median(map(min, curves)), median(curve[-1] for curve in curves)
            climbs = ", ".join(f"{100 * (curve[-1] - min(curve)):.0f}" for curve in curves)
            print(f"| {model.upper()} | {name} | {worst:.0%} | {farthest:.0%} | {climbs} |", flush=True)


if __name__ == "__main__":
    main()
