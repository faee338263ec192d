"""`seqlab claims`: run each claim's experiment on this machine, and print its verdict."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from textwrap import fill
from typing import Any

from seqlab.experiments.claims.base import Claim
from seqlab.experiments.claims.catalogue import choose_claims
from seqlab.experiments.claims.record import FORMAT, Attempt, attempt, plain_rows
from seqlab.experiments.records import origin_here
from seqlab.experiments.unattended import lab_with_progress, terminal_server

WIDTH = 100


def run(arguments: Namespace) -> int:
    """Any verdict is a success. The status is 1 only if an experiment could not be finished."""
    claims, origin, attempts = choose_claims(arguments.only), origin_here(), []
    for made in attempt_all(claims):
        attempts.append(made)
        if not arguments.json:
            print(as_text(made), end="\n\n", flush=True)
    if arguments.json:
        print(json.dumps({"format": FORMAT, **asdict(origin), "claims": list(map(as_json, attempts))}, allow_nan=False))
    else:
        print(f"Measured on {origin.hardware}.")
    return int(any(made.result is None for made in attempts))


def attempt_all(claims: Sequence[Claim]) -> Iterator[Attempt]:
    with terminal_server() as server:
        for claim in claims:
            with lab_with_progress(server, f"{claim.number} {claim.id}") as lab:
                made = attempt(claim, lab)
            if made.problem:
                print(f"seqlab: claim {claim.number} was not finished. {made.problem}", file=sys.stderr)
            yield made


def as_text(made: Attempt) -> str:
    claim, result = made.claim, made.result
    lines = [f"{claim.number}. {claim.statement} ({claim.id}, {made.seconds:.0f} s)"]
    if result is None:
        return f"{lines[0]}\n    Not finished."
    parts = [f"Verdict: {result.finding.verdict}", f"Why: {result.finding.why}"]
    if timing := result.finding.timing:
        parts.append(f"Timing: {timing.verdict}. {timing.why}")
    for part in (*parts, f"Rule: {claim.rule}"):
        lines.append(fill(part, WIDTH, initial_indent="    ", subsequent_indent="      "))
    encoding = sys.stdout.encoding or "utf-8"  # a Windows pipe cannot carry every sign
    return "\n".join(lines).encode(encoding, "replace").decode(encoding)


def as_json(made: Attempt) -> dict[str, Any]:
    claim, result = made.claim, made.result
    timing = result.finding.timing if result else None
    return {
        "number": claim.number,
        "id": claim.id,
        "statement": claim.statement,
        "rule": claim.rule,
        "verdict": result.finding.verdict if result else None,
        "why": result.finding.why if result else None,
        "timing": {"verdict": timing.verdict, "why": timing.why} if timing else None,
        "problem": made.problem,
        "seconds": made.seconds,
        "evidence": plain_rows(result.shown) if result else [],
    }
