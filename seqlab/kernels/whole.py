"""The usual models, each as one chain from its tokens to its loss. Other forms are compiled layer by layer."""

from functools import cached_property, lru_cache, partial
from typing import Any

import torch
from torch import Tensor, nn

from seqlab.kernels.attention import self_attention
from seqlab.kernels.chain import Link, chain, residual
from seqlab.kernels.ends import cross_entropy, embed, layer_norm, token_table
from seqlab.kernels.linear import linear, relu
from seqlab.kernels.recurrence import time_loop
from seqlab.models.base import SequenceModel
from seqlab.models.positions import sinusoids
from seqlab.models.recurrent import Recurrent, layer_weights
from seqlab.models.transformer import Backbone


class Whole(SequenceModel):
    """A module is slow to look up its parameters, so each kind collects its links once."""

    embed: Any

    def links(self, tokens: Any, start: int) -> list[Link]:
        """From the table of embeddings to the logits."""
        raise NotImplementedError

    def fast(self, inputs: Tensor, start: int) -> Tensor:
        return chain(self.embed.weight, *self.links(inputs.numpy(), start))

    def fused_loss(self, inputs: Any, start: int, answers: Any) -> Tensor | None:
        if self.pad is not None or answers.dtype != "int64":
            return None
        return chain(self.embed.weight, *self.links(inputs, start), (partial(cross_entropy, answers), ()))


class WholeRecurrent(Whole, Recurrent):
    """One layer, read one way."""

    @cached_property
    def _parts(self) -> tuple[Any, ...]:
        return self.core, *layer_weights(self.core, 0, False), linear_link(self.readout)

    def links(self, tokens: Any, start: int) -> list[Link]:
        core, w_input, w_state, b_input, b_state, readout = self._parts
        return [(token_table, (w_input, b_input)), time_loop(core, tokens, start, w_state, b_state), readout]


class WholeTransformer(Whole, Backbone):
    """`Block.forward` with plain attention, on sinusoidal positions."""

    @cached_property
    def _parts(self) -> tuple[Any, ...]:
        stack: Any = self.stack
        blocks = [
            (
                block.attention,
                _norm_link(block.around_attention.before),
                projections_of(block.attention),
                linear_link(block.attention.output),
                residual(0, _norm_link(block.around_feed_forward.before), *feed_forward_links(block.feed_forward)),
            )
            for block in stack.blocks
        ]
        return self.readout.in_features, blocks, [_norm_link(stack.norm), linear_link(self.readout)]

    def links(self, tokens: Any, start: int) -> list[Link]:
        width, blocks, readout = self._parts
        links: list[Link] = [(partial(embed, tokens, kept_sinusoids(tokens.shape[1], width, 0).numpy()), ())]
        for number, (attention, norm, projections, output, feed_forward) in enumerate(blocks, start=1):
            assert not attention.silenced, "Heads are silenced on torch's layers."
            first = start if number == len(blocks) else 0
            links += [residual(first, norm, attention_link(attention, first, projections), output), feed_forward]
        return [*links, *readout]


@lru_cache(maxsize=4)
def kept_sinusoids(length: int, width: int, start: int) -> Tensor:
    return sinusoids(length, width, torch.empty(0), start)


def linear_link(layer: Any) -> Link:
    return linear, (layer.weight, layer.bias)


def feed_forward_links(block: nn.Sequential) -> list[Link]:
    first, _, second = block
    return [linear_link(first), (relu, ()), linear_link(second)]


def projections_of(attention: Any) -> list[Tensor]:
    return [weight for layer in (attention.query, attention.key, attention.value) for weight in linear_link(layer)[1]]


def attention_link(attention: Any, start: int, projections: list[Tensor]) -> Link:
    return partial(self_attention, attention.heads, attention.scale, attention.causal, start), projections


def _norm_link(norm: Any) -> Link:
    return partial(layer_norm, norm.eps), (norm.weight, norm.bias)
