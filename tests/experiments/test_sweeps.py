import numpy as np
import pandas as pd
import pytest

import seqlab
from seqlab import kernels
from seqlab.cli import main
from seqlab.config import Options
from seqlab.experiments import sweeps
from seqlab.experiments.lab import Failed, Lab
from seqlab.experiments.race import Race
from seqlab.experiments.results import reach
from seqlab.runs.grid import Grid, coarse_to_fine
from seqlab.runs.setups import Entrant, Setup
from seqlab.training.state import flat_weights

SMALL = {"steps": 60, "width": 16, "device": "cpu", "stop_at": 0.99}
GRID = Grid(Setup("recall", (Entrant("gru"), Entrant("rnn")), Options(SMALL)), (2, 4), (0, 1))


@pytest.fixture(autouse=True)
def _compiled():
    kernels.load()


def test_lengths_go_from_coarse_to_fine():
    assert coarse_to_fine([4, 8, 16, 32, 64, 128, 256]) == [4, 256, 32, 8, 64, 16, 128]
    assert coarse_to_fine([5, 5]) == [5]


def test_reach_ends_at_the_first_miss():
    assert reach({4: 1, 8: 0.9, 16: 0.89, 32: 1}) == 8
    assert reach({4: 0.5, 8: 1}) is None
    assert reach({4: 0.5, 8: 1}, start=8) == 8


def test_a_point_opens_as_the_very_run_that_was_measured_and_a_second_sweep_trains_nothing():
    lab = Lab()
    *_, results = sweeps.with_best_rates(lab, GRID)
    assert len(results.scores) == 8 and lab.done == lab.total == 4 * (3 + 2)
    assert any(run.state.solved and run.state.step < 60 for run in results.cells.values())
    assert set(results.table["seed"]) == {0, 1} and len(results.history) > 8
    for (cell, run), score in zip(results.cells.items(), results.scores["score"], strict=True):
        race = Race(lab.server)
        race.show(results.grid.race_of(cell), lab.kept)
        assert race.finished and list(race.runs.values()) == [run]
        again = seqlab.train(race.setup.config(race.setup.entrants[0]))
        assert np.array_equal(flat_weights(again.model), run.state.weights) and again.summary["accuracy"] == score

    second = Lab()
    *_, again = sweeps.with_best_rates(second, GRID)
    assert second.reused == second.done == lab.done
    assert again.scores.equals(results.scores)


def test_the_search_avoids_a_rate_that_is_too_low():
    slow = Entrant.parse("gru:lr=0.001")
    grid = Grid(Setup("recall", (slow,), Options({"steps": 40, "width": 16, "device": "cpu"})))
    assert sweeps.best_rates(Lab(), grid, 4) == {slow: 3e-3}


def test_retests_reach_ten_times_the_length():
    lab = Lab()
    *_, results = sweeps.retested(lab, Grid(GRID.setup.with_entrants([Entrant("gru")]), (4,)))
    scores = results.medians(Entrant("gru"))
    assert list(scores) == [1, 2, 4, 6, 8, 12, 20, 40] and scores[4] > 0.95 and lab.done == lab.total


def test_calls_return_in_order_and_a_failure_names_its_cause():
    assert Lab().map(pow, [(2, power) for power in range(6)]) == [1, 2, 4, 8, 16, 32]
    with pytest.raises(Failed, match="by zero"):
        Lab().alone(divmod, 1, 0)


def test_the_command_writes_a_row_for_each_run_as_train_reports_it(tmp_path):
    flags = "sweep --task recall --models gru,lstm:gate_init=bias --lengths 4,2 --seeds 2 --steps 20 --set device=cpu"
    assert main([*flags.split(), "--out", str(tmp_path / "out.csv")]) == 0
    table = pd.read_csv(tmp_path / "out.csv")
    assert table[["model", "length", "seed"]].values.tolist() == [
        [model, length, seed] for model in ("gru", "lstm") for length in (2, 4) for seed in (0, 1)
    ]
    summary = seqlab.train(
        seqlab.RunConfig("recall", "lstm", 4, 1, 20, device="cpu", options={"gate_init": "bias"})
    ).summary
    assert set(summary) <= set(table.columns)
    assert table["loss"].iloc[-1] == pytest.approx(summary["loss"], rel=1e-12)
    assert "gate_init=bias" in table["settings"].iloc[-1]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("--models gru,nope", "Unknown model 'nope'"),
        ("--lengths 4,x", "each of --lengths must be a whole number"),
        ("--seeds 0", "--seeds must be a whole number from 1"),
        ("--set seed=3", "Give seeds with --seeds"),
        ("--out no/such/folder.csv", "--out cannot write"),
        ("--task adding --models seq2seq", "has no such slots"),
    ],
)
def test_bad_flags_end_with_one_message(change, words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(f"sweep --task recall --models gru --lengths 4 --seeds 1 --out a.csv {change}".split()) == 2
    assert words in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
