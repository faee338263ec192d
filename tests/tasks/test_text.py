"""The text task against slicing and counting in plain Python."""

import hashlib
import math
import random
from collections import Counter
from itertools import pairwise

import pytest
import torch

from seqlab.config import RunConfig, baseline_of, build_model
from seqlab.settings import InputError
from seqlab.tasks.text import built_in_text, part_of, text_data
from seqlab.training.examples import baselines_of, held_out, training_batch, typed_example
from seqlab.training.scoring import score

TEXT = "".join(random.Random(0).choices("ab<*$é \n", weights=range(1, 9), k=1000))
TRAINING, TESTING, ALPHABET = TEXT[:900], TEXT[900:], sorted(set(TEXT))
DATA = text_data(TEXT, "noise")


def config_of(model="lstm", length=16, **changes):
    return RunConfig("text", model, length, width=8, data=DATA, **changes)


def written(ids):
    return "".join(ALPHABET[number] for number in ids)


def windows_in(text, length):
    return {text[start : start + length] for start in range(len(text) - length + 1)}


def test_windows_cover_their_own_part_and_never_cross_the_split():
    config = config_of(batch_size=4096)
    parts = {TRAINING: [training_batch(config, step) for step in range(4)]}
    parts[TESTING] = [held_out(config_of(seed=seed)) for seed in range(6)]
    for part, batches in parts.items():
        drawn = set()
        for batch in batches:
            assert (batch.inputs[:, 1:] == batch.targets[:, :-1]).all()
            assert (batch.distance == range(1, 17)).all()
            drawn |= {written([row[0], *answers]) for row, answers in zip(batch.inputs, batch.targets, strict=True)}
        assert drawn == windows_in(part, 17)


def test_the_baselines_count_the_training_part_only():
    config, pairs, singles = config_of(), Counter(pairwise(TRAINING)), Counter(TRAINING[1:])
    batch, firsts, added = held_out(config), Counter(TRAINING[:-1]), 0.1 * len(ALPHABET)
    asked = list(zip(written(batch.inputs.ravel()), written(batch.targets.ravel()), strict=True))
    unigram = sum(-math.log((singles[b] + 0.1) / (899 + added)) for _, b in asked) / len(asked)
    bigram = sum(-math.log((pairs[a, b] + 0.1) / (firsts[a] + added)) for a, b in asked) / len(asked)
    assert baselines_of(config) == pytest.approx({"unigram": unigram, "bigram": bigram})
    assert baseline_of(config) == pytest.approx(max(singles.values()) / 899)


def test_a_character_that_training_never_saw_has_a_finite_baseline():
    config = RunConfig("text", data=text_data("ab" * 450 + "c" * 100, "new"))
    assert baselines_of(config) == pytest.approx({"unigram": math.log(899.3 / 0.1), "bigram": math.log(3)})


@pytest.mark.parametrize(("model", "options"), [("encoder", {}), ("longformer", {}), ("gru", {"bidirectional": True})])
def test_a_two_way_model_is_scored_on_just_the_characters_it_cannot_see(model, options):
    config = config_of(model, 40, batch_size=256, options=options)
    for batch, part in ((training_batch(config, 1), TRAINING), (held_out(config), TESTING)):
        assert ((batch.inputs == len(ALPHABET)) == batch.scored).all()
        assert batch.scored.mean() == pytest.approx(0.15 + 0.85 / 40, abs=0.015)
        for row, answers in zip(batch.inputs.tolist(), batch.targets.tolist(), strict=True):
            assert written(seen if due == -100 else due for seen, due in zip(row, answers, strict=True)) in part
    assert list(baselines_of(config)) == ["unigram"]


def test_loss_by_context_is_the_mean_loss_at_each_position():
    config = config_of(length=3)
    model, batch = build_model(config), held_out(config)
    logs = model(torch.from_numpy(batch.inputs)).log_softmax(-1).tolist()
    rows = list(zip(logs, batch.targets.tolist(), strict=True))
    expected = {at + 1: -sum(row[at][due[at]] for row, due in rows) / len(rows) for at in range(3)}
    assert score(model, batch, by_loss=True)[1] == pytest.approx(expected, rel=1e-5)


def test_typed_text_is_read_exactly():
    example = typed_example(config_of(), " <*e\u0301$")
    assert (written(example.inputs[0]), written(example.targets[0])) == (" <*é", "<*é$")
    for typed, message in (("aB", "'B' does not occur"), ("a", "at least two")):
        with pytest.raises(InputError, match=message):
            typed_example(config_of(), typed)


def test_the_context_must_fit_into_the_held_out_part():
    assert written(held_out(config_of(length=99)).inputs[0]) == TESTING[:-1]
    with pytest.raises(InputError, match="at most 99 for this text"):
        held_out(config_of(length=100))


def test_rare_characters_are_joined_in_the_text_and_in_what_is_typed():
    common, rare = "".join(map(chr, range(0x4E00, 0x4E00 + 254))), "".join(map(chr, range(0xAC00, 0xAC00 + 253))) + "😀"
    data = text_data(rare + common * 3, "")
    alphabet = data.facts["alphabet"]
    assert "".join(alphabet[number] for number in data.arrays["ids"]) == "□" * 254 + common * 3
    assert "508 different characters. The 254 rarest, 25% of it" in data.facts["notes"][0]
    typed = typed_example(RunConfig("text", "gru", data=data), f"{common[0]}{rare[0]}?{common[1]}")
    assert [alphabet[number] for number in typed.inputs[0]] == [common[0], "□", "□"]
    assert text_data((common + "a") * 4, "").facts["notes"] == []


def test_the_built_in_text_is_the_same_everywhere_and_no_held_out_story_is_trained_on():
    data = built_in_text()
    training, testing = ("".join(data.facts["alphabet"][one] for one in part_of(data, out)) for out in (False, True))
    assert hashlib.sha256((training + testing).encode()).hexdigest().startswith("2861f10db258cab7")
    assert not set(training.splitlines()) & set(testing.splitlines())
