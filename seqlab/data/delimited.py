"""Text to a table: finding the separator, and splitting at it."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, pairwise
from statistics import mode

from seqlab.data.choices import Reading
from seqlab.data.dates import YEAR, is_date
from seqlab.data.limits import LONGEST_LINE
from seqlab.data.numbers import is_number
from seqlab.data.pairs_file import word_and_rest
from seqlab.data.table import SAMPLE_ROWS, Row, Table, table_of
from seqlab.settings import InputError, quoted

NO_SEPARATOR = "\0"  # decoding leaves none in the text
# In order of preference: cells hold commas far more often than tabs or semicolons.
SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " ", "none": NO_SEPARATOR}
_ONE_NUMBER = re.compile(r"[-+−]?(\d[\d.\s]*(,\d+)?([eE][-+]?\d+)?|\d{1,3}(,\d{3})+(\.\d+)?)")
_WORD = re.compile(r'"[^"]*"(?!\S)|\S+')
_PHRASE = re.compile(r"\S+(?: \S+)*")  # ends at two spaces
_MARK = re.compile(r"^ *(#+|%+)")
_QUOTED_NAMES = re.compile(r'("[^"\n]*"( "[^"\n]*")+\n|"[^"\n]*"\n"[^"\n]*" )')  # as R's write.table begins


def split_table(text: str, reading: Reading, single_column: bool) -> Table:
    """`single_column` says whether a table of one column would be of any use."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if endless := re.search(rf"(?m)^[^\n]{{{LONGEST_LINE + 1}}}", text):
        line = text.count("\n", 0, endless.start()) + 1
        raise InputError(f"Line {line:,} has over {LONGEST_LINE:,} characters. Put each row on a line of its own.")
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    guess, cause = _sniff(text, single_column)
    if single_column:  # a comment's lone quote must not swallow the rows below it
        text = re.sub(r'(?m)^[#%].*".*', lambda line: line[0].replace('"', "", line[0].count('"') % 2), text)
    separator = SEPARATORS[reading.choose("separator", {name: name.title() for name in SEPARATORS}, guess, cause)]
    if separator == " " and not _QUOTED_NAMES.match(text):
        return _with_row_names(table_of(_spaced_rows(text) if single_column else word_and_rest(text), " "), text)
    try:
        table = table_of(_rows(text, separator, strict=True), separator.replace(NO_SEPARATOR, ""))
    except InputError:
        if separator != "\t":
            raise
        reading.notes.append("Quotes do not pair up, so they were kept as part of the text.")
        lines = enumerate(text.split("\n"), 1)
        table = table_of(((n, tuple(map(str.strip, line.split("\t")))) for n, line in lines if line.strip()), "\t")
    return _with_row_names(table, text)


def _with_row_names(table: Table, text: str) -> Table:
    """R writes a name before each row, and none above that column. 1,2,5 below two names may hold a decimal comma."""
    rows = table.part(1, SAMPLE_ROWS).rows
    if len({row[0] for row in rows if len(row) == len(table.rows[0]) + 1 and row[-1]}) == len(rows) > 1:
        counts = all(row[0].isdecimal() for row in rows) and not all(YEAR.fullmatch(row[0]) for row in rows)
        split_number = table.separator == "," and all(row[-1].isdecimal() for row in rows)
        if re.match(r'".*"\n"', text) or (counts and not split_number and not any(map(is_number, table.rows[0]))):
            table.rows[0] = ("", *table.rows[0])
    return table


def _rows(text: str, separator: str, strict: bool) -> Iterator[tuple[int, Row]]:
    # Spaces after a closing quote are harmless, but a strict reader stops at them.
    if re.search(rf'" +({re.escape(separator)}|\n)', text):
        mark = re.escape(separator)
        text = re.sub(rf'(?m)((?:^|{mark}) *"(?:[^"\n]|"")*+") +(?={mark}|$)', r"\1", text)
    lines = ("\n" if found[0].isspace() else found[0] for found in re.finditer(r"[^\n]*\n|[^\n]+", text))
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict), 1
    stripped = lru_cache(2**16)(str.strip)  # equal cells share one string, which saves most of a table's memory
    try:
        for cells in reader:
            yield line, tuple(map(stripped, cells))
            line = reader.line_num + 1
    except csv.Error:
        if strict:
            advice = 'Inside a quoted cell, write a quote as "".'
            raise InputError(f"Line {line:,} has a quote that does not close its cell. {advice}") from None


def _sniff(text: str, single_column: bool) -> tuple[str | None, str]:
    """The separator that gives most rows one width. csv.Sniffer is misled by titles and decimal commas."""
    sample, shares = text[: 2 * LONGEST_LINE], {}
    if single_column:
        sample = re.sub(r"(?m)^ *[#%].*\n", "", sample)
    for name in ("tab", "semicolon", "comma", "bar"):
        rows = [row for _, row in islice(_rows(sample, SEPARATORS[name], strict=False), SAMPLE_ROWS) if any(row)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        shares[name] = max(widths.values()) / len(rows) if widths else 0.0
    best = max(shares.values())
    name = next(name for name, share in shares.items() if share >= 0.8 * best) if best > 0.4 else "none"
    lines = [line.strip() for line in sample.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS] if line.strip()]
    if _QUOTED_NAMES.match(text) or (single_column and name in ("comma", "none") and _is_spaced(lines)):
        return "space", ""
    if name == "none" and not single_column and all(" " in line for line in lines):
        return None, "Few lines hold a comma, semicolon or tab. The separator space splits each at its first space."
    if name != "comma" or not single_column:
        return name, ""

    # 12,5 may be one number or two.
    numbers = [line for line in lines if _ONE_NUMBER.fullmatch(line)]
    above = lines[: lines.index(numbers[0])] if numbers else []
    if len(numbers) < 0.7 * len(lines) or not numbers or (above and len(next(csv.reader(above[-1:]))) > 1):
        return name, ""
    if _count_up([line.split(",")[0] for line in numbers]) != bool(above):
        return "none" if above else name, ""
    example = next((line for line in numbers if "," in line), numbers[0])
    return None, f"A line such as {quoted(example)} may be one number (separator none) or two (comma)."


def _count_up(cells: list[str]) -> bool:
    return all(a.isdecimal() and b.isdecimal() and int(b) - int(a) == 1 for a, b in pairwise(cells))


def _is_spaced(lines: list[str]) -> bool:
    """Whether most lines are several cells. "1 234,5" and "5 %" are one, and so is "Jan 5, 2020"."""
    counts_up = _count_up([line.split()[0] for line in lines[-9:]])

    def is_several(line: str) -> bool:
        words = line.split()
        if len(words) < 2 or (is_number(line) and not counts_up) or not any(map(is_number, words[1:])):
            return False
        commas = [word for word in words if "," in word]
        return words[0] not in commas and all(is_number(word) and word[-1] != "," for word in commas)

    return sum(is_several(line) and ("." in line[-3:] or not is_date(line)) for line in lines) > len(lines) / 2


def _spaced_rows(text: str) -> Iterator[tuple[int, Row]]:
    """Of a table that is lined up with spaces. A comment keeps its mark on its first cell."""
    lines = text.expandtabs().split("\n")
    data = [line for line in lines[:: 1 + len(lines) // SAMPLE_ROWS] if line.strip() and not _MARK.match(line)]
    samples = [list(_PHRASE.finditer(line)) for line in data]
    # Names such as New York hold single spaces; numbers never do.
    vary = len({len(_WORD.findall(line)) for line in data[5:-5]}) > 1
    holds_names = vary or any(re.search(r"[^\W\d] [^\W\d]", line) for line in data[5:-5])
    phrase_counts = {len(cells) for cells in samples[5:-5]}
    cell = _PHRASE if holds_names and len(phrase_counts) == 1 and max(phrase_counts) > 1 else _WORD
    samples = [list(cell.finditer(line)) for line in data]
    width = mode(map(len, samples or [[]]))
    used = {place for cells in samples[5:-5] if len(cells) == width for one in cells for place in range(*one.span())}
    starts, ends = sorted(used - {place + 1 for place in used}), sorted({place + 1 for place in used} - used)
    for number, line in enumerate(lines, 1):
        mark = _MARK.match(line)
        line = " " * mark.end() + line[mark.end() :] if mark else line
        cells = cell.findall(line)
        if len(cells) != width:
            phrases = _PHRASE.findall(line)
            cells = phrases if len(phrases) == width else (len(ends) == width > 0 and _cut(line, starts, ends)) or cells
        cells = [one.strip('",') for one in cells]
        yield number, (" ".join([mark[1], *cells[:1]]), *cells[1:]) if mark else tuple(cells)


def _cut(line: str, starts: list[int], ends: list[int]) -> list[str]:
    """For a line whose cells are empty or touch. No word may be split, or float between the columns' edges."""
    floats = any({*starts, *ends}.isdisjoint(word.span()) for word in _WORD.finditer(line[: ends[-1]]))
    if floats or any(re.fullmatch(r"[\w.,]{2}", line[end - 1 : end + 1]) for end in ends):
        return []
    return [line[start:end].strip() for start, end in pairwise([0, *ends])] + line[ends[-1] :].split()
