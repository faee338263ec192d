"""One time step of each recurrent cell, as the textbook writes it.

Each takes `from_input` = W x + b and `from_state` = U h + b', with the gates side by side in torch's
order, and the previous step's values. It returns this step's values, each (size, width).

Under each function are its lines once more, for the Memory page to fill in with numbers. W0 is the first of the
blocks that lie side by side in `from_input`, U0 the first in `from_state`; H and C are the previous states.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from seqlab.models.base import CellTrace

Step = dict[str, Tensor]

# The letters that the formulas use.
SYMBOLS = {
    "input gate": "i",
    "forget gate": "f",
    "output gate": "o",
    "reset gate": "r",
    "update gate": "z",
    "candidate": "g",
    "cell": "c",
    "hidden": "h",
}


def tanh_step(from_input: Tensor, from_state: Tensor, previous: Step) -> Step:
    total = from_input + from_state
    return {"sum": total, "hidden": torch.tanh(total)}  # h = tanh(W x + U h)


TANH_FORMULAS = {"hidden": "tanh({W0} + {U0})"}


def relu_step(from_input: Tensor, from_state: Tensor, previous: Step) -> Step:
    total = from_input + from_state
    return {"sum": total, "hidden": torch.relu(total)}  # h = max(0, W x + U h)


RELU_FORMULAS = {"hidden": "max(0, {W0} + {U0})"}


def lstm_step(from_input: Tensor, from_state: Tensor, previous: Step) -> Step:
    i, f, g, o = (from_input + from_state).chunk(4, dim=-1)
    i, f, g, o = torch.sigmoid(i), torch.sigmoid(f), torch.tanh(g), torch.sigmoid(o)
    cell = f * previous["cell"] + i * g  # c = f c + i g: keep some, add some
    hidden = o * torch.tanh(cell)  # h = o tanh(c)
    return {"input gate": i, "forget gate": f, "candidate": g, "output gate": o, "cell": cell, "hidden": hidden}


LSTM_FORMULAS = {
    "input gate": "σ({W0} + {U0})",
    "forget gate": "σ({W1} + {U1})",
    "candidate": "tanh({W2} + {U2})",
    "output gate": "σ({W3} + {U3})",
    "cell": "{f} × {C} + {i} × {g}",
    "hidden": "{o} × tanh({c})",
}


def gru_step(from_input: Tensor, from_state: Tensor, previous: Step) -> Step:
    input_r, input_z, input_n = from_input.chunk(3, dim=-1)
    state_r, state_z, state_n = from_state.chunk(3, dim=-1)
    r = torch.sigmoid(input_r + state_r)
    z = torch.sigmoid(input_z + state_z)
    n = torch.tanh(input_n + r * state_n)  # n = tanh(W x + r (U h))
    hidden = z * previous["hidden"] + (1 - z) * n  # h = z h + (1 - z) n: keep or replace
    return {"reset gate": r, "update gate": z, "candidate": n, "hidden": hidden}


GRU_FORMULAS = {
    "reset gate": "σ({W0} + {U0})",
    "update gate": "σ({W1} + {U1})",
    "candidate": "tanh({W2} + {r} × {U2})",
    "hidden": "{z} × {H} + (1 − {z}) × {g}",
}


def mingru_step(from_input: Tensor, previous: Step) -> Step:
    z, n = from_input.chunk(2, dim=-1)  # there is no U h
    z = torch.sigmoid(z)
    return {"update gate": z, "candidate": n, "hidden": z * previous["hidden"] + (1 - z) * n}


MINGRU_FORMULAS = {"update gate": "σ({W0})", "candidate": "{W1}", "hidden": "{z} × {H} + (1 − {z}) × {g}"}


class CellKind(NamedTuple):
    name: str
    step: Callable[[Tensor, Tensor, Step], Step]
    carried: tuple[str, ...]  # the values that it passes to the next position
    formulas: dict[str, str]


# By the `mode` of torch's layer.
CELLS = {
    "RNN_TANH": CellKind("rnn", tanh_step, ("hidden",), TANH_FORMULAS),
    "RNN_RELU": CellKind("relu-rnn", relu_step, ("hidden",), RELU_FORMULAS),
    "LSTM": CellKind("lstm", lstm_step, ("hidden", "cell"), LSTM_FORMULAS),
    "GRU": CellKind("gru", gru_step, ("hidden",), GRU_FORMULAS),
}


def carried_states(cells: list[CellTrace], length: int) -> list[tuple[Tensor, ...]]:
    """For each position, the hidden and cell states of every layer and direction."""
    states: list[tuple[Tensor, ...]] = [() for _ in range(length)]
    for cell in cells:
        for position, values in zip(cell.positions, cell.steps, strict=True):
            states[position] += tuple(values[name] for name in ("hidden", "cell") if name in values)
    return states
