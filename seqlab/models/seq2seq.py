"""The recurrent encoder-decoder. Without attention, the whole question must fit into one state: the bottleneck.

Its attention is a scaled dot product after the decoder's step, in the manner of Luong et al. (2015).
"""

from collections.abc import Callable

from torch import Tensor, nn

from seqlab.models.attention import Attention
from seqlab.models.base import Cache, Shape, Trace
from seqlab.models.cells import carried_states
from seqlab.models.generating import GeneratingModel
from seqlab.models.recurrent import embedding_size, open_gates, unroll


class Seq2seq(GeneratingModel):
    def __init__(self, shape: Shape, attention: bool, gate_init: str, forget_bias: float) -> None:
        size = embedding_size(shape.width)
        super().__init__(shape, size)
        self.encoder = nn.GRU(size, shape.width, shape.layers, batch_first=True)
        self.decoder = nn.GRU(size, shape.width, shape.layers, batch_first=True)
        for core in (self.encoder, self.decoder):
            open_gates(core, gate_init, forget_bias, shape.horizon)
        self.attention = Attention(shape.width, heads=1, cross=True) if attention else None
        self.readout = nn.Linear(shape.width, shape.outputs)

    def trace_parts(self, embeddings: Tensor, first: int) -> Trace:
        source, reading = unroll(self.encoder, embeddings[:, :first], "Encoder")
        summary = [cell.steps[-1] for cell in reading]  # all that the decoder gets, unless it can attend
        x, writing = unroll(self.decoder, embeddings[:, first:], "Decoder", summary, first)
        layers = []
        if self.attention:
            context, layer = self.attention.trace(x, "Decoder, cross", source, first=first)
            x, layers = x + context, [layer]
        cells = reading + writing
        return Trace(self.readout(x), embeddings, carried_states(cells, embeddings.shape[1]), cells, layers)

    def writer(self, question: Tensor) -> Callable[[Tensor], Tensor]:
        source, state = self.encoder(question)
        cache = Cache()

        def write(previous: Tensor) -> Tensor:
            nonlocal state
            x, state = self.decoder(previous, state)
            if self.attention:
                x = x + self.attention(x, source=source, cache=cache)
            return self.readout(x)

        return write
