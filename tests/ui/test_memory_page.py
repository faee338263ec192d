"""Every view of the Memory page, for every recurrent model and every task."""

import pytest
from streamlit.testing.v1 import AppTest

from seqlab.experiments.race import Race
from seqlab.folders import find_app
from seqlab.models import MODELS
from seqlab.runs.server import shared_server
from tests.films import ask, film_words, reel
from tests.waiting import settle, wait_until

VIEWS = ["Step by step", "States", "Gates", "Change one token"]
RECURRENT = [name for name, model in MODELS.items() if model.family == "recurrent"]


def open_page(**query):
    app = AppTest.from_file(find_app(), default_timeout=60).switch_page("pages/memory.py")
    app.query_params.update({"device": "cpu", "width": "8"} | query)
    return app.run()


def visit_every_view(app):
    for layer in {app.selectbox("memory-layer").options[end] for end in (0, -1)}:
        for view in VIEWS:
            app.session_state["memory-layer"], app.session_state["memory-view"] = layer, view
            app.run()
            assert not app.exception
            assert all("diverged" in warning.value for warning in app.warning)
            assert film_words(app) or any(text.value.startswith("#####") for text in app.markdown)


@pytest.mark.parametrize("model", [*RECURRENT, "lstm:bidirectional=true"])
def test_every_recurrent_model_at_length_one(model):
    visit_every_view(open_page(task="reverse", length="1", models=f"{model}:layers=2"))


def test_every_task_at_its_shortest(task_name, shortest):
    visit_every_view(open_page(task=task_name, length=str(shortest(task_name)), models="gru"))


def test_an_overflow_is_named():
    app = open_page(task="recall", length="256", width="32", models="rnn:activation=relu:spectral_radius=5")
    assert "overflowed" in film_words(app)
    visit_every_view(app)


def test_the_frames_follow_the_direction_of_reading():
    app = open_page(task="recall", length="4", models="gru:bidirectional=true")
    assert reel(app)["labels"] == list("01234")
    assert reel(app.selectbox("memory-layer").select("Layer 1, backwards").run())["labels"] == list("43210")


def test_it_opens_on_trained_models_unless_the_race_was_reset(pages_train_by_themselves):
    app = open_page(task="recall", length="4", models="gru", steps="20")
    race = shared_server().find(
        Race, shared_server().classroom.visitor_for(app.session_state["visitor"]), app.session_state["race"]
    )
    assert [run.state.step for run in settle(race)] == [20] and not app.exception
    race.reset()
    app.run()
    assert [run.state.step for run in settle(race)] == [0]


def test_the_training_time_outlasts_a_change_of_model(pages_train_by_themselves):
    app = open_page(task="recall", length="2", models="gru,rnn:lr=0.00001", width="16")
    wait_until(lambda: "Finished" in " ".join(text.value for text in app.run().markdown))
    app.selectbox("model-Memory").select_index(1).run().select_slider("training-time").set_value(400).run()
    for model in (0, 1):  # the GRU was solved long before, and has no weights of that step
        assert app.selectbox("model-Memory").select_index(model).run().session_state["training-time"] == 400


def test_a_link_gives_the_position_and_follows_the_player():
    app = open_page(task="recall", length="4", models="gru", position="1")
    assert "At position 1 " in film_words(app)
    assert ask(app, label="2").query_params["position"] in ("2", ["2"])
    assert "At position 2 " in film_words(app)
    assert "position must be" in open_page(task="recall", length="4", models="gru", position="5").warning[0].value


def test_a_position_in_the_decoder_opens_the_decoder():
    app = open_page(task="reverse", length="3", models="seq2seq", position="5")
    assert not app.warning
    assert app.session_state["memory-position"] == 5
    assert "ecoder" in app.selectbox("memory-layer").value


def test_a_link_gives_the_token_to_change():
    for link, position in (({}, "0"), ({"change": "2"}, "2")):
        app = open_page(task="recall", length="4", models="gru", view="change", **link)
        assert app.selectbox("memory-place").value.startswith(f"{position}: ")
