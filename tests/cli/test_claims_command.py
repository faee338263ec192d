"""`seqlab claims`, with the one claim that needs no training."""

import json
from dataclasses import replace

import pytest

from seqlab.cli import main
from seqlab.experiments.claims.catalogue import CLAIMS, choose_claims
from seqlab.experiments.claims.record import read_record
from seqlab.experiments.lab import Failed
from seqlab.experiments.records import shipped


def test_json_is_one_object_whose_verdict_follows_from_its_evidence(capsys):
    assert main(["claims", "--only", "1", "--json"]) == 0
    found = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    (claim,) = found["claims"]
    far = [row["y"] for row in claim["evidence"] if (row["series"], row["x"]) == ("rnn", 64)]
    assert len(set(far)) == 3 and 0 < max(far) < 1e-3
    assert (claim["id"], claim["verdict"], claim["problem"]) == ("vanishing", "supported", None)
    assert "core" in found["hardware"]


def test_a_timing_has_a_verdict_of_its_own_beside_the_fields_of_format_1(capsys, monkeypatch):
    recorded = read_record(shipped("claims"))["quadratic-cost"]
    monkeypatch.setitem(CLAIMS, "quadratic-cost", replace(recorded.claim, measure=lambda lab: recorded.evidence))
    assert main(["claims", "--only", "13", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    (claim,) = found["claims"]
    assert (found["format"], claim["verdict"]) == (1, "supported")
    assert claim["timing"] == {"verdict": recorded.finding.timing.verdict, "why": recorded.finding.timing.why}
    assert {row["panel"] for row in claim["evidence"]} == {"time", "arithmetic", "slope"}


def test_a_claim_that_fails_does_not_stop_the_next(capsys, monkeypatch):
    def fail(lab):
        raise Failed("It ran out of memory.")

    monkeypatch.setitem(CLAIMS, "depth", replace(CLAIMS["depth"], measure=fail))
    assert main(["claims", "--only", "depth,vanishing"]) == 1
    printed = capsys.readouterr()
    assert "claim 10 was not finished. It ran out of memory." in printed.err
    assert printed.out.index("Not finished") < printed.out.index("Verdict: supported")


def test_numbers_and_names_choose_each_claim_once():
    assert [claim.number for claim in choose_claims("4, Vanishing,gates,16")] == [4, 1, 16]
    assert len(choose_claims(None)) == 20


@pytest.mark.parametrize("only", ["21", "0", "", "1,,2", "gate"])
def test_an_unknown_claim_is_refused_with_what_is_allowed(capsys, only):
    assert main(["claims", "--only", only, "--json"]) == 2
    printed = capsys.readouterr()
    assert not printed.out
    assert "Unknown claim" in printed.err and "1 or vanishing" in printed.err and "16 or " in printed.err
