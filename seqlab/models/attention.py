"""Multi-head attention: softmax(Q Kᵀ / √d) V. `Attention.trace` is that equation; the rest makes it fast."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from seqlab.models.base import AttentionTrace, Cache, Mixer
from seqlab.models.positions import alibi_slopes, rotate


class Attention(Mixer):
    """Each position of `x` asks. It looks at `x` itself, or in cross-attention at another sequence, the `source`.

    If causal, it looks only at itself and the positions before it.
    """

    def __init__(
        self,
        width: int,
        heads: int,
        *,
        causal: bool = False,
        cross: bool = False,
        positions: str = "none",
        scaling: bool = True,
    ) -> None:
        super().__init__()
        self.heads, self.causal, self.cross, self.positions = heads, causal, cross, positions
        self.scale = (width // heads) ** -0.5 if scaling else 1.0  # 1 / √d
        self.silenced: set[int] = set()  # heads whose output is replaced by zeros
        self.query = nn.Linear(width, width)
        self.key: nn.Module = nn.Linear(width, width)
        self.value = nn.Linear(width, width)
        self.output = nn.Linear(width, width)

    def trace(
        self, x: Tensor, name: str, source: Tensor | None = None, *, first: int = 0
    ) -> tuple[Tensor, AttentionTrace]:
        queries = self._queries(x)  # (size, heads, Q, d)
        keys, values = self._keys_and_values(x if source is None else source)  # (size, heads, K, d)
        gaps = gaps_between(queries, keys)  # (Q, K)
        allowed, bias = self._allowed(gaps, keys), self._bias(gaps, x)

        scores = queries @ keys.transpose(-1, -2) * self.scale  # Q Kᵀ / √d
        if bias is not None:
            scores = scores + bias
        scores = scores.masked_fill(~allowed, -torch.inf)  # e^-∞ = 0: a hidden key gets no weight
        weights = scores.softmax(dim=-1)  # (size, heads, Q, K); each row adds up to 1
        output = self._join(weights @ values)

        asking = range(first, first + x.shape[1])
        asked = asking if source is None else range(source.shape[1])
        return output, AttentionTrace(
            name, self, asking, asked, queries, keys, values, self.scale, bias, allowed, weights
        )

    def _queries(self, x: Tensor, first: int = 0) -> Tensor:
        return self._turn(self._split(self.query(x)), first)

    def _keys_and_values(self, x: Tensor, first: int = 0) -> tuple[Tensor, Tensor]:
        return self._turn(self._split(self.key(x)), first), self._split(self.value(x))

    def _split(self, x: Tensor) -> Tensor:
        """(size, T, width) -> (size, heads, T, d)."""
        return x.unflatten(-1, (self.heads, -1)).transpose(1, 2)

    def _join(self, mixed: Tensor) -> Tensor:
        """(size, heads, T, d) -> (size, T, width)."""
        if self.silenced:
            switched_on = mixed.new_tensor([head not in self.silenced for head in range(self.heads)])
            mixed = mixed * switched_on[:, None, None]
        return self.output(mixed.transpose(1, 2).flatten(2))

    def _turn(self, vectors: Tensor, first: int) -> Tensor:
        """With rotary positions. `first` is the position of the first vector."""
        return rotate(vectors, first) if self.positions == "rotary" else vectors

    def _bias(self, gaps: Tensor, like: Tensor) -> Tensor | None:
        """(heads, *gaps.shape), with ALiBi."""
        if self.positions != "alibi":
            return None
        return -alibi_slopes(self.heads, like).view(-1, *[1] * gaps.dim()) * gaps.abs()

    def _allowed(self, gaps: Tensor, keys: Tensor) -> Tensor:
        return gaps >= 0 if self.causal else torch.ones_like(gaps, dtype=torch.bool)

    def describe_mask(self) -> str:
        if self.cross:
            return "Cross-attention has no mask: each position of the decoder sees all that the encoder read."
        if self.causal:
            return "The causal mask lets a token see itself and the tokens before it."
        return "There is no mask: each token sees all the others, in both directions."

    def carried_numbers(self, length: int, width: int) -> int:
        return 2 * length * width  # a key and a value for each position

    # From here on, the fast way.

    def forward(self, x: Tensor, start: int = 0, source: Tensor | None = None, cache: Cache | None = None) -> Tensor:
        """For the positions from `start` on. With a cache, `x` continues what that has seen."""
        cache = cache or Cache()
        if source is None:
            keys, values = cache.extend(self, *self._keys_and_values(x, cache.seen))
        elif self in cache.layers:  # the source does not grow
            keys, values = cache.layers[self]
        else:
            keys, values = cache.extend(self, *self._keys_and_values(source))
        queries = self._queries(x[:, start:], cache.seen + start)
        return self._join(self._mix(queries, keys, values))

    def _mix(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """torch's fused attention, for queries that belong to the last positions."""
        asking, asked = queries.shape[2], keys.shape[2]
        hides_some = self.causal and asking > 1
        if self.positions != "alibi" and (not hides_some or asking == asked):
            return F.scaled_dot_product_attention(queries, keys, values, is_causal=hides_some, scale=self.scale)
        gaps = gaps_between(queries, keys, first=asked - asking)
        mask = self._mask(gaps, self._allowed(gaps, keys), keys)
        return F.scaled_dot_product_attention(queries, keys, values, mask, scale=self.scale)

    def _mask(self, gaps: Tensor, allowed: Tensor, like: Tensor) -> Tensor:
        """The bias and the allowed keys in one tensor, as fused attention takes them."""
        bias = self._bias(gaps, like)
        return allowed if bias is None else bias.masked_fill(~allowed, -torch.inf)[None]


def gaps_between(queries: Tensor, keys: Tensor, first: int = 0) -> Tensor:
    """(Q, K): how far back each key lies from each query. `first` is the position of the first query."""
    asking = torch.arange(first, first + queries.shape[2], device=keys.device)
    return asking[:, None] - torch.arange(keys.shape[2], device=keys.device)
