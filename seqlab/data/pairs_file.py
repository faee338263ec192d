"""A table to pairs: whether it has a header, and which columns are the source and the target."""

import re
from collections import Counter
from collections.abc import Iterator
from statistics import median_high

from seqlab.data.choices import PREVIEW_ROWS, Choice, Reading, folded
from seqlab.data.numbers import given_codes, note_code
from seqlab.data.table import HEADER, WAY_ROUND, Row, Table, choose_column, column_names, filled, note_skipped
from seqlab.settings import InputError, quoted
from seqlab.tasks.dataset import Dataset
from seqlab.tasks.pairs import MOST_LABELS, pairs_data
from seqlab.wording import counted

MOST_TITLE_ROWS = 20
FEW_MISFITS = 5
GAP_WORDS = frozenset(["NA", "N/A", "n/a", "#N/A", "NaN", "NULL", "?"])  # fewer than for numbers: "none" is a word
_SOURCE = re.compile("source|src|input|text|sentence|question|prompt|review|message|word|name")
_TARGET = re.compile("target|tgt|trg|output|label|class|category|answer|translation|sentiment")
_LANGUAGE = re.compile("english|french|german|spanish|italian|portuguese|dutch|en|fr|de|es|eng|fra|deu|spa")


def read_pairs(table: Table, name: str, reading: Reading) -> Dataset:
    header, body = _header_and_body(table, reading)
    sample = body.sample()
    names = column_names(header, [number for number in range(sample.width()) if any(sample.column(number))])
    source, target = _choose_columns(names, body, reading)
    sources, targets = ([cell.replace("\xa0", " ") for cell in body.column(names[name])] for name in (source, target))

    gaps = _gaps(sources + targets, reading)
    kept = [index for index, pair in enumerate(zip(sources, targets, strict=True)) if gaps.isdisjoint(pair)]
    rows, missing = len(sources), len(sources) - len(kept)
    if missing:
        sources, targets = [sources[index] for index in kept], [targets[index] for index in kept]
        marks = " or ".join(["empty", *map(quoted, sorted(gaps - {""}))])
        reading.notes.append(f"Left out {counted(missing, 'row')} whose source or target is {marks}.")
    targets = _with_one_spelling(targets, reading)
    reading.preview = {"Source": sources[:PREVIEW_ROWS], "Target": targets[:PREVIEW_ROWS]}
    data = pairs_data(sources, targets, name, reading.notes)
    return Dataset(data.task, name, data.arrays, data.facts | {"rows": rows, "missing": missing})


def word_and_rest(text: str) -> Iterator[tuple[int, Row]]:
    """Each line split at its first space, as in a pronouncing dictionary. Those begin their comments with ;;;."""
    for number, line in enumerate(text.split("\n"), 1):
        if not line.startswith(";;;"):
            yield number, tuple(line.strip().split(maxsplit=1))


def _gaps(cells: list[str], reading: Reading) -> set[str]:
    taken = reading.given.get("gaps", "usual")
    options = {"usual": "Empty cells, NA and the like", "empty": "Only empty cells"}
    taken = folded(taken) if folded(taken) in options else taken
    reading.offered["gaps"] = Choice("gaps", {taken: f"{taken} is a gap"} | options, taken, typed=True)
    if taken == "empty":
        return {""}
    for code in given_codes(reading):
        note_code(code, cells.count(code), reading)
    return {""} | GAP_WORDS.union(given_codes(reading)).intersection(cells)


def _with_one_spelling(targets: list[str], reading: Reading) -> list[str]:
    """A rare "Spam." among many "spam" is a slip. Two common spellings, such as A and a, may be two labels."""
    counts = Counter(targets)
    if len(counts) > min(2 * MOST_LABELS, len(targets) / 4):
        return targets
    usual: dict[str, str] = {}
    slips = {}
    for label, count in counts.most_common():
        commonest = usual.setdefault(folded(label).removesuffix("."), label)
        if count <= counts[commonest] / 10:
            slips[label] = commonest
            reading.notes.append(f"The label {quoted(label)} was read as {quoted(commonest)}.")
    return [slips.get(target, target) for target in targets]


def _header_and_body(table: Table, reading: Reading) -> tuple[Row, Table]:
    rows = table.rows
    if table.named:
        return rows[0], table.part(1, len(rows))
    full = [index for index, row in enumerate(rows) if filled(row) > 1]
    if len(full) < max(2, len(rows) / 10):
        line = next((line for line, row in zip(table.lines, rows, strict=True) if filled(row) < 2), table.lines[0])
        raise InputError(
            f"Too few rows are pairs: see line {line:,}. Give rows of two columns, source and target, "
            f"separated by commas, semicolons or tabs. {WAY_ROUND}"
        )
    named = next((index for index in full[:MOST_TITLE_ROWS] if _has_names(rows[index], reading)), None)
    uncommented = (index for index in full[:MOST_TITLE_ROWS] if not rows[index][0].startswith("# "))
    top, end = next(uncommented, full[0]) if named is None else named, full[-1] + 1
    guess = "yes" if named is not None else _looks_like_header(rows[top], table.part(top + 1, end))
    if guess is None and table.separator == " ":  # lists of words have no header, and R's is in quotes
        guess = "no" if rows[top][0] else "yes"
    cause = f"The first row, {quoted(', '.join(rows[top]))}, may name the columns (header yes) or be a pair (no)."
    has_header = reading.choose("header", HEADER, guess, cause) == "yes"
    note_skipped(table.part(0, top), "above", reading)
    note_skipped(table.part(end, len(rows)), "below", reading)
    header, body = (rows[top], table.part(top + 1, end)) if has_header else ((), table.part(top, end))
    header = tuple(cell.removeprefix("# ") for cell in header)
    if not body.rows:
        raise InputError(f"The table has no rows of data below line {table.lines[top]:,}. Give one pair a row.")
    if has_header and named is None and "header" not in reading.given:
        reading.notes.append(f"The first row, {quoted(', '.join(header))}, was taken as the columns' names.")
    return header, _without_misfits(body, header, reading)


def _without_misfits(body: Table, header: Row, reading: Reading) -> Table:
    """A row with more cells than the others has shifted columns."""
    usual = len(header) or median_high(map(len, body.sample().rows))
    misfits = [index for index, row in enumerate(body.rows) if body.separator and any(row[usual:])]
    if not misfits:
        return body
    line, cells = body.lines[misfits[0]], counted(len(body.rows[misfits[0]]), "cell")
    cause = f"Line {line:,} has {cells}, but the table has {counted(usual, 'column')}."
    if len(misfits) > max(FEW_MISFITS, len(body.rows) / 50):
        # Separators inside the text come in varying numbers. If all rows are alike, it is the header that is short.
        if len(misfits) == len(body.rows) and len(set(map(len, body.rows))) == 1:
            raise InputError(f"{cause} Give each column a name in the first row. {WAY_ROUND}")
        raise InputError(f"{cause} If a cell holds the separator {body.separator!r}, put quotes around it. {WAY_ROUND}")
    reading.notes.append(f"{cause} Left out {counted(len(misfits), 'row')} like that.")
    return body.only(sorted(set(range(len(body.rows))).difference(misfits)))


def _has_names(row: Row, reading: Reading) -> bool:
    cells = {folded(cell.lstrip("#")) for cell in row}
    asked = {folded(reading.given.get(role, "").lstrip("#")) for role in ("source", "target")}
    asked = {name for name in asked if name and not name.isdecimal()}
    usual = [cell for cell in cells if any(words.fullmatch(cell) for words in (_SOURCE, _TARGET, _LANGUAGE))]
    return bool(asked and asked <= cells) or len(usual) > 1


def _are_labels(cells: list[str]) -> bool:
    return len(set(cells)) < min(MOST_LABELS, len(cells) / 4)


def _shape(cell: str) -> tuple[bool, bool, bool]:
    """Whether it has a digit, several words, and a sentence's end."""
    return any(map(str.isdigit, cell)), " " in cell, cell.endswith((".", "!", "?", "。"))


def _looks_like_header(first: Row, rest: Table) -> str | None:
    """A header is unlike the cells below it, and its label occurs nowhere else. Lists of words leave it open."""
    sample, unlike, new_label = rest.sample(), False, False
    for number, cell in enumerate(first):
        below = [one for one in sample.column(number) if one]
        if not cell or not below:
            continue
        if len(set(below)) < len(below) / 3:
            if cell in rest.column(number):
                return "no"
            # Mood above calm and cross, or above 0 and 1. A label of the same form may only be rare.
            if _form(cell) not in map(_form, below) and not cell.isdecimal():
                return "yes"
            new_label = True
        shapes = [_shape(one) for one in below]
        common = [sum(shape[feature] for shape in shapes) > 0.95 * len(below) for feature in range(3)]
        unlike |= any(usual and not has for usual, has in zip(common, _shape(cell), strict=True))
    if any(len(cell.split()) > 4 or _shape(cell)[2] or re.search(r"(?<!\w)\d", cell) for cell in first):
        return None if new_label else "no"
    if new_label:
        unlike = (unlike and " " not in "".join(first)) or any(_TARGET.fullmatch(folded(cell)) for cell in first)
    return "yes" if unlike else None


def _form(label: str) -> tuple[bool, bool]:
    return label[0].isupper(), label[0].isalpha()


def _choose_columns(names: dict[str, int], body: Table, reading: Reading) -> tuple[str, str]:
    if len(names) < 2:
        raise InputError("Fewer than two columns hold anything. Give a source and a target.")
    likely = list(names)
    if len(likely) > 2:
        likely = [name for name in names if not _numbers_rows(body.part(0, 100).column(names[name]))]
    sources, targets = ([name for name in likely if words.fullmatch(folded(name))] for words in (_SOURCE, _TARGET))
    if len(likely) == 2:
        labels = [_are_labels(body.sample().column(names[name])) for name in likely]
        backwards = sources == likely[1:] or targets == likely[:1] or labels == [True, False]
        sources, targets = (likely[1:], likely[:1]) if backwards else (likely[:1], likely[1:])
    cause = f"The table has {len(names)} columns."
    source = choose_column(reading, "source", body, names, sources[0] if len(sources) == 1 else None, cause)
    others = {name: number for name, number in names.items() if name != source}
    targets = [name for name in (likely if len(likely) == 2 else targets) if name != source]
    target = choose_column(reading, "target", body, others, targets[0] if len(targets) == 1 else None, cause)
    if len(names) > 2 or names[source] > names[target]:
        reading.notes.append(f"The source is column {quoted(source)}, and the target {quoted(target)}.")
    return source, target


def _numbers_rows(cells: list[str]) -> bool:
    return cells in ([str(first + index) for index in range(len(cells))] for first in (0, 1))
