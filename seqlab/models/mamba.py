"""Mamba-2's selective state-space layer (Dao and Gu, 2024). Each head keeps a matrix as its hidden state:

    h = a h + Δ x Bᵀ     a = exp(-Δ A); Δ, B, C and x all depend on the token, which is the selection
    y = h C + D x

A (how fast a head forgets) and D (how much of x goes straight through) are learned numbers. Before the selection, a
convolution mixes each token with the three before it; afterwards a gate scales y.

Unrolled, y[t] = Σ (C[t] · B[s]) × a[s + 1] … a[t] × Δ[s] x[s] over s ≤ t. That is attention without a softmax: C is
the query, B the key and x the value. `recurrence` and `matrix` are these two forms.

The paper widens the layer twofold and has no feed-forward layer. Here it keeps its width, in the usual block.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from seqlab.models.base import AttentionTrace, Cache, CellTrace, Forms, Mixer, Shape
from seqlab.models.cells import Step

KERNEL = 4  # positions that the convolution sees
CHUNK = 32  # positions that the fast way puts into one matrix
SYMBOLS = {"step size": "Δ", "rate": "A", "decay": "a", "key": "B", "value": "x", "candidate": "g", "hidden": "h"}
FORMULAS = {"decay": "exp(−{Δ} × {A})", "candidate": "{Δ} × {x} × {B}", "hidden": "{a} × {H} + {g}"}


def recurrence(x: Tensor, B: Tensor, C: Tensor, dt: Tensor, A: Tensor) -> tuple[Tensor, list[Step]]:
    """One position after another. x and y are (size, T, heads, d), B and C (size, T, n), and dt is (size, T, heads)."""
    hidden, rate = x.new_zeros(*x[:, 0].shape, B.shape[-1]), A[:, None, None]  # (size, heads, d, n)
    outputs, steps = [], []
    for value, key, query, step_size in zip(*(part.unbind(1) for part in (x, B, C, dt)), strict=True):
        value, key, step_size = value[..., None], key[:, None, None], step_size[..., None, None]
        decay = torch.exp(-step_size * rate)  # a = exp(-Δ A)
        candidate = step_size * value * key  # g = Δ x Bᵀ
        hidden = decay * hidden + candidate  # h = a h + g
        outputs.append((hidden * query[:, None, None]).sum(dim=-1))  # y = h C
        parts = {"step size": step_size, "rate": rate, "decay": decay, "key": key, "value": value}
        for_each_unit = {name: part.expand_as(hidden) for name, part in parts.items()}
        steps.append(for_each_unit | {"candidate": candidate, "hidden": hidden})
    return torch.stack(outputs, dim=1), steps


def matrix(B: Tensor, C: Tensor, dt: Tensor, A: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The three factors of the weight that position t gives to s. Each broadcasts to (size, heads, T, T)."""
    log_decay = (-dt * A).mT[..., None].expand(-1, -1, -1, dt.shape[1])
    decay = log_decay.tril(-1).cumsum(dim=-2).exp().tril()  # a[s + 1] … a[t], and 0 where s is later than t
    return (C @ B.mT)[:, None], decay, dt.mT[:, :, None]


class Mamba(Mixer):
    label = "state space"

    def __init__(self, shape: Shape, heads: int, state_size: int, state_init: str) -> None:
        super().__init__()
        width, channels = shape.width, shape.width + 2 * state_size
        self.width, self.heads, self.state_size = width, heads, state_size
        self.silenced: set[int] = set()  # heads whose y is replaced by zeros
        self.project = nn.Linear(width, width + channels + heads)  # a gate; x, B and C; and Δ
        self.convolution = nn.Conv1d(channels, channels, KERNEL, groups=channels)
        step_size, rate = first_decay(state_init, heads, shape.horizon)
        self.dt_bias = nn.Parameter(step_size.expm1().log())  # the inverse of softplus
        self.log_rate = nn.Parameter(rate.log())  # A
        self.skip = nn.Parameter(torch.ones(heads))  # D
        self.norm = nn.RMSNorm(width, eps=1e-5)
        self.output = nn.Linear(width, width)
        if state_init != "paper":
            self.convolution.weight.data[:, 0, -1] += 1  # a token passes its own vector on
            self.convolution.get_parameter("bias").data[width:] += 1  # C · B > 0: what is written is read

    def _select(self, x: Tensor, earlier: Tensor | None = None) -> tuple[Tensor, ...]:
        """The gate, x, B, C and Δ, and the last inputs of the convolution, which are `earlier` for the next call."""
        gate, inputs, dt = self.project(x).split([self.width, self.convolution.in_channels, self.heads], dim=-1)
        inputs = F.pad(inputs.mT, (KERNEL - 1, 0)) if earlier is None else torch.cat([earlier, inputs.mT], dim=-1)
        x, B, C = F.silu(self.convolution(inputs)).mT.split([self.width, self.state_size, self.state_size], dim=-1)
        return gate, x.unflatten(-1, (self.heads, -1)), B, C, F.softplus(dt + self.dt_bias), inputs[..., 1 - KERNEL :]

    def _join(self, y: Tensor, x: Tensor, gate: Tensor) -> Tensor:
        y = y + self.skip[:, None] * x
        if self.silenced:
            y = y * y.new_tensor([head not in self.silenced for head in range(self.heads)])[:, None]
        return self.output(self.norm(y.flatten(2) * F.silu(gate)))

    def trace(
        self, x: Tensor, name: str, source: Tensor | None = None, *, first: int = 0
    ) -> tuple[Tensor, CellTrace, AttentionTrace]:
        gate, x, B, C, dt, _ = self._select(x)
        y, steps = recurrence(x, B, C, dt, self.log_rate.exp())
        match, decay, step_size = matrix(B, C, dt, self.log_rate.exp())
        weights = match * decay * step_size

        forms = Forms(y.flatten(2), (weights @ x.transpose(1, 2)).transpose(1, 2).flatten(2))
        initial = {"hidden": torch.zeros_like(steps[0]["hidden"])}
        cell = CellTrace(name, "mamba", list(range(len(steps))), steps, initial, FORMULAS, SYMBOLS, forms=forms)
        factors = {"C · B": match, "Decay": decay, "Step size Δ": step_size}
        allowed = torch.ones_like(weights[0, 0], dtype=torch.bool).tril()
        layer = AttentionTrace.of_weights(name, self, first, weights, allowed=allowed, factors=factors, forms=forms)
        return self._join(y, x, gate), cell, layer

    def describe_mask(self) -> str:
        return "A recurrence needs no mask: its state holds only this token and the tokens before it."

    def carried_numbers(self, length: int, width: int) -> int:
        return width * self.state_size + (KERNEL - 1) * self.convolution.in_channels

    # From here on, the fast way.

    def forward(self, x: Tensor, start: int = 0, source: Tensor | None = None, cache: Cache | None = None) -> Tensor:
        earlier, state = cache.layers[self] if cache and cache.seen else (None, None)
        gate, x, B, C, dt, last_inputs = self._select(x, earlier)
        y, state = self._scan(x, B, C, dt, state)
        if cache:
            cache.layers[self] = last_inputs.clone(), state
        return self._join(y[:, start:], x[:, start:], gate[:, start:])

    def _scan(self, x: Tensor, B: Tensor, C: Tensor, dt: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor]:
        """The matrix within each chunk, and the recurrence from chunk to chunk. Returns y and the last state.

        On a CPU, training runs kernels/scan.py in its place. Cost counts the stages of a fully parallel scan.
        """
        A, outputs = self.log_rate.exp(), []
        state = x.new_zeros(*x[:, 0].shape, self.state_size) if state is None else state
        for value, key, query, step_size in zip(*(part.split(CHUNK, dim=1) for part in (x, B, C, dt)), strict=True):
            match, decay, deltas = matrix(key, query, step_size, A)
            written = value.transpose(1, 2) * deltas.mT  # Δ x: (size, heads, T, d)
            left = (-step_size * A).cumsum(dim=1).exp().mT[..., None]  # of the state from before the chunk
            outputs.append((match * decay) @ written + left * (query[:, None] @ state.mT))
            state = left[:, :, -1:] * state + (decay[:, :, -1:] * written.mT) @ key[:, None]
        return torch.cat(outputs, dim=2).transpose(1, 2), state


def first_decay(state_init: str, heads: int, horizon: int) -> tuple[Tensor, Tensor]:
    """Each head's Δ and A before training. Its state then lasts about 1 / (Δ A) positions."""
    if state_init == "paper":
        return 10 ** torch.empty(heads).uniform_(-3, -1), torch.empty(heads).uniform_(1, 16)
    longest = 4 * horizon if state_init == "long" else horizon
    lasts = longest ** (1 - torch.arange(heads) / heads)  # the first head longest
    step_size = torch.full((heads,), 0.1)
    return step_size, 1 / (step_size * lasts)
