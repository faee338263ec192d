"""Attention weights of one example, as tables."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import torch

from seqlab.config import RunConfig
from seqlab.models import AttentionTrace, SequenceModel
from seqlab.tasks import TASKS, Array, Batch
from seqlab.training import model_with
from seqlab.training.examples import held_out


@torch.no_grad()
def attention_layers(model: SequenceModel, example: Batch) -> list[AttentionTrace]:
    return model.trace(torch.from_numpy(example.inputs[:1])).attention


def pooled(weights: Array, most: int) -> tuple[Array, int]:
    """(Q, K) -> at most `most` a side, summed over keys and averaged over queries; and the size of a group."""
    pool = -(-max(weights.shape) // most)
    rows, columns = np.arange(0, weights.shape[0], pool), np.arange(0, weights.shape[1], pool)
    totals = np.add.reduceat(np.add.reduceat(weights, columns, axis=1), rows, axis=0)
    return totals / np.diff([*rows, len(weights)])[:, None], pool


def sharpness(layer: AttentionTrace, head: int, example: Batch) -> float:
    """The largest weight of each answer's query, averaged; 0 for a layer in which no answer asks."""
    asking = example.scored[0, layer.query_positions]
    return float(layer.shares[0, head].numpy()[asking].max(axis=1).mean()) if asking.any() else 0.0


def needed_inputs(config: RunConfig, example: Batch) -> dict[int, int]:
    """The position of each answer -> that of the input it needs. Empty on data: unknown."""
    task = TASKS[config.task]
    if task.default_data:
        return {}
    side = 1 if task.looks_ahead else -1
    answers = np.flatnonzero(example.scored[0]).tolist()
    return {position: position + side * int(example.distance[0, position]) for position in answers}


def needed_keys(needs: Mapping[int, int], layer: AttentionTrace) -> dict[int, int]:
    """Those of `needed_inputs` whose answers ask in this layer."""
    return {query: key for query, key in needs.items() if query in layer.query_positions}


def needed_share(needs: Mapping[int, int], layer: AttentionTrace, head: int) -> float | None:
    """The mean share of an answer's attention that goes to the input it needs. None if `needed_keys` has none."""
    queries, keys, weights = layer.query_positions, layer.key_positions, layer.shares[0, head].numpy()
    shares = [
        weights[queries.index(query), keys.index(key)] if key in keys else 0.0
        for query, key in needed_keys(needs, layer).items()
    ]
    return float(np.mean(shares)) if shares else None


def best_needed_share(config: RunConfig, weights: Array) -> float:
    """That of the best head, on the first held-out example. NaN where no head has one."""
    example = held_out(config)[:1]
    layers = attention_layers(model_with(config, weights), example)
    needs = needed_inputs(config, example)
    shares = [needed_share(needs, layer, head) for layer in layers for head in range(layer.weights.shape[1])]
    return max((share for share in shares if share is not None), default=np.nan)


def allowed_keys(layer: AttentionTrace, head: int) -> Array:
    """(Q, K): whether each query may look at each key."""
    return layer.allowed.expand(layer.weights.shape)[0, head].numpy()


def added_bias(layer: AttentionTrace, head: int) -> Array:
    """(Q, K): ALiBi's penalty on each score, or zeros."""
    bias = torch.zeros(()) if layer.bias is None else layer.bias
    return bias.expand(layer.weights.shape)[0, head].numpy()


def follow_query(layer: AttentionTrace, head: int, position: int) -> pd.DataFrame:
    """One query's way through the equation. A row for each key: key, dot, scaled, biased, masked and weight."""
    row = layer.query_positions.index(position)
    dot = (layer.keys[0, head] @ layer.queries[0, head, row]).numpy()
    biased = dot * layer.scale + added_bias(layer, head)[row]
    masked = np.where(allowed_keys(layer, head)[row], biased, -np.inf)
    stages = {"dot": dot, "scaled": dot * layer.scale, "biased": biased, "masked": masked}
    return pd.DataFrame({"key": layer.key_positions, **stages, "weight": layer.weights[0, head, row].numpy()})


def around(position: int, positions: range, most: int) -> range:
    """At most `most` neighbouring positions, with `position` as near to their middle as the ends allow."""
    start = max(0, min(position - positions.start - most // 2, len(positions) - most))
    return positions[start : start + most]
