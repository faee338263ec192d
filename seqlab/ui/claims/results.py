"""The result to show for each claim: this visitor's latest, or else the recorded one."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from seqlab.experiments.claims.base import Claim
from seqlab.experiments.claims.catalogue import CLAIMS
from seqlab.experiments.claims.record import Attempt, Result, attempt, read_record
from seqlab.experiments.experiment import Experiment
from seqlab.experiments.lab import Failed, Lab
from seqlab.experiments.records import shipped
from seqlab.settings import InputError
from seqlab.ui.experiment import find_experiment, run_button
from seqlab.ui.visitor import current_visitor


@cache
def recorded() -> tuple[dict[str, Result], str]:
    """The recorded results, or none and the reason."""
    try:
        return read_record(shipped("claims")), ""
    except InputError as error:
        return {}, str(error)


def runnable() -> list[Claim]:
    """The claims that this visitor may run: a student takes no timings."""
    student = current_visitor().student
    return [claim for claim in CLAIMS.values() if not (claim.timed and student)]


def result_of(claim: Claim) -> Result | None:
    result, _ = latest(claim)
    return result or recorded()[0].get(claim.id)


def latest(claim: Claim) -> tuple[Result | None, Lab | None]:
    """What this visitor measured last, alone or with Run all, and the experiment that holds its runs."""
    attempts = [
        (made, experiment)
        for experiment in filter(None, (_find([claim]), _find(runnable())))
        for made in experiment.items
        if made.claim.id == claim.id and made.result
    ]
    if not attempts:
        return None, None
    made, experiment = max(attempts, key=lambda pair: pair[0].ended)
    return made.result, experiment


def claims_button(claims: Sequence[Claim], label: str = "Run") -> Experiment[Attempt] | None:
    return run_button(_key(claims), partial(attempt_all, claims), label)


def attempt_all(claims: Sequence[Claim], lab: Lab) -> Iterator[Attempt]:
    """One claim that fails does not stop the others."""
    problems = []
    for claim in claims:
        yield (made := attempt(claim, lab))
        if made.problem:
            problems.append(f"Claim {claim.number}: {made.problem}")
    if problems:
        raise Failed(" ".join(problems))


def running() -> list[str]:
    """The id of each claim that is being measured now."""
    groups = [runnable(), *([claim] for claim in CLAIMS.values())]
    going = [(group, experiment) for group in groups if (experiment := _find(group)) and experiment.running]
    return [group[min(len(experiment.found), len(group) - 1)].id for group, experiment in going]


def _key(claims: Sequence[Claim]) -> tuple[str, ...]:
    return "claims", *(claim.id for claim in claims)


def _find(claims: Sequence[Claim]) -> Experiment[Attempt] | None:
    return find_experiment(_key(claims))
