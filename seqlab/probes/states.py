"""What a recurrent model holds at each position, and how long it holds on to one changed token."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch

from seqlab.models import CellTrace, SequenceModel
from seqlab.models.base import Forms
from seqlab.probes.gradients import precise_copy, precise_inputs
from seqlab.tasks import Array, Batch

CARRIED = ("hidden", "cell")


@dataclass(frozen=True)
class Layer:
    """One recurrent layer in one direction, on one example."""

    name: str
    formulas: Mapping[str, str]  # see models/cells.py; none for a plugin's cell
    positions: list[int]  # in the order they were read
    values: dict[str, Array]  # gates and states by name, each (positions, width), in that order
    initial: dict[str, Array]  # each (width,)
    symbols: Mapping[str, str]  # the letter that stands for each value
    equations: str  # of a plugin, in its author's words
    forms: Forms | None  # if it can also be computed as a matrix

    @property
    def width(self) -> int:
        return int(self.values["hidden"].shape[1])

    @property
    def backwards(self) -> bool:
        return self.positions[0] > self.positions[-1]

    def at(self, position: int) -> dict[str, Array]:
        index = self.positions.index(position)
        return {name: values[index] for name, values in self.values.items()}

    def before(self, position: int) -> dict[str, Array]:
        """The states that the cell starts from at `position`."""
        index = self.positions.index(position)
        return {name: self.values[name][index - 1] if index else self.initial[name] for name in self.states}

    @property
    def states(self) -> list[str]:
        return [name for name in CARRIED if name in self.values]

    def liveliest_units(self) -> list[int]:
        """All units, starting with the one whose hidden state moves over the widest range."""
        hidden = np.nan_to_num(np.vstack([self.initial["hidden"], self.values["hidden"]]), posinf=0, neginf=0)
        return [int(unit) for unit in np.argsort(-np.ptp(hidden, axis=0), kind="stable")]


@torch.no_grad()
def read_states(model: SequenceModel, example: Batch) -> tuple[list[Layer], Array]:
    """Each layer on the first example, and the outputs (T, outputs): probabilities, or the predicted real value."""
    trace = model.trace(torch.from_numpy(example.inputs[:1]))
    logits = trace.logits[0].double()
    outputs = logits if example.targets.dtype.kind == "f" else logits.softmax(dim=-1)
    return [_layer(cell) for cell in trace.cells], outputs.numpy()


def _layer(cell: CellTrace) -> Layer:
    values = {
        name: torch.cat([step[name] for step in cell.steps]).flatten(1).double().numpy() for name in cell.steps[0]
    }
    initial = {name: cell.initial[name][0].flatten().double().numpy() for name in CARRIED if name in values}
    return Layer(cell.name, cell.formulas, cell.positions, values, initial, cell.symbols, cell.equations, cell.forms)


def with_input(example: Batch, position: int, value: float) -> Batch:
    """Another token id at `position`, or another number in the first channel. The targets are left as they were."""
    inputs = example.inputs.copy()
    inputs[(slice(None), position, 0)[: inputs.ndim]] = value
    return replace(example, inputs=inputs)


def state_difference(model: SequenceModel, example: Batch, changed: Batch) -> pd.DataFrame:
    """Columns: position and difference, the Euclidean distance between the states that two examples lead to.

    The state is that of all layers and directions, hidden and cell.
    """
    model = precise_copy(model)
    # Two passes, not one batch: rows of a batch may round differently, and a chaotic model amplifies that.
    with np.errstate(invalid="ignore", over="ignore"):
        one, other = (whole_states(model, precise_inputs(each[:1]))[:, 0].numpy() for each in (example, changed))
        gaps = one - other
        return pd.DataFrame({"position": np.arange(len(gaps)), "difference": np.hypot.reduce(gaps, axis=1, initial=0)})


@torch.no_grad()
def whole_states(model: SequenceModel, inputs: torch.Tensor) -> torch.Tensor:
    """(T, size, the units of all layers)."""
    return torch.stack([torch.cat([part.flatten(1) for part in state], dim=1) for state in model.trace(inputs).states])
