"""From a file, or from its content, to a task's Dataset."""

import csv
import io
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from seqlab.data.choices import Reading
from seqlab.data.decoding import AMONG_NUMBERS, AMONG_WORDS, decode
from seqlab.data.delimited import split_table
from seqlab.data.frames import is_json, json_lines, table_from
from seqlab.data.limits import LARGEST_FILE, check_size
from seqlab.data.pairs_file import read_pairs
from seqlab.data.recordings import read_folder, read_zip
from seqlab.data.series_file import read_series
from seqlab.data.table import Table, column_names
from seqlab.data.workbook import is_archive, read_workbook
from seqlab.settings import InputError, quoted
from seqlab.tasks import Dataset, FileKind, files_of
from seqlab.tasks.text import text_data


@dataclass(frozen=True)
class Reader:
    read: Callable[[bytes, str, Reading], Dataset]  # (content, name, reading)
    choices: tuple[str, ...]
    read_folder: Callable[[Path, Reading], Dataset] | None = None
    read_values: Callable[[Any, str, Reading], Dataset] | None = None  # (a DataFrame or the like, name, reading)


def read_data(task: str, file: Any, column: str | None = None, **choices: str) -> Dataset:
    """Read a file for the task `text`, `series`, `pairs` or `speech`, to be given as `RunConfig(..., data=...)`.

    `column` is a name or a number from 1; for pairs it is "SOURCE,TARGET". A file that can be read in several
    ways raises a ValueError that names the choice which settles it, such as `decimal="comma"`. For speech, `file`
    is a zip or a folder. For a series or pairs it may also be a DataFrame, a Series, an array or a list.
    """
    task = str(task).strip().lower()
    reader = READERS[files_of(task).kind]
    choices_offered = reader.choices
    given = {name: str(value) for name, value in choices.items()}
    if column is not None:
        given |= _pair_of_columns(str(column)) if "source" in choices_offered else {"column": str(column)}
    for name in given:
        if name not in choices_offered:
            others = ", ".join(choices_offered) or "none"
            raise InputError(f"{quoted(name)} is not a choice for {task}. It has: {others}.")
    if not isinstance(file, str | os.PathLike):
        if reader.read_values is None or isinstance(file, bytes | io.IOBase):
            raise InputError(f"file must be a path, not {quoted(file)}.")
        reading = Reading(given)
        return _finished(task, reader.read_values(file, f"Your {type(file).__name__}", reading), reading)
    if reader.read_folder and os.path.isdir(folder := os.path.expanduser(file)):  # noqa: PTH111, PTH112 (never raise)
        return reader.read_folder(Path(folder), Reading(given)).for_task(task)
    try:
        with Path(file).expanduser().open("rb") as opened:
            # A pipe reports the size 0. One byte beyond the limit is enough to refuse a file.
            content = opened.read(min(os.fstat(opened.fileno()).st_size or LARGEST_FILE, LARGEST_FILE) + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {str(file)!r}: {getattr(error, 'strerror', error)}.") from None
    return read_content(task, content, Path(file).name, Reading(given))


def _pair_of_columns(column: str) -> dict[str, str]:
    names = next(csv.reader([" ".join(column.splitlines())], skipinitialspace=True), [])
    if len(names) != 2:
        raise InputError(f"For pairs, column takes two names or numbers, as SOURCE,TARGET, not {quoted(column)}.")
    return {"source": names[0], "target": names[1]}


def read_content(task: str, content: bytes, name: str, reading: Reading) -> Dataset:
    """The content decides the format, never the name."""
    check_size(len(content))
    return _finished(task, READERS[files_of(task).kind].read(content, name, reading), reading)


def _finished(task: str, data: Dataset, reading: Reading) -> Dataset:
    idle = [f"{choice}={value}" for choice, value in reading.given.items() if choice not in reading.offered]
    if not idle:
        return data.for_task(task)
    notes = [*data.facts["notes"], *(f"{quoted(choice)} had no effect on this file." for choice in idle)]
    return Dataset(task, data.name, data.arrays, data.facts | {"notes": notes})


def _read_prose(content: bytes, name: str, reading: Reading) -> Dataset:
    return text_data(_text(content, reading, AMONG_WORDS), name, reading.notes)


def _read_numbers(content: bytes, name: str, reading: Reading) -> Dataset:
    return read_series(_table(content, reading, single_column=True), name, reading)


def _read_two_columns(content: bytes, name: str, reading: Reading) -> Dataset:
    return read_pairs(_table(content, reading, single_column=False), name, reading)


def _take_numbers(values: Any, name: str, reading: Reading) -> Dataset:
    table = table_from(values, with_index=True)
    if isinstance(values, pd.Series):  # its index may hold numbers too
        reading.given = {"column": [*column_names(table.rows[0], range(table.width()))][-1], **reading.given}
    return read_series(table, name, reading)


def _take_two_columns(values: Any, name: str, reading: Reading) -> Dataset:
    return read_pairs(table_from(values, with_index=isinstance(values, pd.Series)), name, reading)


def _text(content: bytes, reading: Reading, encodings: tuple[str, ...]) -> str:
    text = decode(content, reading, encodings)
    if text.startswith("{\\rtf"):
        raise InputError("The file is a rich text document. Save it as plain text.")
    if not text or text.isspace():
        raise InputError("The file is empty. Check that it was saved, or give another.")
    return text


def _table(content: bytes, reading: Reading, single_column: bool) -> Table:
    if is_archive(content):
        table = read_workbook(content, reading)
    else:
        text = _text(content, reading, AMONG_NUMBERS if single_column else AMONG_WORDS)
        table = json_lines(text) if is_json(text) else split_table(text, reading, single_column=single_column)
    if not any(map(any, table.rows)):
        raise InputError("Every cell of the table is empty. Check that it was saved, or give another.")
    return table


_OF_TABLES = ("encoding", "sheet", "separator", "header", "gaps")
READERS = {
    FileKind.PROSE: Reader(_read_prose, ("encoding",)),
    FileKind.NUMBERS: Reader(
        _read_numbers,
        (*_OF_TABLES, "series", "column", "decimal", "dates", "order", "empty_rows"),
        read_values=_take_numbers,
    ),
    FileKind.TWO_COLUMNS: Reader(_read_two_columns, (*_OF_TABLES, "source", "target"), read_values=_take_two_columns),
    FileKind.RECORDINGS: Reader(read_zip, ("words", "encoding"), read_folder),
}
