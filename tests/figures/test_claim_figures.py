"""A claim's finding, its charts and its tables show the same numbers."""

import re

import pytest

from seqlab.experiments.claims.base import Plot
from seqlab.experiments.claims.evidence import table
from seqlab.experiments.claims.record import read_record
from seqlab.experiments.records import shipped
from seqlab.figures.claims import figure_of, seed_table

PERCENT = r"−?[\d.]+%"


def test_both_ends_of_a_findings_range_stand_in_one_row_of_its_tables():
    ranges = []
    for result in read_record(shipped("claims")).values():
        tables = [seed_table(plot, result.shown) for plot in result.claim.plots]
        rows = [set(re.findall(PERCENT, " ".join(row))) for seeds in tables for row in seeds.to_numpy()]
        for ends in re.findall(f"({PERCENT}) to ({PERCENT})", result.finding.why):
            assert any(set(ends) <= row for row in rows), (result.claim.id, ends)
            ranges.append(ends)
    assert ranges


@pytest.mark.parametrize(("score", "spelled"), [(0.8984, "89.8%"), (0.125, "12.5%"), (0.1289, "13%"), (-0.001, "0%")])
def test_the_sentence_and_the_table_spell_a_score_alike(score, spelled):
    plot, evidence = Plot("score", "Who?", "Accuracy", y_format=".0%"), table([("score", "gru", "", 0, score, "")])
    assert re.findall(PERCENT, figure_of(plot, evidence).sentence) == [spelled]
    assert seed_table(plot, evidence)["Seed 0"].tolist() == [spelled]


def test_zero_on_a_log_axis_is_kept_and_counts_as_the_smallest():
    evidence = table(("gradient", "rnn", 64, seed, value, "") for seed, value in enumerate([0, 0.01, 0.1]))
    rows = figure_of(Plot("gradient", "How much?", "Gradient", "Distance", log_y=True), evidence).rows
    assert rows.groupby("role")["y"].agg(list).to_dict() == {"dot": [0, 0.01, 0.1], "line": [0.01]}


def test_a_findings_slopes_are_those_of_the_table_of_seeds():
    result = read_record(shipped("claims"))["quadratic-cost"]
    rows = seed_table(result.claim.plots[-1], result.shown).to_numpy()
    assert len(rows) == 3
    for model, *slopes in rows:
        assert f"{model} {', '.join(slopes)}" in result.finding.timing.why


def test_a_sentence_gives_its_numbers_first_and_calls_them_medians():
    evidence = table(("score", "gru", 8, seed, score, "") for seed, score in enumerate([1, 2, 9]))
    for x_title, start in (("", "Medians: GRU 2."), ("Distance", "Medians at 8: GRU 2.")):
        sentence = figure_of(Plot("score", "Who?", "Score", x_title), evidence).sentence
        assert sentence.replace("\u00a0", " ").startswith(start)
