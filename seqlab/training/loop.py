"""The training loop. Every model takes its steps here: forward, backward, step.

`slices.py` calls it for a fraction of a second at a time, and scores the model in between.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from seqlab.config import RunConfig, values_of
from seqlab.models import MODELS, SequenceModel
from seqlab.training.examples import training_batches
from seqlab.training.optimiser import FlatAdamW
from seqlab.training.scoring import training_loss

WARMUP_STEPS = 20


class Step(NamedTuple):
    loss: Tensor
    gradient_norm: Tensor  # before clipping
    tokens: int


def train_steps(
    config: RunConfig, model: SequenceModel, optimiser: FlatAdamW, steps: range, device: torch.device
) -> Iterator[Step]:
    """Takes these steps, each on a new batch. The caller may stop after any of them."""
    every_position = computes_every_position(config)
    for step, batch in zip(steps, training_batches(config, steps), strict=True):
        loss = training_loss(model, batch, device, every_position)  # forward: how wrong is the model?
        optimiser.backward(loss)  # backward: a fresh gradient, which says how each weight should move
        gradient_norm = optimiser.step(learning_rate(config, step), step)  # step: clip the gradient, move the weights
        yield Step(loss.detach(), gradient_norm, batch.targets.size)


def learning_rate(config: RunConfig, step: int) -> float:
    """A short ramp, then constant, or a cosine down to a tenth. It does not depend on where the run will end."""
    values = values_of(config)
    decay = 0.55 + 0.45 * math.cos(math.pi * min(1.0, step / values["decay_steps"])) if values["decay_steps"] else 1.0
    return float(values["lr"]) * min(1.0, step / WARMUP_STEPS) * decay


def computes_every_position(config: RunConfig) -> bool:
    """`kernels=stock` also computes the outputs that are not scored, as a plain PyTorch loop would."""
    return values_of(config)["kernels"] == "stock" and not MODELS[config.model].generates
