"""A matrix of attention weights whose rows may differ in height."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import altair as alt

from seqlab.figures.charts.base import FONT_SIZE, Chart, as_parameters, padding, rows_with

NEEDED_COLOUR = "#ff4b4b"
TURNED = {"labelAngle": -90, "labelAlign": "right", "labelBaseline": "middle", "labelLimit": 90}


@dataclass(frozen=True)
class AttentionMap(Chart):
    """Columns: role; x and x2, in columns; y and y2, from 0 at the top to 1. Boxes are drawn in the rows' order.

    ground  a box in the colour of zero, so that cells without weight can be left out
    cell    a box coloured by `value`, with `query` and `key` in its tooltip
    veil    a box that fades what lies under it
    needed  an outline
    remark  `text`, centred on (x, y), for a veil
    name    `text`, beside (x, y) and pointing at it, for a cell
    """

    x_title: str
    y_title: str
    x_labels: tuple[str, ...]  # one for each column
    y_labels: tuple[tuple[float, str], ...]  # (y, label)
    upright: bool = False  # turns the labels of the columns: words are too wide to stand side by side

    def variables(self) -> dict[str, Any]:
        return {
            "x_places": [column + 0.5 for column in range(len(self.x_labels))],
            "x_texts": list(self.x_labels),
            "y_places": [round(place, 4) for place, _ in self.y_labels],
            "y_texts": [text for _, text in self.y_labels],
        }

    def skeleton(self) -> Self:
        return replace(self, x_labels=("ab" if max(map(len, self.x_labels)) > 1 else "a",), y_labels=())

    def portable(self) -> alt.LayerChart:
        """Charts that stand side by side share their parameters, so these are written out."""
        return self._layers({name: json.dumps(value) for name, value in self.variables().items()})

    def build(self) -> alt.LayerChart:
        chart = self._layers({name: name for name in self.variables()})
        return chart.properties(padding=padding(), params=as_parameters(self.variables()))

    def _layers(self, given: Mapping[str, str]) -> alt.LayerChart:
        """`given` has a Vega expression for each variable."""
        columns = f"length({given['x_places']})"
        gap = 10 if max(map(len, self.x_labels)) > 1 and not self.upright else -3  # glyphs are smaller than their boxes
        below = _axis(given["x_places"], given["x_texts"], gap) | (TURNED if self.upright else {})
        across = alt.Scale(domain=alt.ExprRef(f"[0, {columns}]"), nice=False)
        x = alt.X("x:Q", title=self.x_title, scale=across, axis=below)
        y = alt.Y(
            "y:Q",
            title=self.y_title,
            scale=alt.Scale(domain=[0, 1], reverse=True),
            axis=_axis(given["y_places"], given["y_texts"], -5),
        )
        # Fixed, so that weak attention never looks strong. The root keeps small weights apart from none.
        shades = alt.Scale(type="sqrt", scheme="viridis", domain=[0, 1])
        legend = alt.Legend(title=None, gradientThickness=8, offset=6, values=[0, 0.25, 1], format=".0%")
        tooltip = (
            "datum.role == 'cell' ? {Query: datum.query, Key: datum.key, Weight: format(datum.value, '.1%')} : null"
        )
        cells = (
            rows_with("ground", "cell")
            .transform_calculate(weight="datum.value || 0")
            .mark_rect(tooltip=alt.ExprRef(tooltip))
            .encode(x, y, alt.Color("weight:Q", scale=shades, legend=legend), x2="x2:Q", y2="y2:Q")
        )
        over = rows_with("veil", "needed").mark_rect(
            fill=alt.ExprRef("datum.role == 'veil' ? background : null"),
            fillOpacity=0.8,
            stroke=alt.ExprRef(f"datum.role == 'needed' ? '{NEEDED_COLOUR}' : null"),
            strokeWidth=1.3,
        )
        on_the_left = f"datum.x < {columns} / 2"
        texts = rows_with("remark", "name").mark_text(
            text=alt.ExprRef(
                f"datum.role == 'remark' ? datum.text : {on_the_left} ? '← ' + datum.text : datum.text + ' →'"
            ),
            align=alt.ExprRef(f"datum.role == 'remark' ? 'center' : {on_the_left} ? 'left' : 'right'"),
            dx=alt.ExprRef(f"datum.role == 'remark' ? 0 : ({on_the_left} ? 1 : -1) * (width / (2 * {columns}) + 3)"),
            fill=alt.ExprRef("datum.role == 'remark' ? 'currentColor' : 'white'"),
            fontWeight=alt.ExprRef("datum.role == 'remark' ? 400 : 600"),
            fontSize=FONT_SIZE + 1,
        )
        layers = [cells, over.encode(x, y, x2="x2:Q", y2="y2:Q"), texts.encode(x, y)]
        return alt.LayerChart(layer=layers)


def _axis(places: str, texts: str, gap: int) -> dict[str, Any]:
    return {
        "values": {"expr": places},
        "tickCount": 100,  # with a low count, Vega thins the given values
        "labelExpr": f"{texts}[indexof({places}, datum.value)]",
        "labelOverlap": "greedy",
        "labelSeparation": gap,
        "labelFontSize": FONT_SIZE,
        "labelFlush": False,
        "labelPadding": 3,
        "ticks": False,
        "grid": False,
        "domain": False,
    }
