"""All the claims, in order of their numbers."""

from seqlab.experiments.claims import cost, design, gradients, heads, lengths, reach, series, state
from seqlab.experiments.claims.base import Claim
from seqlab.settings import InputError, quoted

_ALL = [claim for topic in (gradients, reach, design, heads, lengths, cost, series, state) for claim in topic.CLAIMS]

CLAIMS = {claim.id: claim for claim in sorted(_ALL, key=lambda claim: claim.number)}


def choose_claims(names: str | None) -> list[Claim]:
    """From numbers or ids with commas between them, each once; None gives all."""
    if names is None:
        return list(CLAIMS.values())
    known = CLAIMS | {str(claim.number): claim for claim in CLAIMS.values()}
    chosen = {}
    for name in names.split(","):
        if (claim := known.get(name.strip().lower())) is None:
            allowed = ", ".join(f"{claim.number} or {claim.id}" for claim in CLAIMS.values())
            raise InputError(f"Unknown claim {quoted(name)}. Choose from: {allowed}.")
        chosen[claim.id] = claim
    return list(chosen.values())
