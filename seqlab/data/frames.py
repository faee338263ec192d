"""Tables that have cells already: a DataFrame, a Series, an array, a list, or the records of JSON Lines.

They become a Table, so that they meet the same checks as a file. A row's line is its place, from 1.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from seqlab.data.limits import check_shape
from seqlab.data.table import WAY_ROUND, Stored, Table
from seqlab.data.workbook import cell_text
from seqlab.settings import InputError, quoted

WANTED = "Give a path, a DataFrame, a Series, an array or a list"


def table_from(values: Any, with_index: bool) -> Table:
    """`with_index` keeps an index that may hold the time."""
    is_pandas = isinstance(values, pd.DataFrame | pd.Series)
    frame = _frame_of(values)
    check_shape(*frame.shape)
    has_names = is_pandas or not isinstance(frame.columns, pd.RangeIndex)
    header = [_name(name) if has_names else "" for name in frame.columns]
    columns = [_cells(column) for _, column in frame.items()]
    index = frame.index  # whole numbers without a name only count the rows, unless they are years
    if with_index and (index.name or index.dtype.kind not in "iu" or 1500 <= index.min() <= index.max() < 2200):
        levels = [index.get_level_values(level) for level in range(index.nlevels)]
        unnamed = ["index" if len(levels) > 1 and one.inferred_type == "string" else "time" for one in levels]
        header = [*(_name(one.name or name) for one, name in zip(levels, unnamed, strict=True)), *header]
        columns = [*(_cells(one.to_series()) for one in levels), *columns]
    return Table([tuple(header), *zip(*columns, strict=True)], list(range(len(frame) + 1)), named=True)


def _frame_of(values: Any) -> pd.DataFrame:
    if isinstance(values, set | frozenset):
        raise InputError(f"{WANTED}: a set has no order.")
    if isinstance(values, pd.Series):
        values = values.to_frame("value" if values.name is None else values.name)
    try:
        if not isinstance(values, pd.DataFrame | Mapping) and hasattr(values, "__array__"):
            values = values.detach().cpu().numpy() if hasattr(values, "detach") else np.asanyarray(values)
        frame = pd.DataFrame(values, dtype=None if hasattr(values, "__array__") else object)  # so that 1 stays 1
    except (TypeError, ValueError) as error:
        raise InputError(f"{WANTED} of one or two dimensions. This {type(values).__name__} is none: {error}") from None
    if frame.empty:
        raise InputError(f"{WANTED} that holds something, not {quoted(values)}.")
    return frame


def _name(name: object) -> str:
    return " ".join(map(cell_text, name)).strip() if isinstance(name, tuple) else str(cell_text(name))


def _cells(column: "pd.Series[Any]") -> list[str]:
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind == "M":
        cells = column.astype(str).tolist()
    else:
        cells = list(map(Stored if column.dtype.kind in "iuf" else cell_text, column.tolist()))
    for row in np.flatnonzero(column.isna()):
        cells[row] = ""
    return cells


def is_json(text: str) -> bool:
    return "".join(text.lstrip()[:200].split()).startswith(('{"', '[{"', '["', '[["'))


def json_lines(text: str) -> Table:
    """Each line holds an object, whose keys name the columns, or a list."""
    names: dict[str, None] = {}
    records, lines = [], [0]
    for line, written in enumerate(text.split("\n"), 1):
        if not written.strip():
            continue
        try:
            record = json.loads(written)
            records.append(dict(_fields(record if isinstance(record, dict) else dict(enumerate(record, 1)))))
        except (ValueError, TypeError, RecursionError):
            raise InputError(f"Line {line:,} is not one whole JSON record, as JSON Lines needs. {WAY_ROUND}") from None
        lines.append(line)
        names.update(dict.fromkeys(records[-1]))
        check_shape(line, len(names))
    if len(records) == 1:
        raise InputError(f"Line {lines[1]:,} holds all of the JSON, and JSON Lines has a record on each. {WAY_ROUND}")
    rows = [tuple(record.get(name, "") for name in names) for record in records]
    return Table([tuple(names), *rows], lines, named=True)


def _fields(record: dict[Any, Any], above: str = "") -> Iterator[tuple[str, str]]:
    """An inner object's fields go by names such as translation.en."""
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{above}{name}.")
        else:
            text = json.dumps(value, ensure_ascii=False) if isinstance(value, list) else cell_text(value)
            yield f"{above}{name}", text
