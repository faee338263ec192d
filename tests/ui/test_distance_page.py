"""The Distance page: what starts by itself, and that no sweep is hidden or lost."""

import pytest

from seqlab.experiments.lab import Stopped
from seqlab.experiments.sweeps import Sweep
from seqlab.runs.server import shared_server
from tests.ui.test_claims_page import press_when_offered
from tests.ui.test_links import open_page
from tests.waiting import wait_until

SMALL = "sweep_models=gru:width=16&seeds=1&sweep_steps=100"


def until_stopped(lab):
    wait_until(lambda: lab.stopping)
    raise Stopped


@pytest.fixture
def asked(monkeypatch):
    """The sweeps that start. They train nothing."""

    def note(sweep, lab):
        labs.append(lab)
        for config in sweep.grid.configs.values():
            lab.check(config, probes=False)
        until_stopped(lab)

    labs = []
    monkeypatch.setattr(Sweep, "__call__", note)
    yield labs
    for lab in labs:
        lab.close()


def labels(app):
    return [button.label for button in app.run().button]


@pytest.mark.parametrize("view", ["retrain", "retest"])
def test_the_usual_sweep_starts_once_by_itself_for_a_student_too(asked, monkeypatch, view):
    monkeypatch.setattr(shared_server().classroom, "address", "http://classroom.example:8501")
    app = open_page("Distance", f"view={view}")
    press_when_offered(app, "Stop")
    wait_until(lambda: "Run" in labels(app))
    (lab,) = asked
    assert lab.visitor.student and not lab.problem and not lab.running


def test_a_running_sweep_can_be_stopped_after_a_control_has_moved(asked):
    app = open_page("Distance", "")
    app.select_slider[0].set_value(16)
    assert {"Run", "Stop"} <= set(labels(app)) and "Still running" in app.get("progress")[0].proto.text
    app.multiselect("sweep-models").set_value([])
    press_when_offered(app, "Stop")
    wait_until(lambda: "Stop" not in labels(app))
    assert [lab.running for lab in asked] == [False]


def test_a_rerun_that_is_stopped_keeps_the_finished_sweep(monkeypatch):
    app = open_page("Distance", f"longest=8&{SMALL}")
    press_when_offered(app, "Run")
    wait_until(lambda: "Rerun" in labels(app))
    dots = app.selectbox("sweep-run").options
    monkeypatch.setattr(Sweep, "__call__", lambda sweep, lab: until_stopped(lab))
    for label in ("Rerun", "Stop"):
        press_when_offered(app, label)
    wait_until(lambda: "Run" in labels(app))
    assert app.selectbox("sweep-run").options == dots and len(dots) == 2


def test_a_retests_dot_opens_its_race_on_the_retests():
    app = open_page("Distance", f"view=retest&trained=4&{SMALL}")
    press_when_offered(app, "Run")
    wait_until(lambda: "Rerun" in labels(app))
    farthest = app.selectbox("sweep-run").options[-1]
    app.selectbox("sweep-run").select(farthest).run()
    assert any(f"{farthest.split(': ')[1]} when tested at 40" in text.value for text in app.caption)
    press_when_offered(app, "Race")
    link = {name: app.query_params[name] for name in ("distance", "tested")}
    assert link == {"distance": "retest", "tested": "1,2,4,6,8,12,20,40"}
