"""A reach that rests on part of a sweep says so."""

import re
from dataclasses import replace

import pytest

from seqlab.experiments.claims.evidence import rows_of
from seqlab.experiments.lab import Lab
from seqlab.experiments.lessons import kinds
from seqlab.experiments.results import Results
from seqlab.experiments.sweeps import retested
from seqlab.figures import distance
from seqlab.probes.snapshots import retest_lengths
from seqlab.runs.grid import Grid
from seqlab.runs.run import Run
from seqlab.runs.setups import Setup
from seqlab.training import Log, Snapshot, initial_state
from seqlab.training.state import Evaluation


def unfinished(results):
    return ["unfinished" in row for row in re.findall("<tr>.*?</tr>", distance.reach_table(results))]


def test_a_reach_is_unfinished_until_each_of_its_runs_is_in(counting):
    setup, _ = Setup.from_query({"task": "recall", "models": "rnn,gru", "steps": "1", "width": "4", "device": "cpu"})
    whole = Lab(counting).run(Grid(setup, (2, 4), (0, 1)))
    part = Results(whole.grid, dict(list(whole.cells.items())[:-1]))
    assert unfinished(whole) == unfinished(Results(whole.grid)) == [False, False]
    assert unfinished(part) == [False, True]
    assert distance.by_length(part, complete=False).sentence.startswith("Unfinished, with 7 of 8 runs done.")
    assert "Unfinished" not in distance.by_length(whole).sentence


def test_an_error_above_the_baselines_keeps_its_negative_score(counting):
    setup, _ = Setup.from_query({"task": "adding", "models": "gru", "steps": "1", "width": "4", "device": "cpu"})
    results = Lab(counting).run(Grid(setup, (4,), (0,)))
    (run,), rows = results.cells.values(), distance.by_length(results).rows
    share = 1 - 6 * run.log.evaluations[-1].scores["mse"]
    assert share < 0 and rows["y"][rows["series"] == "GRU"].tolist() == pytest.approx([share, share])


def test_a_diverged_run_counts_as_chance_on_distance_in_claims_and_in_lessons(counting):
    setup, _ = Setup.from_query({"task": "recall", "models": "rnn", "length": "4", "steps": "1", "width": "4"})
    lab = Lab(counting)
    ((config, run),) = {run.config: run for run in lab.run(Grid(setup)).cells.values()}.items()
    lab.finished = {config: replace(run, state=replace(run.state, diverged="It blew up."))}
    results = lab.run(Grid(setup))
    assert results.scores["score"].tolist() == [rows_of("accuracy", results)[0][4]] == [1 / 8]
    assert "1 run diverged, which counts as chance" in distance.by_length(results).sentence
    for kind, name in (("race", "a.accuracy"), ("retest", "a.accuracy@8")):
        assert next(kinds.run(lab, kinds.Plan(kind, setup, ("a",), (8,))))[name] == 1 / 8


def test_a_race_and_a_sweep_retest_alike(counting):
    setup, _ = Setup.from_query({"task": "recall", "models": "gru", "length": "4", "steps": "40", "width": "16"})
    *_, swept = retested(Lab(counting), Grid(setup))
    raced = Results(swept.grid, swept.cells).retested(retest_lengths(swept.config))
    ((cell, run),) = swept.cells.items()
    assert raced.scores.equals(swept.scores) and list(raced.scores["tested"]) == [1, 2, 4, 6, 8, 12, 20, 40]
    assert raced.scores_of(cell)[4] == run.log.evaluations[-1].scores["accuracy"]


@pytest.mark.parametrize(
    ("own", "others", "words"),
    [
        (0.5, [1, 1, 1], "has not learned even the trained distance, 8"),
        (1, [1, 1, 1], "works at every distance tried, up to 32"),
        (1, [0.1, 0.1, 0.1], "works only at the trained distance, 8"),
        (1, [1, 1, 0.1], "works from distance 4 to 16"),
        (1, [0.1, 0.1, 1], "works at distance 8 and 32"),
    ],
)
def test_a_retest_says_where_a_model_works(own, others, words):
    grid = Grid(Setup.from_query({"task": "recall", "models": "gru", "length": "8", "steps": "1"})[0])
    ((cell, config),) = grid.configs.items()
    retests = {cell: dict(zip((4, 16, 32, 8), [*others, 0], strict=True))}
    figure = distance.by_length(Results(grid, {cell: scoring(config, own)}, retests))
    assert figure.sentence == f"The GRU {words}. (Working means 90% or more.)"


def test_a_curve_that_climbs_back_says_on_how_many_seeds():
    grid = Grid(Setup.from_query({"task": "recall", "models": "rnn", "steps": "1"})[0], (4, 8, 16), (0, 1, 2))
    scores = {4: (1, 1, 1), 8: (0.2, 0.3, 1), 16: (1, 0.2, 1)}
    runs = {cell: scoring(config, scores[cell.length][cell.seed]) for cell, config in grid.configs.items()}
    assert "passes again at 16, but on only 2 of 3 seeds." in distance.by_length(Results(grid, runs)).sentence


def scoring(config, accuracy):
    state = replace(initial_state(config), step=1)
    log = Log(evaluations=[Evaluation(1, 0, {"accuracy": accuracy}, {})], snapshots=[Snapshot(1, state.weights)])
    return Run(config, state, log)
