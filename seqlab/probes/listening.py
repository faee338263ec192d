"""What a model answers to one recording, and how much each frame counts for that answer."""

from dataclasses import dataclass

import numpy as np

from seqlab.models import SequenceModel
from seqlab.probes.attention import attention_layers
from seqlab.probes.signal import input_signals
from seqlab.tasks import Array, Batch
from seqlab.training.scoring import answer_logits


@dataclass(frozen=True, eq=False)
class Heard:
    word: int
    chance: float  # the probability that the model gives it
    measure: str  # "attention" or "gradient"
    shares: Array  # (T,), adding up to 1; zeros if the gradient is zero or overflows


def listen(model: SequenceModel, example: Batch, by_attention: bool) -> Heard:
    """The last frame's attention, as a mean over layers and heads, or the gradient of the model's own answer."""
    chances, frames = answer_logits(model, example)[0, -1].softmax(-1).numpy(), example.inputs.shape[1]
    word = int(chances.argmax())
    if by_attention:
        weights = sum(layer.shares[0, :, -1].sum(0).numpy() for layer in attention_layers(model, example))
    else:
        answered = Batch(example.inputs, np.where(example.scored, word, example.targets), example.distance)
        weights = input_signals(model, answered, np.array([frames - 1]), generates=False)[0]
    total = np.sum(weights)
    shares = weights / total if 0 < total < np.inf else np.zeros(frames)
    return Heard(word, float(chances[word]), "attention" if by_attention else "gradient", np.asarray(shares))
