"""Cells to numbers and gaps. The decimal mark is decided once for a whole column."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import replace
from itertools import filterfalse, product

import numpy as np

from seqlab.data.choices import Ambiguous, Choice, Reading, folded
from seqlab.data.table import Row, Stored, Table
from seqlab.settings import InputError, quoted
from seqlab.tasks.base import Array
from seqlab.wording import counted

GAP_WORDS = frozenset(["na", "n/a", "n.a.", "nan", "null", "none", "missing", "?", "<na>"])
GAP_WORDS |= {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
_NINES = re.compile(r"-9+(\.9+)?|9(\.?9){2,}(\.9+)?")
MARKS = {"point": "Point: 1,234.5", "comma": "Comma: 1.234,5"}


def _style(decimal: str, thousands: str) -> re.Pattern[str]:
    groups = rf"[1-9]\d{{0,2}}(?:[{thousands} ']\d{{3}})+|[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    return re.compile(rf"[-+]?(?:(?:\d+|{groups})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?", re.ASCII)


_STYLES = {"point": _style(".", ","), "comma": _style(",", ".")}
_TO_PYTHON = {"point": str.maketrans("", "", ", '"), "comma": str.maketrans(",", ".", ". '")}
_BARE = re.compile(r"-?[0-9.,]*[0-9]")
_UNIT = re.compile(r"\s*(?:[$€£¥₹%]|°[CF]?)\s*")
_FLAG = re.compile(r"(?<=\d)( ?[*#]+| [bdepru]{1,3})$")  # estimated, provisional and so on
_SIGNS = str.maketrans("−–’", "--'")


def is_number(cell: str) -> bool:
    bare = cell if _BARE.fullmatch(cell) else _bare(cell)
    return any(style.fullmatch(bare) for style in _STYLES.values())


def _bare(cell: str) -> str:
    """Without its unit, and with a plain minus in front: (5), 5- and −5 € are all -5."""
    cell = _UNIT.sub("", _FLAG.sub("", unicodedata.normalize("NFKC", cell))).translate(_SIGNS)
    if cell.startswith("(") and cell.endswith(")"):
        return "-" + cell[1:-1]
    return "-" + cell[:-1] if cell.endswith("-") else cell


def read_numbers(cells: list[str], lines: list[int], separator: str, reading: Reading) -> Array:
    """NaN stands for a gap."""
    codes, is_bare = given_codes(reading), _BARE.fullmatch
    bare = ["" if cell in codes else cell if is_bare(cell) else "" if is_gap(cell) else _bare(cell) for cell in cells]
    written = [cell for cell in bare if cell and not isinstance(cell, Stored)]
    misfits = {mark: next(filterfalse(style.fullmatch, written), None) for mark, style in _STYLES.items()}
    fitting = [mark for mark, misfit in misfits.items() if misfit is None]
    marked = next((cell for cell in written if "." in cell or "," in cell), None)

    def at(index: int) -> str:
        return f"{quoted(cells[index])} on line {lines[index]:,}"

    if not fitting:
        if wrong := next((cell for cell in written if not is_number(cell)), None):
            cause = f"{at(bare.index(wrong))} is not a finite number. Correct it, or say that it stands for a gap."
            raise _ask_about(cells[bare.index(wrong)], cause, reading)
        examples = " and ".join(at(bare.index(str(misfit))) for misfit in misfits.values())
        raise InputError(f"The column mixes decimal marks: {examples}. Write all its numbers one way.")
    mark = fitting[0]
    if marked and len(fitting) == 2:
        cause = f"{at(bare.index(marked))} may have a decimal or a thousands mark, and no other value tells which."
        # Every mark has three digits after it. Fixed decimals put one in each value; thousands only in large ones.
        is_usual = separator != ";" and all("." in cell or "," in cell for cell in written) == ("." in marked)
        mark = reading.choose("decimal", MARKS, "point" if is_usual else None, cause)
        value = float(marked.translate(_TO_PYTHON[mark]))
        reading.notes.append(f"With a decimal {mark}, {quoted(marked)} was read as {value:.10g}.")
    elif marked and "decimal" in reading.given:
        reading.choose("decimal", {mark: MARKS[mark]}, mark)
    dressed = [n for n, cell in enumerate(bare) if cell and cell is not cells[n]]
    units = {unit.strip(): n for n in dressed for unit in _UNIT.findall(cells[n])}
    if len(units) > 1:
        raise InputError(f"The column mixes units: {' and '.join(map(at, units.values()))}. Convert it to one.")
    reading.notes += [f"The unit {unit} was left off the values." for unit in units]
    if flagged := [n for n in dressed if _FLAG.search(cells[n])]:
        reading.notes.append(f"Marks after numbers were left off, as in {at(flagged[0])}.")
    if mark == "comma" or re.search("[, ']", "".join(written)):
        bare = [cell if isinstance(cell, Stored) else cell.translate(_TO_PYTHON[mark]) for cell in bare]
    return _without_codes(np.array([float(cell or "nan") for cell in bare]), cells, reading)


class _Given(str):
    """A cell that holds the user's own code."""

    __slots__ = ()


def is_gap(cell: str) -> bool:
    return not cell.strip("*-–—.:") or cell.lower() in GAP_WORDS or isinstance(cell, _Given)


def given_codes(reading: Reading) -> list[str]:
    codes = map(str.strip, reading.given.get("gaps", "").split(";"))
    return [code for code in codes if code and folded(code) != "usual"]


def hide_words(table: Table, reading: Reading) -> Table:
    """A code that is a word would make its column look like text. A number is left: it could also be a year."""
    words = {code.lower() for code in given_codes(reading) if not re.search(r"\d", code)}

    def marked(row: Row) -> Row:
        is_header = len(row) > 1 and not any(map(str.isdecimal, "".join(row)))  # MM may name the months too
        return row if is_header else tuple(_Given(cell) if cell.lower() in words else cell for cell in row)

    return replace(table, rows=list(map(marked, table.rows))) if words else table


def _ask_about(code: str, cause: str, reading: Reading, may_be_value: bool = False) -> Ambiguous:
    options = {";".join([*given_codes(reading), "usual"]): f"{code} is a value"} if may_be_value else {}
    options[";".join([*given_codes(reading), code])] = f"{code} is a gap"
    return reading.question(Choice("gaps", options, typed=True), cause)


def _without_codes(values: Array, cells: list[str], reading: Reading) -> Array:
    taken = reading.given["gaps"] if (codes := given_codes(reading)) else "usual"
    for code in codes:
        found = np.array([cell.lower() == code.lower() for cell in cells])
        with suppress(ValueError):
            found |= values == float(code.replace(",", ".").replace("−", "-"))
        values[found] = np.nan
        note_code(code, int(found.sum()), reading)
    options = {"usual": "Only empty cells, NA and the like"}
    if (suspect := _apart(values[np.isfinite(values)])) is not None:
        code, cells_with_it = f"{suspect:.15g}", counted(int((values == suspect).sum()), "cell")
        cause = f"{code}, in {cells_with_it}, lies apart from all other values, and may stand for a gap."
        question = _ask_about(code, cause, reading, may_be_value=True)
        if "usual" not in folded(reading.given.get("gaps", "")).split(";"):
            raise question
        options |= question.choice.options
    reading.offered["gaps"] = Choice("gaps", {taken: f"{' or '.join(codes)} is a gap"} | options, taken, typed=True)
    return values


def note_code(code: str, count: int, reading: Reading) -> None:
    found = f"was read as a gap in {counted(count, 'cell')}" if count else "matches no cell that was read"
    reading.notes.append(f"The code {quoted(code)} {found}.")


def _apart(present: Array) -> float | None:
    """A value among the outermost three, beyond a break. The less speaks for a code, the wider the break must be."""
    values, counts = np.unique(present, return_counts=True)
    only_negative = (values < 0) & ((values < 0).sum() == 1)
    upwards = np.arange(len(values))
    for inwards, outer in product((upwards, upwards[::-1]), upwards[1:-1][:3]):
        code, rest = inwards[counts[inwards[:outer]].argmax()], values[inwards[outer:]]
        distance = abs(values[inwards[outer - 1]] - rest[0])
        spacing = max(np.abs(np.diff(rest[:8])).max(), np.ptp(values[inwards[:outer]]))
        signs = counts[code] + only_negative[code] + bool(_NINES.fullmatch(f"{values[code]:.10g}"))
        if distance > 3 * spacing and distance > {1: 20, 2: 0.5}.get(signs, 0.1) * np.ptp(rest):
            return float(values[code])
    # Among counts, -1 is next to 0. But a real lowest value has low neighbours in time, and a code has any.
    if only_negative.any() and counts[0] > 2 and len(values) > 5:
        is_code = present == values[0]
        beside = present[~is_code & (np.roll(is_code, 1) | np.roll(is_code, -1))]
        return float(values[0]) if np.median(beside) > np.quantile(present[~is_code], 0.25) else None
    return None
