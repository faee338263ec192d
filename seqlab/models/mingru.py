"""minGRU (Feng et al., 2024): a GRU whose gate sees only the input, never the state.

That makes the recurrence linear, h = a h + b, so all steps can be computed together by a scan. The paper's
scan works on logarithms and needs positive candidates; this one does neither. Its convolution is left out.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from seqlab.models.base import Cache, CellTrace, Mixer, Shape
from seqlab.models.cells import MINGRU_FORMULAS, SYMBOLS, mingru_step
from seqlab.models.recurrent import start_keeping_gate


class MinGRU(Mixer):
    """A linear recurrence can do little alone, so, as in the paper, it takes attention's place in a block."""

    label = "recurrence"

    def __init__(self, shape: Shape, gate_init: str, forget_bias: float) -> None:
        super().__init__()
        self.gate_and_candidate = nn.Linear(shape.width, 2 * shape.width)
        self.gate_start = gate_init, forget_bias, shape.horizon

    def set_start(self) -> None:
        start_keeping_gate(self.gate_and_candidate.bias.detach().chunk(2)[0], *self.gate_start)

    def trace(self, x: Tensor, name: str, source: Tensor | None = None, *, first: int = 0) -> tuple[Tensor, CellTrace]:
        values = initial = {"hidden": torch.zeros_like(x[:, 0])}
        steps = []
        for from_input in self.gate_and_candidate(x).unbind(1):
            values = mingru_step(from_input, values) | {"from input": from_input}
            steps.append(values)
        cell = CellTrace(name, "mingru", list(range(len(steps))), steps, initial, MINGRU_FORMULAS, SYMBOLS)
        return torch.stack([values["hidden"] for values in steps], dim=1), cell

    def forward(self, x: Tensor, start: int = 0, source: Tensor | None = None, cache: Cache | None = None) -> Tensor:
        before = cache.layers.get(self, ()) if cache else ()
        hidden = all_at_once(self.gate_and_candidate(x), *before)
        if cache:
            cache.layers[self] = (hidden[:, -1].clone(),)
        return hidden[:, start:]

    def carried_numbers(self, length: int, width: int) -> int:
        return width


def scan(a: Tensor, b: Tensor) -> Tensor:
    """All of h[t] = a[t] h[t - 1] + b[t], from h = 0, in about 2 log₂ T sequential steps. Each is (size, T, width).

    Two steps in a row are again one such step, so solve the sequence of pairs, then fill in between.
    """
    length = a.shape[1]
    if length == 1:
        return b
    (a0, a1), (b0, b1) = (F.pad(x, (0, 0, 0, length % 2)).unflatten(1, (-1, 2)).unbind(2) for x in (a, b))
    second = scan(a1 * a0, a1 * b0 + b1)
    first = a0 * F.pad(second, (0, 0, 1, -1)) + b0
    return torch.stack([first, second], dim=2).flatten(1, 2)[:, :length]


def all_at_once(from_input: Tensor, before: Tensor | None = None) -> Tensor:
    """The hidden states that `mingru_step` gives one after another, from the state `before` or from zero."""
    gate, candidate = from_input.chunk(2, dim=-1)
    keep = torch.sigmoid(gate)
    added = (1 - keep) * candidate
    if before is not None:  # the scan starts from zero, so the old state enters with the first token
        added[:, 0] += keep[:, 0] * before
    return scan(keep, added)
