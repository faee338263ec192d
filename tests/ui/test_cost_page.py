"""The Cost page's views, with recorded timings and made-up ones."""

import pytest

from seqlab.experiments.cost import Point
from seqlab.experiments.cost_record import Costs, read_costs, write_costs
from seqlab.experiments.cost_timing import Timing
from seqlab.experiments.lab import Stopped
from seqlab.experiments.records import Origin, shipped
from seqlab.runs.server import shared_server
from seqlab.settings import InputError
from tests.ui.test_claims_page import press_when_offered
from tests.ui.test_links import open_page
from tests.waiting import wait_until

VIEWS = ["length", "arithmetic", "token", "threads"]


def messages(found):
    return [message.value.replace("\\", "") for message in found]


def test_it_opens_with_three_models_and_the_kernels_under_advanced():
    app = open_page("Cost", "")
    assert app.multiselect("cost-models").value == ["rnn", "lstm", "transformer"]
    advanced = next(menu for menu in app.get("popover") if menu.proto.popover.label == "Advanced")
    assert [switch.key for switch in advanced.get("button_group")] == ["cost-kernels"]


@pytest.mark.parametrize("view", VIEWS)
def test_a_student_is_offered_no_measure(monkeypatch, view):
    monkeypatch.setattr(shared_server().classroom, "address", "http://classroom.example:8501")
    app = open_page("Cost", f"view={view}")
    assert "Measure" not in [button.label for button in app.button]
    assert app.get("vega_lite_chart") and "Not measured yet." not in messages(app.markdown)


@pytest.mark.parametrize("view", VIEWS)
def test_a_model_sits_out_only_where_nothing_of_it_can_be_shown(view):
    app = open_page("Cost", f"view={view}&cost_models=gru,lstm:bidirectional=true,longformer,transformer:width=7")
    out = [text.split(" sits this out.")[0] for text in messages(app.info) if "sits" in text]
    two_way = {"arithmetic": ["LSTM, bidirectional"], "token": ["LSTM, bidirectional", "Longformer"]}
    assert out == [*two_way.get(view, []), "Transformer, width 7"]
    assert app.get("vega_lite_chart")


def test_the_arithmetic_of_every_task_needs_no_run(task_name):
    app = open_page("Cost", f"view=arithmetic&cost_task={task_name}&cost_lengths=1,32,64&cost_budget=2000")
    assert len(app.get("vega_lite_chart")) == 2 or "at least two lengths" in app.info[0].value


def html_of(app):
    return " ".join(element.proto.body for element in app.get("html"))


@pytest.mark.parametrize("view", ["length", "token", "threads"])
def test_it_opens_on_recorded_timings_and_says_whose(view):
    app = open_page("Cost", f"view={view}")
    assert read_costs(shipped("costs")).origin.label(recorded=True) in html_of(app)
    assert "Not measured yet." not in messages(app.markdown) and not app.warning


def test_a_record_stands_only_for_its_own_models_and_workload():
    assert "Recorded on" not in html_of(open_page("Cost", "cost_batch=8"))
    assert "Not recorded: LSTM (depth 3)." in html_of(open_page("Cost", "cost_models=gru,lstm:layers=3"))


def test_a_record_is_read_as_written_and_refused_in_another_format(tmp_path):
    points = [Point("gru", 64, Timing(0.5, True, "Numba"), 7), Point("gru", 128, skipped="too slow")]
    write_costs(
        file := tmp_path / "costs.json", costs := Costs(Origin("An abacus", {}, "2001-02-03"), {"step": points})
    )
    assert read_costs(file) == costs
    file.write_text(file.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(InputError, match="has format 2"):
        read_costs(file)


def test_measure_after_stop_keeps_the_points(monkeypatch):
    def token_costs(lab, workload, models):
        labs.append(lab)
        yield from first if len(labs) == 1 else [Point("gru", 64, Timing(0.003, False, "second"))]
        wait_until(lambda: lab.stopping)
        raise Stopped

    labs, first = [], [Point("gru", length, Timing(0.007, False, "first")) for length in (64, 128)]
    monkeypatch.setattr("seqlab.experiments.cost.token_costs", token_costs)
    app = open_page("Cost", "view=token&cost_models=gru")
    for label in ("Measure", "Stop", "Measure", "Stop"):
        press_when_offered(app, label)
    wait_until(lambda: not labs[1].running)
    assert "second, first" in html_of(app.run()) and "Live: measured on" in html_of(app)
    assert "At length 128: 7\u00a0ms (GRU)." in messages(app.markdown)


def test_bad_values_are_named():
    app = open_page("Cost", "view=arithmetic&cost_lengths=8,far&cost_models=abacus&cost_batch=0")
    assert [text.split(". ")[1][:20] for text in messages(app.warning)] == [
        "Unknown model 'abacu",
        "cost_lengths must be",
        "cost_batch must be a",
    ]
    assert "at least two lengths" in open_page("Cost", "view=arithmetic&cost_lengths=8").info[0].value
