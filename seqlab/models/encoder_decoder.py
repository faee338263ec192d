"""The original Transformer (Vaswani et al., 2017): one stack reads the question; a causal one writes, looking at it."""

from collections.abc import Callable
from typing import Any

from torch import Tensor, nn

from seqlab.models.base import Cache, Shape, Trace
from seqlab.models.generating import GeneratingModel
from seqlab.models.transformer import Design, Stack


class EncoderDecoder(GeneratingModel):
    def __init__(self, shape: Shape, **switches: Any) -> None:
        super().__init__(shape, shape.width)
        design = Design(**switches)
        self.encoder = Stack(shape, design, [lambda: design.attention(shape.width, causal=False)])
        self.decoder = Stack(shape, design, [lambda: design.attention(shape.width, causal=True)], cross=True)
        self.readout = nn.Linear(shape.width, shape.outputs)

    def trace_parts(self, embeddings: Tensor, first: int) -> Trace:
        source, read = self.encoder.trace(embeddings[:, :first], "Encoder")
        x, written = self.decoder.trace(embeddings[:, first:], "Decoder", source, first)
        return Trace(
            self.readout(x), embeddings, read.states + written.states, attention=read.attention + written.attention
        )

    def writer(self, question: Tensor) -> Callable[[Tensor], Tensor]:
        source, cache = self.encoder(question), Cache()
        return lambda previous: self.readout(self.decoder(previous, source=source, cache=cache))
