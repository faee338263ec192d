"""RNN, LSTM and GRU. torch's layers hold the weights; `trace` walks through them with cells.py."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from seqlab.models.base import Carried, CellTrace, Kept, SequenceModel, Shape, Trace, input_layer
from seqlab.models.cells import CELLS, SYMBOLS, Step, carried_states


class Recurrent(SequenceModel):
    """Embed each token, carry a state along the sequence, and read the answers from that state."""

    def __init__(self, shape: Shape, core: nn.RNNBase) -> None:
        super().__init__()
        self.embed = input_layer(shape, core.input_size)
        self.core = core
        self.readout = nn.Linear(shape.width * (2 if core.bidirectional else 1), shape.outputs)

    def fast(self, inputs: Tensor, start: int) -> Tensor:
        hidden, _ = self.core(self.embed(inputs))  # (size, T, width)
        logits: Tensor = self.readout(hidden[:, start:])
        return logits

    def trace(self, inputs: Tensor) -> Trace:
        embeddings = self.embed(inputs)
        hidden, cells = unroll(self.core, embeddings)
        return Trace(self.readout(hidden), embeddings, carried_states(cells, inputs.shape[1]), cells)

    def read_on(self, tokens: Tensor, carried: Carried) -> tuple[Tensor, Kept]:
        x, before = self.embed(tokens), carried.layers[0] if carried.seen else ()
        if isinstance(self.core, nn.LSTM):  # torch takes and gives its two states as a pair
            hidden, states = self.core(x, before or None)
            return self.readout(hidden), (states,)
        hidden, state = self.core(x, *before)
        return self.readout(hidden), ((state,),)

    def carried_numbers(self, length: int) -> int:
        return self.core.num_layers * len(CELLS[self.core.mode].carried) * self.core.hidden_size


def unroll(
    core: nn.RNNBase, x: Tensor, label: str = "Layer", before: list[Step] | None = None, first: int = 0
) -> tuple[Tensor, list[CellTrace]]:
    """What `core(x)` computes, one layer, direction and time step after another.

    A decoder starts from the states `before`, one for each layer, at position `first` of the example.
    """
    cell, step, carried, formulas = CELLS[core.mode]
    size, length, _ = x.shape
    traces = []
    for layer in range(core.num_layers):
        outputs = []
        for backwards in (False, True) if core.bidirectional else (False,):
            w_input, w_state, b_input, b_state = layer_weights(core, layer, backwards)
            from_inputs = F.linear(x, w_input, b_input).unbind(1)  # W x + b needs no state: all steps at once
            order = list(reversed(range(length)) if backwards else range(length))
            values = initial = before[layer] if before else dict.fromkeys(carried, x.new_zeros(size, core.hidden_size))
            steps = []
            for t in order:
                from_state = F.linear(values["hidden"], w_state, b_state)
                values = step(from_inputs[t], from_state, values)
                steps.append(values | {"from input": from_inputs[t], "from state": from_state})
            name = f"{label} {layer + 1}{', backwards' if backwards else ''}"
            traces.append(CellTrace(name, cell, [first + t for t in order], steps, initial, formulas, SYMBOLS))
            hidden = torch.stack([values["hidden"] for values in steps], dim=1)
            outputs.append(hidden.flip(1) if backwards else hidden)
        x = torch.cat(outputs, dim=-1)
    return x, traces


def layer_weights(core: nn.RNNBase, layer: int, backwards: bool) -> list[Tensor]:
    """W, U, b and b' of one layer and direction."""
    suffix = f"_l{layer}{'_reverse' if backwards else ''}"
    return [getattr(core, name + suffix) for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")]


def embedding_size(width: int) -> int:
    """Small, so that the parameter budget goes into the state rather than into a table of few tokens."""
    return max(16, width // 4)


def rnn(shape: Shape, bidirectional: bool, activation: str, spectral_radius: float) -> Recurrent:
    core = nn.RNN(**_sizes(shape, bidirectional), nonlinearity=activation)
    with torch.no_grad():
        for name, matrix in core.named_parameters():
            if name.startswith("weight_hh") and spectral_radius:  # 0 leaves the matrix as it was drawn
                matrix.mul_(spectral_radius / torch.linalg.eigvals(matrix).abs().max())
    return Recurrent(shape, core)


def lstm(shape: Shape, bidirectional: bool, gate_init: str, forget_bias: float) -> Recurrent:
    core = nn.LSTM(**_sizes(shape, bidirectional))
    # A cell with time scale T has lost two thirds of a token after T positions. On long sequences that is too much
    # for the LSTM to get started, so past 64 positions its time scales reach up to four times further.
    stretch = min(max(shape.horizon / 64, 1), 2) ** 2
    open_gates(core, gate_init, forget_bias, round(stretch * shape.horizon))
    return Recurrent(shape, core)


def gru(shape: Shape, bidirectional: bool, gate_init: str, forget_bias: float) -> Recurrent:
    core = nn.GRU(**_sizes(shape, bidirectional))
    open_gates(core, gate_init, forget_bias, shape.horizon)
    return Recurrent(shape, core)


def _sizes(shape: Shape, bidirectional: bool) -> dict[str, Any]:
    sizes = {"input_size": embedding_size(shape.width), "hidden_size": shape.width, "num_layers": shape.layers}
    return sizes | {"bidirectional": bidirectional, "batch_first": True}


@torch.no_grad()
def open_gates(core: nn.RNNBase, gate_init: str, forget_bias: float, horizon: int) -> None:
    """Bias the gate that keeps the old state: the LSTM's forget gate, the GRU's update gate."""
    if gate_init == "torch":
        return
    for name, bias in core.named_parameters():
        gates = bias.split(core.hidden_size)  # the keeping gate comes second in both cells
        if name.startswith("bias_hh"):
            gates[1].zero_()
        elif name.startswith("bias_ih"):
            start_keeping_gate(gates[1], gate_init, forget_bias, horizon)
            if core.mode == "LSTM" and gate_init == "chrono":
                gates[0].copy_(-gates[1])


def start_keeping_gate(bias: Tensor, gate_init: str, forget_bias: float, horizon: int) -> None:
    if gate_init == "bias":
        bias.detach().fill_(forget_bias)
    elif gate_init == "chrono":  # Tallec and Ollivier, 2018: a bias of log(t) remembers for about t steps
        bias.detach().uniform_(1, max(horizon - 1, 2)).log_()
