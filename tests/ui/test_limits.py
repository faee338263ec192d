"""A classroom's limits are stated where they act, hold on every route, and bind students only."""

from dataclasses import replace

import pytest

from seqlab.classroom import limits
from seqlab.classroom.visitors import Visitor
from seqlab.experiments.lab import Lab
from seqlab.experiments.sweeps import retested
from seqlab.runs.grid import Grid
from seqlab.runs.server import shared_server
from seqlab.settings import InputError
from seqlab.tasks.text import text_data
from tests.servers import saved_race, small
from tests.ui.test_links import open_page

TEXT = "the cat sat on the mat.\n" * 90_000  # just over 2 MB


@pytest.fixture(params=[True, False], ids=["student", "presenter"])
def visitor(request, monkeypatch):
    one = Visitor("a" * 22, in_class=True, presenter=not request.param)
    monkeypatch.setattr(shared_server().classroom, "visitor_for", lambda token: one)
    return one


def said(elements):
    return " ".join(element.value.replace("\\", "") for element in elements)


def data_page(origin):
    return open_page("Your data", "").radio("origin-text").set_value(origin).run()


@pytest.mark.parametrize("origin", ["Paste", "Upload"])
def test_the_size_of_data_is_stated_and_kept_to(visitor, origin):
    app = data_page(origin)
    assert ("At most 2 MB in this classroom." if visitor.student else "At most 100 MB.") in said(app.caption)
    if origin == "Paste":
        app.text_area[0].set_value(TEXT).run()
    else:
        assert app.file_uploader[0].proto.max_upload_size_mb == (2 if visitor.student else 100)
        app.file_uploader[0].set_value(("cats.txt", TEXT.encode(), "text/plain")).run()
    assert ("data may be at most 2 MB" in said(app.warning)) == visitor.student
    assert ("2,160,000 characters" in said(app.markdown)) != visitor.student


def test_a_shorter_paste_clears_the_refusal(visitor):
    app = data_page("Paste").text_area[0].set_value(TEXT).run()
    app.text_area[0].set_value(TEXT[:2400]).run()
    assert not app.warning and "2,400 characters" in said(app.markdown)


def opened(content):
    """What the Save menu says against a run file."""
    app = open_page("Race", "", **{"save-menu": True})
    app.file_uploader[0].set_value(("mine.seqlab", content, "application/octet-stream"))
    app.session_state["save-menu"] = True
    assert not app.run().exception
    return said(app.warning)


def test_a_saved_race_of_the_usual_size_opens_for_everyone(visitor):
    content = saved_race(models="gru,lstm", width=200, steps=2)
    assert len(content) > 2.7e6 and not opened(content)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: bytes(15 * 2**20 + 1), "a run file may be at most 15 MB"),
        (lambda: saved_race(finished=False, steps=5001), "steps may be at most 5,000"),
        (lambda: saved_race(setup=replace(small(steps=2), task="text", data=text_data(TEXT, "cats"))), "at most 2 MB"),
    ],
    ids=["file", "run", "data"],
)
def test_a_run_file_is_no_way_round(visitor, make, words):
    assert (words in opened(make())) == visitor.student


def test_advanced_states_the_limits(visitor):
    assert (
        "length 256, size 100,000, batch size 128" in said(open_page("Race", "", more=True).caption)
    ) == visitor.student


@pytest.mark.parametrize(("view", "last", "for_students"), [("retrain", "1024", "256"), ("retest", "128", "20")])
def test_a_sweep_offers_only_lengths_that_it_allows(visitor, view, last, for_students):
    (slider,) = open_page("Distance", f"view={view}").select_slider
    assert slider.options[-1] == (for_students if visitor.student else last)


def test_a_retest_is_held_to_the_longest_length(counting, visitor):
    sweep = retested(Lab(counting, visitor), Grid(small()), [limits.HIGHEST["length"] + 1])
    if visitor.student:
        with pytest.raises(InputError, match="length may be at most 256, not 257"):
            next(sweep)
    else:
        assert next(sweep).grid.lengths == (3,)
