"""An xlsx workbook to a table."""

import datetime
import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import Any

import numpy as np

from seqlab.data.choices import Reading
from seqlab.data.limits import LARGEST_FILE, MOST_COLUMNS, check_shape, check_size
from seqlab.data.table import Row, Stored, Table, table_of
from seqlab.settings import InputError, quoted

FEWEST_ROWS = 20  # a sheet with fewer is taken for notes


def is_archive(content: bytes) -> bool:
    return content.startswith(b"PK\x03\x04")


def read_workbook(content: bytes, reading: Reading) -> Table:
    try:
        from openpyxl import load_workbook  # type: ignore[import-untyped, unused-ignore]
    except ImportError:
        raise InputError("Reading a workbook needs openpyxl: pip install openpyxl, or save it as CSV.") from None
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            # zipfile never unpacks more than an entry declares, so the declared sizes can be trusted.
            check_size(sum(entry.file_size for entry in archive.infolist()), "The workbook unpacks to")
            if "xl/workbook.xml" not in archive.namelist():
                raise InputError("The file is an archive or a document, not an xlsx workbook. Save it as CSV or xlsx.")
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which are not read
        with closing(load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)) as book:
            return table_of(_rows(book[_sheet_name(book, reading)]))
    except InputError:
        raise
    except Exception as error:  # a damaged file fails in zlib, XML or openpyxl, each with its own types
        raise InputError("The workbook is damaged and cannot be opened. Save it again as xlsx or CSV.") from error


def _sheet_name(book: Any, reading: Reading) -> str:
    names = [sheet.title for sheet in book.worksheets]
    if len(names) == 1 and "sheet" not in reading.given:
        return str(names[0])
    shown = [name for name in names if book[name].sheet_state == "visible"]
    tables = [name for name in shown if len(list(islice(_rows(book[name]), FEWEST_ROWS))) == FEWEST_ROWS] or shown[:1]
    guess = tables[0] if len(tables) == 1 else None
    name = reading.choose("sheet", {name: name for name in names}, guess, "Several sheets hold a table.")
    reading.notes.append(f"Read the sheet {quoted(name)}.")
    return name


def _rows(sheet: Any) -> Iterator[tuple[int, Row]]:
    from openpyxl.utils import get_column_letter  # type: ignore[import-untyped, unused-ignore]

    sheet.reset_dimensions()  # exporters often declare wrong ones
    cells = 0
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells += len(values)
        check_shape(line, 0)
        if cells > LARGEST_FILE:  # one cell far to the right stands for thousands of empty ones
            raise InputError(
                f"By row {line:,} the sheet spans over {LARGEST_FILE:,} cells. Copy the table to a new one."
            )
        if values.count(None) < len(values):
            row = [cell_text(value) for value in values]
            while row and not row[-1]:
                row.pop()
            if len(row) > MOST_COLUMNS:
                cell = f"{get_column_letter(len(row))}{line}"
                raise InputError(
                    f"Cell {cell} lies beyond the {MOST_COLUMNS:,} columns allowed. Delete it, and save again."
                )
            yield line, tuple(row)


def cell_text(value: object) -> str:
    if isinstance(value, int | float | np.number) and not isinstance(value, bool):
        return Stored(value)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value).strip()
