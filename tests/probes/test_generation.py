"""Generation through a state or a cache, against a plain loop that reads the text again for every character."""

from collections import Counter

import pytest
import torch

import seqlab
from seqlab.config import RunConfig, build_model
from seqlab.models.mixers import mixer_model
from seqlab.probes import generation
from seqlab.probes.generation import Reader, generate
from seqlab.tasks.text import text_data
from tests.running_mean import RUNNING_MEAN

DATA = text_data("the keys lie on the table, and the cat is on the mat.\n" * 40, "")
ALPHABET = DATA.facts["alphabet"]
LENGTH = 24
ONE_WAY = [name for name, entry in seqlab.MODELS.items() if not (entry.two_way or entry.generates)]
WHOLE_TEXT = {"rnn", "lstm", "gru", "mingru", "mamba"}  # the others read a window


def untrained(name, length=LENGTH, **options):
    config = RunConfig("text", name, length, width=8, layers=2, device="cpu", data=DATA, options=options)
    return config, build_model(config).double()


def ids_of(text):
    return [ALPHABET.index(one) for one in text]


def recomputed(model, ids):
    with torch.no_grad():
        return model(torch.tensor([ids]))[0, -1]


@pytest.mark.parametrize(
    ("name", "options"),
    [(name, {}) for name in ONE_WAY]
    + [("transformer", {"positions": code}) for code in ("learned", "rotary", "alibi")],
)
def test_each_character_is_that_of_recomputing_the_whole_prefix(name, options):
    (config, model), text = untrained(name, **options), "the k"
    reader, ids = Reader(config, model), ids_of("the keys lie on the table"[:LENGTH])
    for first, end in [(0, 5), *((end - 1, end) for end in range(6, LENGTH + 1))]:
        torch.testing.assert_close(reader.read(ids[first:end]), recomputed(model, ids[:end]))
    while len(text) <= LENGTH:
        text += ALPHABET[recomputed(model, ids_of(text)).argmax()]
    assert "the k" + generate(config, model, "the k", LENGTH - 4, 0, 0) == text


@pytest.mark.parametrize("name", ONE_WAY)
def test_beyond_the_trained_length_a_state_reads_all_and_a_cache_a_window(name, monkeypatch):
    monkeypatch.setattr(generation, "READ_AT_ONCE", 3)
    (config, model), ids = untrained(name, length=4), ids_of("the keys lie o")
    reader = Reader(config, model)
    for first, end, window in [(0, 9, 4), (9, 10, 3), (10, 11, 4), (11, 12, 3), (12, 13, 4)]:
        context = ids[:end] if name in WHOLE_TEXT else ids[end - window : end]
        torch.testing.assert_close(reader.read(ids[first:end]), recomputed(model, context))


@pytest.mark.parametrize("name", ONE_WAY)
def test_the_prompt_is_read_once_and_then_one_position_for_each_character(name):
    (config, model), read = untrained(name), []
    model.embed.register_forward_hook(lambda layer, inputs, output: read.append(output.shape[1]))
    generate(config, model, "the keys", 5, 1.0, 0)
    assert read == [8, 1, 1, 1, 1]


class Sum(torch.nn.Module):
    """A user's mixer with a state."""

    def __init__(self, width):
        super().__init__()
        self.width = width

    def forward(self, x):
        return x.cumsum(dim=1)

    def empty_state(self, batch):
        return torch.zeros(batch, self.width)

    def next_state(self, x, state):
        return {"output": state + x, "hidden": state + x}


SUM = mixer_model("Sum", "", Sum, carries_state=True)


@pytest.mark.parametrize(
    ("entry", "positions", "context"), [(SUM, "none", 8), (SUM, "sinusoidal", 6), (RUNNING_MEAN, "none", 6)]
)
def test_a_users_mixer_reads_all_only_with_a_state_and_no_position_code(monkeypatch, entry, positions, context):
    monkeypatch.setitem(seqlab.MODELS, name := f"own-{entry.family}", entry)
    (config, model), ids = untrained(name, length=6, positions=positions), ids_of("the keys")
    torch.testing.assert_close(Reader(config, model).read(ids), recomputed(model, ids[-context:]))
    reader = Reader(config, model)
    reader.read(ids[:4])
    torch.testing.assert_close(reader.read(ids[4:5]), recomputed(model, ids[:5]))


@pytest.mark.parametrize("temperature", [0.5, 2.0])
def test_characters_are_drawn_from_the_softmax_at_that_temperature(temperature):
    (config, model), logits = untrained("rnn"), torch.linspace(-3, 0, len(ALPHABET), dtype=torch.float64)
    with torch.no_grad():
        model.readout.weight.zero_()
        model.readout.bias.copy_(logits)
    counts = Counter(generate(config, model, "the", 3000, temperature, 0))
    assert [counts[one] / 3000 for one in ALPHABET] == pytest.approx((logits / temperature).softmax(0), abs=0.025)


def test_a_seed_and_a_prompt_give_one_sample_and_any_other_gives_another():
    config, model = untrained("gru")
    first = generate(config, model, "the keys", 60, 1.0, 0)
    assert generate(config, model, "the keys", 30, 1.0, 0) == first[:30]
    for prompt, seed in (("the keys", 1), ("the cat", 0)):
        other = generate(config, model, prompt, 60, 1.0, seed)
        assert sum(one == two for one, two in zip(first, other, strict=True)) < 15


@pytest.fixture(scope="module")
def writer():
    return seqlab.train(RunConfig("text", "transformer", 16, steps=150, lr=0.01, width=32, device="cpu", data=DATA))


def test_a_trained_transformer_still_writes_its_text_far_beyond_its_length(writer, tmp_path):
    written = writer.generate("the keys", tokens=100, temperature=0)
    assert ("the keys" + written) in "".join(ALPHABET[one] for one in DATA.arrays["ids"])
    assert writer.predict("the keys") == written[0]
    writer.save(tmp_path / "writer.seqlab")
    assert seqlab.load(tmp_path / "writer.seqlab").runs[0].generate("the keys") == writer.generate("the keys")
    assert len(writer.generate("t")) == 20


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"prompt": ""}, "at least one character"),
        ({"prompt": ["the"]}, "must be a text"),
        ({"prompt": "the Ж"}, "'Ж' does not occur"),
        ({"prompt": "t" * 100_001}, "at most 100,000 characters"),
        *[({"tokens": bad}, "tokens must be a whole number from 1") for bad in (0, -1, 2.5, True, None, 10**9)],
        *[({"temperature": bad}, "temperature must be a number from 0") for bad in (-0.1, float("nan"), "hot")],
        *[({"seed": bad}, "seed must be a whole number") for bad in (-1, 0.5, None)],
    ],
)
def test_a_bad_argument_is_named(writer, given, cause):
    with pytest.raises(ValueError, match=cause):
        writer.generate(**{"prompt": "the"} | given)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (dict(task="reverse", model="gru"), "on a text can generate, and this one is on reverse"),
        (dict(task="pairs", model="gru"), "this one is on pairs"),
        (dict(model="encoder", data=DATA), "two-way"),
        (dict(model="gru", data=DATA, options={"bidirectional": True}), "two-way"),
        (dict(model="gru", data=DATA, steps=30, lr=1000), "diverged"),
    ],
)
def test_a_run_that_cannot_write_says_why(config, cause):
    run = seqlab.train(RunConfig(**dict(task="text", steps=1, width=8, device="cpu") | config))
    with pytest.raises(ValueError, match=cause):
        run.generate("the")
