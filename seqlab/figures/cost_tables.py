"""The Cost page's tables: each model's kernels and slopes, a figure's numbers, and the points that were skipped."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from html import escape

from seqlab.config import build_model
from seqlab.experiments.cost import LENGTHS, Point, Workload
from seqlab.figures.charts import Stroke
from seqlab.figures.cost import label_of, slope, strokes_of
from seqlab.figures.figure import Figure
from seqlab.figures.legend import swatch
from seqlab.models import MODELS
from seqlab.models.sizing import count_parameters
from seqlab.runs.setups import Entrant
from seqlab.wording import number


def slope_table(
    models: Sequence[str],
    workload: Workload,
    points: Sequence[Point],
    measured: Mapping[str, Figure],
    derived: Mapping[str, Figure],
) -> str:
    head = "<th>Model</th><th>Parameters</th>" + ('<th class="kernels">Timed on</th>' if measured else "")
    head += "".join(f'<th class="measured">{name} slope</th>' for name in measured)
    head += "".join(f'<th class="derived">{name} slope</th>' for name in derived)
    body = ""
    for model, stroke in zip(models, strokes_of(models), strict=True):
        body += f"<tr><td>{_name(model, stroke)}</td><td>{_parameters(workload, model):,}</td>"
        if measured:
            body += f'<td class="kernels">{_kernels(model, points)}</td>'
        for kind, figures in (("measured", measured), ("derived", derived)):
            body += "".join(f'<td class="{kind}">{_slope(figure, model)}</td>' for figure in figures.values())
        body += "</tr>"
    return f'<div class="scrolls"><table class="cost-table"><tr>{head}</tr>{body}</table></div>'


def by_length(figure: Figure) -> str:
    """A figure's numbers: a row for each line, and a column for each length."""
    head = "".join(f"<th>{length:,}</th>" for length in figure.rows["x"].unique())
    body = ""
    for stroke in figure.legend:
        cells = "".join(f"<td>{number(y)}</td>" for y in figure.rows.loc[figure.rows["series"] == stroke.label, "y"])
        body += f"<tr><th>{escape(stroke.label)}</th>{cells}</tr>"
    return f'<div class="scrolls"><table class="cost-numbers"><tr><th>Length</th>{head}</tr>{body}</table></div>'


def skipped(points: Sequence[Point]) -> list[str]:
    """A sentence for the first skipped length of each model. The longer ones are skipped too."""
    first = {point.model: point for point in reversed(points) if point.skipped}
    return [
        f"{label_of(model)} is skipped from {number(point.x)} on: {point.skipped}." for model, point in first.items()
    ]


def _name(model: str, stroke: Stroke) -> str:
    mixing = MODELS[Entrant.parse(model).model].mixing
    return f'{swatch(stroke)}{escape(stroke.label)} <span class="note">{escape(mixing)}</span>'


def _kernels(model: str, points: Sequence[Point]) -> str:
    names = dict.fromkeys(point.timing.kernel for point in points if point.model == model and point.timing)
    return escape(", ".join(names).replace("Numba products", "torch, with Numba linear layers")) or "–"


def _slope(figure: Figure, model: str) -> str:
    fitted = slope(figure, model)
    return "–" if fitted is None else number(round(fitted, 2))  # a constant's slope is 0, not 1e−16


@lru_cache(maxsize=256)
def _parameters(workload: Workload, model: str) -> int:
    return count_parameters(build_model(workload.config(model, LENGTHS[0])))
