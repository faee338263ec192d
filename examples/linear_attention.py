"""Linear attention is a Transformer and a recurrence at once.

Softmax attention scores a pair by exp(q · k). Score it by φ(q) · φ(k) instead, and φ(q) can be taken out of the sum
over the earlier positions. What is left is a running sum: a state of fixed size, as in an RNN.

    python examples/linear_attention.py                    shows that both forms give the same outputs
    seqlab app --plugin examples/linear_attention.py       races it
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

import seqlab


def phi(vectors: Tensor) -> Tensor:
    """Positive, so that every score is."""
    return F.softplus(vectors)


class LinearAttention(nn.Module):
    """Attention without softmax, which can also run as a recurrence."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width)
        self.value = nn.Linear(width, width)

    def forward(self, x: Tensor) -> dict[str, Tensor]:
        """As a Transformer: all positions at once, through a T × T matrix."""
        queries, keys, values = phi(self.query(x)), phi(self.key(x)), self.value(x)
        scores = (queries @ keys.transpose(1, 2)).tril()  # (batch, T, T); a later key scores 0
        weights = scores / scores.sum(dim=-1, keepdim=True)
        return {"output": weights @ values, "weights": weights}

    def empty_state(self, batch: int) -> Tensor:
        width = self.key.out_features
        return torch.zeros(batch, width, width + 1)

    def next_state(self, x: Tensor, state: Tensor) -> dict[str, Tensor]:
        """S = S + φ(k) [v, 1]ᵀ, and the output is φ(q) S, divided by its last entry."""
        query, key, value = phi(self.query(x)), phi(self.key(x)), self.value(x)  # (batch, width)
        written = key[:, :, None] * F.pad(value, (0, 1), value=1.0)[:, None]  # the 1 makes a column of Σ φ(k)
        state = state + written
        read = (query[:, None] @ state)[:, 0]
        return {"output": read[:, :-1] / read[:, -1:], "written": written, "hidden": state}

    def recurrent(self, x: Tensor) -> Tensor:
        """As an RNN: one position after another, keeping nothing but the state. seqlab does this on the Memory page."""
        state, outputs = self.empty_state(len(x)).to(x), []
        for token in x.unbind(1):
            values = self.next_state(token, state)
            state = values["hidden"]
            outputs.append(values["output"])
        return torch.stack(outputs, dim=1)


seqlab.register_model("linear-attention", LinearAttention)

if __name__ == "__main__":
    layer, x = LinearAttention(width=16), torch.randn(4, 50, 16)
    gap = (layer(x)["output"] - layer.recurrent(x)).abs().max()
    print(f"The largest difference between the two forms, over 50 positions: {gap:.0e}")
