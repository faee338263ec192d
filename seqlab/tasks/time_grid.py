"""Where each row lies in time, so that a date without a row becomes a gap and the next dates are known."""

from dataclasses import dataclass

import numpy as np

from seqlab.tasks.dataset import Array

DAY = 86_400.0
MONTH = 365.2425 / 12 * DAY
MOST_SEARCHED = 100_000  # positions, for a pattern in those without a row


@dataclass(frozen=True, eq=False)
class TimeGrid:
    """Times are in seconds since 1970."""

    places: Array  # each row's position
    times: Array  # of the rows
    later: Array  # of the positions after the last row
    remark: str = ""  # if the dates are irregular


def on_grid(times: Array, ahead: int) -> TimeGrid:
    """`times` are in order. Rows stay neighbours if they are unevenly spaced, or on a calendar that skips regularly."""
    rows, last, steps = np.arange(len(times)), times[-1], np.diff(times)
    step = float(np.quantile(steps[steps > 0], 0.5, method="lower")) if steps.any() else DAY
    if step >= DAY - 3600:  # the hour does not matter, and may change with summer time
        step, times = DAY * round(step / DAY), last + DAY * np.rint((times - last) / DAY)
    months, months_a_step = _months(times), round(step / MONTH)
    by_month = step >= 30 * DAY and abs(step / MONTH - months_a_step) < 0.1 and (np.diff(months) > 0).mean() > 0.99

    def after_last(count: Array) -> Array:
        if not by_month:
            return np.asarray(last + step * count)
        month, is_end = months[-1] + months_a_step * count, _months(last + DAY) > months[-1]
        day = last % DAY + 30 * DAY if is_end else last - _start_of(months[-1])
        return np.asarray(np.minimum(_start_of(month) + day, _start_of(month + 1) - DAY + last % DAY))

    spans = np.diff(months) / months_a_step if by_month else np.diff(times) / step
    whole, later = np.rint(spans).astype(np.int64), after_last(1 + np.arange(ahead, dtype=np.int64))
    places = np.append(0, np.cumsum(np.maximum(whole, 1)))
    if len(times) < 3 or ((np.abs(spans - whole) > 0.15) | (whole == 0)).mean() > 0.05:
        return TimeGrid(rows, times, later, "The dates are not evenly spaced. Each row is still one position.")
    if places[-1] == rows[-1]:
        return TimeGrid(places, times, later)
    around = np.arange(max(-places[-1], -MOST_SEARCHED), 1 + 50 * ahead)
    has_row = np.isin(around[around <= 0], places - places[-1])
    skipped, will_skip = np.split(_always_skipped(after_last(around), has_row), [len(has_row)])
    # The pattern must account for most positions that have a row, and for most of those that have none.
    if min(skipped[~has_row].sum() / max(1, (~has_row).sum()), (~skipped)[has_row].mean()) <= 0.5:
        return TimeGrid(places, times, later)
    later = after_last(1 + np.sort(np.argsort(will_skip, kind="stable")[:ahead]))
    remark = "The dates skip regularly, as trading days do, so no date without a row is a gap."
    return TimeGrid(rows, times, later, remark if (~has_row & ~skipped).any() else "")


def _always_skipped(times: Array, has_row: Array) -> Array:
    """The times whose hour, weekday or month hardly ever has a row. `has_row` covers the first of them."""
    skipped, span = np.zeros(len(times), bool), times[len(has_row) - 1] - times[0]
    for phase, cycle in ((times % DAY, DAY), (times // DAY % 7, 7 * DAY), (_months(times) % 12, 12 * MONTH)):
        phase = phase.astype(np.int64)
        rows, chances = (np.bincount(phase[: len(has_row)], weight, phase.max() + 1) for weight in (has_row, None))
        skipped |= (rows < 0.1 * chances)[phase] & (span >= 2 * cycle)
    return skipped


def _months(times: Array) -> Array:
    return np.asarray(times).astype(np.int64).astype("datetime64[s]").astype("datetime64[M]").astype(np.int64)


def _start_of(months: Array) -> Array:
    return np.asarray(months).astype("datetime64[M]").astype("datetime64[s]").astype(np.int64)
