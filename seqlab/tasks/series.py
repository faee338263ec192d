"""`series`: forecast a value some rows ahead. The last fifth is held out, and the scale comes from the rest."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.random import Generator

from seqlab.settings import InputError, Setting
from seqlab.tasks.base import TEST_SIZE, UNSCORED, Array, Batch, Task, Vocabulary, Wording
from seqlab.tasks.dataset import Dataset, FileKind, Files, fault_in
from seqlab.tasks.objectives import REGRESSION
from seqlab.tasks.season import find_season
from seqlab.wording import counted, in_full

HORIZON = Setting("horizon", 1, "Horizon", "How many rows ahead to forecast.", low=1, high=1000)

FEWEST_VALUES, FEWEST_TRAINED, FEWEST_TESTED = 24, 15, 5
SHORT = 50  # values; the usual history would give the linear baseline about a weight for each example
DATED = 120  # the last values, whose times are kept for the chart of forecasts
LINEAR_EXAMPLES, LINEAR_LAGS = 20_000, 256


def series_data(
    values: Array,
    name: str,
    column: str,
    span: Sequence[str] = (),
    notes: Sequence[str] = (),
    dates: tuple[Array, Array] | None = None,
) -> Dataset:
    """`values` is oldest first, with NaN for gaps. `span` holds the first and last dates as they were written.

    `dates` holds, in seconds since 1970, the times of the values that are present and those after the last row.
    """
    values = np.asarray(values, np.float64)
    present, split = values[~np.isnan(values)], int(0.8 * len(values))
    if len(present) < FEWEST_VALUES:
        raise InputError(f"The column has {len(present)} values, which is too little: give {FEWEST_VALUES} or more.")
    if np.abs(present).max() > 1e100:
        raise InputError("The column holds an infinite or huge value. Correct it, so that all lie within ±1e100.")
    training, testing = (part[~np.isnan(part)] for part in (values[:split], values[split:]))
    if len(training) < FEWEST_TRAINED or len(testing) < FEWEST_TESTED:
        raise InputError(
            f"Too many gaps: the first four fifths need {FEWEST_TRAINED} values to train on, and the last fifth "
            f"{FEWEST_TESTED} to test on. Remove the empty rows at either end, or choose another column."
        )
    if training.min() == training.max():
        where = "" if present.min() == present.max() else " in its first four fifths, which are trained on"
        raise InputError(f"The column is constant{where}, so there is nothing to learn. Choose another column.")
    facts = {
        "rows": len(values),
        "missing": len(values) - len(present),
        "mean": float(present.mean()),
        "column": column,
    }
    facts |= {"split": split, "scale": float(training.std()), "span": list(span), "notes": list(notes)}
    if len(present) < SHORT:
        facts["length"] = len(present) // 6
    if dates:
        for fact, times in (("times", dates[0][-DATED:]), ("later", dates[1])):
            facts[fact] = np.rint(1000 * times).astype(np.int64).tolist()
    return Dataset("series", name, {"values": values}, facts)


@cache
def generated_series() -> Dataset:
    rng, time = np.random.default_rng(0), np.arange(3000)
    drift = np.convolve(rng.normal(0, 0.15, len(time)), 0.9 ** np.arange(100))[: len(time)]
    waves = np.sin(2 * np.pi * time / 12) * (1 + 0.5 * np.sin(2 * np.pi * time / 100))
    return series_data(
        10 + waves + drift + rng.normal(0, 0.1, len(time)), "A generated series (waves and noise)", "value"
    )


def vocabulary() -> Vocabulary:
    return Vocabulary(channels=("value", "gap"), flags=1)


@lru_cache(maxsize=4)
def filled(data: Dataset) -> Array:
    """Each gap holds the value before it, so nothing is taken from the future. Leading gaps stay NaN."""
    values = data.arrays["values"]
    return np.asarray(values[np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(len(values))))])


@lru_cache(maxsize=8)
def answer_times(data: Dataset, horizon: int, held_out: bool) -> Array:
    """The times that are forecast: never a gap, and never without a value to start from."""
    times = np.flatnonzero(~np.isnan(data.arrays["values"]))
    times = times[times >= times[0] + horizon]
    if (times < data.facts["split"]).sum() < 10:
        raise InputError(f"horizon {horizon} leaves fewer than 10 examples to train on. Choose a shorter one.")
    return np.asarray(times[(times >= data.facts["split"]) == held_out])


def series(rng: Generator, size: int, length: int, data: Dataset, held_out: bool, horizon: int) -> Batch:
    """Forecast the change from the last value, in standard deviations. For the values 3 5 4 6, and 7 to come:

    input     -3.00 -1.00 -2.00 0.00
    target    .     .     .     1.00
    distance  .     .     .     4

    The distance is the history that was read. Held-out examples are the same for every seed, and never repeat.
    """
    times = answer_times(data, horizon, held_out)
    return windows(data, _test_times(times, size) if held_out else rng.choice(times, size), length, horizon)


def _test_times(times: Array, size: int) -> Array:
    spread = times[np.unique(np.linspace(0, len(times) - 1, size).round().astype(int))]
    return np.random.default_rng(0).permutation(spread)


def windows(data: Dataset, times: Array, length: int, horizon: int) -> Batch:
    """The example for each of these times. What lies before the first value counts as a gap.

    A time may lie up to `horizon` beyond the last row. Its answer is not known, and holds 0.
    """
    values, scale = data.arrays["values"], data.facts["scale"]
    read = times[:, None] - horizon + np.arange(1 - length, 1)
    first = int(answer_times(data, 0, False)[0])
    known = filled(data)[read.clip(min=first)]
    gaps = (read < first) | np.isnan(values[read.clip(min=0)])
    inputs = np.stack([(known - known[:, -1:]) / scale, gaps], axis=-1).astype(np.float32)
    batch = Batch(inputs, np.full(read.shape, UNSCORED, np.float32), np.zeros(read.shape, np.int64))
    answers = np.where(times < len(values), values[times.clip(max=len(values) - 1)], known[:, -1])
    changes = ((answers - known[:, -1]) / scale).astype(np.float32)
    batch.targets[:, -1] = np.where(changes == UNSCORED, np.nextafter(np.float32(UNSCORED), np.float32(0)), changes)
    batch.distance[:, -1] = length
    return batch


def in_own_units(data: Dataset, changes: Array, times: Array, horizon: int) -> Array:
    return np.asarray(filled(data)[times - horizon] + changes * data.facts["scale"])


def times_to_come(data: Dataset, horizon: int) -> Array:
    return len(data.arrays["values"]) + np.arange(horizon)


def dates_of(data: Dataset, times: Array) -> Array | None:
    """For times among the last DATED values, or to come. None if the data has no dates."""
    if "times" not in data.facts:
        return None
    dated = np.flatnonzero(~np.isnan(data.arrays["values"]))[-len(data.facts["times"]) :]
    known = np.append(dated, times_to_come(data, len(data.facts["later"])))
    return np.array(data.facts["times"] + data.facts["later"], "datetime64[ms]")[np.searchsorted(known, times)]


@lru_cache(maxsize=8)
def season_of(data: Dataset, horizon: int) -> int:
    """How far back the seasonal baseline looks: the fewest whole seasons that reach `horizon`. 0 without a season."""
    season = find_season(data.arrays["values"][: data.facts["split"]][-LINEAR_EXAMPLES:])
    lag = season and season * -(-horizon // season)
    return lag if lag <= data.facts["split"] - answer_times(data, 0, False)[0] else 0


def baseline_forecasts(data: Dataset, times: Array, length: int, horizon: int) -> dict[str, Array]:
    """In the units of a target. The linear one is least squares on the same history that the models read."""
    known, forecasts = filled(data), {"last value": np.zeros(len(times))}
    if season := season_of(data, horizon):
        forecasts["seasonal"] = (known[times - season] - known[times - horizon]) / data.facts["scale"]
    lags = min(length, LINEAR_LAGS)
    forecasts["linear"] = _with_constant(windows(data, times, lags, horizon)) @ _linear_fit(data, lags, horizon)
    return forecasts


@lru_cache(maxsize=8)
def _linear_fit(data: Dataset, lags: int, horizon: int) -> Array:
    batch = windows(data, answer_times(data, horizon, False)[-LINEAR_EXAMPLES:], lags, horizon)
    return np.asarray(np.linalg.lstsq(_with_constant(batch), batch.targets[:, -1].astype(np.float64))[0])


def _with_constant(batch: Batch) -> Array:
    return np.column_stack([batch.inputs[:, :-1, 0], np.ones(len(batch))])


def baselines(batch: Batch, data: Dataset, horizon: int) -> dict[str, float]:
    """Squared errors on the held-out batch."""
    times = _test_times(answer_times(data, horizon, True), len(batch))
    forecasts = baseline_forecasts(data, times, batch.inputs.shape[1], horizon)
    return {name: float(np.square(forecast - batch.targets[:, -1]).mean()) for name, forecast in forecasts.items()}


def last_value_error(data: Dataset, horizon: int) -> float:
    batch = windows(data, _test_times(answer_times(data, horizon, True), TEST_SIZE), 1, horizon)
    return float(np.square(batch.targets.astype(np.float64)).mean())


def too_little(data: Dataset, length: int, horizon: int) -> str:
    examples = len(answer_times(data, horizon, False))
    if examples >= max(SHORT, 3 * min(length, LINEAR_LAGS)):
        return ""
    who = "a model" if examples >= 3 * length else f"a model, and at length {length} even the linear baseline,"
    return f"There are only {examples} examples to train on, so {who} can learn them by heart."


def describe(data: Dataset) -> str:
    facts = data.facts
    span = f". Time runs from {' to '.join(facts['span'])}" if facts["span"] else ""
    return f"{counted(facts['rows'], 'row')}, {counted(facts['missing'], 'gap')}, mean {in_full(facts['mean'])}{span}."


def check_data(data: Dataset) -> str:
    if "times" in data.facts:
        sizes = {"times": min(DATED, (~np.isnan(data.arrays["values"])).sum()), "later": HORIZON.high}
        for fact, size in sizes.items():
            if len(data.facts[fact]) != size or not all(
                type(one) is int and abs(one) < 2**53 for one in data.facts[fact]
            ):
                return "its dates do not fit its values"
    return fault_in(data, lists=["span"])


SERIES = Task(
    "Time series",
    "Forecast the change from the last value.",
    series,
    vocabulary,
    baseline=last_value_error,
    settings=(HORIZON,),
    objective=REGRESSION,
    wording=Wording(
        distance_question="Does more context help?",
        distance_axis="Past values read",
        chance="last value",
        example="value",
        length_label="History",
        length_help="Past values that a model reads.",
    ),
    length=24,
    steps=400,
    default_data=generated_series,
    files=Files(FileKind.NUMBERS, f"A column of {FEWEST_VALUES} or more numbers, alone or beside dates.", describe),
    check_data=check_data,
    baselines=baselines,
    remark=too_little,
    lr_factor=0.25,
    decays=True,
)
