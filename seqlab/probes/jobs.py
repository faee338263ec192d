"""Whether a layer's heads do different jobs: which kinds of answer break when each is switched off."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
import torch

from seqlab.config import RunConfig, values_of, vocabulary_of
from seqlab.models import AttentionTrace, SequenceModel
from seqlab.probes.attention import attention_layers, needed_inputs, needed_share
from seqlab.probes.silencing import examples_to_score, silenced
from seqlab.tasks import Array, Batch
from seqlab.training import model_with
from seqlab.training.examples import held_out
from seqlab.training.scoring import predict

WEIGHTS_AT_ONCE = 2**22
FEWEST_OF_A_KIND = 30  # answers; the accuracy on fewer is mostly noise


@dataclass(frozen=True)
class Jobs:
    """The two heads of a layer that differ most in what breaks without them."""

    heads: tuple[int, int]
    kinds: tuple[str, str]  # the kind of answer that leans most on each
    accuracy: pd.DataFrame  # a row for each kind, and a column for each head that was off
    attention: pd.DataFrame  # the same shape: the share of each head's attention that goes to the needed input

    @property
    def split(self) -> float:
        """1 if each kind is lost without its own head, and whole without the other; 0 or less if both lean one way."""
        (one, other), (first, second), table = self.heads, self.kinds, self.accuracy
        return float(min(table[other][first] - table[one][first], table[one][second] - table[other][second]))


def has_jobs(config: RunConfig) -> bool:
    """Whether there are kinds of answer to share out, and heads to share them."""
    return bool(vocabulary_of(config).kinds) and values_of(config).get("heads", 1) > 1


def jobs_in(config: RunConfig, model: SequenceModel, layer: AttentionTrace) -> Jobs:
    batch = held_out(config)
    batch = batch[: examples_to_score(batch.inputs.shape[1], values_of(config)["layers"])]
    kinds, columns = np.array(vocabulary_of(config).kinds)[batch.targets[batch.scored]], {}
    for head in range(layer.weights.shape[1]):
        with silenced(model, [(layer, head)]):
            columns[head] = (predict(model, batch) == batch.targets)[batch.scored]
    right = pd.DataFrame(columns).groupby(kinds)
    accuracy = right.mean()[right.size() >= min(FEWEST_OF_A_KIND, right.size().nlargest(2).min())]
    attention = pd.DataFrame(_on_the_needed(model, layer, batch)).groupby(kinds).mean()

    def between(one: int, other: int) -> Jobs:
        leaning = accuracy[other] - accuracy[one]
        return Jobs((one, other), (str(leaning.idxmax()), str(leaning.idxmin())), accuracy, attention)

    return max((between(*pair) for pair in combinations(columns, 2)), key=lambda jobs: jobs.split)


@torch.no_grad()
def _on_the_needed(model: SequenceModel, layer: AttentionTrace, batch: Batch) -> Array:
    """(answers, heads): the weight that each answer gives to the input that it needs; 0 where this layer cannot."""
    shares, count = [], max(1, WEIGHTS_AT_ONCE // layer.weights.numel())
    for first in range(0, len(batch), count):
        part = batch[first : first + count]
        traced = next(one for one in model.trace(torch.from_numpy(part.inputs)).attention if one.name == layer.name)
        size, length = part.inputs.shape
        weights = np.zeros((size, layer.weights.shape[1], length, length), np.float32)
        queries, keys = (slice(side.start, side.stop) for side in (traced.query_positions, traced.key_positions))
        weights[:, :, queries, keys] = traced.shares.numpy()
        rows, answers = np.nonzero(part.scored)
        shares.append(weights[rows, :, answers, answers - part.distance[rows, answers]])
    return np.concatenate(shares)


def split_of(config: RunConfig, weights: Array) -> float:
    """In the layer of the head that looks most at what the first example's answers need."""
    model, example = model_with(config, weights), held_out(config)[:1]
    needs = needed_inputs(config, example)

    def clearest(layer: AttentionTrace) -> float:
        return max(needed_share(needs, layer, head) or 0.0 for head in range(layer.weights.shape[1]))

    return jobs_in(config, model, max(attention_layers(model, example), key=clearest)).split
