"""Reformer's attention (Kitaev et al., 2020): hash similar vectors into one bucket, and attend within the bucket.

Left out: reversible layers, chunked feed-forward blocks and axial positions. Three things differ. The scores are
√heads times the reference implementation's. The random rotations are fixed, where the paper redraws them. And a
token sees at most the last `chunk` tokens of its bucket. In the paper it sees as far as the start of the chunk before
its own, and where that lies depends on how later tokens were hashed; this rule keeps the model strictly causal.
"""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from seqlab.models.attention import Attention, gaps_between
from seqlab.models.base import AttentionTrace, Cache, Shape
from seqlab.models.positions import alibi_slopes
from seqlab.models.transformer import Backbone, Design
from seqlab.wording import counted

LAST_RESORT = -1e4  # a token's score for itself: with shared queries and keys it would otherwise always win


class HashedAttention(Attention):
    rotations: Tensor

    def __init__(self, width: int, design: Design, buckets: int, chunk: int, rounds: int) -> None:
        super().__init__(width, design.heads, causal=True, positions=design.positions, scaling=design.scaling)
        self.key = nn.Identity()  # keys are the queries, scaled to the length √width
        self.buckets, self.chunk = buckets, chunk
        # From their own generator, so that the same weights can be tried with other buckets and rounds.
        shape, generator = (rounds, width // design.heads, (buckets + 1) // 2), torch.Generator().manual_seed(0)
        self.register_buffer("rotations", torch.randn(shape, generator=generator), persistent=False)

    def hash(self, keys: Tensor) -> Tensor:
        """(size, heads, rounds, T): argmax [x R, -x R], the random direction that each key lies nearest to."""
        rotated = keys.detach()[:, :, None] @ self.rotations
        return torch.cat([rotated, -rotated], dim=-1)[..., : self.buckets].argmax(dim=-1)

    def trace(
        self, x: Tensor, name: str, source: Tensor | None = None, *, first: int = 0
    ) -> tuple[Tensor, AttentionTrace]:
        output, trace = super().trace(x, name)
        return output, replace(trace, buckets=self.hash(trace.keys))

    def forward(self, x: Tensor, start: int = 0, source: Tensor | None = None, cache: Cache | None = None) -> Tensor:
        cache = cache or Cache()
        queries = self._queries(x, cache.seen)
        keys, values = cache.extend(self, *self._keys_and_values(x, cache.seen))
        if not cache.seen:
            return self._join(self._mix(queries, keys, values)[:, :, start:])
        gaps = gaps_between(queries, keys, first=cache.seen)  # a few new tokens: not worth sorting all the old ones
        mask = self._mask(gaps, self._allowed(gaps, keys), keys).reshape(*queries.shape[:3], -1)
        return self._join(F.scaled_dot_product_attention(queries, keys, values, mask, scale=self.scale)[:, :, start:])

    def describe_mask(self) -> str:
        return (
            f"Each of {counted(len(self.rotations), 'round')} hashes the keys into "
            f"{counted(self.buckets, 'bucket')} by their direction. A token sees the last "
            f"{counted(self.chunk, 'earlier token')} of its bucket in any round, and itself only if there is none."
        )

    def _keys_and_values(self, x: Tensor, first: int = 0) -> tuple[Tensor, Tensor]:
        keys = F.normalize(self._queries(x, first), dim=-1) * self.query.out_features**0.5
        return keys, self._split(self.value(x))

    def _allowed(self, gaps: Tensor, keys: Tensor) -> Tensor:
        """The pattern as a full matrix, for the last positions. Training does not build it."""
        buckets = self.hash(keys)
        same = buckets[..., -len(gaps) :, None] == buckets[..., None, :]  # (size, heads, rounds, Q, K)
        earlier = same & (gaps > 0)
        recent = earlier & (earlier.flip(-1).cumsum(-1, dtype=torch.int32).flip(-1) <= self.chunk)
        found = recent.any(dim=2)
        return found | ((gaps == 0) & ~found.any(dim=-1, keepdim=True))

    def _mix(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """Sort by bucket, cut into chunks, and let each chunk look at itself and the one before."""
        length = keys.shape[2]
        chunk, buckets = min(self.chunk, length), self.hash(keys)
        order = buckets.argsort(dim=-1, stable=True)  # (size, heads, rounds, T): place in line -> position
        places = order.argsort(dim=-1)
        # Spaced so that two tokens share a bucket and are close in line just when their tickets are close.
        tickets = places + buckets * (chunk + 1)

        line = torch.arange(-chunk, length + -length % chunk, device=keys.device)
        asking, asked = line[chunk:].view(-1, chunk), line.unfold(0, 2 * chunk, chunk)  # places, by chunk
        in_line = ((asked >= 0) & (asked < length))[:, None]
        asking, asked = (order[..., part.clamp(0, length - 1)] for part in (asking, asked))  # positions

        def take(x: Tensor, positions: Tensor) -> Tensor:
            """(size, heads, T, d) -> (size, heads, rounds, chunks, n, d)."""
            starts = length * torch.arange(x.shape[0] * x.shape[1], device=x.device).view(*x.shape[:2], 1, 1, 1)
            return x.flatten(0, 2).index_select(0, (starts + positions).flatten()).view(*positions.shape, -1)

        scores = take(queries * self.scale, asking) @ take(keys, asked).transpose(-1, -2)  # (..., chunk, 2 chunk)
        gaps = asking[..., :, None].int() - asked[..., None, :].int()
        if self.positions == "alibi":
            scores = scores - alibi_slopes(self.heads, keys).view(-1, 1, 1, 1, 1) * gaps

        # A key that several rounds find must count once: only the first of them keeps it.
        allowed = in_line.expand(scores.shape).clone()
        for number, ticket in enumerate(tickets.int().unbind(2)):
            apart = take(ticket[..., None], asking[:, :, number:]) - take(ticket[..., None], asked[:, :, number:]).mT
            found = (apart > 0) & (apart <= chunk)
            allowed[:, :, number] &= found[:, :, 0]
            allowed[:, :, number + 1 :] &= ~found[:, :, 1:]
        scores = torch.where(allowed, scores, torch.where(gaps == 0, LAST_RESORT, -torch.inf).to(scores.dtype))

        # One softmax over the keys of all rounds: each round's result counts by its share of the total.
        weights = scores.softmax(dim=-1)
        mixed, totals = (weights @ take(values, asked)).flatten(3, 4), scores.logsumexp(dim=-1).flatten(3)
        shares = totals.gather(3, places).softmax(dim=2)
        return (mixed.gather(3, places[..., None].expand(*places.shape, mixed.shape[-1])) * shares[..., None]).sum(
            dim=2
        )


def reformer(shape: Shape, buckets: int, chunk: int, rounds: int, **switches: Any) -> Backbone:
    design = Design(**switches)
    return Backbone(shape, design, [lambda: HashedAttention(shape.width, design, buckets, chunk, rounds)])
