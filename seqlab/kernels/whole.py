"""Models that read tokens, each as one chain from its tokens to its loss. Other forms are compiled layer by layer."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from torch import Tensor, nn

from seqlab.kernels.attending_mixers import Source, attention_links
from seqlab.kernels.chain import Back, Link, Operation, chain, residual, run, weights_of
from seqlab.kernels.ends import add_learned, add_sinusoids, cross_entropy, embed, layer_norm, token_table
from seqlab.kernels.linear import feed_forward_links, linear_link
from seqlab.kernels.norms import normalise
from seqlab.kernels.recurrence import time_loop
from seqlab.kernels.recurrent_mixers import mamba_links, mingru_links
from seqlab.models.attention import Attention
from seqlab.models.base import SequenceModel
from seqlab.models.encoder_decoder import EncoderDecoder
from seqlab.models.mamba import Mamba
from seqlab.models.mingru import MinGRU
from seqlab.models.recurrent import Recurrent, layer_weights
from seqlab.models.reformer import HashedAttention
from seqlab.models.saved_names import MinGRUBackbone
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


class WholeBackbone(Whole, Backbone):
    @cached_property
    def _links_from(self) -> dict[int, list[Link]]:
        return {}

    @property
    def _is_the_transformer(self) -> bool:
        """It keeps torch's slower layer norm: the lessons and the recorded claims rest on its exact weights."""
        return all(
            isinstance(mixer, Attention) and mixer.causal and not isinstance(mixer, HashedAttention)
            for mixer in self.mixers
        )

    def links(self, tokens: Any, start: int) -> list[Link]:
        if start not in self._links_from:
            self._links_from.clear()
            norm = layer_norm if self._is_the_transformer else normalise
            self._links_from[start] = _stack_links(self.stack, norm, start) + _layer_links(self.readout, norm)
        return [(partial(embed, tokens), ()), *self._links_from[start]]


class WholeMinGRU(WholeBackbone, MinGRUBackbone):
    pass


class WholeEncoderDecoder(EncoderDecoder):
    """In training. It writes its own answers layer by layer."""

    @cached_property
    def _parts(self) -> tuple[Source, list[Link], list[Link]]:
        source = Source()
        return (
            source,
            _stack_links(self.encoder, normalise, 0),
            [*_stack_links(self.decoder, normalise, 0, source), linear_link(self.readout)],
        )

    def fused_loss(self, inputs: Any, start: int, answers: Any) -> Tensor | None:
        if self.pad is not None or answers.dtype != "int64":
            return None
        source, encoder, decoder = self._parts
        fed = np.concatenate([inputs[:, : start + 1], self.first_answer_id + answers[:, :-1].clip(min=0)], axis=1)
        encode = partial(_encode, start, encoder, source), weights_of(encoder)
        return chain(
            self.embed.weight, (partial(embed, fed), ()), encode, *decoder, (partial(cross_entropy, answers), ())
        )


def _encode(start: int, encoder: list[Link], source: Source, x: Any, *weights: Any) -> tuple[Any, Back]:
    """The question goes into `source`, and the rest goes on. On the way back, the decoder has filled the gradient."""
    source.vectors, encoder_back = run(encoder, x[:, :start].copy(), *weights)

    def back(d_rest: Any) -> tuple[Any, ...]:
        d_source, source.gradient = source.gradient, 0
        d_question, *d_weights = encoder_back(d_source)
        return np.concatenate([d_question, d_rest], axis=1), *d_weights

    return x[:, start:].copy(), back


def mixer_links(mixer: nn.Module, start: int) -> list[Link]:
    links: Callable[[Any, int], list[Link]] = (
        mingru_links if isinstance(mixer, MinGRU) else mamba_links if isinstance(mixer, Mamba) else attention_links
    )
    return links(mixer, start)


def _layer_links(layer: Any, norm: Operation) -> list[Link]:
    """Of a norm, a linear layer, neither, or several in a row."""
    if isinstance(layer, nn.Sequential):
        return [link for part in layer for link in _layer_links(part, norm)]
    if isinstance(layer, nn.LayerNorm):
        return [(partial(norm, layer.eps), (layer.weight, layer.bias))]
    return [] if isinstance(layer, nn.Identity) else [linear_link(layer)]


def _stack_links(stack: Any, norm: Operation, start: int, source: Source | None = None) -> list[Link]:
    """As `Stack.forward` and `Block.forward`."""
    links: list[Link] = []
    if stack.positions.kind == "learned":
        links.append((add_learned, (stack.positions.table.weight,)))
    elif stack.positions.kind == "sinusoidal":
        links.append((add_sinusoids, ()))
    for number, block in enumerate(stack.blocks, start=1):
        first = start if number == len(stack.blocks) else 0
        parts = [(first, block.around_attention, mixer_links(block.attention, first))]
        if block.cross:
            parts.append((0, block.around_cross, attention_links(block.cross, 0, source)))
        if block.feed_forward:
            parts.append((0, block.around_feed_forward, feed_forward_links(block.feed_forward)))
        for skipped, around, part in parts:
            normed = _layer_links(around.before, norm) + part
            links += [residual(skipped, *normed)] if block.design.residuals else normed
            links += _layer_links(around.after, norm)
    return links + _layer_links(stack.norm, norm)
