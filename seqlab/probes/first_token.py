"""How long a recurrent state shows which token came first."""

import numpy as np
import torch

from seqlab.config import RunConfig, vocabulary_of
from seqlab.models import SequenceModel
from seqlab.probes.states import state_difference, whole_states, with_input
from seqlab.tasks import Array
from seqlab.training import model_with
from seqlab.training.examples import held_out

PAIRED_EXAMPLES = 64


def first_token_gaps(config: RunConfig, weights: Array) -> list[float]:
    """`state_gaps` for examples that swap first tokens with their neighbours."""
    inputs = torch.from_numpy(held_out(config, size=PAIRED_EXAMPLES).inputs)
    changed = inputs.clone()
    changed[:, 0] = inputs[:, 0].roll(1)
    differ = (changed != inputs).flatten(1).any(dim=1)
    return state_gaps(model_with(config, weights), inputs[differ], changed[differ])


def first_token_survival(config: RunConfig, weights: Array) -> list[float]:
    """On the first example, as the Memory page opens: the states' distance, as a multiple of that at the change."""
    example, vocabulary = held_out(config)[:1], vocabulary_of(config)
    first = example.inputs[0, 0]
    if vocabulary.has_channels:
        other = round(float(first[0] + 0.5) % 1, 2)
    else:
        other = next(token for token in map(vocabulary.tokens.index, vocabulary.typeable) if token != first)
    gaps = state_difference(model_with(config, weights), example, with_input(example, 0, other))["difference"]
    return (gaps / (gaps[0] or 1.0)).tolist()


@torch.no_grad()
def state_gaps(model: SequenceModel, one: torch.Tensor, other: torch.Tensor) -> list[float]:
    """At each position, the mean of ‖h − h′‖ / (‖h‖ + ‖h′‖): 0 for equal states, 1 for opposite ones."""
    a, b = whole_states(model, one), whole_states(model, other)
    gaps = (a - b).norm(dim=-1) / (a.norm(dim=-1) + b.norm(dim=-1))
    return [float(gap) for gap in np.asarray(gaps.mean(1))]
