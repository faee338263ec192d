"""Which part of the question each answer attends to."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from seqlab.models import AttentionTrace
from seqlab.tasks import Batch

MOST_COLUMNS = 48


def alignment(layers: Sequence[AttentionTrace], example: Batch, written: int) -> tuple[pd.DataFrame, str, int]:
    """Columns answer, source and value, of the sharpest head; its name; and how many sources a cell pools.

    Only the first `written` answers count.
    """
    first = example.first_answer
    heads = {
        f"{layer.name}, head {head + 1}": weights[first - layer.query_positions.start :, :first][:written].numpy()
        for layer in layers
        if first in layer.query_positions and layer.key_positions.start == 0
        for head, weights in enumerate(layer.shares[0])
    }
    name = max(heads, key=lambda name: heads[name].max(axis=1).mean())
    pool = math.ceil(first / MOST_COLUMNS)
    starts = np.arange(0, first, pool)
    pooled = np.add.reduceat(heads[name], starts, axis=1)
    answers, sources = np.meshgrid(np.arange(len(pooled)), starts, indexing="ij")
    return pd.DataFrame({"answer": answers.ravel(), "source": sources.ravel(), "value": pooled.ravel()}), name, pool
