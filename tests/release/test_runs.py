"""Release f4df654's run files, batches and summaries, against today's code. make_samples.py says what they are.

Defaults may change, so each config is made from every setting that the release recorded.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

import seqlab
from seqlab.cli import main
from seqlab.runs.files.reading import read_file
from seqlab.training.examples import held_out, training_batch

SAMPLES = Path(__file__).with_name("samples")
INDEX = json.loads((SAMPLES / "index.json").read_text(encoding="utf-8"))
ARGUMENTS = ("length", "seed", "steps", "lr", "batch_size", "width", "layers", "device")


def stored(file, folder):
    """The arrays under `folder` in an archive, by the rest of their names."""
    with np.load(SAMPLES / file, allow_pickle=False) as archive:
        return {name.removeprefix(folder): archive[name] for name in archive if name.startswith(folder)}


def record_of(file):
    with np.load(SAMPLES / f"{file}.seqlab", allow_pickle=False) as archive:
        return json.loads(archive["seqlab.json"])


RECORDS = {file: record_of(file) for file in INDEX["runs"]}
each_run = pytest.mark.parametrize(
    ("file", "number"),
    [
        pytest.param(file, number, id=f"{file}-{run['entrant']}")
        for file, record in RECORDS.items()
        for number, run in enumerate(record["runs"])
    ],
)


def config_of(task, model, settings, from_file=True):
    data = None
    if from_file and task in INDEX["data"]:
        file, column = INDEX["data"][task]
        data = seqlab.read_data(task, SAMPLES / file, column)
    elif task == "text":  # the release's built-in text, which a run on it carries along
        data = read_file(SAMPLES.with_name("samples-68cac0f") / "built-in-text.seqlab").data
    arguments = {name: settings[name] for name in ARGUMENTS}
    options = {name: value for name, value in settings.items() if name not in ARGUMENTS}
    return seqlab.RunConfig(task, model, **arguments, options=options, data=data)


def untrained(file, number):
    run = RECORDS[file]["runs"][number]
    return seqlab.build_model(config_of(RECORDS[file]["task"], run["model"], run["settings"]))


def assert_same(found, kept, name, tolerance=1e-5):
    """Whole numbers exactly. Real ones may be rounded otherwise by another processor or version of torch."""
    assert (found.shape, found.dtype.kind) == (kept.shape, kept.dtype.kind), name
    if kept.dtype.kind == "f":
        np.testing.assert_allclose(found, kept, rtol=tolerance, atol=tolerance, err_msg=name)
    else:
        np.testing.assert_array_equal(found, kept, err_msg=name)


def assert_outputs(model, file, number, when):
    kept = stored("outputs.npz", f"{file}/{number}/")
    with torch.no_grad():
        assert_same(model(torch.as_tensor(kept["inputs"])).numpy(), kept[when], f"{when} outputs", 5e-5)


def test_the_samples_hold_every_model_and_task_of_the_release():
    assert len({run["model"] for record in RECORDS.values() for run in record["runs"]}) == 10
    assert len({case["task"] for case in INDEX["batches"].values()}) == 12
    assert {file.stem for file in SAMPLES.glob("*.seqlab")} == set(RECORDS)


@pytest.mark.parametrize("file", RECORDS)
def test_a_run_file_opens_and_earns_its_scores(file, capsys):
    assert main(["verify", str(SAMPLES / f"{file}.seqlab")]) == 0
    line = capsys.readouterr().out
    assert f"{file}.seqlab: OK." in line
    for run in RECORDS[file]["runs"]:
        assert run["entrant"] in line and f"step {run['state']['step']}" in line


@pytest.mark.parametrize("file", ["recurrent", "attention", "text", "series", "pairs", "paused"])
def test_a_run_file_trains_again_to_its_losses_and_scores(file, capsys):
    assert main(["verify", str(SAMPLES / f"{file}.seqlab"), "--retrain"]) == 0
    assert capsys.readouterr().out.count("retrained") == len(RECORDS[file]["runs"])


@each_run
def test_a_seed_gives_the_same_names_first_weights_and_outputs(file, number):
    model, kept = untrained(file, number), INDEX["runs"][file][number]
    assert list(dict(model.named_parameters())) == kept["parameters"].split()
    assert list(model.state_dict()) == kept["state_dict"].split()
    assert RECORDS[file]["runs"][number]["snapshots"][0]["step"] == 0
    snapshots = stored(f"{file}.seqlab", f"runs/{number}/snapshots/")
    for name, parameter in model.named_parameters():
        assert_same(parameter.detach().numpy(), snapshots[name][0], name)
    assert_outputs(model, file, number, "first")


@each_run
def test_saved_weights_load_by_name_and_give_the_same_outputs(file, number):
    model, weights = untrained(file, number), stored(f"{file}.seqlab", f"runs/{number}/weights/")
    loaded = model.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    assert not loaded.missing_keys and not loaded.unexpected_keys
    if not RECORDS[file]["runs"][number]["state"]["diverged"]:  # its huge weights magnify any rounding
        assert_outputs(model, file, number, "last")


@pytest.mark.parametrize("case", INDEX["batches"])
def test_a_seed_gives_the_same_examples(case):
    config = config_of(**INDEX["batches"][case])
    batches = {
        "sample": seqlab.sample(config, config.batch_size, config.seed),
        "training": training_batch(config, INDEX["training_step"]),
        "held_out": held_out(config),
    }
    for kind, batch in batches.items():
        kept = stored("batches.npz", f"{case}/{kind}/")
        for part in ("inputs", "targets", "distance"):
            assert_same(getattr(batch, part), kept[part], f"{kind} {part}")


@pytest.mark.parametrize("case", INDEX["summaries"])
def test_a_summary_has_the_same_keys(case):
    kept = INDEX["summaries"][case]
    summary = seqlab.train(config_of(kept["task"], kept["model"], kept["settings"])).summary
    assert sorted(summary) == kept["keys"]
    assert sorted(summary.get("data", {})) == kept["data_keys"]
