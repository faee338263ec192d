"""A first look at the data, before anything is trained on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from seqlab.data.choices import PREVIEW_ROWS
from seqlab.figures.charts import Axis, Lines, Stroke
from seqlab.figures.charts.palette import GREY
from seqlab.figures.data.series import VALUE_FORMAT
from seqlab.figures.data.speech import one_word
from seqlab.figures.figure import Figure
from seqlab.tasks import Array, Dataset, FileKind, files_of
from seqlab.tasks.characters import decode
from seqlab.tasks.speech import frames_of
from seqlab.wording import counted

CHARACTERS, STRETCHES = 240, 400


@dataclass(frozen=True, eq=False)
class Preview:
    sentence: str
    opening: str = ""  # of a text
    outline: Figure | None = None  # of a series, or the spectrogram of one recording
    first_rows: pd.DataFrame | None = None  # of a table


def preview(data: Dataset, as_read: Mapping[str, Sequence[str]]) -> Preview:
    """`as_read` holds the first rows of a file, by column. It is empty for data that came from elsewhere."""
    files = files_of(data.task)
    sentence = files.describe(data)
    match files.kind:
        case FileKind.PROSE:
            return Preview(sentence, opening=decode(data.arrays["ids"][:CHARACTERS], data.facts["alphabet"]))
        case FileKind.NUMBERS:
            first_rows = pd.DataFrame(dict(as_read)) if as_read else None
            return Preview(sentence, outline=outline(data.arrays["values"]), first_rows=first_rows)
        case FileKind.TWO_COLUMNS:
            return Preview(sentence, first_rows=pd.DataFrame(dict(as_read) or _first_pairs(data)))
        case FileKind.RECORDINGS:
            word = data.facts["answers"][data.arrays["word"][0]]
            return Preview(sentence, outline=one_word(frames_of(data, 0), f"What does “{word}” look like?"))


def outline(values: Array) -> Figure:
    """A long series keeps the lowest and highest value of each stretch: every n-th value would invent waves."""
    if len(values) <= 2 * STRETCHES:
        places, drawn, sentence = np.arange(len(values)), values, "Every value, oldest first."
    else:
        starts = np.linspace(0, len(values), STRETCHES, endpoint=False).astype(int)
        extremes = np.column_stack([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)])
        places, drawn = np.repeat(starts, 2), extremes.ravel()
        sentence = f"The lowest and highest of about every {counted(round(len(values) / STRETCHES), 'row')}."
    rows = pd.DataFrame({"role": "line", "series": "value", "x": places + 1, "y": drawn})
    x = Axis("Row", ",d", domain=(1, len(values)), whole=True)
    y = Axis("Value", VALUE_FORMAT, domain=(float(np.nanmin(values)), float(np.nanmax(values))))
    return Figure("What was read?", Lines(x, y, (Stroke("value", GREY),), layers=()), rows, sentence)


def _first_pairs(data: Dataset) -> dict[str, Sequence[str]]:
    return {
        column.title(): [
            decode(data.arrays[column][start:end], data.facts[alphabet])
            for start, end in pairwise(data.arrays[f"{column}_starts"][: PREVIEW_ROWS + 1])
        ]
        for column, alphabet in (("source", "alphabet"), ("target", "answers"))
    }
