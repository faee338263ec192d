"""Values from pandas, NumPy or a list meet the same checks as a file."""

import numpy as np
import pandas as pd
import pytest
import torch

import seqlab
from seqlab.data import Ambiguous
from tests.data.test_files import DAYS, PAIRS, VALUES, read, table

DATES = pd.to_datetime(DAYS)
FRAME = pd.DataFrame({"Date": DATES, "Net sales": VALUES})
SERIES = {
    "list": VALUES,
    "tuple": tuple(VALUES),
    "array": np.array(VALUES),
    "array of one column": np.array(VALUES)[:, None],
    "tensor": torch.tensor(VALUES, dtype=torch.float64, requires_grad=True),
    "Series": pd.Series(VALUES),
    "Series named like a time": pd.Series(VALUES, np.linspace(0, 1, 80) ** 2, name="hour"),
    "Series by date, newest first": pd.Series(VALUES, DATES)[::-1],
    "Series by year, newest first": pd.Series(VALUES, range(1900, 1980))[::-1],
    "Series by quarter": pd.Series(VALUES, pd.period_range("2000", periods=80, freq="Q")),
    "DataFrame": FRAME,
    "DataFrame, shuffled": FRAME.sample(frac=1, random_state=0),
    "DataFrame by date": FRAME.set_index("Date").astype("Float64"),
    "DataFrame of text": FRAME.astype(str),
    "DataFrame with a number for a name": pd.DataFrame({101: VALUES}),
    "DataFrame with years across": pd.DataFrame([VALUES], ["Avalia"], range(1900, 1980)),
    "dates and values": list(zip(DAYS, VALUES, strict=True)),
}


@pytest.mark.parametrize("form", SERIES)
def test_a_series_is_the_same_however_it_is_held(form):
    assert seqlab.read_data("series", SERIES[form]).arrays["values"].tolist() == VALUES


def test_a_frame_gives_the_gaps_and_dates_of_its_file():
    frame = FRAME.drop([5, 6]).assign(**{"Net sales": lambda frame: frame["Net sales"].mask(frame.index == 30)})
    held, saved = seqlab.read_data("series", frame), read("series", frame.to_csv(index=False))
    assert held.facts["missing"] == 3 and held.facts["later"] == read("series", table()).facts["later"]
    np.testing.assert_array_equal(held.arrays["values"], saved.arrays["values"])
    assert seqlab.read_data("series", [*VALUES[:9], None, np.nan, *VALUES[9:]]).facts["missing"] == 2


def test_a_frame_meets_the_same_questions():
    places = pd.concat({"A": FRAME, "B": FRAME.assign(**{"Net sales": np.arange(80) % 7})}, names=["Shop", None])
    for values, name, answer in (
        (places.droplevel(1), "series", "A"),
        (FRAME.assign(Costs=np.sin(np.arange(80))), "column", "net_sales"),
        ([*VALUES, -32768, -32768], "gaps", -32768),
    ):
        with pytest.raises(Ambiguous) as raised:
            seqlab.read_data("series", values)
        assert raised.value.choice.name == name
        assert seqlab.read_data("series", values, **{name: answer}).arrays["values"][:80].tolist() == VALUES


@pytest.mark.parametrize(
    "rows",
    [
        PAIRS,
        iter(PAIRS),
        np.array(PAIRS),
        pd.DataFrame(PAIRS),
        pd.DataFrame(PAIRS, columns=["source", "target"]).iloc[:, ::-1],
    ],
    ids=["list", "iterator", "array", "DataFrame", "named columns"],
)
def test_pairs_are_the_same_however_they_are_held(rows):
    held, saved = seqlab.read_data("pairs", rows), read("pairs", "\n".join(map("\t".join, PAIRS)))
    assert all(np.array_equal(held.arrays[name], saved.arrays[name]) for name in saved.arrays)


def test_whole_labels_stay_whole_beside_a_gap():
    rows = [(source, None if n == 3 else n % 2) for n, (source, _) in enumerate(PAIRS)]
    data = seqlab.read_data("pairs", rows)
    assert (data.facts["answers"], data.facts["missing"]) == (["0", "1"], 1)


@pytest.mark.parametrize(
    ("task", "values", "message"),
    [
        ("series", [], "holds something"),
        ("series", None, "holds something"),
        ("series", 5, "This int"),
        ("series", set(VALUES), "no order"),
        ("series", np.zeros((9, 9, 9)), "one or two dimensions"),
        ("series", [*VALUES[:4], "oops", *VALUES], "'oops' on line 5"),
        ("series", [*VALUES, np.inf], "not a finite number"),
        ("series", [np.nan] * 40, "No column of numbers"),
        ("pairs", ["a", "b"], "two columns"),
        ("text", ["a"], "must be a path"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_table_names_its_cause(task, values, message):
    with pytest.raises(ValueError, match=message):
        seqlab.read_data(task, values)


def test_what_an_array_masks_is_a_gap():
    masked = np.ma.masked_array(VALUES, np.arange(80) % 9 == 4)
    np.testing.assert_array_equal(seqlab.read_data("series", masked).arrays["values"], masked.filled(np.nan))


def test_a_level_of_the_index_without_a_name_may_name_the_series():
    places = pd.concat({"A": pd.Series(VALUES, DATES), "B": pd.Series(VALUES[::-1], DATES)})
    assert seqlab.read_data("series", places, series="B").arrays["values"].tolist() == VALUES[::-1]
