"""Swapping a model's layers for compiled twins. The weights stay where they are."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from seqlab.kernels.attending_mixers import mix
from seqlab.kernels.chain import chain
from seqlab.kernels.ends import kept_sinusoids
from seqlab.kernels.linear import LARGEST_LINEAR, feed_forward_links, linear_link
from seqlab.kernels.recurrence import run_layers
from seqlab.kernels.whole import (
    WholeBackbone,
    WholeEncoderDecoder,
    WholeMinGRU,
    WholeRecurrent,
    mixer_links,
)
from seqlab.models.attention import Attention
from seqlab.models.base import Cache, Mixer
from seqlab.models.encoder_decoder import EncoderDecoder
from seqlab.models.longformer import WindowAttention
from seqlab.models.mamba import Mamba
from seqlab.models.mingru import MinGRU
from seqlab.models.positions import AddedPositions
from seqlab.models.recurrent import Recurrent
from seqlab.models.reformer import HashedAttention
from seqlab.models.saved_names import MinGRUBackbone
from seqlab.models.transformer import Backbone, Block

WIDEST_RECURRENT = 256  # beyond it the weights no longer fit the fast caches, and torch's blocked products win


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


class CompiledMixer(Mixer):
    def forward(self, x: Tensor, start: int = 0, source: Tensor | None = None, cache: Cache | None = None) -> Tensor:
        if source is None and cache is None and not getattr(self, "silenced", None):
            return chain(x, *mixer_links(self, start))
        output: Tensor = super().forward(x, start, source, cache)
        return output

    def _mix(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """For attention that reads from a cache or a source."""
        return chain(queries, (partial(mix, self), (keys, values)))


class CompiledAttention(CompiledMixer, Attention):
    pass


class CompiledWindowAttention(CompiledMixer, WindowAttention):
    pass


class CompiledHashedAttention(CompiledMixer, HashedAttention):
    pass


class CompiledMinGRU(CompiledMixer, MinGRU):
    pass


class CompiledMamba(CompiledMixer, Mamba):
    pass


_MIXERS: dict[type, tuple[type, str]] = {
    Attention: (CompiledAttention, "attention"),
    WindowAttention: (CompiledWindowAttention, "attention"),
    HashedAttention: (CompiledHashedAttention, "attention"),
    MinGRU: (CompiledMinGRU, "scan"),
    Mamba: (CompiledMamba, "scan"),
}
_WHOLES: dict[type, type] = {Backbone: WholeBackbone, MinGRUBackbone: WholeMinGRU, EncoderDecoder: WholeEncoderDecoder}


class KeptSinusoids(AddedPositions):
    def forward(self, x: Tensor, start: int = 0) -> Tensor:
        return x + kept_sinusoids(x.shape[1], x.shape[2], start)


def _is_small_linear(module: nn.Module) -> bool:
    return type(module) is nn.Linear and module.bias is not None and module.weight.numel() <= LARGEST_LINEAR


def _is_one_layer(model: Recurrent) -> bool:
    one_pass = model.core.num_layers == 1 and not model.core.bidirectional
    return one_pass and isinstance(model.embed, nn.Embedding) and _is_small_linear(model.readout)


def _can_be_whole(model: nn.Module) -> bool:
    blocks = [module for module in model.modules() if isinstance(module, Block)]
    return isinstance(model.embed, nn.Embedding) and all(type(block.attention) in _MIXERS for block in blocks)


def _is_feed_forward(module: nn.Module) -> bool:
    if type(module) is not nn.Sequential or len(module) != 3:
        return False
    return _is_small_linear(module[0]) and type(module[1]) is nn.ReLU and _is_small_linear(module[2])


def swap_layers(model: nn.Module) -> str:
    swapped = []
    for module in model.modules():
        if type(module) is Recurrent and module.core.hidden_size <= WIDEST_RECURRENT:
            module.__class__, kind = WholeRecurrent if _is_one_layer(module) else CompiledRecurrent, "time loop"
        elif type(module) in _WHOLES and _can_be_whole(module):
            module.__class__, kind = _WHOLES[type(module)], "products"
        elif type(module) is nn.GRU and not isinstance(model, Recurrent) and module.hidden_size <= WIDEST_RECURRENT:
            module.__class__, kind = CompiledGRU, "time loop"
        elif type(module) in _MIXERS:
            module.__class__, kind = _MIXERS[type(module)]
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
    kinds = [kind for kind in ("time loop", "scan", "attention") if kind in swapped]
    if kinds or (swapped and not isinstance(model, Recurrent)):
        return f"Numba {' and '.join(kinds) or 'products'}"
    return ""
