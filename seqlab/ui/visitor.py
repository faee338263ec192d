"""Which browser this is, and how its pages share the server with the others."""

from contextlib import AbstractContextManager, nullcontext
from functools import partial

import streamlit as st
from streamlit.runtime import get_instance
from streamlit.runtime.scriptrunner import get_script_run_ctx

from seqlab.classroom.visitors import KNOWN_SECONDS, Visitor
from seqlab.runs.server import shared_server
from seqlab.runs.views import FEW_VISITORS, View

COOKIE = "seqlab_browser"
# The folder of the address that the tab first loaded: Streamlit finds its own scripts and its connection there.
APP_PATH = 'new URL(".", performance.getEntriesByType("navigation")[0].name).pathname'
# Inside another site's frame a browser drops an ordinary cookie, but may keep a partitioned one, for that site alone.
REMEMBER = """<script>{{
  const path = {path}, pair = "{name}={token}";
  const cookie = `${{pair}}; path=${{path}}; max-age={seconds}` + (location.protocol === "https:" ? "; Secure" : "");
  try {{
    document.cookie = cookie + "; SameSite=Lax";
    if (!document.cookie.includes(pair)) document.cookie = cookie + "; SameSite=None; Secure; Partitioned";
  }} catch {{}}
  try {{
    localStorage.setItem("{name}" + path, JSON.stringify({{token: "{token}", until: Date.now() + 1000 * {seconds}}}));
  }} catch {{}}
}}</script>"""
NOT_THE_PRESENTER = (
    "That presenter link is not this server's. Unless its host has fixed the secret, each start makes a new one."
)
USUAL_CLASS = 24
PAGE_WAIT_SECONDS = 8
SECONDS_FOR_EACH = 0.19  # added to a tick for each active visitor, so that redrawing leaves time for training


def current_visitor() -> Visitor:
    visitor = shared_server().classroom.visitor_for(st.session_state.get("visitor") or st.context.cookies.get(COOKIE))
    st.session_state["visitor"] = visitor.token
    return visitor


def this_tab() -> str:
    context = get_script_run_ctx()
    return context.session_id if context else ""


def watch(view: View) -> None:
    """The view gets slices for as long as this browser tab stays open."""
    view.seen_by(this_tab(), partial(get_instance().is_active_session, this_tab()))


def greet() -> str:
    """Set the cookie, and take the presenter's secret out of the address. Returns a complaint, or ''."""
    visitor = current_visitor()
    with st.container(key="unseen"):  # only a page can set a cookie. Each visit renews it
        remember = REMEMBER.format(name=COOKIE, token=visitor.token, path=APP_PATH, seconds=KNOWN_SECONDS)
        st.html(remember, unsafe_allow_javascript=True)
    secret = st.query_params.pop("presenter", None)
    if secret is None:
        return ""
    if not shared_server().classroom.is_presenters_secret(secret):
        return NOT_THE_PRESENTER
    visitor.presenter = True
    return ""


def in_turn() -> AbstractContextManager[None]:
    """For a page that a whole class asks for at the same moment. Drawn together, all would finish late."""
    is_student = current_visitor().student
    return shared_server().drawing.take(urgent=True, longest=PAGE_WAIT_SECONDS) if is_student else nullcontext()


def paced(seconds: float, weight: float = 1.0) -> float:
    """The time between a page's ticks. Students' pages slow down as the class grows; the presenter's does not.

    `weight` is what a tick costs, against one of the Race page.
    """
    present = shared_server().classroom.active_visitors()
    if not current_visitor().student or present <= FEW_VISITORS:
        return seconds
    # A timer keeps its pace until the page is next run, and a class arrives all at once: so a few mean a class.
    return seconds + weight * SECONDS_FOR_EACH * max(present, USUAL_CLASS) * seconds / 0.8


def queue_text() -> str:
    """For the end of a progress line; '' unless others are waiting too."""
    place, waiting = shared_server().scheduler.place_in_queue(current_visitor())
    return f" · place {place} of {waiting} in the queue" if place and waiting > 1 else ""
