"""Tables that hold several series, or in which time runs across the columns, made into a row for each time."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate, chain

import numpy as np
import pandas as pd

from seqlab.data.choices import Reading, folded
from seqlab.data.dates import CLOCK, IN_FILE, YEAR, is_date, is_part_of_year, read_dates
from seqlab.data.numbers import is_number
from seqlab.data.series_layout import Layout
from seqlab.data.table import Row, Table, column_names, find_column
from seqlab.settings import quoted
from seqlab.tasks.series import FEWEST_VALUES

ALL = "all"
MOST_KEYS, MOST_TITLE_ROWS, FEWEST_IN_A_ROW = 4, 30, 20
_TIME = re.compile(r"(?<!per )\b(year|season|quarter|month|week(day)?|day|date|hour|minute|time|period|step|epoch)$")
_NUMBERED_TIME = re.compile("yr|y+|q|qtr|m+|mo|mon|mn|mnth|wk|d+|dy|doy|h+|hr|min|t|monat|mois|mes|tag|jour|dia")
_CALENDAR_WORDS = {"januar", "janvier", "enero", "gennaio", "janeiro", "januari", "winter", "djf", "weekend", "среда"}
_CALENDAR_WORDS |= {"wednesday", "wed", "mittwoch", "do", "mercredi", "miércoles", "mercoledì", "woensdag", "ср"}


def one_series(layout: Layout, reading: Reading) -> Layout:
    names = column_names(layout.header, layout.kinds)
    asked = find_column(reading.given.get("column", ""), names)
    times, labels = _times_and_labels(layout, {name: names[name] for name in names if name != asked})
    when = times.groupby(list(times), sort=False).ngroup() if len(times.columns) else pd.Series(times.index)
    # A shop's number can name a series, as each shop has most of the times. A count of sales cannot.
    most = {True: min(len(when) / 3, 2 * len(when) / when.nunique()), False: len(when) / 3}
    likely = [name for name in labels if len(cells := labels[name].unique()) <= most["".join(cells).isdecimal()]]
    # A clock change repeats a few times too, and some column may part those rows by chance.
    keys = _telling_keys(labels[likely], when) if (repeats := when.duplicated().sum()) > len(when) / 10 else []
    if labels.size and (not keys or _repeats(labels, keys, when) > repeats / 10):
        column = asked or [name for name in names if layout.kinds[names[name]] == "number"][-1]
        keys = _grouping_keys(labels.drop(columns=column, errors="ignore"), layout, names[column])
    if keys or "series" in reading.given:
        cause = f"The column {' with '.join(map(quoted, keys))} may name several series. Read one, or {ALL} as one."
        body = layout.body.only(_rows_of_one(labels, keys, when, cause, reading, joins=True))
        spent = [names.get(key) for key in keys if len(body.rows) < len(when)]
        return Layout(layout.header, body, {n: kind for n, kind in layout.kinds.items() if n not in spent})
    is_dated = not {"date", "year"}.isdisjoint(layout.kinds.values())
    if repeats > len(when) / 3 and when.max() > FEWEST_VALUES and not is_dated and not when.is_monotonic_increasing:
        cause = f"The times in {quoted(times.columns[0])} start again, and no column tells several series apart."
        reading.choose("order", IN_FILE, None, cause + " Remove rows, or give their order to keep them all.")
    return layout


def _grouping_keys(labels: pd.DataFrame, layout: Layout, column: int) -> list[str]:
    """The columns that sort the rows into a few recurring groups, unless the values run on across those groups."""
    keys: list[str] = []
    values = pd.to_numeric(pd.Series([cell.replace(",", ".") for cell in layout.body.column(column)]), "coerce")
    for name, label in labels.items():
        sizes = label[label != ""].value_counts()
        if not (2 <= len(sizes) <= len(label) / 5 and sizes.iloc[1] >= 5 and sizes.sum() > len(label) / 2):
            continue
        changes = (label != label.shift()) & (label.index > 0)
        turns, by_date = changes.sum(), len(sizes) in (7, 12) and _follows_date(label, layout)
        across, within = values.diff().abs()[changes].mean(), values.groupby(label).diff().abs().mean()
        if all(map(str.isdecimal, sizes.index)):  # whole numbers are far more often counts or flags
            is_doubtful = not by_date and (turns < len(sizes) or across > 3 * within)
        else:  # the weather changes now and then, and a temperature takes no notice
            is_doubtful = not ((by_date or 3 * len(sizes) < turns < 0.95 * len(label)) and across < 1.25 * within)
        if is_doubtful and not (keys and labels.duplicated([*keys, name]).equals(labels.duplicated(keys))):
            keys.append(str(name))
    return keys


def _follows_date(label: "pd.Series[str]", layout: Layout) -> bool:
    """Whether the weekday or the month of a row's date tells its label."""
    with suppress(ValueError):  # there are no dates, or their fault is reported when the rows are sorted
        cells = layout.body.column(min(number for number, kind in layout.kinds.items() if kind == "date"))
        days = pd.to_datetime(read_dates(cells, layout.body.lines, Reading()), unit="s")
        return any(label.groupby(part).nunique().max() == 1 for part in (days.day_of_week, days.month))
    return False


def _times_and_labels(layout: Layout, names: dict[str, int]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The columns that say when a row is from, and those that might say whose it is."""
    body, sample, rows = layout.body, layout.body.sample(), range(len(layout.body.rows))
    times, labels = {}, {}
    for name, number in names.items():
        kind, cells = layout.kinds[number], set(sample.column(number)) - {""}
        words, whole = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower(), all(map(str.isdecimal, cells))
        named_time = _TIME.search(words) if whole or kind == "text" else _TIME.fullmatch(words)
        named_time = named_time or (_NUMBERED_TIME.fullmatch(words) if whole else None)
        is_calendar = all(YEAR.fullmatch(one) or is_part_of_year(one) for one in cells)
        is_calendar |= len(cells) <= 13 and not _CALENDAR_WORDS.isdisjoint(map(str.lower, cells))
        if kind in ("date", "year", "clock") or named_time or is_calendar:
            times[name] = body.column(number)
        elif kind == "text" or (whole and (not name.isdecimal() or number == 0)):
            labels[name] = body.column(number)
    for name, number in column_names(layout.header, range(len(layout.header))).items():
        if number not in layout.kinds and any(body.part(0, 1).column(number)):
            labels[name] = body.column(number)
    for name, own in labels.items():
        if own[0] and "" in own:  # a block's name may stand in its first row only
            labels[name] = list(accumulate(own, lambda above, cell: cell or above, initial=""))[1:]
    return pd.DataFrame(times, rows, dtype=object), pd.DataFrame(labels, rows, dtype=object)


def _repeats(labels: pd.DataFrame, keys: list[str], when: "pd.Series[int]") -> int:
    return int(pd.concat([labels[keys], when], axis=1).duplicated().sum())


def _telling_keys(labels: pd.DataFrame, when: "pd.Series[int]") -> list[str]:
    """Few columns that leave each time one row in a series: the most telling first, and of equals the leftmost."""
    keys: list[str] = []
    while len(keys) < MOST_KEYS:
        left = {key: _repeats(labels, [*keys, key], when) for key in labels.columns if key not in keys}
        if not left or min(left.values()) >= 0.99 * _repeats(labels, keys, when):
            break
        keys.append(min(left, key=left.__getitem__))
    return [key for key in labels.columns if key in keys]


def _rows_of_one(
    labels: pd.DataFrame, keys: list[str], when: "pd.Series[int]", cause: str, reading: Reading, joins: bool = False
) -> list[int]:
    """A series goes by its keys, or by any other cell that only it has, such as a country's code."""
    rows: dict[str, list[int]] = {}
    for row, cells in zip(labels.index, labels[keys].to_numpy(), strict=True):
        name = " / ".join(filter(None, cells)) or next(filter(None, labels.iloc[row]), "blank") if keys else ALL
        rows.setdefault(name, []).append(row)
    count, wanted = len(rows), reading.given.get("series", ALL)
    if folded(wanted) not in map(folded, [ALL, *rows]):
        holding = labels.index[labels.isin([wanted]).any(axis=1)]
        rows |= {wanted: holding.tolist()} if len(holding) and when[holding].duplicated().mean() < 0.1 else {}
    options = {name: name for name in rows} | ({ALL: "All rows, as one series"} if joins and ALL not in rows else {})
    name = reading.choose("series", options, next(iter(rows)) if count == 1 else None, cause)
    if count > 1 and name in rows:
        reading.notes.append(f"Read {quoted(name)}, one of the table's {count:,} series.")
    return rows.get(name, list(labels.index))


def years_across(table: Table, reading: Reading) -> Layout | None:
    """A header of years or dates, above a row for each series or each month. Or one long row of numbers."""
    for top, header in enumerate(table.rows[: 1 if table.named else MOST_TITLE_ROWS]):
        if not (times := _times_in(header)):
            continue
        if find_column(column := reading.given.get("column", ""), column_names(header, range(len(header)))):
            return None
        first, last = min(times), max(times)
        body = table.only([row for row in range(top + 1, len(table.rows)) if any(table.rows[row][first:])])
        if not body.rows or all(is_date(cell) or YEAR.fullmatch(cell) for cell in body.sample().column(0)):
            continue  # time runs down this table after all, and its columns have numbers for names
        reading.notes.append(f"Time runs across the columns, from {quoted(header[first])} to {quoted(header[last])}.")
        if column not in ("", ALL):  # a row of this table is what would be a column of another
            reading.given = {"series": column} | {name: one for name, one in reading.given.items() if name != "column"}
        if all(map(is_part_of_year, body.column(0))):
            return _unrolled(body, body.column(0), times, "date")
        return _unrolled(_one_row(body, first, reading), [""], times, "date" if is_date(times[first]) else "year")
    if len(table.rows) <= 2 and sum(map(is_number, table.rows[-1])) >= FEWEST_IN_A_ROW:
        reading.notes.append("The values are in one row, which was read from left to right.")
        row = table.rows[-1]
        cells = row if is_number(row[0]) else row[1:]
        return Layout((ALL,), Table([(cell,) for cell in cells], table.lines[-1:] * len(cells)), {0: "number"})
    return None


def _times_in(header: Row) -> dict[int, str]:
    """The columns of at least three years that follow each other, or of at least eight years or dates."""
    years = {number: year[1] for number, cell in enumerate(header) if (year := YEAR.fullmatch(cell))}
    steps = set(np.diff(list(map(int, years.values()))))
    if len(years) >= 3 and (steps in ({1}, {-1}) or (len(years) >= 8 and steps <= {1, 2, 5, 10})):
        return years
    dates = {number: cell for number, cell in enumerate(header) if is_date(cell)}
    return dates if len(dates) >= 8 else {}


def _one_row(body: Table, label_columns: int, reading: Reading) -> Table:
    rows = range(len(body.rows))
    labels = pd.DataFrame({str(number): body.column(number) for number in range(label_columns)}, rows)
    keys = _telling_keys(labels, when := pd.Series(0, rows))
    if not keys or labels.duplicated(keys).any():
        labels["line"], keys = [f"line {line}" for line in body.lines], [*keys, "line"]
    return body.only(_rows_of_one(labels, keys, when, "Time runs across, so each row is a series.", reading))


def months_across(layout: Layout) -> Layout | None:
    """A row for each year with a column for each month or quarter, or a row for each day with its hours."""
    header = layout.header
    parts = {number: cell for number, cell in enumerate(header) if is_part_of_year(cell) or CLOCK.fullmatch(cell)}
    if [int(cell) for cell in header if cell.isdecimal()] == list(range(1, 13)):
        parts = {number: cell for number, cell in enumerate(header) if cell.isdecimal()}
    elif not any(header) and list(layout.kinds.values()) == ["year"] + ["number"] * 12:
        parts = {month: str(month) for month in range(1, 13)}
    headings = list(parts.values())
    if len(parts) < 4 or not re.match(r"(?i)jan|[qm]?0?1$|.*:", headings[0]):  # a tax year would be put out of order
        return None
    is_whole = is_date if ":" in headings[0] else YEAR.fullmatch
    beside = next((cells for cells in map(layout.body.column, range(min(parts))) if all(map(is_whole, cells))), None)
    return _unrolled(layout.body, beside, parts, "date") if beside else None


def _unrolled(body: Table, beside: Sequence[str], above: dict[int, str], kind: str) -> Layout:
    """A row for each cell, whose time is what stands beside it and above it."""
    times = [f"{label} {heading}".strip() for label in beside for heading in above.values()]
    rows: list[Row] = list(zip(times, chain(*zip(*map(body.column, above), strict=True)), strict=True))
    lines = [line for line in body.lines for _ in above]
    return Layout(("time", ALL), Table(rows, lines, body.separator), {0: kind, 1: "number"})
