"""The Claims page on the recorded set, and its figures on made-up evidence."""

import math
from dataclasses import replace

from streamlit.testing.v1 import AppTest

from seqlab.experiments.claims.base import Plot
from seqlab.experiments.claims.catalogue import CLAIMS
from seqlab.experiments.claims.evidence import table
from seqlab.experiments.lab import Failed, Stopped
from seqlab.figures.claims import figure_of, seed_table
from seqlab.folders import find_app
from seqlab.runs.server import shared_server
from seqlab.ui.claims import results
from tests.waiting import wait_until


def open_page():
    return AppTest.from_file(find_app(), default_timeout=60).switch_page("pages/claims.py").run()


def press_when_offered(app, label):
    wait_until(lambda: label in [button.label for button in app.run().button])
    next(button for button in app.button if button.label == label).click().run()


def test_every_cell_names_its_verdict_and_opens_its_evidence():
    app = open_page()
    for claim in CLAIMS.values():
        app.button(f"claim-{claim.id}").click().run()
        assert not app.exception and not app.warning
        assert results.recorded()[0][claim.id].finding.verdict in app.button(f"claim-{claim.id}").label
        assert len(app.get("vega_lite_chart")) == results.recorded()[0][claim.id].shown.panel.nunique()
        assert app.caption[0].value.startswith("Recorded on")


def test_the_verdicts_come_before_the_rule():
    app = open_page().button("claim-quadratic-cost").click().run()
    starts = [text.value.split("**")[1] for text in app.markdown if text.value.startswith(("**By", "**Rule"))]
    assert starts == ["By arithmetic", "By timing", "Rule."]
    assert "timing: " in app.button("claim-quadratic-cost").label


def test_a_cost_claim_links_to_its_own_view():
    app = open_page().button("claim-token-by-token").click().run()
    (link,) = (link.proto for link in app.get("page_link") if link.proto.label.startswith("Explore"))
    assert "view=token" in link.query_string


def test_a_student_is_offered_only_the_claims_that_take_no_timing(monkeypatch):
    monkeypatch.setattr(shared_server().classroom, "address", "http://classroom.example:8501")
    app = open_page()
    assert "Run" in [button.label for button in app.button]
    app.button("claim-quadratic-cost").click().run()
    assert "Run" not in [button.label for button in app.button]
    assert [claim.number for claim in CLAIMS.values() if claim.timed] == [12, 13, 14, 16]


def test_without_a_record_the_page_says_why_and_offers_to_run(monkeypatch):
    monkeypatch.setattr(results, "recorded", lambda: ({}, "It is damaged"))
    app = open_page()
    assert "It is damaged" in app.warning[0].value and "Press Run" in app.info[0].value
    assert "not run yet" in app.button("claim-gates").label


def test_run_all_goes_on_after_a_failure_and_its_results_are_that_visitors_alone(monkeypatch):
    def fail(lab):
        raise Failed("No memory.")

    evidence = table(("gradient", "rnn", 64, seed, 0.5, "") for seed in range(3))
    working = replace(CLAIMS["vanishing"], measure=lambda lab: evidence)
    monkeypatch.setattr(results, "CLAIMS", {"gates": replace(CLAIMS["gates"], measure=fail), "vanishing": working})
    app = open_page()
    app.button[0].click().run()
    wait_until(lambda: app.run().error)
    assert (
        "Claim 4: No memory" in app.error[0].value.replace("\\", "") and "recorded" in app.button("claim-gates").label
    )
    assert "not supported here" in app.button("claim-vanishing").label
    assert app.caption[0].value.startswith("Live")
    assert open_page().caption[0].value.startswith("Recorded")


def test_a_rerun_that_is_stopped_keeps_the_finished_result(monkeypatch):
    def measure(lab):
        if measured:
            wait_until(lambda: lab.stopping)
            raise Stopped
        measured.append(lab)
        return table(("gradient", "rnn", 64, seed, 0.5, "") for seed in range(3))

    measured = []
    monkeypatch.setitem(CLAIMS, "vanishing", replace(CLAIMS["vanishing"], measure=measure))
    app = open_page()
    for label in ("Run", "Rerun", "Stop", "Run", "Stop"):
        press_when_offered(app, label)
    wait_until(lambda: "Run" in [button.label for button in app.run().button])
    assert app.caption[0].value.startswith("Live") and "not supported here" in app.button("claim-vanishing").label


def test_unsolved_seeds_rank_last_and_are_counted():
    steps = {4: [10, 30, math.nan], 8: [10, math.nan, math.nan]}
    evidence = table(
        ("steps", "lstm", far, seed, value, "not solved" * math.isnan(value))
        for far, values in steps.items()
        for seed, value in enumerate(values)
    )
    plot = Plot("steps", "How many?", "Steps", "Distance", log_y=True)
    figure = figure_of(plot, evidence)
    assert figure.rows[figure.rows.role == "line"][["x", "y"]].values.tolist() == [[4, 30]]
    assert "3 of 6 measurements" in figure.sentence
    assert seed_table(plot, evidence).values.tolist()[0] == ["LSTM", "4", "10", "30", "– (not solved)"]
    assert figure_of(plot, evidence[evidence.y.isna()]) is None
