"""What the worker reports, against `transformers` itself; and the folders that it refuses."""

import copy
import json
import shutil

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from seqlab.figures.attention import needed_share
from seqlab.figures.pretrained.reading import head_at, reading_of
from seqlab.pretrained import questions
from seqlab.pretrained.network import network
from seqlab.pretrained.sources import REQUIREMENT, check_folder
from seqlab.settings import InputError

pytestmark = pytest.mark.xdist_group("transformers")  # which is slow to import
TEXTS = {"gpt2": "the keys are on the", "bert": "The keys _ on the planetarium."}


@pytest.mark.parametrize("name", TEXTS)
@torch.no_grad()
def test_weights_vectors_and_guesses_are_the_models_own(saved, sources, name):
    seen = questions.read_text(sources[name], TEXTS[name])
    truth = saved[name][1](torch.tensor([seen.ids]), output_attentions=True)
    for layer, weights in zip(reading_of(sources[name], seen).layers, truth.attentions, strict=True):
        assert_close(layer.weights, weights)
        scores = layer.queries @ layer.keys.mT * layer.scale
        assert_close(scores.masked_fill(~layer.allowed, -torch.inf).softmax(-1), weights)
    best = truth.logits[0, seen.asked].softmax(-1).topk(len(seen.guesses))
    assert [guess.token for guess in seen.guesses] == best.indices.tolist()
    assert [guess.probability for guess in seen.guesses] == pytest.approx(best.values.tolist(), rel=1e-4)


@pytest.mark.parametrize("name", TEXTS)
@torch.no_grad()
def test_the_values_give_the_heads_output_and_switching_off_removes_it(saved, sources, name):
    source, model = sources[name], copy.deepcopy(saved[name][1])
    seen = questions.read_text(source, TEXTS[name])
    joining, received = model.get_submodule(source.family.joining.format(0)), []
    joining.register_forward_pre_hook(lambda module, inputs: received.append(inputs[0]))
    (joining.weight if name == "gpt2" else joining.weight.T)[8:16] = 0  # what the second head feeds into
    truth = model(torch.tensor([seen.ids])).logits[0, seen.asked].softmax(-1)

    layer, best = reading_of(source, seen).layers[0], seen.guesses[0]
    assert_close((layer.weights @ layer.values).transpose(1, 2).flatten(2), received[0])
    after, guess = questions.guess_without(source, TEXTS[name], frozenset([(0, 1)]), best.token)
    assert after == pytest.approx(float(truth[best.token]), rel=1e-4) and guess.token == truth.argmax()
    assert after != pytest.approx(best.probability, rel=1e-3)
    assert questions.read_text(source, TEXTS[name]).guesses[0] == best  # it is on again


def test_tokens_are_named_and_a_typed_mark_stays_text(sources):
    seen = questions.read_text(sources["bert"], "The planetarium [PAD] ___ cat")
    assert " ".join(seen.names) == "[start] the planet ·arium [ [unknown] ] [blank] cat [end]"
    assert seen.names[seen.asked] == "[blank]"
    seen = questions.read_text(sources["gpt2"], " the cats <|endoftext|> ")
    assert seen.names[:4] == ["[start]", "the", "cat", "·s"] and seen.names[-1] == ">" and seen.ids.count(0) == 1


@pytest.mark.parametrize("text", ["the _ . [SEP] cat sat", "[CLS] the [MASK] . [SEP] cat sat [SEP]"])
@torch.no_grad()
def test_bert_reads_a_pair_as_its_tokenizer_encodes_one(saved, sources, text):
    pair = network(sources["bert"]).tokenizer("the [MASK] .", "cat sat", return_tensors="pt")
    seen, truth = questions.read_text(sources["bert"], text), saved["bert"][1](**pair, output_attentions=True)
    assert seen.ids == pair["input_ids"][0].tolist() and seen.asked == 2
    assert_close(torch.from_numpy(seen.weights), torch.cat(truth.attentions))


@pytest.mark.parametrize(("text", "asked"), [("小猫在_里", 4), ("the snake_case cat", 0), ("the cat sat", 0)])
def test_a_blank_needs_no_spaces_in_chinese_and_a_text_needs_no_blank(sources, text, asked):
    seen = questions.read_text(sources["bert"], text)
    assert (seen.asked, bool(seen.guesses)) == (asked, bool(asked))


@pytest.mark.parametrize(
    ("name", "text", "word"),
    [
        ("gpt2", "Привет, кот", "Привет"),
        ("gpt2", "小猫是白的", None),
        ("gpt2", "the (planet) sat", None),
        ("gpt2", "the (planets) sat", "planets"),
        ("bert", "The PlanetArium _ .", "PlanetArium"),
    ],
)
def test_a_rare_word_is_named_as_it_was_typed(sources, name, text, word):
    seen = questions.read_text(sources[name], text)
    assert (seen.rarest[0] if seen.rarest else None) == word
    assert "( ·" not in " ".join(seen.names)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("gpt2", "the " * 80, "81 tokens, and the limit is 80"),
        ("gpt2", "a" * 1001, "1,001 characters"),
        ("bert", "_ cat _", "one blank here, and that has 2"),
        ("bert", "the [SEP] cat [SEP] sat", "one text or a pair"),
        ("bert", "[SEP] cat", "both sides"),
        ("bert", "\u200b", "a few words"),
    ],
)
def test_text_that_does_not_fit_is_refused(sources, name, text, words):
    with pytest.raises(InputError, match=words):
        questions.read_text(sources[name], text)


@torch.no_grad()
def test_the_copy_is_scored_on_the_letter_due(saved, sources):
    source, letters = sources["gpt2"], tuple("QDXB")
    copied, seen = questions.copy_letters(source, (letters,), ("|",), frozenset()), questions.read_copy(source, letters)
    assert " ".join(seen.names) == "[start] Q D X B | Q D X"
    said = saved["gpt2"][1](torch.tensor([seen.ids])).logits[0, 6:].argmax(-1)
    assert copied.right[0].tolist() == (said == torch.tensor(seen.ids[2:5])).tolist()
    reading = reading_of(source, seen, {6: 2, 7: 3, 8: 4})
    assert reading.words.due[6:] == ["D", "X", "B"]
    for place in np.ndindex(2, 3):
        assert copied.needed[0][place] == pytest.approx(needed_share(reading, head_at(reading, place)), abs=1e-6)


def change_config(folder, **changes):
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (shutil.rmtree, "There is no folder"),
        (lambda folder: (folder / "model.safetensors").rename(folder / "pytorch_model.bin"), "are a pickle"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"half a download"), "damaged or incomplete"),
        (lambda folder: (folder / "vocab.txt").unlink(), "no tokenizer"),
        (lambda folder: (folder / "vocab.txt").write_text("\n".join(map(str, range(99)))), "does not belong"),
        (lambda folder: (folder / "config.json").unlink(), "no config.json"),
        (lambda folder: (folder / "config.json").write_text("[1"), "config.json is damaged"),
        (lambda folder: change_config(folder, model_type="llama"), "'llama'.*GPT-2 and BERT only"),
        (lambda folder: change_config(folder, num_hidden_layers=200), "600 heads"),
        (lambda folder: change_config(folder, num_hidden_layers=3), "lacks some weights"),
        (lambda folder: change_config(folder, hidden_size=48), "cannot be loaded"),
    ],
)
def test_a_wrong_folder_is_explained(saved, tmp_path, spoil, words):
    spoil(folder := shutil.copytree(saved["bert"][0], tmp_path / "model"))
    with pytest.raises(InputError, match=words):
        network(check_folder(folder))


def test_code_in_a_folder_is_not_run(saved, tmp_path):
    folder = shutil.copytree(saved["bert"][0], tmp_path / "model")
    (folder / "own.py").write_text("raise SystemExit('this ran')")
    change_config(folder, auto_map={"AutoConfig": "own.Config", "AutoModelForMaskedLM": "own.Model"})
    assert type(network(check_folder(folder)).model).__module__.startswith("transformers.models.bert")


def test_the_page_asks_for_what_the_extra_does(pytestconfig):
    for name in ("pyproject.toml", "requirements-dev.txt"):
        assert REQUIREMENT in (pytestconfig.rootpath / name).read_text(encoding="utf-8")
