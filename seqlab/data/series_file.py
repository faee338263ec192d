"""A table to a series: which column holds the values, and which the time."""

import re
from statistics import fmean

import numpy as np
import pandas as pd

from seqlab.data.choices import PREVIEW_ROWS, Reading, folded
from seqlab.data.dates import IN_FILE, YEAR, is_date, is_part_of_year, read_dates
from seqlab.data.limits import check_shape
from seqlab.data.numbers import hide_words, read_numbers
from seqlab.data.reshaping import ALL, months_across, one_series, years_across
from seqlab.data.series_layout import YEAR_NAME, Layout, counts, find_layout
from seqlab.data.table import Table, choose_column, column_names, find_column, note_skipped
from seqlab.settings import quoted
from seqlab.tasks.base import Array
from seqlab.tasks.dataset import Dataset
from seqlab.tasks.series import HORIZON, series_data
from seqlab.tasks.time_grid import DAY, on_grid
from seqlab.wording import counted, in_full

LONG_RUN = 12  # rows without a value
WITH_DATES = {"by-date": "By date"} | IN_FILE
TURNED = "The newest row came first, so the rows were turned round."
EMPTY_ROWS = {"gaps": "Count them as gaps", "skip": "Leave them out"}
_YEAR_WITHIN = r"(?<!\d)((?:1[5-9]|2[01])\d\d)(?!\d)"
_TIME_NAME = re.compile(r"(year|quarter|month|week|day|hour|date|(date)?time(stamp)?|epoch|period|step|t|index|id|row)")


def read_series(table: Table, name: str, reading: Reading) -> Dataset:
    table = hide_words(table, reading)
    layout = years_across(table, reading) or one_series(find_layout(table, reading), reading)
    layout, column, counters = _choose_values(layout, reading)
    body, names = layout.body, column_names(layout.header, layout.kinds)
    cells = body.column(names[column])
    values = read_numbers(cells, body.lines, body.separator, reading)
    order, times, labels = _in_time(layout, [names[one] for one in counters if one != column], reading)
    order, in_long_run = _without_empty_ends(order, cells, body, reading)
    places, lines, dates = np.arange(len(order)), np.array(body.lines)[order], None
    if times is not None:
        grid = on_grid(times[order], int(HORIZON.high))
        places, dates = grid.places, (grid.times[~np.isnan(values[order])], grid.later)
        reading.notes += filter(None, [grid.remark])
    elif len(layout.kinds) == 1:
        empty_above = lines - np.searchsorted(table.lines, lines)
        places = np.abs(empty_above - empty_above[0]) + places
        places //= np.gcd.reduce(places) or 1  # an empty line after every row is only spacing
    kept, places = _with_gaps(places, in_long_run, lines, reading)
    series = np.full(places[-1] + 1, np.nan)
    series[places] = values[order[kept]]
    if labels:
        reading.preview["When"] = [labels[row] for row in order[:PREVIEW_ROWS]]
    reading.preview["Value"] = ["gap" if np.isnan(one) else in_full(one, 15) for one in values[order[:PREVIEW_ROWS]]]
    span = [str(labels[row]) for row in order[[0, -1]]] if labels else []
    return series_data(series, name, column, span, reading.notes, dates)


def _without_empty_ends(order: Array, cells: list[str], body: Table, reading: Reading) -> tuple[Array, Array]:
    """The rows without any long run of empty cells at either end, and which of them lie in such a run."""
    is_empty = np.array([not cell for cell in cells])[order]
    run = np.cumsum(~is_empty)
    in_long_run = is_empty & (np.bincount(run, is_empty)[run] > LONG_RUN)
    if in_long_run.all() or folded(reading.given.get("empty_rows", "")) == "gaps":
        return order, in_long_run & ~in_long_run.all()
    first, end = in_long_run.argmin(), len(order) - in_long_run[::-1].argmin()
    note_skipped(body.only(order[:first].tolist()), "without a value at the start of", reading)
    note_skipped(body.only(order[end:].tolist()), "without a value at the end of", reading)
    return order[first:end], in_long_run[first:end]


def _with_gaps(places: Array, in_long_run: Array, lines: Array, reading: Reading) -> tuple[Array, Array]:
    """The rows to keep, and their positions. A position without a row is a gap, unless there are very many."""
    kept, absent = np.flatnonzero(~in_long_run), int(places[-1]) + 1 - len(places)
    if absent or in_long_run.any():
        holes = np.diff(places[kept], append=places[-1] + 1) - 1
        doubtful = holes.max() > max(LONG_RUN, len(kept) / 4) or absent > len(places) / 2
        longest = f"after line {lines[kept[holes.argmax()]]:,}"
        cause = f"{holes.sum():,} positions have no value, {holes.max():,} of them in a run {longest}."
        if reading.choose("empty_rows", EMPTY_ROWS, None if doubtful else "gaps", cause) == "skip":
            reading.notes.append(f"Left out {counted(int(holes.sum()), 'position')} without a value, most {longest}.")
            return kept, np.arange(len(kept))
    if absent:
        check_shape(int(places[-1]) + 1, 1)
        first = lines[np.argmax(np.diff(places) > 1)]
        reading.notes.append(f"Added {counted(absent, 'gap')} where a row is absent, first after line {first:,}.")
    return np.arange(len(places)), places


def _choose_values(layout: Layout, reading: Reading) -> tuple[Layout, str, list[str]]:
    """The layout to read, its column of values, and its columns that count rows or time."""
    body, names = layout.body, column_names(layout.header, layout.kinds)
    numeric = {name: number for name, number in names.items() if layout.kinds[number] == "number"}
    times = [name for name in numeric if _TIME_NAME.fullmatch(folded(name).partition("(")[0])]
    counters = [name for name in names if layout.kinds[names[name]] == "year"] + times
    counters += [name for name in numeric if counts(body, numeric[name], in_ones=not name.isdecimal())]
    others = [name for name in numeric if name not in times]
    likely = [name for name in others if name not in counters] or others or times
    # A column of text that is asked for by name is read, so that the message shows its first bad cell.
    asked = find_column(reading.given.get("column", ""), names)
    offered = numeric | ({asked: names[asked]} if asked else {})
    guess = likely[0] if len(likely) == 1 else None
    cause = "Several columns hold numbers."
    if guess and len(layout.header or names) > 1 and guess in times:
        guess, cause = None, f"Only the column {quoted(guess)} holds plain numbers, and it seems to be the time."
    if unrolled := months_across(layout):
        offered, guess = {ALL: max(layout.kinds) + 1} | offered, ALL if any(layout.header) else None
        cause += f" If time runs across the columns, month by month, choose {ALL}."
    elif sum(map(is_part_of_year, numeric)) >= 4:
        cause = "Time runs across the columns. Take one month, or put each value in a row of its own beside its date."
    column = choose_column(reading, "column", body, offered, guess, cause)
    if unrolled and column == ALL:
        reading.notes.append("Time runs across the columns, so each dated row was read from left to right.")
        return unrolled, column, []
    if len(numeric) > 1 and "column" not in reading.given and column != ALL:
        reading.notes.append(f"Read the column {quoted(column)}; the other numbers count rows or time.")
    return layout, column, counters


def _in_time(layout: Layout, counters: list[int], reading: Reading) -> tuple[Array, Array | None, list[str]]:
    """The order of the rows, oldest first. Then each row's time, in seconds and as written, as far as it is known."""
    body, rows = layout.body, np.arange(len(layout.body.rows))
    written, dates = _dates(layout, reading)
    if dates and folded(reading.given.get("order", "")) not in IN_FILE:
        times = read_dates(dates, body.lines, reading)
        return _by_date(times, written, reading), times, written
    guess = ""
    for number in [] if dates else [*counters, *(one for one in layout.kinds if layout.kinds[one] == "text")]:
        cells, is_days = body.column(number), folded("".join(layout.header[number : number + 1])) == "date"
        numbers = cells if number in counters else pd.Series(cells).str.extract(_YEAR_WITHIN, expand=False)
        times = np.asarray(pd.to_numeric(numbers, errors="coerce"), np.float64)
        if times[0] != times[-1] and (np.diff(times) * (times[-1] - times[0]) >= 0).all():
            # Unix time in seconds or milliseconds, or a spreadsheet's count of days
            for seconds in (times, times / 1000, np.rint((times - 25_569) * DAY * is_days)):
                if seconds.min() > 6e8 and seconds.max() < 4e9 and "order" not in reading.given:
                    return _by_date(seconds, cells, reading), seconds, cells
            guess, written = "oldest-first" if times[0] < times[-1] else "newest-first", cells
            break
    if not (dates or guess) and "order" not in reading.given:
        reading.notes.append("No dates were found, so the first row is taken as the oldest.")
    if reading.choose("order", WITH_DATES if dates else IN_FILE, guess or "oldest-first") == "newest-first":
        reading.notes.append(TURNED)
        rows = rows[::-1]
    return rows, None, written


def _by_date(times: Array, cells: list[str], reading: Reading) -> Array:
    backwards = (np.diff(times) < 0).sum() > (np.diff(times) > 0).sum()
    rows = np.arange(len(times))[:: -1 if backwards else 1]
    order = rows[np.argsort(times[rows], kind="stable")]
    if not np.array_equal(order, rows):
        reading.notes.append("The rows were not in order, so they were sorted by date.")
    elif backwards:
        reading.notes.append(TURNED)
    repeats, cause = order[1:][np.diff(times[order]) == 0], ""
    if len(repeats):  # as they do when the clocks go back
        cause = f"The date repeats in {counted(len(repeats), 'row')}, first at {quoted(cells[repeats[0]])}."
        reading.notes.append(cause + " Each row is one position.")
    advice = " No column tells several series apart, so add up or remove those rows, or keep them all."
    reading.choose("order", WITH_DATES, None if len(repeats) > len(times) / 10 else "by-date", cause + advice)
    return order


def _dates(layout: Layout, reading: Reading) -> tuple[list[str], list[str]]:
    """Each row's time as written, and as a date if it is one. It may be spread over columns such as Year and Month."""
    body, kinds, unused = layout.body, layout.kinds, column_names(layout.header, layout.kinds)
    if len(dated := [name for name in unused if kinds[unused[name]] == "date"]) > 1:
        reading.notes.append(f"The dates come from column {quoted(dated[0])}.")

    def part(names: str, kind: str = "") -> list[str]:
        found = [name for name in unused if kinds[unused[name]] == kind or re.fullmatch(names, folded(name))]
        return body.column(unused.pop(found[0])) if found else []

    dates = whole = part("", "date")
    years = [] if dates else part(YEAR_NAME, "year")
    months = part("month|mo|mon|mm|monat|mois|mes") or [f"Q{one[-1:]}" for one in part("quarter|qtr")] if years else []
    while years and not months and (words := part("", "text")):
        months = words if is_part_of_year(words[0]) else []
    if months:
        parts = ([cell.zfill(2) for cell in one] for one in (years, months, part("day|dy|dd|tag")) if one)
        whole = list(map("-".join, zip(*parts, strict=True)))
    if whole and ":" not in whole[0] and ("clock" in kinds.values() or len(set(whole)) < len(whole)):
        clocks = part("", "clock") or part("hour|hr|hh|time|uhrzeit")
        if clocks and clocks[0].isdecimal():
            minutes = part("minute|min|mn|mm") or ["0"] * len(clocks)
            clocks = [f"{hour[:2]:0>2}:{hour[2:] or minute:0>2}" for hour, minute in zip(clocks, minutes, strict=True)]
        whole = [f"{day} {clock}" for day, clock in zip(whole, clocks, strict=True)] if clocks else whole
    fits = whole is not dates and len(set(whole)) > 0.99 * len(whole) and fmean(map(is_date, whole[:65])) >= 0.8
    if fits and years == sorted(years) and years[:1] != years[-1:]:  # a tax year has March after April
        fits = "order" in reading.given or all(np.diff(read_dates(whole[:400], body.lines, reading)) >= 0)
    if fits or dates:
        whole = whole if fits or "clock" in kinds.values() else dates
        return whole, whole
    found = [f"{year[1]}-01" for year in map(YEAR.fullmatch, years) if year]
    within_years = len(set(years)) < 0.9 * len(years) and years in (sorted(years), sorted(years, reverse=True))
    return years, found if len(found) == len(years) and not within_years else []
