"""What becomes of a gradient on its way back, for every chart, claim and lesson. A factor of 1 is all of it."""

import math
from typing import Literal

from seqlab.wording import times

Fate = Literal["vanishes", "fades", "holds", "grows", "explodes"]

VANISHED, FADED, GROWN, EXPLODED = 1 / 1000, 1 / 3, 10, 1000


def fate_of(factor: float) -> Fate:
    if factor < FADED:
        return "vanishes" if factor < VANISHED else "fades"
    if factor <= GROWN:
        return "holds"
    return "grows" if factor <= EXPLODED else "explodes"


def strength(*factors: float) -> str:
    """'a hundred times weaker'; of several on the same side of 1, '6 to 8 times weaker'."""
    side = "weaker" if max(factors) < 1 else "stronger"
    folds = [max(factor, 1 / factor) if factor else math.inf for factor in factors]
    return f"{times(min(folds), max(folds))} {side}"


def change(factor: float) -> str:
    """Completes "The gradient ..."."""
    if not 0 < factor < math.inf:
        return "overflows" if factor else "never arrives"
    return "hardly changes" if fate_of(factor) == "holds" else f"gets {strength(factor)}"
