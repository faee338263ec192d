"""Whether a series repeats, and after how many rows."""

import numpy as np

from seqlab.tasks.dataset import Array

FEWEST_PAIRS = 4  # of values, to say anything about a lag
LUCK = 4  # standard errors; so many lags are tried that fewer would often be reached by chance
HARMONICS = 6
FAMILIAR = (12, 24, 52, 168, 365)  # seasons; one that fits almost as well as the best is taken


def find_season(values: Array) -> int:
    """The shortest lag at which values are clearly more alike than at shorter ones, or 0. NaN is a gap.

    A real season does that at twice its lag too. Noise and slow drift seldom do.
    """
    times = np.flatnonzero(~np.isnan(values))
    lags = np.arange(2, (len(values) - FEWEST_PAIRS) // 2 + 1)
    if len(times) < 2 * FEWEST_PAIRS or not np.ptp(values[times]):
        return 0
    scaled = (values[times] - values[times].mean()) / values[times].std()
    level = scaled - np.polyval(np.polyfit(times, scaled, 1), times)  # without a steady trend
    if level.std() < 1e-6:
        return 0
    unlike, pairs = _unlikeness(times, level, len(values))
    totals = np.cumsum(np.nan_to_num(unlike))
    with np.errstate(all="ignore"):
        usual = totals[lags] / lags
        once, twice = 1 - unlike[lags] / usual, 1 - unlike[2 * lags] * lags / (totals[2 * lags] - totals[lags])
        # A smooth series holds fewer independent values, so chance plays a larger part.
        luck, luck_twice = (LUCK * np.sqrt(np.fmax(1, usual / unlike[1]) / pairs[cycles * lags]) for cycles in (1, 2))
    strength = np.where((once > luck.clip(max=0.7)) & (twice > (luck_twice / 2).clip(max=0.5)), once, 0)
    if not strength.any():
        return 0
    first = int(lags[np.argmax(strength >= 0.7 * strength.max())])
    # The dip of a long season is flat, so its exact length is the one whose waves fit best.
    near = np.arange(first, first * 5 // 4 + 1)
    spectrum = np.abs(np.fft.rfft(np.bincount(times, level), size := 1 << (16 * len(values)).bit_length())) ** 2
    waves = np.arange(1, min(HARMONICS, first // 2) + 1)
    fits = spectrum[np.rint(size * waves / near[:, None]).astype(int)].sum(axis=1)
    return int(near[(fits * np.where(np.isin(near, FAMILIAR), 1.05, 1)).argmax()])


def _unlikeness(times: Array, values: Array, lags: int) -> tuple[Array, Array]:
    """For each lag: one minus the correlation of the values that lie so far apart, and how many pairs there are."""
    size = 1 << (2 * lags).bit_length()
    ones, plain, squares = (np.fft.rfft(np.bincount(times, values**power), size) for power in range(3))
    pairs, products, spread = np.fft.irfft([abs(ones) ** 2, abs(plain) ** 2, (ones.conj() * squares).real])[:, :lags]
    return 1 - products / np.where((pairs > FEWEST_PAIRS - 0.5) & (spread > 1e-9), spread, np.nan), np.rint(pairs)
