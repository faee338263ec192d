"""A whole model around a cell that knows only one time step. Both ways through it are the same loop."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from seqlab.models.base import Carried, CellTrace, Kept, SequenceModel, Shape, Trace, input_layer
from seqlab.models.cells import Step, carried_states
from seqlab.models.recurrent import embedding_size


class Cell(nn.Module):
    carried: tuple[str, ...]  # "hidden", and perhaps "cell"
    equations: str  # as text

    def run(self, inputs: tuple[Tensor, ...], initial: Step) -> list[Step]:
        """The values of each step, given each step's input (size, features)."""
        raise NotImplementedError


class Stepped(SequenceModel):
    """Laid out as `Recurrent` is, so that a race compares the cells and nothing else."""

    def __init__(self, shape: Shape, make_cell: Callable[[int, int], Cell]) -> None:
        super().__init__()
        self.width = shape.width
        sizes = [embedding_size(shape.width), *[shape.width] * (shape.layers - 1)]
        self.embed = input_layer(shape, sizes[0])
        self.blocks = nn.ModuleList(make_cell(size, shape.width) for size in sizes)
        self.readout = nn.Linear(shape.width, shape.outputs)

    def fast(self, inputs: Tensor, start: int) -> Tensor:
        hidden, _ = self._unroll(self.embed(inputs))
        return self.readout(hidden[:, start:])

    def trace(self, inputs: Tensor) -> Trace:
        embeddings = self.embed(inputs)
        hidden, cells = self._unroll(embeddings)
        return Trace(self.readout(hidden), embeddings, carried_states(cells, inputs.shape[1]), cells)

    def read_on(self, tokens: Tensor, carried: Carried) -> tuple[Tensor, Kept]:
        hidden, cells = self._unroll(self.embed(tokens), carried.layers)
        return self.readout(hidden), tuple(tuple(cell.steps[-1][name] for name in cell.initial) for cell in cells)

    def carried_numbers(self, length: int) -> int:
        return self.width * sum(len(cell.carried) for cell in self.blocks if isinstance(cell, Cell))

    def _unroll(self, x: Tensor, before: Kept = ()) -> tuple[Tensor, list[CellTrace]]:
        traces = []
        for number, cell in enumerate(self.blocks, start=1):
            assert isinstance(cell, Cell)
            states = before[number - 1] if before else [x.new_zeros(len(x), self.width) for _ in cell.carried]
            initial = dict(zip(cell.carried, states, strict=True))
            steps = cell.run(x.unbind(1), initial)
            positions = list(range(len(steps)))
            traces.append(CellTrace(f"Layer {number}", "own", positions, steps, initial, equations=cell.equations))
            x = torch.stack([values["hidden"] for values in steps], dim=1)  # (size, T, width)
        return x, traces
