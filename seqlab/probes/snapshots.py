"""The slow measurements of a run. Each takes its config and a snapshot's weights, so any worker can do it, later."""

import math
from collections.abc import Sequence

import pandas as pd

from seqlab.config import LENGTH, RunConfig
from seqlab.probes.gradients import gradient_by_distance
from seqlab.tasks import TASKS, Array
from seqlab.training import State, model_with
from seqlab.training.examples import held_out, shortest_length
from seqlab.training.kernel_choice import apply_kernels
from seqlab.training.scoring import main_score, objective_of, score

RETEST_FACTORS = (1 / 4, 1 / 2, 1, 3 / 2, 2, 3, 5, 10)
RETEST_SIZE = 128


def gradients(config: RunConfig, weights: Array) -> pd.DataFrame:
    return gradient_by_distance(model_with(config, weights), held_out(config))


def scores_at(
    config: RunConfig, weights: Array, lengths: Sequence[int], examples: int = RETEST_SIZE
) -> dict[int, float]:
    """Length -> held-out accuracy or squared error; NaN where the model overflows."""
    model = model_with(config, weights)
    apply_kernels(config, State(0, weights, weights, "cpu"), model)
    found = {length: score(model, held_out(config, length, examples))[0] for length in lengths}
    return {length: main_score(one) if math.isfinite(one["loss"]) else math.nan for length, one in found.items()}


def is_retested(config: RunConfig) -> bool:
    """Whether all answers lie at one distance, so that a curve has to come from other lengths."""
    batch, task = held_out(config), TASKS[config.task]
    at_one = task.one_distance or len(set(batch.distance[batch.scored].tolist())) == 1
    return task.other_lengths and at_one and not objective_of(config).by_loss


def retest_lengths(config: RunConfig, longest: float = LENGTH.high) -> tuple[int, ...]:
    """From a quarter to ten times the trained one, which is among them."""
    lengths = (round(min(config.length * factor, longest)) for factor in RETEST_FACTORS)
    return tuple(sorted({max(shortest_length(config), length) for length in lengths}))
