"""Saved results: any grid comes back with the same tables, and a bad file gets a message."""

import json
import runpy
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import seqlab
from seqlab.config import Options
from seqlab.experiments.results import Results
from seqlab.experiments.saving import load_results, save_results
from seqlab.plugins import registry
from seqlab.runs.files import grids
from seqlab.runs.files.grids import grid_bytes, grid_from_bytes
from seqlab.runs.grid import Grid
from seqlab.runs.setups import Setup
from seqlab.settings import InputError
from seqlab.tasks.text import text_data
from tests.runs.test_run_file import changed
from tests.servers import small, trained

SAMPLE = Path(__file__).with_name("format_2.seqlab")  # GRUs at 2 lengths and 2 seeds, retested; never write it again
RELEASED = sorted((Path(__file__).parents[1] / "release" / "samples").glob("*.seqlab"))


def record_of(file):
    with zipfile.ZipFile(file) as archive:
        return json.loads(archive.read("seqlab.json"))


def assert_same(back, results):
    assert back.grid == results.grid and back.retests == results.retests
    assert_frame_equal(back.table, results.table, check_exact=True)
    assert_frame_equal(back.history, results.history, check_exact=True)
    for cell, run in results.cells.items():
        assert back.cells[cell].finished
        assert np.array_equal(back.cells[cell].state.weights, run.state.weights)
        assert np.array_equal(back.cells[cell].state.moments, run.state.moments)


def own_text():
    return replace(small("gru", steps=2), task="text", data=text_data("the cat sat on the mat.\n" * 100, "mine.txt"))


def searched():
    setup = small("gru,rnn", steps=2)
    return Grid(setup, (2, 3), rates=((setup.entrants[0], 2, 0.03), (setup.entrants[1], 3, 0.001)))


GRIDS = {
    "a race": lambda: Grid(small("gru,transformer:heads=1", steps=2), (5,), (7,)),
    "one model's setting": lambda: Grid(small("gru,lstm", steps=2, gate_init="torch")),
    "seeds": lambda: Grid(small(steps=45), seeds=(5, 2)),
    "searched rates": searched,
    "own data": lambda: Grid(own_text(), (4, 8)),
    "diverged": lambda: Grid(small("rnn", lr=1000.0, steps=60), (4, 5)),
}


@pytest.mark.parametrize("name", GRIDS)
def test_a_grid_comes_back_whole(name, tmp_path):
    results = trained(GRIDS[name]())
    save_results(results, tmp_path / "file")
    back = load_results(tmp_path / "file")
    assert record_of(tmp_path / "file")["version"] == 2
    assert_same(back, results)
    for cell, run in results.cells.items():
        for theirs, ours in zip(back.cells[cell].log.snapshots, run.log.snapshots, strict=True):
            assert theirs.step == ours.step and np.array_equal(theirs.weights, ours.weights)


def test_a_plugins_sweep_comes_back_and_asks_for_the_plugin(tmp_path):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "one_gate.py"))
    try:
        results = trained(Grid(small("one-gate", steps=2), (2, 3)))
        save_results(results, tmp_path / "file")
        assert_same(load_results(tmp_path / "file"), results)
    finally:
        registry.remove("model", "one-gate")
    with pytest.raises(InputError, match="--plugin"):
        load_results(tmp_path / "file")


def test_partial_results_keep_their_grid_and_retests():
    whole = load_results(SAMPLE)
    first, second, *_ = whole.cells
    part = Results(whole.grid, {cell: whole.cells[cell] for cell in (first, second)}, {second: whole.retests[second]})
    assert_same(Results.of(grid_from_bytes(grid_bytes(part))), part)


def test_snapshots_give_way_until_the_file_can_be_uploaded(monkeypatch):
    results = trained(Grid(small(steps=60, width=48), seeds=(0, 1)))
    content = grid_bytes(results)
    for expected in ([[0, 20, 40, 60], [0, 60]], [[0, 60], [0, 60]]):
        limit = len(content) - 1
        monkeypatch.setattr(grids, "LARGEST_FILE", limit)
        content = grid_bytes(results)
        back = Results.of(grid_from_bytes(content))
        assert len(content) <= limit
        assert [[kept.step for kept in run.log.snapshots] for run in back.cells.values()] == expected
        assert_same(back, results)


@pytest.mark.parametrize("file", RELEASED, ids=lambda file: file.stem)
def test_the_releases_files_load_as_results(file):
    results, runs = load_results(file), record_of(file)["runs"]
    assert list(results.table["steps"]) == [run["state"]["step"] for run in runs]
    assert len(results.race) == len(runs)


def test_later_defaults_do_not_change_a_saved_sweep(monkeypatch):
    before = load_results(SAMPLE)
    monkeypatch.setitem(seqlab.MODELS, "gru", replace(seqlab.MODELS["gru"], lr=0.123, layers=2))
    after = load_results(SAMPLE)
    assert list(after.table["lr"]) == [run["settings"]["lr"] for run in record_of(SAMPLE)["runs"]]
    assert list(after.scores["score"]) == list(before.scores["score"])
    assert all(run.config == after.grid.configs[cell] for cell, run in after.cells.items())


def test_what_cannot_be_saved_or_loaded_says_why(tmp_path):
    results = load_results(SAMPLE)
    with pytest.raises(InputError, match="nothing to save"):
        save_results(Results(Grid(Setup(values=Options({})))), tmp_path / "file")
    with pytest.raises(InputError, match="1 to 1,000 runs, not 1,002"):
        save_results(replace(results, grid=replace(results.grid, seeds=tuple(range(501)))), tmp_path / "file")
    with pytest.raises(InputError, match=r"file' was not opened\. It cannot be read"):
        load_results(tmp_path / "file")


BAD_GRIDS = [
    ("1 to 1,000 runs", {"seeds": list(range(100_000))}),
    ("twice", {"seeds": [0, 1, 1]}),
    ("twice", {"entrants": ["gru", "gru"]}),
    ("not those of its grid", {"lengths": [2, 9]}),
    ("not those of its grid", {"rates": [["gru", 2, 0.5]]}),
    ("length must be", {"lengths": [2, -3]}),
    ("colour", {"values": {"colour": 1}}),
    ("out of range", {"retests": [{"4": 1.5}] * 4}),
    ("length must be", {"retests": [{"999999": 1}] * 4}),
    ("do not fit together", {"retests": [{}]}),
]


@pytest.mark.parametrize(("message", "parts"), BAD_GRIDS)
def test_a_bad_grid_gets_its_message(message, parts):
    with pytest.raises(InputError, match=message):
        grid_from_bytes(changed(lambda record, arrays: record["grid"].update(parts), SAMPLE))


@pytest.mark.parametrize("part", ["entrants", "values", "lengths", "seeds", "rates", "retests"])
def test_no_mistyped_part_of_a_grid_gives_a_traceback(part):
    for wrong in ("x", [None, None], [[1], [2]], {"x": []}, [float("nan"), 1e999]):
        with pytest.raises(InputError):
            grid_from_bytes(changed(lambda record, arrays: record["grid"].update({part: wrong}), SAMPLE))  # noqa: B023


def test_one_run_cannot_have_settings_that_the_others_lack():
    with pytest.raises(InputError, match="not those of its grid"):
        grid_from_bytes(changed(lambda record, arrays: record["runs"][1]["settings"].update(batch_size=64), SAMPLE))
