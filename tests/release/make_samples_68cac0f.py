"""How that release's code made the files in samples-68cac0f/, on Python 3.11. They are never written again.

    git worktree add ../release 68cac0f
    PYTHONPATH=../release SEQLAB_CACHE=../release/cache python tests/release/make_samples_68cac0f.py NEW_FOLDER

The lessons are two that the release ships, with their picture.
"""

import json
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from seqlab.experiments.grid import Grid
from seqlab.experiments.race_files import save_results

import seqlab
from seqlab.probes.snapshots import scores_at
from seqlab.training.loop import worker_arithmetic
from tests.servers import small, trained
from tests.sounds import files_of_words


def recordings():
    with tempfile.TemporaryDirectory() as parent:
        for name, content in files_of_words(takes=4, folder="words/").items():
            (Path(parent) / name).parent.mkdir(parents=True, exist_ok=True)
            (Path(parent) / name).write_bytes(content)
        return seqlab.read_data("speech", Path(parent) / "words")


def sweep():
    """With a searched learning rate, retests, and one run that had not finished."""
    setup = small("gru,transformer:heads=1:layers=1", width=4, steps=12)
    results = trained(Grid(setup, (2, 4), (0, 1), ((setup.entrants[0], 4, 0.03),)))
    cells = dict(list(results.cells.items())[:-1])
    retests = {cell: scores_at(run.config, run.state.weights, [8]) for cell, run in cells.items()}
    return replace(results, cells=cells, retests=retests)


def all_results():
    speech = replace(small("gru", width=4, steps=12), task="speech", data=recordings()).with_value("length", None)
    return {
        "seeds": trained(Grid(small("rnn,lstm", width=4, steps=45, start="textbook").resting(), seeds=(3, 4))),
        "sweep": sweep(),
        "speech": trained(Grid(speech, seeds=(0, 1))),
        "built-in-text": trained(Grid(replace(small("gru", width=4, steps=12, length=8), task="text"))),  # format 1
    }


if __name__ == "__main__":
    folder, release = Path(sys.argv[1]), Path(seqlab.__file__).parents[1]
    (folder / "lessons").mkdir(parents=True)  # refuses one that exists
    for name in ("0-start.toml", "10-speech.toml", "pipeline.svg"):
        shutil.copyfile(release / "assets" / "lessons" / name, folder / "lessons" / name)
    tables = {}
    with worker_arithmetic():
        for name, results in all_results().items():
            save_results(results, folder / f"{name}.seqlab")
            tables[name] = results.table.to_dict("list")
    (folder / "tables.json").write_text(json.dumps(tables) + "\n", encoding="utf-8", newline="\n")
