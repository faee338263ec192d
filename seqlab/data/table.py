"""A file's cells, before anything is known about what they mean."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from operator import itemgetter
from random import Random

from seqlab.data.choices import Reading, folded
from seqlab.data.limits import check_shape
from seqlab.settings import quoted
from seqlab.wording import counted

Row = tuple[str, ...]

HEADER = {"yes": "Names the columns", "no": "Is data"}
SAMPLE_ROWS = 300
WAY_ROUND = "You can also read it with pandas, and give the DataFrame to seqlab.read_data."


class Stored(str):
    """A number that was held as a number, as in a workbook, so its decimal mark is not in doubt."""

    __slots__ = ()


@dataclass(frozen=True)
class Table:
    """The rows that hold something, with the line of the file on which each begins."""

    rows: list[Row]
    lines: list[int]
    separator: str = ""
    named: bool = False  # whether the first row is known to be the header

    def part(self, start: int, end: int) -> "Table":
        return Table(self.rows[start:end], self.lines[start:end], self.separator)

    def only(self, indices: Sequence[int]) -> "Table":
        return Table([self.rows[row] for row in indices], [self.lines[row] for row in indices], self.separator)

    def column(self, number: int) -> list[str]:
        with suppress(IndexError):
            return list(map(itemgetter(number), self.rows))
        return [row[number] if number < len(row) else "" for row in self.rows]

    def sample(self) -> "Table":
        """Rows from all over, as a column may begin with a long gap. Every n-th row could hit only gaps."""
        return self.only(sorted(Random(0).sample(range(len(self.rows)), min(SAMPLE_ROWS, len(self.rows)))))

    def width(self) -> int:
        return max(map(len, self.rows), default=0)


def table_of(numbered: Iterable[tuple[int, Row]], separator: str = "", named: bool = False) -> Table:
    table = Table([], [], separator, named)
    for line, row in numbered:
        if any(row) or row == ("",):  # "" alone is how a gap in a single column is written
            table.rows.append(row)
            table.lines.append(line)
            check_shape(line, len(row))
    return table


def filled(row: Row) -> int:
    return len(row) - row.count("")


def column_names(header: Row, numbers: Iterable[int]) -> dict[str, int]:
    """A different name for each column. One without a name goes by its number, from 1."""
    names: dict[str, int] = {}
    for number in numbers:
        name = " ".join(header[number].split()) if number < len(header) else ""
        name = name or str(number + 1)
        while name in names:
            name += f" ({number + 1})"
        names[name] = number
    return names


def find_column(wanted: str, names: dict[str, int]) -> str | None:
    """By its exact name, then whatever the case and spaces, then by its number."""
    alike = [name for name in names if name == wanted] or [name for name in names if folded(name) == folded(wanted)]
    alike = alike or [name for name in names if folded(name) == folded(wanted.lstrip("#%"))]
    alike = alike or [name for name, number in names.items() if str(number + 1) == wanted.strip()]
    return alike[0] if len(alike) == 1 else None


def choose_column(
    reading: Reading, role: str, body: Table, names: dict[str, int], guess: str | None, cause: str
) -> str:
    first = body.part(0, 3)
    labels = {
        name: f"{name}: {', '.join(first.column(number))[:40]}, ..." if name == str(number + 1) else name
        for name, number in names.items()
    }
    if labels.get("all"):
        labels["all"] = "All, in turn"
    if role in reading.given:
        wanted = reading.given[role]
        guess, cause = find_column(wanted, names), f"No column that can be used is named {quoted(wanted)}."
    encoding = reading.offered.get("encoding")
    if encoding and not str(encoding.taken).lower().startswith("utf") and not "".join(names).isascii():
        cause += f" The names were read as {encoding.taken}: if they look wrong, give the file's encoding."
    if all(name == str(number + 1) for name, number in names.items()):
        cause += " The columns have no names, so give a column's number."
    return Reading(offered=reading.offered).choose(role, labels, guess, cause)


def note_skipped(skipped: Table, where: str, reading: Reading) -> None:
    if shown := [index for index, row in enumerate(skipped.rows) if any(row)]:
        first = f"line {skipped.lines[shown[0]]:,}: {quoted(' '.join(filter(None, skipped.rows[shown[0]])))}"
        reading.notes.append(f"Left out {counted(len(shown), 'row')} {where} the table, from {first}.")
