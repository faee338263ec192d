"""The figures of the Your data page."""

import io
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch

from seqlab.config import RunConfig, build_model
from seqlab.data import read_data
from seqlab.figures.charts import vega_lite
from seqlab.figures.charts.export import to_csv
from seqlab.figures.data import pairs, series, text
from seqlab.figures.data.preview import outline, preview
from seqlab.figures.race.curves import baseline_levels
from seqlab.probes import writing
from seqlab.runs.setups import Entrant
from seqlab.tasks.pairs import pairs_data
from seqlab.tasks.series import answer_times, generated_series, series_data
from seqlab.tasks.text import text_data

SOURCES = [f"<u>{number}" for number in range(40)]
TAGS = pairs_data(SOURCES, [source[::-1] for source in SOURCES], "")


def untrained(task, *models, data=None, **options):
    runs = {}
    for model in models:
        config = RunConfig(task, model, width=8, data=data, options=options)
        state, log = SimpleNamespace(diverged=""), SimpleNamespace(evaluations=[])
        runs[Entrant(model)] = SimpleNamespace(config=config, model=build_model(config), state=state, log=log)
    return SimpleNamespace(race=runs, config=config)


@pytest.mark.parametrize("shift", [-30.0, 30.0])
def test_a_wild_forecast_widens_the_axis_and_keeps_its_value(shift):
    runs = untrained("series", "gru")
    ((entrant, run),) = runs.race.items()
    run.model.register_forward_hook(lambda module, inputs, output: output + torch.tensor(shift))
    figure = series.forecasts(runs)
    drawn, truth = (figure.rows["y"][figure.rows["series"] == name] for name in (entrant.label, "truth"))
    times = answer_times(generated_series(), 1, True)[-120:]
    assert drawn.tolist() == writing.forecasts(run.config, run.model, np.append(times, 3000)).tolist()
    assert abs(drawn.mean() - truth.mean()) > 10
    low, high = figure.chart.y.domain
    assert low < figure.rows["y"].min() and figure.rows["y"].max() < high


def test_forecasts_far_above_a_falling_series_are_exported_as_they_are():
    values = np.concatenate([1000 + np.sin(np.arange(160)), 300 + np.sin(np.arange(40))])
    runs = untrained("series", "gru", data=series_data(values, "", "value"), horizon=12)
    figure = series.forecasts(runs)
    exported = pd.read_csv(io.BytesIO(to_csv(vega_lite(figure.chart), figure.rows)))
    forecast = exported["Value"][exported["series"] == "GRU"].to_numpy()
    assert forecast == pytest.approx(values[148:200], abs=5) and figure.chart.y.domain[1] > forecast.max()


def test_the_chart_and_its_csv_have_dates_and_go_beyond_the_last_row_in_full_numbers():
    months = pd.date_range("2001-01-01", periods=103, freq="MS")
    values = pd.Series(np.random.default_rng(0).normal(2e7, 3e6, 100), months[:100]).drop(months[90])
    runs = untrained("series", "gru", data=read_data("series", values), horizon=3)
    next(iter(runs.race.values())).model.register_forward_hook(lambda module, inputs, output: 0 * output)
    figure = series.forecasts(runs)
    exported = pd.read_csv(io.BytesIO(to_csv(vega_lite(figure.chart), figure.rows))).set_index(["series", "Date"])
    assert exported["Value"]["truth"].to_dict() == pytest.approx({f"{day:%Y-%m}": v for day, v in values[80:].items()})
    ahead = exported["Value"]["GRU"][["2009-05", "2009-06", "2009-07"]]
    assert ahead.tolist() == pytest.approx(values[-3:].tolist())  # no change from three months before
    assert f"for 2009-07: GRU\u00a0{values.iloc[-1]:,.0f}." in figure.sentence
    assert f"mean {values.mean():,.0f}." in preview(runs.config.data, {}).sentence


def test_no_leader_runs_from_the_truth_across_the_future():
    names = series.forecasts(untrained("series", "gru")).chart.build().layer[-1].to_json(validate=False)
    assert "GRU" in names and "truth" not in names


def test_baselines_with_the_same_forecast_get_one_label():
    values = np.sin(np.arange(200) * np.pi / 6) + np.arange(200) / 50 + np.random.default_rng(0).normal(0, 0.05, 200)
    runs = untrained("series", "gru", data=series_data(values, "", "value"), horizon=12)
    assert set(series.typical_errors(runs).rows["label"]) == {"last value = seasonal", "linear"}
    levels = baseline_levels(runs.config)
    assert len(levels) == 2 and any("last value = seasonal" in label for _, label, _, _ in levels)


def test_an_alignment_follows_a_typed_source_and_stops_at_the_end_mark():
    runs = untrained("pairs", "seq2seq", data=TAGS)
    (run,), end = runs.race.values(), len(TAGS.facts["answers"])
    push = torch.zeros(TAGS.facts["slots"], end + 1)
    push[:2, 1], push[2, end] = 100, 100
    run.model.register_forward_hook(lambda module, inputs, output: output + push)
    rows = pairs.aligned(runs, writing.typed_source(runs.config, "77u")).rows
    assert ["".join(label[6:] for label in rows[axis].unique()) for axis in "xy"] == ["77u|", "11¶"]


def test_the_outline_of_a_long_series_keeps_a_lone_spike():
    values = np.zeros(100_000)
    values[[777, 778, 54_321]] = 5, np.nan, -3
    rows = outline(values).rows
    assert (len(rows), rows["y"].min(), rows["y"].max()) == (800, -3, 5)


def test_pairs_that_came_from_no_file_are_previewed_from_their_arrays():
    assert preview(TAGS, {}).first_rows.iloc[1].tolist() == ["<u>1", "1>u<"]


def test_a_typed_source_comes_first_with_nothing_marked_wrong_and_text_stays_text():
    runs = untrained("pairs", "gru", data=TAGS)
    typed = writing.typed_source(runs.config, "<u>7")
    _, _, first, *known = pairs.answers(runs, typed).split("<tr>")
    assert "&lt;u&gt;7" in first and ">?<" in first and "mistake" not in first
    assert len(known) == pairs.SHOWN and all("mistake" in row and "<u>" not in row for row in known)


def test_an_alignment_needs_attention():
    assert pairs.aligned(untrained("pairs", "gru", data=TAGS), None) is None
    assert pairs.aligned(untrained("pairs", "seq2seq", "gru", data=TAGS), None).rows["value"].between(0, 1).all()


def test_a_one_way_model_continues_the_prompt_and_a_two_way_one_fills_in():
    runs = untrained("text", "gru", "encoder", data=text_data("<u> ab\n" * 200, ""))
    _, one_way, two_way = text.writing(runs, "<u>", 0.7).split("<tr>")
    assert '<span class="note">&lt;u&gt;</span>' in one_way and "<mark>" not in one_way
    assert "fills in" in two_way and "<mark>" in two_way
    assert "<u>" not in one_way + two_way


def test_a_long_translation_is_shown_whole():
    sources = [f"{number} " + "word " * 12 + "end" for number in range(40)]
    runs = untrained("pairs", "gru", data=pairs_data(sources, [source.upper() for source in sources], ""))
    assert pairs.answers(runs, None).count("WORD " * 12 + "END") == pairs.SHOWN
