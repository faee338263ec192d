"""The recorded set: written and read again, refused when damaged, and complete as shipped."""

import json
import math

import pytest
from pandas.testing import assert_frame_equal

from seqlab.experiments.claims.catalogue import CLAIMS
from seqlab.experiments.claims.evidence import table
from seqlab.experiments.claims.record import Result, read_record, write_record
from seqlab.experiments.records import Origin, shipped
from seqlab.settings import InputError

ORIGIN = Origin("An abacus", {"torch": "1.0"}, "2001-02-03")


@pytest.fixture
def evidence():
    rows = [("gradient", "rnn", 64, seed, 0.5, "") for seed in range(3)]
    return table([*rows, ("gradient", "lstm", "far", 0, math.nan, "diverged")])


@pytest.fixture
def file(tmp_path, evidence):
    write_record(tmp_path / "record.json", [Result(CLAIMS["vanishing"], evidence, ORIGIN)], ORIGIN)
    return tmp_path / "record.json"


def test_a_record_holds_evidence_and_is_judged_on_reading(file, evidence):
    assert "supported" not in file.read_text() and "NaN" not in file.read_text()
    result = read_record(file)["vanishing"]
    assert_frame_equal(result.evidence, evidence)
    assert (result.origin, result.recorded, result.finding.verdict) == (ORIGIN, True, "not supported here")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "has format 2"),
        ({"evidence": {"vanishing": [[1, 2]]}}, "damaged"),
        ({"evidence": {"token-by-token": []}}, "does not fit"),
    ],
)
def test_a_record_that_does_not_fit_is_refused(file, change, message):
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(InputError, match=message):
        read_record(file)


def test_a_cut_or_missing_record_is_refused(file):
    file.write_text(file.read_text()[:50])
    with pytest.raises(InputError, match="damaged"):
        read_record(file)
    file.unlink()
    with pytest.raises(InputError, match="could not be read"):
        read_record(file)


def test_the_shipped_record_has_three_seeds_for_every_panel_of_every_claim():
    results = read_record(shipped("claims"))
    assert list(results) == list(CLAIMS)
    for result in results.values():
        if result.finding.verdict == "not testable on this machine":
            continue
        assert set(result.shown.panel) == {plot.panel for plot in result.claim.plots}
        assert result.shown.groupby(["panel", "series"]).seed.nunique().min() >= 3
