"""What a run and a batch answer, against the model's own outputs and plain Python."""

import pickle

import numpy as np
import pandas as pd
import pytest
import torch

import seqlab
from seqlab.training.examples import training_batch


@pytest.fixture(scope="module")
def reverser():
    return seqlab.train(seqlab.RunConfig("reverse", "transformer", 4, steps=150, device="cpu"))


def test_a_trained_model_reverses_typed_text_and_sampled_examples(reverser):
    assert reverser.predict("A B C D") == reverser.predict("abcd") == reverser.predict("A B C D | _ _ _ _") == "D C B A"
    batch = seqlab.sample(reverser.config, 5, seed=3)
    for example, (asked, answer) in zip(batch, batch.tokens().itertuples(index=False), strict=True):
        assert answer.split() == asked.split()[:4][::-1] and reverser.predict(example) == answer


def test_another_length_than_the_trained_one_gets_a_warning(reverser):
    with pytest.warns(UserWarning, match="trained at length 4"):
        assert len(reverser.predict("A B").split()) == 2


@pytest.mark.parametrize("task", seqlab.TASKS)
def test_every_task_can_be_shown_and_asked(task):
    run = seqlab.train(seqlab.RunConfig(task, "transformer", steps=1, width=8, device="cpu"))
    batch = seqlab.sample(run.config, 20)
    assert torch.equal(run.model(batch), run.model(torch.from_numpy(batch.inputs)))
    assert torch.equal(run.model(batch.inputs), run.model(batch))
    assert len(batch.tokens()) == 20 and repr(batch).endswith("and 12 more") and len(repr(run)) < 400
    assert isinstance(run.predict(batch[-1]), str)
    assert np.allclose(run.attention(batch[0]).groupby(["layer", "head", "query"])["weight"].sum(), 1, atol=1e-5)
    assert run.gradients()["gradient"].iloc[0] == (task != "lookahead")  # a one-way model gets none from ahead
    assert (run.gradients(trained=True)["distance"] > 0).all()


def test_attention_is_the_traced_matrix_with_its_tokens(reverser):
    table = reverser.attention("A B C D")
    assert list(table) == ["layer", "head", "query", "key", "query_token", "key_token", "weight"]
    traced = reverser.model.trace(torch.tensor([[0, 1, 2, 3, 8, 9, 9, 9, 9]])).attention[1].weights[0, 1]
    own = table.query("layer == 2 and head == 2")
    assert np.allclose(own.pivot(index="query", columns="key", values="weight"), traced.detach())
    assert own.query("query == 4")["key_token"].tolist() == list("ABCD|____")
    assert not table.query("key > query")["weight"].any()


@pytest.mark.parametrize("model", ["seq2seq", "encoder-decoder", "longformer", "reformer"])
def test_every_kind_of_attention_gives_a_table(model):
    table = seqlab.train(seqlab.RunConfig("reverse", model, 4, steps=1, device="cpu")).attention("A B C D")
    assert np.allclose(table.groupby(["layer", "head", "query"])["weight"].sum(), 1, atol=1e-5)


def test_an_untrained_rnns_gradient_vanishes_and_a_transformers_does_not():
    rnn, transformer = (
        seqlab.train(seqlab.RunConfig("recall", model, 64, steps=1)).gradients().set_index("distance")["gradient"]
        for model in ("rnn", "transformer")
    )
    assert list(rnn.index) == list(range(1, 65)) and rnn[64] < 1e-3 and transformer[64] > 0.1


def test_a_run_is_saved_and_pickled_whole_whatever_is_done_to_its_model(reverser, tmp_path):
    run = pickle.loads(pickle.dumps(reverser))
    with torch.no_grad():
        run.model.readout.weight.zero_()
    run.save(str(tmp_path / "one.seqlab"))
    (back,) = seqlab.load(tmp_path / "one.seqlab").runs
    assert back.summary == reverser.summary and back.predict("A B C D") == run.predict("A B C D") == "D C B A"


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda run: run.predict("A B Z"), "'Z' is not a symbol of this task. Use: A B"),
        (lambda run: run.predict(""), "Type at least one"),
        (lambda run: run.predict([1, 2]), "Give text"),
        (lambda run: run.predict(seqlab.sample(run.config)), "one example at a time"),
        (lambda run: run.predict(seqlab.sample(seqlab.RunConfig("parity"), 1)), "other tokens"),
        (lambda run: run.attention("A" * 2000), "too many rows"),
        (lambda run: run.gradients("yes"), "True or False"),
        (lambda run: run.save("chart.PNG"), "For a picture"),
        (lambda run: run.save(None), "name of a file"),
        (lambda run: run.save("no/such/folder.seqlab"), "Cannot write"),
        (lambda run: seqlab.train("reverse"), "Give a RunConfig"),
        (lambda run: seqlab.sample("reverse"), "Give a RunConfig"),
        (lambda run: seqlab.train(seqlab.RunConfig(model="gru", steps=1)).attention(), "no attention weights"),
    ],
)
def test_bad_input_names_its_cause(reverser, ask, cause):
    with pytest.raises(ValueError, match=cause):
        ask(reverser)


def test_a_source_beyond_the_limit_is_refused():
    run = seqlab.train(seqlab.RunConfig("pairs", "transformer", steps=1, width=8, device="cpu"))
    for ask in (run.predict, run.attention):
        with pytest.raises(ValueError, match="at most 4,096 characters, not 100,000"):
            ask("1" * 100_000)


def test_a_forecast_continues_the_series_in_its_own_units_also_from_a_file(reverser, tmp_path):
    days, week = pd.date_range("2031-01-06", periods=213), np.resize([20, 21, 22, 24, 32, 44, 39], 213) * 1000
    data = seqlab.read_data("series", pd.Series(week, days)[:210].drop(days[[30, 100]]))
    run = seqlab.train(
        seqlab.RunConfig("series", "gru", 8, steps=150, lr=0.02, width=16, options={"horizon": 3}, data=data)
    )
    found = run.forecast()
    assert list(found) == ["time", "forecast"] and found["time"].tolist() == days[210:].tolist()
    assert found["forecast"].tolist() == pytest.approx(week[210:], abs=1000)
    run.save(tmp_path / "run.seqlab")
    assert seqlab.load(tmp_path / "run.seqlab").runs[0].forecast().equals(found)
    assert seqlab.train(seqlab.RunConfig("series", "gru", steps=1, width=8)).forecast()["time"].tolist() == [3001]
    with pytest.raises(ValueError, match="Only a run on a series"):
        reverser.forecast()


@pytest.mark.parametrize(("task", "length"), [("pairs", 24), ("series", 24), ("speech", 8), ("reverse", 4)])
def test_held_out_examples_are_never_trained_on(task, length):
    config = seqlab.RunConfig(task, "gru", length, batch_size=256)
    trained = {row.tobytes() for step in range(20) for row in training_batch(config, step).inputs}
    usual, held_out = (
        [row.tobytes() in trained for row in seqlab.sample(config, 100, 1, held_out=flag).inputs]
        for flag in (False, True)
    )
    assert any(usual) and len(held_out) == 100 and not any(held_out)
