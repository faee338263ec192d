"""Where a series' data lies in its table: below the titles and the header, above the totals and footnotes."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise, takewhile
from statistics import mode

import pandas as pd

from seqlab.data.choices import Reading, folded
from seqlab.data.dates import CLOCK, DOTTED_CLOCK, PACKED, YEAR, is_date, time_form
from seqlab.data.numbers import is_gap, is_number
from seqlab.data.table import HEADER, WAY_ROUND, Row, Table, column_names, filled, find_column, note_skipped
from seqlab.settings import InputError, quoted
from seqlab.wording import counted

MOST_TIMED_TITLES = 10  # rows above a table that begin with a time; more are a table of their own
YEAR_NAME = "year|yr|y{2,4}|jahr|année|año|ano|anno|jaar"
_ZEROS = str.maketrans("123456789", "000000000")
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|mean|average|count|min|max)\b", re.IGNORECASE)
_UNIT = re.compile(r"[(\[].*[)\]]|.{0,3}|[ymdhs/:. -]+|units?", re.IGNORECASE)
_MONTH_AND_YEAR = re.compile(r"(0[1-9]|[2-9]|1[0-2])\.(1[6-9]|20)\d\d")  # 03.2024; 1.1834 is more often a rate
_COMMENT = re.compile(r"%|#(?!\d+$)")  # not an order number
_COMMENT_MARK = re.compile(r"^(?!# of |% change)[#%]+ *")
_SENTENCE = re.compile(r"\b(the|of|in|is|are|was|for|and|from|with|by|at)\b")
_HOLDS_NUMBER = re.compile(r"(?<![^\s<>~*?])-?\d|^[-+]?inf(inity)?$", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    header: Row
    body: Table
    kinds: dict[int, str]  # of each column that holds something: number, date, year, clock or text


def kind_of(cell: str) -> str:
    if (gap := is_gap(cell)) or is_number(cell):
        return "gap" if gap else "number"
    return "date" if is_date(cell) else "clock" if CLOCK.fullmatch(cell) or DOTTED_CLOCK.fullmatch(cell) else "text"


def find_layout(table: Table, reading: Reading) -> Layout:
    table, comments = _without_comments(table)
    kinds = _column_kinds(table.part(table.named, len(table.rows)))
    if "number" not in kinds.values():
        line, row = table.lines[len(table.rows) // 2], table.rows[len(table.rows) // 2]
        cause = f"No column of numbers was found: line {line:,}, for one, reads {quoted(' | '.join(row))}."
        raise InputError(f"{cause} Give one value a row, or choose the separator or the gap code. {WAY_ROUND}")
    header, start = (table.rows[0], 1) if table.named else _header_and_start(table, comments, kinds, reading)
    if not (body := table.part(start, len(table.rows))).rows:
        raise InputError(f"The table has no rows of data below line {table.lines[0]:,}. Give one value a row.")
    numeric = column_names(header, [number for number in kinds if kinds[number] == "number"])
    for name, number in numeric.items() if len(numeric) > 1 and "date" not in kinds.values() else ():
        # Values may lie near 2000 too, so years must be named so, or come first and count in ones.
        if re.fullmatch(YEAR_NAME, folded(name)) or (number == min(numeric.values()) and counts(body, number)):
            cells = body.sample().column(number)
            kinds[number] = "year" if sum(map(bool, map(YEAR.fullmatch, cells))) > len(cells) / 2 else "number"
            break
    return Layout(header, _rows_that_fit(header, body, kinds, reading), kinds)


def _header_and_start(table: Table, comments: Table, kinds: dict[int, str], reading: Reading) -> tuple[Row, int]:
    rows, width = table.rows, mode(map(len, table.sample().rows))
    least = width if table.separator == " " else 0  # cells
    start = next((index for index, row in enumerate(rows) if len(row) >= least and _is_data(row, kinds)), 0)
    if len(timed := [index for index in range(start) if time_form(rows[index][0])]) > MOST_TIMED_TITLES:
        start = timed[0]
    # Between spaces, a title falls into words that could pass for names.
    above = [row if table.separator != " " or _is_names(row, width) else () for row in rows[:start]]
    top = _header_index(above, kinds, reading)
    header = () if top is None else _told_apart(rows[top], rows[:start], reading)
    if top is None:
        header = _commented_header(comments.part(0, bisect(comments.lines, table.lines[start])), width, kinds, reading)
    if not header and start == 0:
        cause = "The first row may be data, or columns numbered from 0."
        if reading.choose("header", HEADER, _first_row_is_header(table, reading), cause) == "yes":
            header, top, start = rows[0], 0, 1
    # Gaps and mistyped values right below the header are data too, to be counted or reported.
    while start > (0 if top is None else top + 1) and _is_flawed_data(rows[start - 1], kinds, least):
        start -= 1
    note_skipped(table.only([index for index in range(start) if index != top]), "above", reading)
    if comments.rows:
        named = " The last above the data names the columns." if header and top is None else ""
        reading.notes.append(f"Lines that begin with {comments.rows[0][0][0]} are comments.{named}")
    return header, start


def _rows_that_fit(header: Row, body: Table, kinds: dict[int, str], reading: Reading) -> Table:
    """The first row that does not fit ends the table. If the table seems to go on below it, the reading stops."""
    sample, last_value = body.sample(), max(number for number in kinds if kinds[number] == "number")
    times = (number for number in kinds if kinds[number] in ("date", "year"))
    time = next((number for number in times if sample.column(number).count("") < len(sample.rows) / 10), None)
    if time is not None and header in body.rows:  # a long table may repeat its header
        body = body.only([index for index, row in enumerate(body.rows) if row != header])
    rows, keys, usual = body.rows, body.column(time or 0), mode(map(len, sample.rows))
    width = max(len(header), usual) if body.separator == " " else len(header) or usual

    def is_whole(row: Row) -> bool:
        """Between spaces, a remark such as "Provisional" may follow, and any cell may be the one that is lacking."""
        if body.separator == " ":
            return len(row) >= usual and all(map(str.isalpha, row[width:]))
        return not body.separator or (len(row) >= min(usual, last_value + 1) and not any(row[width:]))

    alike = list(map(_likeness(sample, kinds, time), keys, rows))
    end = next((n for n, row in enumerate(rows) if not (alike[n] and (len(row) == width or is_whole(row)))), len(rows))
    going_on = [n for n in range(end, len(rows)) if alike[n] and (n == end or _has_value(rows[n], kinds))]
    if going_on and not alike[end] and width == 1:  # a word among the numbers may be a code, and is asked about
        end = going_on[-1] + 1
    elif end < len(rows) and (going_on or not end):
        between = rows[end : going_on[0]] if going_on else []
        has_header = any("text" in map(kind_of, _cells_under(row, kinds, "number")) for row in between)
        if not (end and has_header and time is not None and keys[going_on[0]] == keys[0]):  # or another table begins
            cells = f"has {counted(len(rows[end]), 'cell')}, but the table has {counted(width, 'column')}"
            fault = cells if alike[end] else f"does not fit the table: it reads {quoted(' | '.join(rows[end]))}"
            raise InputError(f"Line {body.lines[end]:,} {fault}. Correct it, or cut the file there. {WAY_ROUND}")
    note_skipped(body.part(end, len(rows)), "below", reading)
    return body.part(0, end)


def _likeness(sample: Table, kinds: dict[int, str], time: int | None) -> Callable[[str, Row], bool]:
    """Tells whether a row's time is of the table's kind. Without a time, its first cell is judged."""
    forms: dict[str, str] = {}  # cells that differ only in their digits are parsed once

    def form_of(cell: str) -> str:
        if (shape := cell.translate(_ZEROS)) not in forms:
            forms[shape] = kind_of(cell) if time is None else time_form(cell)
        return forms[shape]

    if time is not None:
        usual = mode(map(form_of, sample.column(time)))
        return lambda cell, row: form_of(cell) == usual
    if kinds.get(0) == "number":
        return lambda cell, row: form_of(cell) != "text" or (len(kinds) == 1 and bool(_HOLDS_NUMBER.match(cell)))
    known = {row[0].translate(_ZEROS) for row in sample.rows if _has_value(row, kinds)}
    usual, count = Counter(map(_outline, labels := sample.column(0))).most_common(1)[0]
    if "0" in usual and min(count, len(set(labels))) > 0.8 * len(labels):  # times in a spelling that is not known
        return lambda cell, row: _outline(cell) == usual and not _SUMMARY.match(cell)
    return lambda cell, row: not _SUMMARY.match(cell) and (cell.translate(_ZEROS) in known or _has_value(row, kinds))


def _outline(cell: str) -> str:
    """A 0 for each number, and an a if there are letters: 0a for März 2010, and 00 for 2019/20."""
    return "0" * len(re.findall(r"\d+", cell)) + "a" * any(map(str.isalpha, cell))


def _has_value(row: Row, kinds: dict[int, str]) -> bool:
    return any(map(is_number, _cells_under(row, kinds, "number")))


def _without_comments(table: Table) -> tuple[Table, Table]:
    marked = {index for index, row in enumerate(table.rows) if _COMMENT.match(row[0]) and not is_gap(row[0])}
    if not marked or len(marked) == len(table.rows) or table.named:
        return table, Table([], [])
    return table.only([index for index in range(len(table.rows)) if index not in marked]), table.only(sorted(marked))


def _is_names(row: Row, width: int) -> bool:
    return len(row) == width and not any(map(_SENTENCE.fullmatch, row))


def _commented_header(comments: Table, width: int, kinds: dict[int, str], reading: Reading) -> Row:
    """Only the last comments above the data can name its columns, and only with a cell for each."""
    rows = [(_COMMENT_MARK.sub("", row[0]), *row[1:]) for row in comments.rows]
    wordy = [row for row in reversed(rows) if not all(is_gap(cell.strip("=_")) for cell in row)]
    last = list(takewhile(lambda row: _is_names(row, width), wordy))
    last = [row for row in last if not _SENTENCE.search(row[0].removeprefix("# of"))]
    top = _header_index(last, kinds, reading)
    return () if top is None else last[top]


def _told_apart(header: Row, above_data: list[Row], reading: Reading) -> Row:
    """A stock export has Close, Close, Open, Open in one row, and AAPL, MSFT, AAPL, MSFT in the next."""
    if len(set(header)) < len(header) and not _holds_wanted(header, reading):
        for pair in pairwise(above_data):
            names = tuple(map(" ".join, zip(*pair, strict=False)))
            if header in pair and len(set(names)) == len(header):
                return names
    return header


def _holds_wanted(row: Row, reading: Reading) -> bool:
    wanted = reading.given.get("column", "")
    named = column_names(row, [number for number, cell in enumerate(row) if cell])
    return bool(find_column(wanted, named)) and (not wanted.strip().isdecimal() or wanted in row)


def _column_kinds(table: Table) -> dict[int, str]:
    sample, kinds = table.sample(), {}
    for number in range(sample.width()):
        found = Counter(kind_of(cell) for cell in sample.column(number) if not is_gap(cell))
        if found.total() > len(sample.rows) / 20:
            kind = max(found, key=lambda kind: (found[kind], kind != "text"))
            kinds[number] = "clock" if kind == "date" and found["clock"] > 1 else kind  # 10.05.00 could be either
    for number, kind in kinds.items():
        if kind == "date" and "clock" not in kinds.values() and len(set(sample.part(1, -1).column(number))) == 1:
            kinds[number] = "text"  # such as the day of the export
    for number in (number for number in kinds if kinds[number] == "number"):
        dated = sum(bool(PACKED.fullmatch(cell) or _MONTH_AND_YEAR.fullmatch(cell)) for cell in sample.column(number))
        if dated > len(sample.rows) / 2 and "date" not in kinds.values() and Counter(kinds.values())["number"] > 1:
            kinds[number] = "date"
    return kinds


def counts(body: Table, number: int, in_ones: bool = True) -> bool:
    """Whether a column goes in even steps, as row numbers and years do."""
    steps = pd.Series(pd.to_numeric(body.part(0, 1000).column(number), errors="coerce"), dtype=float).diff()
    usual = steps.median() if steps.count() > 1 and not steps.min() <= 0 <= steps.max() else 0
    return bool((abs(usual) == 1 if in_ones else usual) and ((steps / usual - 1).abs() < 0.02).mean() > 0.8)


def _cells_under(row: Row, kinds: dict[int, str], kind: str) -> list[str]:
    return [row[number] if number < len(row) else "" for number in kinds if kinds[number] == kind]


def _is_data(row: Row, kinds: dict[int, str]) -> bool:
    dates, values = _cells_under(row, kinds, "date"), _cells_under(row, kinds, "number")
    return any(map(is_date, dates)) if dates else set(map(kind_of, values)) - {"gap"} == {"number"}


def _is_flawed_data(row: Row, kinds: dict[int, str], fewest_cells: int) -> bool:
    cells = _cells_under(row, kinds, "number")
    if len(row) < fewest_cells or {cell[:3] for cell in row if cell} == {"---"}:  # a title, or a rule under the header
        return False
    if "date" in kinds.values():
        return _has_value(row, kinds)
    return all(map(is_gap, cells)) or any(_HOLDS_NUMBER.search(cell) for cell in cells)


def _header_index(above: list[Row], kinds: dict[int, str], reading: Reading) -> int | None:
    """The row that holds the name asked for, or else the last one that names most columns and is not units."""
    ranks = {}
    for index, row in enumerate(above):
        names = [row[number] for number in kinds if number < len(row) and not is_gap(row[number])]
        is_title = len(kinds) > 1 and filled(row) == 1 and bool(row[0])
        if names and not is_title:
            are_words = not any(_HOLDS_NUMBER.search(name) for name in names)
            not_units = not all(map(_UNIT.fullmatch, names))
            ranks[index] = (_holds_wanted(row, reading), len(names), are_words, not_units, len(set(names)), index)
    return max(ranks, key=lambda index: ranks[index], default=None)


def _first_row_is_header(table: Table, reading: Reading) -> str | None:
    """Only numbers can be in doubt here. pandas names columns 0, 1, 2 when they have no names."""
    first, wanted = table.rows[0], reading.given.get("column", "")
    from_zero = [name for name in first if name] == [str(number) for number in range(filled(first))]
    is_named = wanted in first and wanted not in map(str, range(1, len(first) + 1))
    if is_named or (from_zero and not first[0] and any(first)):
        return "yes"
    whole = all(row[-1].lstrip("-").isdecimal() or is_gap(row[-1]) for row in table.sample().rows)
    return None if from_zero and any(first) and not (whole and len(first) == 1) else "no"
