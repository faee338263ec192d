"""Longformer's attention (Beltagy et al., 2020): a sliding window, plus a few tokens that see and are seen by all.

Left out: dilated windows, windows that widen with depth, and separate projections for the global tokens.
The global tokens are always the first ones; the paper chooses them for each task.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from seqlab.models.attention import Attention
from seqlab.models.base import Shape
from seqlab.models.transformer import Backbone, Design
from seqlab.wording import counted


class WindowAttention(Attention):
    def __init__(self, width: int, design: Design, window: int, global_tokens: int) -> None:
        super().__init__(width, design.heads, positions=design.positions, scaling=design.scaling)
        self.window, self.global_tokens = window, global_tokens

    def describe_mask(self) -> str:
        window = f"A token sees {counted(self.window, 'position')} to each side."
        if not self.global_tokens:
            return f"{window} There are no global tokens."
        return f"{window} Global tokens, here the first {self.global_tokens}, see and are seen by all."

    def _allowed(self, gaps: Tensor, keys: Tensor) -> Tensor:
        """The pattern as a full matrix, which only `trace` builds."""
        is_global = torch.arange(len(gaps), device=gaps.device) < self.global_tokens
        return (gaps.abs() <= self.window) | is_global | is_global[:, None]

    def _mix(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """Cut the sequence into blocks of one window. A block needs only its two neighbours and the global tokens."""
        length, start = keys.shape[2], keys.shape[2] - queries.shape[2]
        side, shared = min(self.window, length), min(self.global_tokens, length)
        blocks = -(-queries.shape[2] // side)
        asking = torch.arange(start, start + blocks * side, device=keys.device).view(blocks, side, 1)
        near = asking[:, :1] + torch.arange(-side, 2 * side, device=keys.device)  # (blocks, 1, 3 side)
        first = torch.arange(shared, device=keys.device).expand(blocks, 1, shared)
        in_window = ((asking - near).abs() <= side) & (near >= shared) & (near < length)  # globals count once
        allowed = torch.cat([in_window, torch.ones_like(asking - first, dtype=torch.bool)], dim=-1)
        asked = torch.cat([near, first], dim=-1)

        def in_blocks(x: Tensor) -> Tensor:
            """(size, heads, T, d) -> (size, heads × blocks, 3 side + shared, d)."""
            return x.index_select(2, asked.flatten().clamp(0, length - 1)).view(
                len(x), -1, asked.shape[-1], x.shape[-1]
            )

        padded = F.pad(queries, (0, 0, 0, blocks * side - queries.shape[2]))
        mask = self._mask(asking - asked, allowed, keys).expand(1, self.heads, *allowed.shape).flatten(1, 2)
        mixed = F.scaled_dot_product_attention(
            padded.reshape(len(keys), -1, side, keys.shape[-1]),
            in_blocks(keys),
            in_blocks(values),
            mask,
            scale=self.scale,
        )
        mixed = mixed.reshape(padded.shape)[:, :, : queries.shape[2]]
        if start >= shared:
            return mixed

        everywhere = torch.arange(length, device=keys.device)
        gaps = everywhere[start:shared, None] - everywhere
        mask = self._mask(gaps, torch.ones_like(gaps, dtype=torch.bool), keys)
        globally = F.scaled_dot_product_attention(queries[:, :, : len(gaps)], keys, values, mask, scale=self.scale)
        return torch.cat([globally, mixed[:, :, len(gaps) :]], dim=2)


def longformer(shape: Shape, window: int, global_tokens: int, **switches: Any) -> Backbone:
    design = Design(**switches)
    return Backbone(shape, design, [lambda: WindowAttention(shape.width, design, window, global_tokens)])
