"""A race as a short Python script that uses only the public API. Whatever a user named enters it through `ascii`."""

from collections.abc import Mapping
from typing import Any

from seqlab.config import FIELDS, RunConfig
from seqlab.plugins.registry import versions
from seqlab.runs.files.writing import settings_of
from seqlab.runs.run import Run
from seqlab.runs.setups import Entrant
from seqlab.tasks import Dataset
from seqlab.training.report import score_names
from seqlab.version import __version__

SHARED_FIELDS = ("length", "seed", "batch_size")

LOAD_PLUGINS = """for plugin in sys.argv[1:]:  # this race needs its plugins: python THIS_FILE PLUGIN.py
    runpy.run_path(plugin)
"""


def script(runs: Mapping[Entrant, Run]) -> str:
    """Every value is written out, so that later defaults cannot change it."""
    configs = [run.config for run in runs.values()]
    first, plugins = configs[0], any(versions(config.task, config.model) for config in configs)
    options = [{name: value for name, value in settings_of(one).items() if name not in FIELDS} for one in configs]
    common = {name: value for name, value in options[0].items() if all(own.get(name) == value for own in options)}
    shared = _arguments({"task": first.task, **{name: getattr(first, name) for name in SHARED_FIELDS}})
    lines = [
        f'"""Repeats a race from seqlab {__version__}, and prints its scoreboard."""\n',
        *(["import runpy\nimport sys\n"] if plugins else []),
        "import pandas as pd\n\nimport seqlab\n",
        *([LOAD_PLUGINS] if plugins else []),
        *([_read_data(first.data)] if first.data else []),
        f"shared = dict({shared}{', data=data' if first.data else ''})",
        f"common = dict({_arguments(common)})",
        "models = {",
    ]
    for (entrant, run), own in zip(runs.items(), options, strict=True):
        rest = _arguments({name: value for name, value in own.items() if name not in common})
        lines.append(f"    {entrant.label!a}: dict(\n        {_arguments(_own_fields(run.config, run))},")
        lines.append(f"        options=dict({', '.join(filter(None, ['common', rest]))}),\n    ),")
    columns = ["parameters", "steps", "status", *score_names(first), "train_seconds"]
    lines += [
        "}\n",
        "runs = {label: seqlab.train(seqlab.RunConfig(**shared, **own)) for label, own in models.items()}",
        "scoreboard = pd.DataFrame([run.summary for run in runs.values()], index=list(runs))",
        f"print(scoreboard[{columns!a}].to_string())\n",
    ]
    return "\n".join(lines)


def _own_fields(config: RunConfig, run: Run) -> dict[str, Any]:
    """A paused run is repeated as far as it came."""
    values = settings_of(config)
    steps = run.state.step if run.state.step and not run.problem else config.steps
    named = {name: values[name] for name in ("lr", "layers", "width") if values[name] is not None}
    return {"model": config.model, "steps": steps, **named, **({"device": "cpu"} if config.device == "cpu" else {})}


def _read_data(data: Dataset) -> str:
    column = f", column={data.facts['column']!a}" if data.facts.get("column") else ""
    return (
        "# The script does not hold your data. Give the path of the file, and any choices you made on reading it.\n"
        f"data = seqlab.read_data({data.task!a}, {data.name!a}{column})"
    )


def _arguments(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value!a}" for name, value in values.items())
