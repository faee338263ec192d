"""Swapping a model's layers for compiled twins. The weights stay where they are."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from seqlab.kernels.attention import attend
from seqlab.kernels.chain import chain
from seqlab.kernels.recurrence import run_layers
from seqlab.kernels.whole import (
    WholeRecurrent,
    WholeTransformer,
    attention_link,
    feed_forward_links,
    kept_sinusoids,
    linear_link,
    projections_of,
)
from seqlab.models.attention import Attention
from seqlab.models.base import Cache
from seqlab.models.positions import AddedPositions
from seqlab.models.recurrent import Recurrent
from seqlab.models.transformer import Backbone

# Beyond these sizes the weights no longer fit the fast caches, and torch's blocked products win.
WIDEST_RECURRENT = 256
LARGEST_LINEAR = 256 * 256


class CompiledRecurrent(Recurrent):
    def fast(self, inputs: Tensor, start: int) -> Tensor:
        if isinstance(self.embed, nn.Embedding):
            return self.readout(run_layers(self.core, self.embed.weight, inputs, start)[-1])
        return self.readout(run_layers(self.core, self.embed(inputs), None, start)[-1])


class CompiledGRU(nn.GRU):
    """For the one-way GRUs of seq2seq, which pass their states on."""

    def forward(self, x: Any, state: Any = None) -> Any:
        outputs = run_layers(self, x, state=state)
        return outputs[-1], torch.stack([output[:, -1] for output in outputs])


class CompiledLinear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        return chain(x, linear_link(self))


class CompiledFeedForward(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return chain(x, *feed_forward_links(self))


class CompiledAttention(Attention):
    def forward(self, x: Tensor, start: int = 0, source: Tensor | None = None, cache: Cache | None = None) -> Tensor:
        is_plain = source is None and cache is None and self.positions != "rotary" and not self.silenced
        if not (is_plain and isinstance(self.output, CompiledLinear)):
            return super().forward(x, start, source, cache)
        return chain(x, attention_link(self, start, projections_of(self)), linear_link(self.output))

    def _mix(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        return chain(queries, (partial(attend, self.scale, self.causal), (keys, values)))


class KeptSinusoids(AddedPositions):
    def forward(self, x: Tensor, start: int = 0) -> Tensor:
        return x + kept_sinusoids(x.shape[1], x.shape[2], start)


def _is_small_linear(module: nn.Module) -> bool:
    return type(module) is nn.Linear and module.bias is not None and module.weight.numel() <= LARGEST_LINEAR


def _is_one_layer(model: Recurrent) -> bool:
    one_pass = model.core.num_layers == 1 and not model.core.bidirectional
    return one_pass and isinstance(model.embed, nn.Embedding) and _is_small_linear(model.readout)


def _is_usual(model: Any) -> bool:
    """Whether `WholeTransformer` computes this Transformer."""
    blocks, design = model.stack.blocks, model.stack.blocks[0].design
    return (
        isinstance(model.embed, nn.Embedding)
        and (design.positions, design.layer_norm, design.residuals) == ("sinusoidal", "pre", True)
        and all(type(block.attention) is Attention and _is_feed_forward(block.feed_forward) for block in blocks)
        and all(_is_small_linear(module) for module in model.modules() if isinstance(module, nn.Linear))
    )


def _is_feed_forward(module: nn.Module) -> bool:
    if type(module) is not nn.Sequential or len(module) != 3:
        return False
    return _is_small_linear(module[0]) and type(module[1]) is nn.ReLU and _is_small_linear(module[2])


def swap_layers(model: nn.Module) -> str:
    swapped = []
    for module in model.modules():
        if type(module) is Recurrent and module.core.hidden_size <= WIDEST_RECURRENT:
            module.__class__, kind = WholeRecurrent if _is_one_layer(module) else CompiledRecurrent, "time loop"
        elif type(module) is Backbone and _is_usual(module):
            module.__class__, kind = WholeTransformer, "attention"
        elif type(module) is nn.GRU and not isinstance(model, Recurrent) and module.hidden_size <= WIDEST_RECURRENT:
            module.__class__, kind = CompiledGRU, "time loop"
        elif type(module) is Attention and module.positions != "alibi":
            module.__class__, kind = CompiledAttention, "attention"
        elif _is_feed_forward(module):
            module.__class__, kind = CompiledFeedForward, "products"
        elif _is_small_linear(module):
            module.__class__, kind = CompiledLinear, "products"
        elif type(module) is AddedPositions and module.kind == "sinusoidal":
            module.__class__ = KeptSinusoids
            continue
        else:
            continue
        swapped.append(kind)
    kinds = [kind for kind in ("time loop", "attention") if kind in swapped]
    if kinds or (swapped and not isinstance(model, Recurrent)):
        return f"Numba {' and '.join(kinds) or 'products'}"
    return ""
