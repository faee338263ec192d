"""Results on a series: each model's error beside the baselines', and its forecasts over the truth."""

import math
from dataclasses import dataclass
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from seqlab.config import values_of
from seqlab.experiments.results import Results
from seqlab.figures.charts import Axis, Lines, Stroke, line_names, strokes
from seqlab.figures.charts.bars import Bars
from seqlab.figures.charts.palette import GREY
from seqlab.figures.charts.worded_axes import WordedAxis
from seqlab.figures.figure import Figure
from seqlab.figures.race.curves import distinct_baselines
from seqlab.probes import writing
from seqlab.tasks import Array, series
from seqlab.training.examples import held_out_words
from seqlab.wording import counted, each, in_full

VALUE_FORMAT = ",~r"  # 1,200,000
DATE_TICKS = 5


@dataclass(frozen=True)
class DateAxis(WordedAxis):
    """Rows, with their dates at the ticks. On a scale of time, every weekend and night would be a hole."""

    def encode(self, channel: Any, field: str, **scale: Any) -> Any:
        encoded = super().encode(channel, field, **scale)
        return encoded.axis(**encoded["axis"] | {"title": "Date"})


@dataclass(frozen=True)
class ForecastLines(Lines):
    """The first stroke is the truth. The tooltip gives the column Date, if there is one, and values in full."""

    def build(self) -> alt.LayerChart:
        """The truth ends at the last row, and a leader from there to the margin would pass for its future."""
        chart = super().build()
        chart.layer[-1] = line_names.layer([stroke.label for stroke in self.strokes[1:]])
        return chart

    def _tooltip(self) -> str:
        when = "datum.Date ? {'Date': datum.Date} : {'Row': format(datum.measured_x, ',d')}"
        return f"merge({{'Line': datum.series}}, {when}, {{'Value': format(datum.measured_y, ',.6~r')}})"


def typical_errors(results: Results) -> Figure:
    config = results.config
    data, horizon = values_of(config)["data"], values_of(config)["horizon"]
    squared_errors = {
        entrant.label: run.log.evaluations[-1].scores["mse"]
        for entrant, run in results.race.items()
        if run.log.evaluations and not run.state.diverged
    } | distinct_baselines(config)
    errors = [(name, math.sqrt(error) * data.facts["scale"]) for name, error in squared_errors.items()]
    rows = pd.DataFrame(errors, columns=["label", "value"]).sort_values("value")
    rows["text"] = [in_full(error, 3) for error in rows["value"]]
    chart = Bars(
        "",
        Axis("Root mean squared error, in its own units", VALUE_FORMAT, domain=_with_room_for_text(rows)),
        horizontal=True,
        number_format=",.3~r",
        own_colours=tuple((stroke.label, stroke.colour) for stroke in strokes(list(results.race))),
    )
    season = series.season_of(data, horizon)
    seasonal = f"Seasonal repeats the value {counted(season, 'row')} back." if season else "No season was found."
    sentence = f"On {held_out_words(config)}. {seasonal}"
    return Figure("How large is a typical error?", chart, rows, sentence)


def _with_room_for_text(rows: pd.DataFrame) -> tuple[float, float] | None:
    """A number of more than five characters needs room beyond the longest bar."""
    beyond = max(map(len, rows["text"])) - 5
    return (0, float(f"{rows['value'].max() * (1.1 + 0.06 * beyond):.1e}")) if beyond > 0 else None


def forecasts(results: Results) -> Figure:
    """The last held-out values, and the `horizon` rows after the last row."""
    values = values_of(results.config)
    data, horizon = values["data"], values["horizon"]
    known = series.answer_times(data, horizon, held_out=True)[-series.DATED :]
    times, truth = np.append(known, series.times_to_come(data, horizon)), data.arrays["values"][known]
    predicted = {
        entrant.label: writing.forecasts(run.config, run.model, times)
        for entrant, run in results.race.items()
        if not run.state.diverged
    }
    lines = [
        pd.DataFrame({"role": "line", "series": name, "x": times[: len(y)] + 1, "y": y})
        for name, y in ({"truth": truth} | predicted).items()
    ]
    rows = pd.concat(lines, ignore_index=True)
    rows = rows[np.isfinite(rows["y"])]
    y = Axis("Value", VALUE_FORMAT, domain=_range_for(rows["y"].to_numpy(), truth, data.facts["scale"]))
    mark = pd.DataFrame({"role": ["mark"], "series": "truth (grey) ends", "x": len(data.arrays["values"])})
    rows, domain = pd.concat([rows, mark], ignore_index=True), (int(times[0]) + 1, int(times[-1]) + 1)
    x, last = Axis("Row", ",d", domain=domain, whole=True), f"row {domain[1]:,}"
    if (dates := series.dates_of(data, times)) is not None:
        written = dict(zip((times + 1).tolist(), _written(dates), strict=True))
        ticks = tuple(written)[:: math.ceil(len(times) / DATE_TICKS)]
        x, last = (
            DateAxis("Row", ",d", domain=domain, ticks=ticks, words=tuple(map(written.__getitem__, ticks))),
            written[domain[1]],
        )
        rows["Date"] = rows["x"].map(written)
    sentence = f"The last {len(known)} held-out values (grey), each forecast from {counted(horizon, 'row')} before."
    if ahead := {name: in_full(y[-1], 4) for name, y in predicted.items() if np.isfinite(y[-1])}:
        sentence += f" Beyond the last row, for {last}: {each(ahead)}."
    chart = ForecastLines(x, y, (Stroke("truth", GREY), *strokes(list(results.race))))
    return Figure("How close are the forecasts, and what comes next?", chart, rows, sentence)


def _written(dates: Array) -> list[str]:
    """In the largest unit that loses nothing: 1990, 1990-03, 1990-03-14 or 1990-03-14 06:00."""
    unit = next(unit for unit in ("Y", "M", "D", "m", "s", "ms") if (dates.astype(f"M8[{unit}]") == dates).all())
    return [str(date).replace("T", " ") for date in dates.astype(f"M8[{unit}]")]


def _range_for(drawn: Array, truth: Array, scale: float) -> tuple[float, float]:
    """The truth's range, widened by whole margins until it holds every forecast, so that a live axis seldom moves."""
    low, high = float(truth.min()), float(truth.max())
    margin = 0.15 * (high - low) or scale
    below, above = 1 + math.floor((low - drawn.min()) / margin), 1 + math.floor((drawn.max() - high) / margin)
    return low - below * margin, high + above * margin
