"""The Cost page's sentences and slopes follow from the points."""

import pytest

from seqlab.experiments.cost import GPU, Point, Workload
from seqlab.experiments.cost_timing import Timing
from seqlab.figures import cost as figures
from seqlab.figures import cost_tables as tables
from seqlab.figures.cost_arithmetic import work_and_stages
from seqlab.probes.cost import step_flops
from seqlab.runs.grid import Grid
from seqlab.runs.setups import Setup

MODELS = ("rnn", "lstm", "gru", "transformer")


def point(model, x, seconds, disturbed=False, kernel="torch"):
    return Point(model, x, Timing(seconds, disturbed, kernel))


def test_models_are_compared_at_the_longest_length_that_all_reached():
    points = [point("gru", x, x / 1000) for x in (64, 128, 256)]
    points += [point("transformer", 64, 0.1), point("transformer", 128, 0.4, disturbed=True)]
    points += [Point("transformer", x, skipped=f"reason {x}") for x in (256, 512)]
    figure = figures.times(figures.STEP_TIME, points, MODELS)
    expected = "At length 128: from 128 ms (GRU) to 400 ms (Transformer). 1 of 5 were disturbed (hollow dots)."
    assert figure.sentence.replace("\u00a0", " ") == expected
    assert [figures.slope(figure, model) for model in ("gru", "transformer", "rnn")] == [pytest.approx(1), None, None]
    assert tables.skipped(points) == ["Transformer is skipped from 256 on: reason 256."]


def test_threads_and_the_gpu_have_a_chart_each():
    points = [point("lstm", 1, 1), point("lstm", 2, 0.625), point("lstm", GPU, 0.1)]
    assert figures.thread_gain(points, [1, 2], MODELS).sentence == "On 2 threads, 1.6× (LSTM)."
    assert figures.gpu_gain(points, MODELS).rows.to_dict("records") == [{"label": "LSTM", "value": 10, "text": "10"}]


def test_busy_cores_are_named_in_place_of_a_gain():
    points = [point("lstm", 1, 1), Point("lstm", 2, skipped="the cores were busy")]
    assert figures.thread_gain(points, [1, 2], MODELS).sentence.startswith(
        "1 of 1 timings were skipped: the cores were busy."
    )


def test_the_first_measurement_changes_the_rows_and_not_the_chart():
    before, after = (figures.times(figures.STEP_TIME, points, MODELS) for points in ([], [point("gru", 64, 0.01)]))
    assert before.chart == after.chart
    assert (before.rows["role"].tolist(), after.rows["role"].tolist()) == (["message"], ["line"])


def test_the_arithmetic_is_that_of_a_grid_with_the_same_settings():
    models, lengths = ("gru:layers=2", "transformer:heads=4:budget=5000"), (5, 40)
    setup, _ = Setup.from_query({"task": "copy", "models": ",".join(models), "batch_size": "7", "budget": "3000"})
    work, _ = work_and_stages(Workload(7, 3000, task="copy"), models, lengths)
    assert {(row.series, row.x): row.y for row in work.rows.itertuples()} == {
        (cell.entrant.label, cell.length): pytest.approx(step_flops(config) / 1e9)
        for cell, config in Grid(setup, lengths).configs.items()
    }


def test_the_sentences_say_who_waits_and_whose_work_outgrows_the_length():
    work, stages = work_and_stages(Workload(budget=2000), ("rnn", "lstm", "mingru:layers=1", "transformer"), (64, 1024))
    assert work.sentence.startswith("In the Transformer, the work grows faster than the length. For 16 times")
    assert stages.sentence == (
        "The Transformer works on all positions at once: 2 stages at any length. "
        "The minGRU (depth 1) adds only a few stages as the length grows: from 12 to 20. "
        "The RNN and LSTM wait for each position in turn: 1,024 stages at length 1,024."
    )
    alone, _ = work_and_stages(Workload(budget=2000), ("rnn",), (64, 1024))
    assert alone.sentence.startswith("The work grows about in step with the length.")
