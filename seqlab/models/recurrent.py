"""RNN, LSTM and GRU. torch's layers hold the weights; `trace` walks through them with cells.py."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from seqlab.models.base import (
    Arithmetic,
    Carried,
    CellTrace,
    Model,
    SequenceModel,
    Shape,
    Trace,
    activations,
    input_layer,
)
from seqlab.models.cells import CELLS, Step
from seqlab.settings import Setting

BIDIRECTIONAL = Setting("bidirectional", False, "Bidirectional", "Also read from the end to the start.")
ACTIVATION = Setting(
    "activation", "tanh", "Activation", "tanh keeps the state within ±1; relu lets it grow.", choices=("tanh", "relu")
)
SPECTRAL_RADIUS = Setting(
    "spectral_radius",
    1.0,
    "Spectral radius",
    "Size of the recurrent matrix's largest eigenvalue at the start: small values forget, large ones amplify.",
    low=0.05,
    high=5,
)
GATE_INIT = Setting(
    "gate_init",
    "chrono",
    "Gate start",
    "torch: half open. bias: leaning towards keeping. chrono: time scales spread over the whole sequence.",
    choices=("torch", "bias", "chrono"),
)
FORGET_BIAS = Setting(
    "forget_bias",
    1.0,
    "Forget bias",
    "With gate start 'bias': the first bias of the gate that keeps the old state.",
    low=-5,
    high=10,
)

# The textbook start leaves the weights as torch draws them.
UNSCALED = replace(SPECTRAL_RADIUS, default=0.0, low=0)  # torch's own radius is about 0.6
HALF_OPEN = replace(GATE_INIT, default="torch")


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

    def stream(self, tokens: Tensor, carried: Carried) -> tuple[Tensor, Carried]:
        if self.core.bidirectional:
            return super().stream(tokens, carried)
        x, seen = self.embed(tokens), carried.seen + tokens.shape[1]
        if isinstance(self.core, nn.LSTM):  # torch takes and gives its two states as a pair
            hidden, states = self.core(x, carried.tensors or None)
            return self.readout(hidden), Carried(seen, states)
        hidden, state = self.core(x, *carried.tensors)
        return self.readout(hidden), Carried(seen, (state,))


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
            traces.append(CellTrace(name, cell, [first + t for t in order], steps, initial, formulas))
            hidden = torch.stack([values["hidden"] for values in steps], dim=1)
            outputs.append(hidden.flip(1) if backwards else hidden)
        x = torch.cat(outputs, dim=-1)
    return x, traces


def layer_weights(core: nn.RNNBase, layer: int, backwards: bool) -> list[Tensor]:
    """W, U, b and b' of one layer and direction."""
    suffix = f"_l{layer}{'_reverse' if backwards else ''}"
    return [getattr(core, name + suffix) for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")]


def carried_states(cells: list[CellTrace], length: int) -> list[tuple[Tensor, ...]]:
    """For each position, the hidden and cell states of every layer and direction."""
    states: list[tuple[Tensor, ...]] = [() for _ in range(length)]
    for cell in cells:
        for position, values in zip(cell.positions, cell.steps, strict=True):
            states[position] += tuple(values[name] for name in ("hidden", "cell") if name in values)
    return states


def embedding_size(width: int) -> int:
    """Small, so that the parameter budget goes into the state rather than into a table of few tokens."""
    return max(16, width // 4)


def rnn(shape: Shape, bidirectional: bool, activation: str, spectral_radius: float) -> Recurrent:
    core = nn.RNN(**_sizes(shape, bidirectional), nonlinearity=activation)
    with torch.no_grad():
        for name, matrix in core.named_parameters():
            if name.startswith("weight_hh") and spectral_radius != UNSCALED.default:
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


def arithmetic(gates: int, states: int) -> Arithmetic:
    """Of a cell that has a W and a U for each of its `gates`, read one way."""

    def multiply_adds(shape: Shape, length: int) -> int:
        inputs = embedding_size(shape.width) + (shape.layers - 1) * shape.width  # of all layers together
        return length * gates * shape.width * (inputs + shape.layers * shape.width)

    return Arithmetic(
        multiply_adds,
        stages=lambda shape, length: shape.layers * length,
        carried=lambda shape, length: shape.layers * states * shape.width,
    )


def footprint(shape: Shape, length: int, bidirectional: bool) -> int:
    return activations(shape, length) * (2 if bidirectional else 1)


GRU_NOTE = (
    "This GRU is torch's variant: the reset gate acts after the product, r × (U h). The original paper has it before, "
    "U (r × h)."
)

RNN = Model(
    "RNN",
    "Rewrites its whole state at every step.",
    "recurrent",
    rnn,
    lr=2e-3,
    settings=(BIDIRECTIONAL, ACTIVATION, SPECTRAL_RADIUS),
    textbook=(UNSCALED,),
    mixing="recurrence",
    colour="#4a55ff",
    arithmetic=arithmetic(gates=1, states=1),
    footprint=footprint,
    cell_states=True,
    gated=False,
)
LSTM = Model(
    "LSTM",
    "Three gates guard a separate memory cell.",
    "recurrent",
    lstm,
    lr=2e-2,
    settings=(BIDIRECTIONAL, GATE_INIT, FORGET_BIAS),
    textbook=(HALF_OPEN,),
    mixing="recurrence",
    colour="#c445b4",
    dash=(9, 4),
    arithmetic=arithmetic(gates=4, states=2),
    footprint=footprint,
    cell_states=True,
    gated=True,
)
GRU = Model(
    "GRU",
    "Two gates choose to keep or replace the state.",
    "recurrent",
    gru,
    lr=2e-2,
    settings=(BIDIRECTIONAL, GATE_INIT, FORGET_BIAS),
    textbook=(HALF_OPEN,),
    mixing="recurrence",
    cell_note=GRU_NOTE,
    colour="#04846c",
    dash=(9, 3, 2, 3),
    arithmetic=arithmetic(gates=3, states=1),
    footprint=footprint,
    cell_states=True,
    gated=True,
)
