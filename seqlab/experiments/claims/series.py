"""The claim that recurrence is the natural choice for forecasting."""

import math

import pandas as pd

from seqlab.experiments.claims.base import SEEDS, Claim, Finding, Plot
from seqlab.experiments.claims.evidence import grid, label_of, median, rows_of, table, verdict_of
from seqlab.experiments.lab import Lab
from seqlab.training.examples import baselines_of
from seqlab.wording import number

GATED = ("lstm", "gru")
RIVALS = {"last value": "the last value", "linear": "the linear baseline", "transformer": "the Transformer"}
MARGIN = 0.05
SETUP = grid("series", ["rnn", *GATED, "transformer"], length=24, horizon=1, steps=400, stops=False)


def measure(lab: Lab) -> pd.DataFrame:
    results = lab.run(SETUP)
    simple = baselines_of(results.config)  # every seed is tested on the same times
    levels = [("error", name, "", seed, mse, "") for name, mse in simple.items() for seed in SEEDS]
    return table([*rows_of("error", results), *levels])


def judge(evidence: pd.DataFrame) -> Finding:
    errors = {name: median(evidence, "error", name, missing=math.inf) for name in (*GATED, *RIVALS)}
    clear = {rival: [errors[model] < (1 - MARGIN) * errors[rival] for model in GATED] for rival in RIVALS}
    verdict = verdict_of(
        useful and ahead
        for rival in ("linear", "transformer")
        for useful, ahead in zip(clear["last value"], clear[rival], strict=True)
    )
    scores = ", ".join(
        f"{label_of(name)} {number(mse) if math.isfinite(mse) else 'diverged'}" for name, mse in errors.items()
    )
    wins = ", ".join(f"{sum(clear[rival])} against {words}" for rival, words in RIVALS.items())
    return Finding(
        verdict,
        f"Median squared error on the generated series: {scores}. "
        f"Of the {len(GATED)} gated models, those more than {MARGIN:.0%} ahead: {wins}.",
    )


CLAIMS = (
    Claim(
        "time-series",
        17,
        "Time series",
        "recurrent",
        "Recurrent models suit time series.",
        "Forecast the built-in series, which is generated (waves and noise), one step ahead from 24 values, for 400 "
        "steps. Compare the LSTM and the GRU each with the linear baseline and with the Transformer, by median "
        f"held-out squared error. A comparison is won by an error more than {MARGIN:.0%} below both the rival's and "
        "the last value's. Supported if all four are won, not supported if none is, otherwise mixed. The RNN and the "
        "seasonal baseline are there for comparison.",
        measure,
        judge,
        (Plot("error", "Who forecasts the generated series best?", "Held-out squared error, in training variances"),),
        "One generated series says little about real ones. On many of those, linear and seasonal methods are hard to "
        "beat, and neural forecasters gain most when they train on many related series at once.",
        SETUP,
        "Your data",
    ),
)
