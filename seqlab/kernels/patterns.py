"""Which keys each query sees, in one form for all kinds of attention. The queries belong to the last positions."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from seqlab.kernels.matrices import lean_kernel
from seqlab.kernels.simd import LANES


class Pattern(NamedTuple):
    """A query sees the keys up to its `last`, and those in any of its bands.

    A band is a stretch of a line in which all keys stand. `lines` and `bands` hold one entry for all examples and
    heads, or one for each. Queries are padded to whole vectors. What is compared in vectors is float32.
    """

    last: Any  # (1, queries)
    lines: Any  # (entries, 2 × bands, keys): for each band, the key at each place, and then the place of each key
    bands: Any  # (entries, 2 × bands, queries): for each band, its first place, and then its last


def _positions(asking: int, asked: int) -> Any:
    return np.arange(asked - asking, asked + -asking % LANES, dtype=np.float32).clip(max=asked - 1)[None]


@lru_cache(maxsize=16)
def dense(causal: bool, asking: int, asked: int) -> Pattern:
    positions = _positions(asking, asked)
    last = positions if causal else np.full_like(positions, asked - 1)
    return Pattern(last, np.empty((1, 0, 0), np.int32), np.empty((1, 0, 0), np.float32))


@lru_cache(maxsize=16)
def windowed(window: int, global_tokens: int, asking: int, asked: int) -> Pattern:
    positions = _positions(asking, asked)
    last = np.where(positions < global_tokens, asked - 1, min(global_tokens, asked) - 1).astype(np.float32)
    band = np.stack([positions - window, positions + window], axis=1).clip(0, asked - 1)
    return Pattern(last, np.tile(np.arange(asked, dtype=np.int32), (1, 2, 1)), band)


def hashed(rotated: Any, buckets: int, chunk: int, asking: int) -> Pattern:
    """The last `chunk` earlier keys of the query's bucket in each round, or itself if there is none.

    `rotated` is (size, T, heads, rounds, directions). A key's bucket is the largest of [rotated, -rotated].
    """
    size, asked, heads, rounds, _ = rotated.shape
    last = np.full((1, asking + -asking % LANES), -1, np.float32)
    lines = np.empty((size * heads, 2 * rounds, asked), np.int32)
    bands = np.zeros((size * heads, 2 * rounds, last.size), np.float32)
    _sort_by_bucket(rotated, chunk, asking, lines, bands, np.empty(asked, np.int32), np.empty((2, buckets), np.int32))
    return Pattern(last, lines, bands)


@lean_kernel("void(f4[:, :, :, :, :], i8, i8, i4[:, :, ::1], f4[:, :, ::1], i4[::1], i4[:, ::1])")
def _sort_by_bucket(rotated: Any, chunk: int, asking: int, lines: Any, bands: Any, bucket_of: Any, tally: Any) -> None:
    _, asked, heads, rounds, directions = rotated.shape
    starts, counts, skipped = tally[0], tally[1], asked - asking
    for entry in range(len(lines)):
        for turn in range(rounds):
            nearness = rotated[entry // heads, :, entry % heads, turn]
            for bucket in range(len(counts)):
                counts[bucket] = 0
            for key in range(asked):
                best, most = 0, nearness[key, 0]
                for bucket in range(1, len(counts)):
                    near = nearness[key, bucket] if bucket < directions else -nearness[key, bucket - directions]
                    best, most = best + (near > most) * (bucket - best), max(near, most)
                bucket_of[key], lines[entry, 2 * turn + 1, key] = best, counts[best]
                counts[best] += 1
            place = 0
            for bucket in range(len(counts)):
                starts[bucket] = place
                place += counts[bucket]
            for key in range(asked):
                earlier = lines[entry, 2 * turn + 1, key]
                place = starts[bucket_of[key]] + earlier
                lines[entry, 2 * turn, place], lines[entry, 2 * turn + 1, key] = key, place
                if key >= skipped:
                    bands[entry, 2 * turn, key - skipped] = place - min(earlier, chunk)
                    bands[entry, 2 * turn + 1, key - skipped] = place - 1
        for query in range(asking):
            alone = True
            for turn in range(rounds):
                alone &= bands[entry, 2 * turn, query] > bands[entry, 2 * turn + 1, query]
            bands[entry, 1, query] += alone
