"""Own tasks and cells: the examples against independent truth, and a message for each way to get one wrong."""

import hashlib
import json
import os
import re
import sys
from concurrent.futures import BrokenExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from streamlit.testing.v1 import AppTest
from torch import nn
from torch.testing import assert_close

import seqlab
from seqlab.cli import main
from seqlab.config import baseline_of, vocabulary_of
from seqlab.experiments.lab import Lab
from seqlab.figures.race.notes import surprises
from seqlab.folders import find_app
from seqlab.plugins import helpers, loading, registry
from seqlab.runs import server
from seqlab.runs.grid import Grid
from seqlab.runs.store import key_of
from seqlab.runs.workers import Workers
from seqlab.training import advance, initial_state
from seqlab.training.examples import typed_example
from seqlab.training.state import flat_weights
from tests.films import film_words, frame
from tests.servers import small

ROOT = Path(__file__).parents[1]
EXAMPLES = [str(ROOT / "examples" / name) for name in ("first_repeat.py", "one_gate.py")]
CELL = """import seqlab, torch
class Cell(torch.nn.Module):
    def __init__(self, inputs, width):
        super().__init__(); self.mix = torch.nn.Linear(inputs + width, width)
    def step(self, x, h):
        new = self.mix(torch.cat([x, h], 1)).tanh()
        {}
seqlab.register_model("mine", Cell)
"""
TASK = """import seqlab, random
def solve(question):
    {}
seqlab.register_task({})
"""
USUAL = "'mine', solve, symbols='AB'"


def forget_plugins():
    for key in list(registry.OWN):
        registry.remove(*key)
    loading.LOADED.clear()
    while helpers.PINNED:
        sys.modules.pop(helpers.PINNED.popitem()[0], None)
    loading._digest = hashlib.sha256()


@pytest.fixture(autouse=True)
def _no_plugins_are_left(monkeypatch):
    monkeypatch.delenv(loading.VARIABLE, raising=False)
    yield
    if loading.LOADED:  # the workers have loaded them too
        shared = server.shared_server()
        while shared._views:
            shared._views.popitem()[1].close()
        shared.scheduler.cpu.close()
        shared.scheduler.cpu = Workers(shared.scheduler.cpu.count)
    forget_plugins()


@pytest.fixture
def plugin(tmp_path):
    def write(source, name="mine.py"):
        (tmp_path / name).write_text(source, encoding="utf-8")
        return str((tmp_path / name).resolve())

    return write


def test_the_example_task_has_the_right_answers_distances_and_baseline(monkeypatch):
    monkeypatch.setenv(loading.VARIABLE, os.pathsep.join(EXAMPLES))
    loading.load_plugins(EXAMPLES[:1])  # named twice, loaded once
    config = seqlab.RunConfig("first-repeat", "one-gate", length=3)
    for typed, answer, distance in [("A B C B A", "B", 5), ("f f", "F", 3), ("A B C", "none", 4)]:
        example = typed_example(config, typed)
        assert (vocabulary_of(config).answers[example.targets[0, -1]], example.distance[0, -1]) == (answer, distance)
    assert baseline_of(config) == pytest.approx(5 / 6 * 4 / 6, abs=0.04)  # three different letters


def test_the_example_cell_learns_the_example_task_from_the_command_line(capsys):
    flags = [f"--plugin={file}" for file in EXAMPLES]
    assert main(["train", *flags, "--task=first-repeat", "--model=one-gate", "--steps=120", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["accuracy"] > 0.7 > 2 * summary["chance"]
    assert summary["parameters"] == pytest.approx(18_000, rel=0.03)


def test_a_cell_with_two_states_equals_torchs_stacked_lstm(tiny):
    class Twin(nn.LSTMCell):
        def step(self, x, h, c):
            return dict(zip(("hidden", "cell"), self(x, (h, c)), strict=True))

    seqlab.register_model("twin", Twin)
    ours, theirs = (seqlab.build_model(tiny(model, layers=2)) for model in ("twin", "lstm"))
    nn.utils.vector_to_parameters(torch.from_numpy(flat_weights(theirs)), ours.parameters())
    inputs = torch.from_numpy(seqlab.sample(tiny()).inputs)
    assert_close(ours(inputs), theirs(inputs))
    assert_close(ours(inputs, 5), theirs(inputs, 5))
    assert_close(ours.trace(inputs).states, theirs.trace(inputs).states)


def test_the_example_cell_runs_on_every_task(tiny, task_name):
    loading.load_plugins(EXAMPLES[1:])
    assert seqlab.train(tiny("one-gate", task_name, length=None, steps=1)).summary["status"] == "finished"


def test_every_model_runs_on_a_task_with_several_answers(tiny, model_name):
    seqlab.register_task("ends", lambda question: [question[-1], question[0]], symbols=range(3))
    assert seqlab.train(tiny(model_name, "ends", steps=1)).summary["status"] == "finished"


def test_registering_again_replaces_all_that_was_remembered(tiny):
    files = set()
    for symbols in ("AB", "ABCD"):
        seqlab.register_task("mine", max, symbols=symbols, generate=lambda rng, n: "".join(rng.choice(["A", "B"], n)))
        config = tiny(task="mine", steps=1)
        assert seqlab.train(config).model.readout.out_features == len(symbols)
        files.add(key_of(config))
    assert len(files) == 2


def test_the_cache_follows_the_plugins_text_and_its_own_imports(tiny, plugin, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def key(line, helper):
        forget_plugins()
        plugin(helper, "my_rule.py")
        loading.load_plugins([plugin("import my_rule\n" + TASK.format(line, USUAL))])
        return key_of(tiny(task="mine"))

    built_in, first = key_of(tiny()), key("return question[0]", "")
    assert key("return question[0]", "") == first
    assert len({first, key("return question[-1]", ""), key("return question[0]", "x = 1")}) == 3
    assert key_of(tiny()) == built_in


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        ("import seqlab\ndef (:\n", 2, "SyntaxError"),
        ("\nimport no_such_package\n", 2, "ModuleNotFoundError"),
        ("\n\nraise SystemExit(0)\n", 3, "SystemExit"),
        ("\0", 1, "null bytes"),
        (CELL.format("return new[:, 1:]"), 5, "not (batch, width)"),
        (CELL.format("return new @ x"), 7, "RuntimeError"),
        (CELL.format("return new, h"), 5, "not tuple"),
        (CELL.format("pass"), 5, "not NoneType"),
        (CELL.format("return {'h': new}"), 5, "holds 'hidden'"),
        (CELL.format("return {'hidden': new, 'cell': new}"), 5, "step(self, x, h, c)"),
        (CELL.format("return new / 0"), 5, "not finite"),
        (CELL.format("return new.detach()"), 5, "No gradient"),
        (CELL.format("return new.mul_(2)"), 5, "inplace"),
        (CELL.format("return new.half()"), 5, "dtype"),
        (CELL.format("return torch.dropout(new, 0.5, True)"), 5, "random numbers"),
        (CELL.format("return new").replace("inputs, width)", "width)", 1), 3, "TypeError"),
        (CELL.format("return new").replace("Cell)", "Cell(2, 2))"), 8, "not an instance"),
        (CELL.format("return new").replace('"mine"', '"lstm"'), 8, "taken by a built-in model"),
        (CELL.format("return new").replace("Cell)", "Cell, title='GRU')"), 8, "title 'GRU' is taken"),
        (TASK.format("return 'Z'", USUAL), 2, "'Z', which is not among the answers: 'A', 'B'"),
        (TASK.format("return [[0]]", USUAL), 2, "not among the answers"),
        (TASK.format("return question[5]", USUAL), 3, "IndexError"),
        (TASK.format("return sorted(set(question))[:1] * (1 + question.count('A'))", USUAL), 2, "only on the length"),
        (TASK.format("return random.choice('AB')", USUAL), 2, "other answers"),
        (TASK.format("return 'A'", USUAL + ", generate=lambda rng, n: 1 / 0"), 4, "ZeroDivisionError"),
        (TASK.format("return 'A'", USUAL + ", generate=lambda rng, n: random.choices('AB', k=n)"), 4, "`rng`"),
        (TASK.format("return 'A'", USUAL + ", needs=len"), 4, "not among the question's indices"),
        (TASK.format("return 'A'", USUAL + ", length=0"), 4, "length must be"),
        (TASK.format("return 'A'", "'mine', solve, symbols='AA'"), 4, "all different"),
        (TASK.format("return 'A'", "'my task', solve, symbols='AB'"), 4, "cannot go in a URL"),
        (TASK.format("return 'A'", USUAL) + f"seqlab.register_task({USUAL})", 5, "mine.py, line 4"),
    ],
)
def test_a_broken_plugin_gets_one_line_with_its_place(plugin, capsys, source, line, words):
    file = plugin(source)
    assert main(["app", "--plugin", file, "--port=0"]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert message.startswith(f"seqlab: {file}, line {line}: ") and words in message
    assert not registry.OWN and "mine" not in {*seqlab.TASKS, *seqlab.MODELS}


def test_other_refusals(plugin, tmp_path, capsys):
    sweep = ["sweep", "--task=copy", "--models=gru", "--lengths=2", "--seeds=1", f"--out={tmp_path / 'out.csv'}"]
    for flags, words in [
        (["--plugin", str(tmp_path / "missing.py")], "cannot be read"),
        (["--plugin", plugin("x = 1")], "registers nothing"),
        (["--plugin", EXAMPLES[0], "--cluster="], "only on this machine"),
    ]:
        assert main([*sweep, *flags]) == 2
        assert words in capsys.readouterr().err


def test_a_fault_that_shows_only_in_a_worker_has_its_line(plugin, tmp_path, capfd):
    file = plugin(CELL.format("return new if len(x) < 16 else new.no_such_thing"))
    flags = ["--task=copy", "--models=mine", "--lengths=2", "--seeds=1", "--set=device=cpu"]
    assert main(["sweep", "--plugin", file, *flags, f"--out={tmp_path / 'out.csv'}"]) == 2
    said = capfd.readouterr().err
    assert f"{file}, line 7: AttributeError" in said and "Traceback" not in said


def test_a_replaced_worker_runs_the_text_that_was_loaded(tiny, plugin):
    loading.load_plugins([EXAMPLES[0], plugin(CELL.format("return new"))])
    plugin("edited, and broken")
    config, workers = tiny("mine", "first-repeat", options={"kernels": "stock"}), Workers(1)
    try:
        with pytest.raises(BrokenExecutor):
            workers.submit(os._exit, 1).result()
        state, _ = workers.submit(advance, config, initial_state(config), 60).result()
    finally:
        workers.close()
    assert np.array_equal(state.weights, flat_weights(seqlab.train(config).model))


@pytest.mark.parametrize("way", ["plugin", "notebook"])
def test_workers_run_the_helpers_in_the_key_whatever_is_edited_later(tiny, plugin, tmp_path, monkeypatch, way):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_rules").mkdir()
    plugin("", "my_rules/__init__.py")
    plugin("def pick(question):\n    from . import place\n    return question[place.INDEX]", "my_rules/rule.py")
    plugin("INDEX = 0", "my_rules/place.py")
    source = TASK.format("from my_rules.rule import pick; return pick(question)", USUAL)
    if way == "plugin":
        loading.load_plugins([plugin(source)])
    else:
        exec(compile(source, "cell.py", "exec"), {"__name__": "__main__"})
    config, key = tiny(task="mine"), key_of(tiny(task="mine"))
    plugin("INDEX = -1", "my_rules/place.py")

    def answered_from():
        batch = workers.submit(seqlab.sample, config, 64).result()
        return [index for index in range(4) if (batch.targets[:, -1] == batch.inputs[:, index]).all()]

    with closing(Workers(1)) as workers:
        assert answered_from() == [0]
        registry.refresh()  # a notebook's next call notices the edit; a plugin is read once
        assert (answered_from(), key_of(config) == key) == (([0], True) if way == "plugin" else ([3], False))
    for name in [name for name in sys.modules if name.startswith("my_rules")]:
        del sys.modules[name]


def test_a_helper_that_is_mended_after_a_failed_start_is_read_again(plugin, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    file = plugin("import my_rule\n" + TASK.format("return question[my_rule.INDEX]", USUAL))
    plugin("INDEX = 99", "my_rule.py")
    with pytest.raises(ValueError, match="IndexError"):
        loading.load_plugins([file])
    plugin("INDEX = -1", "my_rule.py")
    loading.load_plugins([file])
    assert "mine" in seqlab.TASKS


def test_a_cells_plain_tensors_follow_it_to_the_device(tiny, plugin):
    source = CELL.format("return new * self.gain + torch.zeros(new.shape)")
    loading.load_plugins([plugin(source.replace("__init__(); ", "__init__(); self.gain = torch.ones(width); "))])
    model = seqlab.build_model(tiny("mine")).to("meta")
    assert model(torch.zeros(2, 5, dtype=torch.long, device="meta")).is_meta


def test_a_plugin_that_fails_on_the_device_goes_on_on_the_cpu(tiny, plugin):
    """`meta` stands in for a GPU: NumPy cannot read its tensors either."""
    file = plugin(CELL.format("new.detach().numpy(); return new"))
    loading.load_plugins([file])
    config = tiny("mine", options={"kernels": "stock"})
    state, _ = advance(config, initial_state(config, "meta"), 60)
    assert state.device == "cpu" and f"{file}, line 7" in state.notice
    assert np.array_equal(state.weights, flat_weights(seqlab.train(config).model))


def test_a_shape_that_is_wrong_only_at_odd_widths_is_caught_in_training(tiny, plugin):
    loading.load_plugins([plugin(CELL.format("return new").replace("[x, h]", "[x, h[:, : h.shape[1] // 2 * 2]]"))])
    with pytest.raises(ValueError, match=r"mine\.py, line 6: RuntimeError.*shapes"):
        seqlab.train(tiny("mine", width=7))


def test_a_fault_while_a_page_is_drawn_shows_no_frames(plugin):
    file = plugin(CELL.format("return new if h.shape[1] != 8 else 1 / 0"))
    loading.load_plugins([file])
    app = AppTest.from_file(find_app(), default_timeout=60).switch_page("pages/memory.py")
    app.query_params.update(models="mine", device="cpu", width="8")
    (shown,) = app.run().exception
    assert shown.message.startswith(f"{file}, line 7: ZeroDivisionError") and not shown.stack_trace


@pytest.mark.parametrize("model", ["one-gate", "mine"])
def test_the_pages_show_a_plugin(plugin, model):
    loading.load_plugins([*EXAMPLES, plugin(CELL.format("return new"))])

    def visit(page):
        app = AppTest.from_file(find_app(), default_timeout=60).switch_page(page)
        app.query_params.update(task="first-repeat", models=f"{model}:layers=2", device="cpu", width="8")
        assert not app.run().exception and not app.warning
        return app

    for page in ("app.py", "pages/distance.py"):
        app = visit(page)
        assert any("First repeat" in box.options for box in app.selectbox)
        assert any("One gate" in box.options for box in app.multiselect)
    visit("pages/gradients.py")
    app = visit("pages/memory.py")
    panel = next(panel["markup"] for panel in frame(app)["panels"] if "Hidden before" in panel["markup"])
    assert ("keep gate = σ" if model == "one-gate" else "hidden = step(x, hidden before)") in panel
    for view in ("States", "Gates", "Change one token"):
        app.session_state["memory-view"] = view
        assert not app.run().exception
        assert film_words(app) or any(text.value.startswith("#####") for text in app.markdown)


class Plain(nn.Module):
    def __init__(self, inputs, width):
        super().__init__()
        self.mix = nn.Linear(inputs + width, width)

    def step(self, x, h):
        return self.mix(torch.cat([x, h], dim=1)).tanh()


def test_the_textbook_cell_is_told_what_it_lacks_and_learns_with_the_tuned_start():
    seqlab.register_model("plain", Plain, lr=0.002)
    config = seqlab.RunConfig("recall", "plain", 16, steps=150, device="cpu", options={"stop_at": 0.95})
    untuned, first = seqlab.train(config).summary, seqlab.build_model(config)
    assert untuned["accuracy"] < 0.4 and "tuned_start=True" in untuned["notice"]
    seqlab.register_model("plain", Plain, tuned_start=True)
    config = replace(config)
    tuned = seqlab.train(config).summary
    assert tuned["accuracy"] >= 0.95 and tuned["notice"] is None and tuned["lr"] == seqlab.MODELS["rnn"].lr

    before, after = (model.blocks[0].own.mix.weight for model in (first, seqlab.build_model(config)))
    width = len(after)
    assert torch.equal(before[:, :-width], after[:, :-width])
    assert abs(np.linalg.eigvals(after[:, -width:].detach())).max() == pytest.approx(1, abs=0.01)
    textbook = seqlab.build_model(replace(config, options={"start": "textbook"}))
    assert np.array_equal(flat_weights(textbook), flat_weights(first))


@pytest.mark.parametrize("layer", [nn.LSTMCell, nn.GRUCell])
def test_the_tuned_start_spreads_a_gates_time_scales_over_the_sequence(tiny, layer):
    class Twin(layer):
        def step(self, x, h):
            return self(x, h)

    if layer is nn.LSTMCell:
        Twin.step = lambda self, x, h, c: dict(zip(("hidden", "cell"), self(x, (h, c)), strict=True))
    seqlab.register_model("twin", Twin, tuned_start=True)
    own = seqlab.build_model(tiny("twin", length=20, width=64)).blocks[0].own
    first, keeping, *others = (own.bias_ih + own.bias_hh).detach().split(64)
    assert 1 <= keeping.exp().min() < 8 and 32 < keeping.exp().max() <= 40 and torch.cat(others).abs().max() <= 0.25
    assert torch.allclose(first, -keeping, atol=1e-5) if layer is nn.LSTMCell else first.abs().max() <= 0.25


def test_the_race_page_says_what_a_cell_near_chance_lacks(counting):
    seqlab.register_model("plain", Plain)
    assert "tuned_start=True" in " ".join(surprises(Lab(counting).run(Grid(small("plain", steps=1)))))


def test_the_code_in_the_docs_trains(tiny):
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/plugins.md").read_text(encoding="utf-8"), re.DOTALL):
        exec(block, {})
    config = tiny("leaky", "ends")
    batch = seqlab.sample(config)
    assert (batch.targets[:, -2:] == batch.inputs[:, [3, 0]]).all() and (batch.distance[:, -2:] == [2, 6]).all()
    assert seqlab.train(config).summary["status"] == "finished"
