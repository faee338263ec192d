"""Full, windowed and hashed attention as links of a chain, around the one attention kernel."""

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
import torch

from seqlab.kernels import patterns
from seqlab.kernels.attention import attend
from seqlab.kernels.chain import Back, Link
from seqlab.kernels.linear import linear, linear_link
from seqlab.kernels.norms import normalise
from seqlab.models.longformer import WindowAttention
from seqlab.models.positions import alibi_slopes, angles
from seqlab.models.reformer import HashedAttention


@dataclass
class Source:
    """What cross-attention looks at, and the gradient that each such layer adds to."""

    vectors: Any = None
    gradient: Any = 0


def attention_links(mixer: Any, start: int, source: Source | None = None) -> list[Link]:
    layers = (mixer.query, mixer.value) if isinstance(mixer, HashedAttention) else (mixer.query, mixer.value, mixer.key)
    weights = [weight for layer in layers for weight in (layer.weight, layer.bias)]
    return [(partial(_attention, mixer, start, source), weights), linear_link(mixer.output)]


def mix(mixer: Any, queries: Any, keys: Any, values: Any) -> tuple[Any, Back]:
    """Each is (size, heads, T, d)."""
    asking, asked = queries.shape[2], keys.shape[2]
    if isinstance(mixer, HashedAttention):
        rounds, d, directions = mixer.rotations.shape
        weight = np.ascontiguousarray(mixer.rotations.numpy().swapaxes(1, 2)).reshape(-1, d)
        rotated = linear(keys.swapaxes(1, 2), weight, np.zeros(len(weight), np.float32))[0]
        pattern = patterns.hashed(
            rotated.reshape(*rotated.shape[:3], rounds, directions), mixer.buckets, mixer.chunk, asking
        )
    elif isinstance(mixer, WindowAttention):
        pattern = patterns.windowed(mixer.window, mixer.global_tokens, asking, asked)
    else:
        pattern = patterns.dense(mixer.causal, asking, asked)
    return attend(pattern, _slopes(mixer.heads, mixer.positions), mixer.scale, queries, keys, values)


def _attention(mixer: Any, start: int, source: Source | None, x: Any, *weights: Any) -> tuple[Any, Back]:
    """From x, (size, T, width), to the joined heads from `start` on.

    `weights` are W and b of the query, the value and the key. Without the last, keys are the queries, rescaled.
    """
    assert not mixer.silenced, "Heads are silenced on torch's layers."
    shared, looked_at = len(weights) == 4, source.vectors if source else x

    def split(vectors: Any) -> Any:
        return vectors.reshape(len(x), vectors.shape[1], mixer.heads, -1)

    def join(vectors: Any) -> Any:
        return vectors.reshape(len(x), vectors.shape[1], -1)

    def project(given: Any, first: int, turns: bool, *own: Any) -> tuple[Any, Back]:
        projected, inner_back = linear(given[:, first:], *own)
        if turns and mixer.positions == "rotary":
            turn = _turns(first, *split(projected).shape[1:])
            return _turned(split(projected), turn), lambda d: inner_back(join(_turned(d, turn.conj())))
        return split(projected), lambda d: inner_back(join(d))

    queries, query_back = project(x, 0 if shared else start, True, *weights[:2])
    values, value_back = project(looked_at, 0, False, *weights[2:4])
    if shared:
        keys, norm_back = normalise(1e-24, queries, np.full(queries.shape[3], mixer.heads**0.5))  # length √width
        queries, key_back = queries[:, start:], lambda d: norm_back(d)[:1]
    else:
        keys, key_back = project(looked_at, 0, True, *weights[4:])
    mixed, mix_back = mix(mixer, *(part.swapaxes(1, 2) for part in (queries, keys, values)))

    def back(d_joined: Any) -> tuple[Any, ...]:
        d_queries, d_keys, d_values = (part.swapaxes(1, 2) for part in mix_back(split(d_joined).swapaxes(1, 2)))
        d_x, *d_value = value_back(d_values)
        by_key, *d_key = key_back(d_keys)
        if shared:
            by_key[:, start:] += d_queries
            by_query, *d_query = query_back(by_key)
            d_x += by_query
        elif source:
            source.gradient += d_x + by_key
            d_x, *d_query = query_back(d_queries)
        else:
            by_query, *d_query = query_back(d_queries)
            d_x[:, start:] += by_query
            d_x += by_key
        return d_x, *d_query, *d_value, *d_key

    return join(mixed.swapaxes(1, 2)), back


def _turned(vectors: Any, turn: Any) -> Any:
    """Rotary positions, in place: a pair of units is a complex number."""
    pairs = vectors[..., : 2 * turn.shape[-1]].view(np.complex64)
    pairs *= turn
    return vectors


@lru_cache(maxsize=8)
def _turns(first: int, length: int, heads: int, d: int) -> Any:
    turned = angles(first, length, d // 2 * 2, torch.empty(0))
    return torch.complex(turned.cos(), turned.sin())[:, None].repeat(1, heads, 1).numpy()


@lru_cache(maxsize=16)
def _slopes(heads: int, positions: str) -> Any:
    return (alibi_slopes(heads, torch.empty(0)) * (positions == "alibi")).numpy()
