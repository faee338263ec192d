"""Pages draw one at a time in a classroom. Python runs one thread at once anyway, so ten pages drawn together all
finish late; in a line, the answer to a click can go ahead of the timed redraws."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

LONGEST_WAIT = {True: 0.5, False: 5.0}  # seconds, by urgency; then it draws anyway, so no slow page holds up the rest


class Turns:
    def __init__(self) -> None:
        self._line = threading.Condition()
        self._drawing = self._urgent_waiting = 0
        self._own = threading.local()

    @contextmanager
    def take(self, urgent: bool, longest: float | None = None) -> Iterator[None]:
        """A thread that has the turn keeps it."""
        if getattr(self._own, "turn", False):
            yield
            return
        with self._line:
            self._urgent_waiting += urgent
            self._line.wait_for(
                lambda: not self._drawing and (urgent or not self._urgent_waiting), longest or LONGEST_WAIT[urgent]
            )
            self._urgent_waiting -= urgent
            self._drawing += 1
        self._own.turn = True
        try:
            yield
        finally:
            self._own.turn = False
            with self._line:
                self._drawing -= 1
                self._line.notify_all()
