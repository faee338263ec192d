"""How strongly one answer's loss depends on each earlier position.

The gradient norm over all weights cannot show vanishing through time: recent steps dominate it. So
this differentiates with respect to each position's embedding and state instead.
"""

import copy

import numpy as np
import pandas as pd
import torch

from seqlab.models import SequenceModel
from seqlab.tasks import Array, Batch
from seqlab.training.scoring import answer_loss

EXAMPLES = 8
ATTENTION_CELLS = 600_000  # fewer examples for long sequences, whose trace holds T × T matrices


@np.errstate(over="ignore")  # an exploding gradient is a result, not a fault
def gradient_by_distance(model: SequenceModel, batch: Batch) -> pd.DataFrame:
    """Columns: position, distance (from the answer; negative after it), input and state (mean norms).

    The answer is the one that needs the farthest input.
    """
    batch = batch.like_the_first()
    length = batch.inputs.shape[1]
    batch = batch[: int(np.clip(ATTENTION_CELLS // length**2, 1, EXAMPLES))]
    answer = farthest_answer(batch)
    inputs, states = position_gradients(model, batch, answer)
    positions = np.arange(length)
    return pd.DataFrame(
        {"position": positions, "distance": answer - positions, "input": inputs.mean(0), "state": states.mean(0)}
    )


def farthest_answer(batch: Batch) -> int:
    """The position of the answer with the greatest distance; the last of them if several tie."""
    reach = np.where(batch.scored.all(axis=0), batch.distance.sum(axis=0), -1)
    return int(np.flatnonzero(reach == reach.max())[-1])


@np.errstate(over="ignore")
def position_gradients(model: SequenceModel, batch: Batch, answer: int) -> tuple[Array, Array]:
    """‖∂ loss at `answer` / ∂ embedding‖ and the same for the state, each (size, T).

    A model that generates is fed its own earlier answers, and their choice is held fixed.
    """
    model = precise_copy(model)
    trace = model.trace(precise_inputs(batch))
    targets = torch.from_numpy(batch.targets[:, answer, None])
    loss = answer_loss(trace.logits[:, answer, None], targets) * len(batch)  # a sum keeps examples apart
    states = [state for group in trace.states for state in group]
    of_embeddings, *of_states = torch.autograd.grad(loss, [trace.embeddings, *states], materialize_grads=True)

    owners = [position for position, group in enumerate(trace.states) for _ in group]
    state_norms = np.zeros(batch.targets.shape)
    for position, gradient in zip(owners, of_states, strict=True):
        state_norms[:, position] = np.hypot(state_norms[:, position], norms_of(gradient.flatten(1).numpy()))
    return norms_of(of_embeddings.numpy()), state_norms


def precise_copy(model: SequenceModel) -> SequenceModel:
    """In float64, because float32 underflows within about 128 steps; on the CPU, because MPS has no float64."""
    return copy.deepcopy(model).cpu().double()


def precise_inputs(batch: Batch) -> torch.Tensor:
    inputs = torch.from_numpy(batch.inputs)
    return inputs.double() if inputs.is_floating_point() else inputs


@np.errstate(over="ignore")
def norms_of(vectors: Array) -> Array:
    """Along the last axis, without squaring: the square of 1e-200 is zero even in float64."""
    return np.asarray(np.hypot.reduce(vectors, axis=-1, initial=0.0))
