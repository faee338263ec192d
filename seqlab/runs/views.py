"""Whoever asks the store for runs holds a view: which runs, how far, and what should be measured on them.

A view changes only its own holds. Pausing or closing it leaves the runs, and every other view, as they are.
"""

import time
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

from seqlab.classroom.limits import check_allowed
from seqlab.classroom.visitors import Visitor
from seqlab.config import RunConfig
from seqlab.plugins.registry import check_sendable
from seqlab.runs.job import Call
from seqlab.runs.probing import Name, Probed, Subject
from seqlab.runs.run import Run
from seqlab.runs.server import Server
from seqlab.runs.sites import device_of
from seqlab.runs.store import key_of
from seqlab.training.memory import check_fits

GRACE_SECONDS = 15  # after its last tab has closed: long enough for a refresh, or for a lost connection to return


class View:
    repeatable = False  # whether one click gives all of it again

    def __init__(self, server: Server, visitor: Visitor | None = None) -> None:
        self.server, self.visitor = server, visitor or Visitor()
        self.last_seen = time.monotonic()
        self._tabs: dict[str, Callable[[], bool]] = {}  # each browser tab that shows it, and whether it is still open
        self._probes: dict[Hashable, dict[int, Call]] = {}  # a probe of a run -> step -> the call

    @property
    def kept(self) -> Iterable[Run]:
        """The runs that it keeps in memory."""
        return ()

    @property
    def has_work(self) -> bool:
        """Whether more would be lost with it than a link can restore."""
        return True

    def seen_by(self, tab: str, is_open: Callable[[], bool]) -> None:
        self._tabs = {other: check for other, check in self._tabs.items() if check()} | {tab: is_open}
        self.last_seen = time.monotonic()

    def left_by(self, tab: str) -> None:
        self._tabs = {other: check for other, check in self._tabs.items() if other != tab}

    @property
    def is_watched(self) -> bool:
        return any(is_open() for is_open in self._tabs.values())

    @property
    def away(self) -> bool:
        """A view that no browser shows any longer gets no slices until one does. A terminal's is never away."""
        if not self.visitor.token or self.is_watched:
            self.last_seen = time.monotonic()
        return time.monotonic() - self.last_seen > GRACE_SECONDS

    def check(self, config: RunConfig, probes: bool = True) -> None:
        """Refuses a run that this visitor may not have, that lacks its device, or that would not fit in memory."""
        check_allowed(config, self.visitor)
        check_sendable(config.task, config.model)
        device_of(config)
        check_fits(config, self.server.scheduler.side_by_side, probes=probes)

    def probe(
        self, probe: Callable[..., Any], subjects: Mapping[Name, Subject], *arguments: Hashable, spare: bool = False
    ) -> dict[Name, Probed]:
        """Asks the workers, and returns at once. Until an answer is there, that of an earlier step stands in.

        `spare` is for an answer that may be wanted later: only idle workers take it.
        """
        answers = {}
        for name, (config, snapshot) in subjects.items():
            series = (probe, key_of(config, self.visitor.token), arguments)
            calls = self._probes.setdefault(series, {})
            question = (series, snapshot.digest)
            if snapshot.step not in calls or calls[snapshot.step].question != question:
                given: tuple[Any, ...] = config, snapshot.weights, *arguments
                call = Call(self, probe, given, question=question, private=bool(config.data), spare=spare)
                with self.server.scheduler.changing(call):
                    call.catch_up()
                calls[snapshot.step] = call
            calls[snapshot.step].spare &= spare
            if ready := [
                step for step, call in list(calls.items()) if step <= snapshot.step and call.result is not None
            ]:
                answers[name] = Probed(max(ready), calls[max(ready)].result)
        return answers

    @property
    def probes(self) -> list[Call]:
        return [call for calls in list(self._probes.values()) for call in list(calls.values())]

    @property
    def probing(self) -> bool:
        return not all(call.done or call.spare for call in self.probes)

    def forget_probes(self) -> None:
        for call in self.probes:
            self.server.scheduler.withdraw(call)
        self._probes = {}

    def close(self) -> None:
        self.forget_probes()
