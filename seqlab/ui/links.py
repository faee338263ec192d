"""The part of a link that says what is on the screen. The race's own part is in `session`.

A parameter is declared once, beside its control, and tied to it where that is drawn:

    HEAD = links.Parameter("head", "Race", "Attention")
    st.selectbox("Head", names, **HEAD.choice("attention-head", {"1.1": names[0], ...}))

The link sets the control once. From then on the control leads, and the URL follows it, even from a fragment.
A lesson shows another page's view by a link too, which `embed` keeps out of the URL.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from seqlab.runs.setups import as_text
from seqlab.settings import InputError, Setting, look_up
from seqlab.ui import session

EVERY_PAGE = "every page"
LINKED = "linked-keys"  # in the session: each control's key -> the pages that it is on
DECLARED: dict[str, set[str]] = defaultdict(set)  # page -> its parameters; filled as the page imports its controls


@dataclass
class _View:
    page: str
    texts: dict[str, str] = field(default_factory=dict)  # as in the URL; defaults are left out
    waiting: dict[str, str] = field(default_factory=dict)  # given by the link, for controls not drawn yet
    drawn: set[str] = field(default_factory=set)  # the keys of the controls drawn on this visit
    embedded: "_View | None" = None  # another page's, inside this one
    place: Hashable = None  # of an embedded view: what it is there for


class Parameter:
    """Each method ties `st.session_state[key]` to the parameter, and returns the arguments for its widget."""

    def __init__(self, name: str, *pages: str) -> None:
        self.name, self.pages = name, pages
        for page in pages:
            DECLARED[page].add(name)

    def value(self, key: str, read: Callable[[str], Any], write: Callable[[Any], str], default: Any) -> dict[str, Any]:
        view, state = self._view(), st.session_state
        state.setdefault(LINKED, {})[key] = self.pages
        if self.is_waiting:
            try:
                state[key] = read(view.waiting.pop(self.name))
            except InputError as error:
                session.complain(f"Part of the link was left out. {error}")
                st.rerun()  # messages go at the top, which is already drawn
        if default is not None and key not in state:
            state[key] = default
        elif key in state and key not in view.drawn:
            state[key] = state[key]  # a widget on a new page would fall back to its first option
        view.drawn.add(key)
        if self.name in names(view.page):
            _record(view, self.name, None if state.get(key) in (None, default) else write(state[key]))
        return {"key": key, "persist_state": "session"}

    def choice(self, key: str, options: Mapping[str, Any], default: Any = None) -> dict[str, Any]:
        """`options` maps each value in a link to the widget's option. The first is the default, unless one is given."""
        default = next(iter(options.values())) if default is None else default
        if st.session_state.get(key) not in options.values():
            st.session_state[key] = default
        texts = {option: text for text, option in options.items()}
        return self.value(key, lambda text: look_up(self.name, text, options), texts.__getitem__, default)

    def number(self, key: str, default: int, low: int, high: int) -> dict[str, Any]:
        return self.value(key, Setting(self.name, default, "", "", low, high).parse, as_text, default)

    def switch(self, key: str, default: bool = False) -> dict[str, Any]:
        return self.value(key, Setting(self.name, default, "", "").parse, as_text, default)

    def drop(self) -> None:
        """Take it out of the address."""
        _record(self._view(), self.name, None)

    @property
    def is_waiting(self) -> bool:
        """Whether the link gave it, and its control has not been drawn yet."""
        return self.name in self._view().waiting

    def _view(self) -> _View:
        view = _view()
        return view.embedded if view.embedded and self.name not in names(view.page) else view


def names(page: str) -> list[str]:
    return sorted(DECLARED[page] | DECLARED[EVERY_PAGE])


def open_page(page: str) -> None:
    """Reads the URL on arriving at a page."""
    before = st.session_state.get("link-view")
    if before is None or before.page != page:
        if before and before.embedded:
            forget(before.embedded.page)
        given = {name: st.query_params[name] for name in names(page) if name in st.query_params}
        st.session_state["link-view"] = _View(page, given, dict(given))


def embed(page: str, given: Mapping[str, str], place: Hashable) -> dict[str, str]:
    """From now on, `given` is the link to `page`, which is shown inside this one. Returns that link as it stands."""
    view = _view()
    if view.embedded is None or view.embedded.place != place:
        forget(page, *([view.embedded.page] if view.embedded else []))
        view.embedded = _View(page, dict(given), dict(given), place=place)
    return view.embedded.texts


def forget(*pages: str) -> None:
    """Return these pages' controls to their defaults: those in a link, and those whose keys begin with the page."""
    state = st.session_state
    linked = [key for key, used_on in state.get(LINKED, {}).items() if set(used_on) & set(pages)]
    beginnings = tuple(f"{page.split()[0].lower()}-" for page in pages)
    for key in {*linked, *(key for key in map(str, state) if key.startswith(beginnings))}:
        state.pop(key, None)


def parameters() -> dict[str, str]:
    return dict(_view().texts)


def spelled(options: Iterable[Any]) -> dict[str, Any]:
    """For options that stand for themselves, such as numbers and tasks' names."""
    return {as_text(option): option for option in options}


def for_every_page() -> dict[str, str]:
    return {name: text for name, text in parameters().items() if name in DECLARED[EVERY_PAGE]}


def _view() -> _View:
    view: _View = st.session_state["link-view"]
    return view


def _record(view: _View, name: str, text: str | None) -> None:
    if view.texts.get(name) != text:
        for texts in (view.texts, st.query_params) if view is _view() else (view.texts,):
            if text is None:
                texts.pop(name, None)
            else:
                texts[name] = text
