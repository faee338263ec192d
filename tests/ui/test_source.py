"""Choosing data on the page: built-in, pasted and uploaded."""

import pytest
from streamlit.testing.v1 import AppTest

from seqlab.data import read_content
from seqlab.tasks import TASKS
from seqlab.tasks.text import text_data

TWO_COLUMNS = "a,**b**\n" + "\n".join(f"{n % 7},{n % 5}" for n in range(60))


def script(task):
    import streamlit as st

    from seqlab.ui.data.source import choose_data

    if not st.session_state.get("elsewhere"):
        st.session_state["chosen"] = choose_data(task)


def opened(task="series", origin="Built-in"):
    app = AppTest.from_function(script, args=(task,), default_timeout=60).run()
    return app.radio[0].set_value(origin).run()


@pytest.mark.parametrize("task", ["text", "series", "pairs"])
def test_the_built_in_data_is_chosen_and_previewed_at_first(task):
    app = opened(task)
    assert not app.exception and app.session_state["chosen"] == TASKS[task].default_data()
    assert f"{app.session_state['chosen'].facts['rows']:,}" in app.markdown[0].value.replace("\\", "")


def test_an_open_question_gives_no_data_until_it_is_answered():
    app = opened(origin="Paste").text_area[0].set_value(TWO_COLUMNS).run()
    assert app.session_state["chosen"] is None and "Several columns" in app.warning[0].value
    app.selectbox("choice-series-column").set_value("**b**").run()
    assert not app.warning and app.session_state["chosen"].facts["mean"] == 2
    assert app.dataframe[0].value["Value"].tolist() == list("01234")


def test_an_upload_is_read_once_survives_another_page_and_stays_in_its_session(monkeypatch):
    reads = []
    monkeypatch.setattr("seqlab.data.given.read_content", lambda *given: reads.append(1) or read_content(*given))
    app = opened("text", "Upload").file_uploader[0].upload("[mine](x).txt", b"abc " * 300).run()
    for elsewhere in (True, False):
        app.session_state["elsewhere"] = elsewhere
        app.run()
    assert len(reads) == 1 and app.session_state["chosen"].facts["characters"] == 1200
    assert r"\[mine\]\(x\)" in app.markdown[0].value
    assert opened("text", "Upload").session_state["chosen"] is None
    assert app.button[0].click().run().session_state["chosen"] is None


def test_a_races_own_data_is_shown_when_nothing_here_holds_it():
    def page(racing):
        import streamlit as st

        from seqlab.ui.data.source import choose_data

        st.session_state["chosen"] = choose_data("text", racing)

    racing = text_data("ab" * 600, "from a run file")
    app = AppTest.from_function(page, args=(racing,), default_timeout=60).run()
    assert app.session_state["chosen"] == racing
    app.radio[0].set_value("Built-in").run()
    assert app.session_state["chosen"].name == "Stories (generated)"
