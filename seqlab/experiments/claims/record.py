"""A claim's evidence with its origin, and the recorded set that is shipped. A record holds no verdicts."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from seqlab.experiments.claims.base import EVIDENCE_COLUMNS, Claim, Finding
from seqlab.experiments.claims.catalogue import CLAIMS
from seqlab.experiments.claims.evidence import table
from seqlab.experiments.lab import Failed, Lab
from seqlab.experiments.records import Origin, Rows, origin_here, read_rows, write_rows
from seqlab.settings import InputError

FORMAT = 1


@dataclass(frozen=True, eq=False)
class Result:
    claim: Claim
    evidence: pd.DataFrame
    origin: Origin
    recorded: bool = False

    @cached_property
    def finding(self) -> Finding:
        return self.claim.judge(self.evidence)

    @cached_property
    def shown(self) -> pd.DataFrame:
        """The evidence, and the rows that follow from it or from the equations."""
        derived = self.claim.derive(self.evidence) if self.claim.derive else ()
        return table([*self.evidence.itertuples(index=False), *derived])


@dataclass(frozen=True)
class Attempt:
    claim: Claim
    result: Result | None
    problem: str | None  # why there is no result
    seconds: float
    ended: float = field(default_factory=perf_counter)


def attempt(claim: Claim, lab: Lab) -> Attempt:
    """A claim that fails says why, and so does not stop the next."""
    started, result, problem = perf_counter(), None, None
    try:
        result = Result(claim, claim.measure(lab), origin_here())
        _ = result.finding  # a rule that fails does so here, and not on every page that shows the table
    except (Failed, InputError) as error:
        problem = str(error)
    return Attempt(claim, result, problem, perf_counter() - started)


def plain_rows(evidence: pd.DataFrame) -> list[dict[str, Any]]:
    """Values that JSON can hold: a number that is not finite becomes None."""

    def plain(value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        return None if isinstance(value, float) and not math.isfinite(value) else value

    rows = evidence[EVIDENCE_COLUMNS].itertuples(index=False)
    return [dict(zip(EVIDENCE_COLUMNS, map(plain, row), strict=True)) for row in rows]


def write_record(file: Path, results: Iterable[Result], origin: Origin) -> None:
    evidence = {one.claim.id: [list(row.values()) for row in plain_rows(one.evidence)] for one in results}
    write_rows(file, FORMAT, origin, EVIDENCE_COLUMNS, evidence)


def read_record(file: Path) -> dict[str, Result]:
    """Judged by today's rules. Evidence for a claim that no longer exists is left out."""

    def build(origin: Origin, evidence: Rows) -> dict[str, Result]:
        known = {name: rows for name, rows in evidence.items() if name in CLAIMS}
        results = {name: Result(CLAIMS[name], table(rows), origin, recorded=True) for name, rows in known.items()}
        for result in results.values():
            _ = result.finding  # now, so that evidence which does not fit its rule is caught here
        return results

    return read_rows(file, FORMAT, build)
