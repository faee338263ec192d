from streamlit.testing.v1 import AppTest

from seqlab.folders import find_app
from seqlab.runs.server import shared_server
from tests.films import reel
from tests.servers import saved_race


def test_a_refused_part_of_a_link_takes_nothing_else_with_it(monkeypatch):
    monkeypatch.setattr(shared_server().classroom, "address", "http://127.0.0.1:1")
    app = AppTest.from_file(find_app(), default_timeout=60)
    app.query_params.update(task="recall", models="gru,rnn:width=999", length="2000", steps="20000", seed="7")
    app.run()
    said = " ".join(warning.value for warning in app.warning).replace("\\", "")
    assert all(f"{name} may be at most" in said for name in ("length", "steps", "width"))
    kept = {name: value if isinstance(value, str) else value[0] for name, value in app.query_params.items()}
    assert kept == {"task": "recall", "models": "gru", "seed": "7"}


def visit(**query):
    app = AppTest.from_file(find_app(), default_timeout=60)
    app.query_params.update(query)
    assert not app.run().exception
    return app


def address(app):
    return {name: value if isinstance(value, str) else value[0] for name, value in app.query_params.items()}


def said(boxes):
    return " ".join(box.value for box in boxes).replace("\\", "")


def test_the_address_names_a_saved_race_until_it_is_changed(course_folder):
    (course_folder / "Week 3.seqlab").write_bytes(saved_race())
    app = visit(saved="week 3", large="true", seed="4")
    assert address(app) == {"saved": "Week 3", "large": "true"}
    assert "Trained earlier" in reel(app)["status"] and "takes no 'seed'" in said(app.warning)
    next(button for button in app.button if button.label == "Reset").click().run()
    assert "saved" not in address(app) and address(app)["models"] == "gru"

    app.query_params["saved"] = "Week 3"  # as after the browser's Back button
    assert "Finished" in reel(app.run())["status"]


def test_an_unknown_saved_race_lists_those_that_there_are(course_folder):
    (course_folder / "week-3.seqlab").touch()
    app = visit(saved="week-4", task="copy")
    assert said(app.warning) == "There is no saved race 'week-4'. Choose from: week-3."
    assert address(app)["task"] == "copy" and "saved" not in address(app)


def test_a_course_that_is_not_there_is_a_message(course_folder):
    course_folder.rmdir()
    assert "which does not exist" in said(visit().error)
