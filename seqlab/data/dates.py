"""Cells to instants. The order of day, month and year is decided once for a whole column."""

import re
from calendar import monthrange
from datetime import date, timedelta
from functools import partial
from itertools import takewhile

import numpy as np
import pandas as pd
from dateutil.parser import parserinfo  # type: ignore[import-untyped, unused-ignore]

from seqlab.data.choices import Choice, Reading
from seqlab.settings import quoted
from seqlab.tasks.base import Array
from seqlab.tasks.time_grid import DAY

ORDERS = {"day-first": "Day, month, year", "month-first": "Month, day, year", "year-first": "Year, month, day"}
IN_FILE = {"oldest-first": "Oldest first, as in the file", "newest-first": "Newest first: turn them round"}

_FIELDS = {"day-first": ("dmy", "my"), "month-first": ("mdy", "my"), "year-first": ("ymd", "ym")}
_ISO = re.compile(r"\d{4}-\d\d(-\d\d([T ].+)?)?")
CLOCK = re.compile(
    r"(?<![\d:])(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?\s*(?:z|utc|gmt)?(?:([-+]\d\d):?(\d\d)?)?$",
    re.IGNORECASE,
)
YEAR = re.compile(r"[A-Za-z]{0,2}((?:1[5-9]|2[01])\d\d)(?:\.0+| \[.*\])?")  # also Y1961 and 1961 [YR1961]
PACKED = re.compile(r"((?:1[6-9]|20)\d\d)\.?(0[1-9]|1[0-2])(?:([0-3]\d)(?:[T :]?(\d\d)[:.]?(\d\d)?[:.]?(\d\d)?Z?)?)?")
_WEEK = re.compile(r"([12]\d{3})-?[Ww]([0-5]?\d)(?:-([1-7]))?")
DOTTED_CLOCK = re.compile(r"(?<![\w.])([01]?\d|2[0-4])\.([0-5]\d)(?:\.([0-5]\d))?$")
_TOKEN = re.compile(r"q[1-4]|(\d+)(?:st|nd|rd|th)?|[^\W\d]+")
_FILLERS = ("t", "m", "of", "at", *"年月日년월일")
_WORDS = parserinfo()


def is_date(cell: str) -> bool:
    return len(cell) < 60 and any(map(partial(_day, _tokens(_split(cell)[0])), ORDERS))


def is_part_of_year(cell: str) -> bool:
    """Such as Jan or Q1."""
    return not cell.isdecimal() and is_date(f"2000 {cell}") and not is_date(cell)


def time_form(cell: str) -> str:
    """Day, month, quarter or year, or '' for what is no time. 30 February has the form of a day too."""
    if not is_date(cell) and not is_date(re.sub(r"\d", "1", cell)):
        return "year" if YEAR.fullmatch(cell.rstrip("*#(epr) ")) else ""
    return "day" if len(_tokens(_split(cell)[0])) == 3 else "quarter" if "q" in cell.lower() else "month"


def _split(cell: str) -> tuple[str, float, int]:
    """The date, the seconds from its midnight, and the seconds by which its zone is ahead of UTC."""
    if packed := PACKED.fullmatch(cell):  # 20210318, 202103 or 2021.03
        cell = "-".join(filter(None, packed.groups()[:3])) + " {}:{}:{}".format(*packed.groups("00")[3:])
    elif week := _WEEK.fullmatch(cell):  # 2020-W05, or 2020-W05-3 for its Wednesday
        cell = str(date.fromisocalendar(int(week[1]), 1, int(week[3] or 1)) + timedelta(weeks=int(week[2]) - 1))
    elif " " in cell and "." in cell[-3:] and (dotted := DOTTED_CLOCK.search(cell)):
        cell = cell[: dotted.start()] + ":".join(dotted.groups("00"))
    if not (clock := CLOCK.search(cell) if ":" in cell else None):
        return cell, 0.0, 0
    hour, minute, second, half, zone, zone_minutes = clock.groups("")
    hours = int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)
    offset = (3600 * int(zone[1:] or 0) + 60 * int(zone_minutes or 0)) * (-1 if zone[:1] == "-" else 1)
    return cell[: clock.start()], 3600 * hours + 60 * int(minute) + float(second.replace(",", ".") or 0), offset


def _tokens(text: str) -> list[str]:
    tokens = [found[1] or found[0] for found in _TOKEN.finditer(text.lower())]
    return [one for one in tokens if one not in _FILLERS and _WORDS.weekday(one) is None]


def _day(tokens: list[str], order: str) -> tuple[int, int, int] | None:
    """Year, month and day, if the tokens are a date in this order. A short year stays below 100."""
    if len(tokens) not in (2, 3) or max(map(len, tokens)) > 9:
        return None
    fields = dict(zip(_FIELDS[order][3 - len(tokens)], tokens, strict=True))
    year, month, day = fields["y"], fields["m"], fields.get("d", "1")
    if not (year.isdecimal() and len(year) in (2, 4) and day.isdecimal() and len(day) <= 2):
        return None
    if month.isdecimal():
        number = int(month) if len(month) <= 2 and (len(tokens) == 3 or len(year) == 4) else 0
    else:
        number = 3 * int(month[1]) - 2 if re.fullmatch("q[1-4]", month) else _WORDS.month(month) or 0
    is_real = 1 <= number <= 12 and year != "0000" and 1 <= int(day) <= monthrange(int(year), number)[1]
    return (int(year), number, int(day)) if is_real else None


def read_dates(cells: list[str], lines: list[int], reading: Reading) -> Array:
    """Seconds since 1970, on the clock of the newest row."""
    if all(map(_ISO.fullmatch, cells)):
        iso = pd.to_datetime(pd.Series(cells, dtype=object), format="ISO8601", utc=True, errors="coerce")
        if not iso.isna().any():
            times = iso.dt.tz_localize(None).to_numpy("datetime64[us]").astype(np.int64) / 1e6
            return np.asarray(times + _split(cells[times.argmax()])[2])
    numbers: dict[str, int] = {}  # each day is parsed once, however many rows it has
    which, seconds = np.zeros(len(cells), np.int64), np.zeros(len(cells))
    for index, cell in enumerate(cells):
        day, clock, offset = _split(cell)
        which[index], seconds[index] = numbers.setdefault(day, len(numbers)), clock - offset
    readings, furthest = {}, 0
    for order in ORDERS:
        # A spreadsheet may have turned some of the dates into ISO, and left the others as text.
        parsed = (_day(_tokens(text), "year-first" if text[:4].isdecimal() else order) for text in numbers)
        days = list(takewhile(bool, parsed))
        furthest = max(furthest, len(days))
        if len(days) == len(numbers):
            readings[order] = _day_numbers(np.array(days))[which] * DAY + seconds
    if not readings:
        index = int(np.argmax(which == furthest))
        found = f"{quoted(cells[index])} is not a date like the others" if cells[index] else "the date is empty"
        cause = f"On line {lines[index]:,}, {found}. Correct it, or give the order of the rows, to ignore the dates."
        raise reading.question(Choice("order", IN_FILE), cause)
    times = _likeliest(readings, cells, reading)
    return times + _split(cells[times.argmax()])[2]


def _day_numbers(days: Array) -> Array:
    years = days[:, 0]
    if years.max() < 100:  # 99 then 00 is one year on, not 99 back
        years = np.unwrap(years, period=100).astype(np.int64)
        years += 100 * ((2049 - years.max()) // 100)
    months = (12 * (years - 1970) + days[:, 1] - 1).astype("datetime64[M]")
    return np.asarray(months.astype("datetime64[D]").astype(np.int64) + days[:, 2] - 1)


def _likeliest(readings: dict[str, Array], cells: list[str], reading: Reading) -> Array:
    """Of several valid readings, one that keeps the rows in order, and of those the most evenly spaced."""
    first = next(iter(readings.values()))
    if len(first) < 2 or all(np.array_equal(first, other) for other in readings.values()):
        return first
    steps = {order: np.diff(times) for order, times in readings.items()}
    ordered = [order for order, step in steps.items() if (step >= 0).all() or (step <= 0).all()]
    guess = min(ordered, key=lambda one: np.abs(steps[one]).std() / (np.abs(steps[one]).mean() or 1), default=None)
    example = cells[int(np.argmax(np.any([first != other for other in readings.values()], axis=0)))]
    cause = f"A date such as {quoted(example)} can be read in several ways, and the rows are in order in none."
    order = reading.choose("dates", {order: ORDERS[order] for order in readings}, guess, cause)
    reading.notes.append(f"Dates such as {quoted(example)} were read as {ORDERS[order].lower()}.")
    return readings[order]
