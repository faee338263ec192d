"""How the gradient of the training loss is shared among a model's layers."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from seqlab.models import SequenceModel
from seqlab.models.transformer import Backbone
from seqlab.probes.gradients import precise_copy, precise_inputs
from seqlab.tasks import Batch
from seqlab.training.scoring import training_loss

_PARTS_OF_A_BLOCK = {"cross": "cross-attention", "feed_forward": "feed-forward", "attention": "attention"}


def gradient_by_layer(model: SequenceModel, batch: Batch) -> pd.DataFrame:
    """Columns: layer (from the input to the output), parameters and norm. The squares add up to the whole norm's."""
    model = precise_copy(model)
    loss = training_loss(model, replace(batch, inputs=precise_inputs(batch).numpy()), torch.device("cpu"))
    names, parameters = zip(*model.named_parameters(), strict=True)
    mixers = enumerate(model.mixers if isinstance(model, Backbone) else (), start=1)
    renamed = {f"Layer {number}, attention": f"Layer {number}, {mixer.label}" for number, mixer in mixers}
    layers: dict[str, list[torch.Tensor]] = {}
    for name, gradient in zip(names, torch.autograd.grad(loss, parameters, materialize_grads=True), strict=True):
        layer = layer_of(name)
        layers.setdefault(renamed.get(layer, layer), []).append(gradient.flatten())
    gradients = [torch.cat(pieces).numpy() for pieces in layers.values()]
    with np.errstate(over="ignore"):
        norms = [np.hypot.reduce(gradient, initial=0.0) for gradient in gradients]
    return pd.DataFrame({"layer": list(layers), "parameters": list(map(len, gradients)), "norm": norms})


def layer_of(parameter: str) -> str:
    """'stack.blocks.1.attention.key.weight' -> 'Layer 2, attention'. A layer norm counts with the part it serves."""
    owner, _, rest = parameter.partition(".")
    stack = owner.capitalize() if owner in ("encoder", "decoder") else "Layer"
    if cell := re.fullmatch(r"(?:weight|bias)_(ih|hh)_l(\d+)(_reverse)?", rest):
        source = "from input" if cell[1] == "ih" else "from state"
        return f"{stack} {int(cell[2]) + 1}{' backwards' if cell[3] else ''}, {source}"
    if block := re.search(r"blocks\.(\d+)\.(\w+)", parameter):
        part = next((label for word, label in _PARTS_OF_A_BLOCK.items() if word in block[2]), "recurrence")
        return f"{stack} {int(block[1]) + 1}, {part}"
    if owner in ("stack", "encoder", "decoder"):
        part = "final norm" if rest.startswith("norm") else rest.partition(".")[0]
        return part.capitalize() if owner == "stack" else f"{stack}, {part}"
    return "Embedding" if owner == "embed" else owner.capitalize()
