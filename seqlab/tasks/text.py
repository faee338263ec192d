"""`text`: predict the next character. The last tenth of the text is held out."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.random import Generator

from seqlab.settings import InputError
from seqlab.tasks.base import UNSCORED, Array, Batch, Task, Vocabulary, Wording
from seqlab.tasks.characters import alphabet_of, encode, tidy, visible
from seqlab.tasks.dataset import Dataset, FileKind, Files, fault_in
from seqlab.tasks.objectives import LANGUAGE_MODELLING
from seqlab.tasks.stories import stories
from seqlab.wording import counted

FEWEST_CHARACTERS = 1000
MASKED_SHARE = 0.15


def text_data(text: str, name: str, notes: Sequence[str] = ()) -> Dataset:
    text = tidy(text)
    if len(text) < FEWEST_CHARACTERS:
        raise InputError(
            f"The text has {len(text):,} characters, which is too little: give {FEWEST_CHARACTERS:,} or more."
        )
    alphabet, joined = alphabet_of(text, "The text")
    if len(set(alphabet) - {"\n"}) < 2:
        raise InputError("The text is one character repeated, so there is nothing to predict. Give another text.")
    facts = {"rows": text.removesuffix("\n").count("\n") + 1, "characters": len(text), "alphabet": alphabet}
    return Dataset("text", name, {"ids": encode(text, alphabet)}, facts | {"notes": [*notes, *joined]})


@cache
def built_in_text() -> Dataset:
    return text_data(stories(), "Stories (generated)")


def part_of(data: Dataset, held_out: bool) -> Array:
    ids = data.arrays["ids"]
    return ids[int(0.9 * len(ids)) :] if held_out else ids[: int(0.9 * len(ids))]


def vocabulary(data: Dataset) -> Vocabulary:
    names = visible(data.facts["alphabet"])
    return Vocabulary((*names, "▒"), names, marks=1, alphabet=data.facts["alphabet"])


def text(rng: Generator, size: int, length: int, data: Dataset, held_out: bool, two_way: bool) -> Batch:
    """Name the next character. The distance is the context: how many characters have been read.

    input     t h e ␣ c
    target    h e ␣ c a
    distance  1 2 3 4 5

    A two-way model would see its answers, so it fills in masked characters instead.
    """
    ids = part_of(data, held_out)
    if len(ids) <= length:
        longest = len(part_of(data, held_out=True)) - 1
        raise InputError(
            f"length must be at most {longest:,} for this text, as only a tenth of it is held out. "
            "Lower it, or give a longer text."
        )
    windows = ids[rng.integers(len(ids) - length, size=(size, 1)) + np.arange(length + 1)].astype(np.int64)
    return _lay_out(windows, data, rng.random((size, length)) < MASKED_SHARE if two_way else None)


def pose_text(prompts: Array, data: Dataset, two_way: bool) -> Batch:
    if prompts.shape[1] < 2:
        raise InputError("Type at least two characters.")
    return _lay_out(prompts, data, np.zeros(prompts[:, 1:].shape, bool) if two_way else None)


def _lay_out(windows: Array, data: Dataset, masked: Array | None) -> Batch:
    inputs = windows[:, :-1].copy()
    context = np.tile(np.arange(1, inputs.shape[1] + 1), (len(inputs), 1))
    if masked is None:
        return Batch(inputs, windows[:, 1:].copy(), context)
    masked[:, inputs.shape[1] // 2] = True  # one answer that all examples share, for the gradient probe
    return Batch(
        np.where(masked, len(data.facts["alphabet"]), inputs), np.where(masked, inputs, UNSCORED), context * masked
    )


@lru_cache(maxsize=4)
def _pair_counts(data: Dataset) -> Array:
    """[a, b]: how often b follows a in the training part."""
    ids, kinds = part_of(data, held_out=False), len(data.facts["alphabet"])
    pieces = (ids[first : first + 2**20 + 1].astype(np.int32) for first in range(0, len(ids), 2**20))
    return np.sum([np.bincount(one[:-1] * kinds + one[1:], minlength=kinds**2) for one in pieces], 0).reshape(kinds, -1)


def commonest_character(data: Dataset) -> float:
    counts = _pair_counts(data).sum(axis=0)
    return float(counts.max() / counts.sum())


def baselines(batch: Batch, data: Dataset, two_way: bool) -> dict[str, float]:
    """Loss of counting single characters, and pairs, in the training part; a tenth of a count is added to each."""
    pairs, answers = _pair_counts(data) + 0.1, batch.targets[batch.scored]
    singles = _pair_counts(data).sum(axis=0) + 0.1
    losses = {"unigram": float(-np.log(singles[answers] / singles.sum()).mean())}
    if not two_way:
        before = batch.inputs[batch.scored]
        losses["bigram"] = float(-np.log(pairs[before, answers] / pairs.sum(axis=1)[before]).mean())
    return losses


def describe(data: Dataset) -> str:
    facts = data.facts
    characters, lines = counted(facts["characters"], "character"), counted(facts["rows"], "line")
    return f"{characters} of {len(facts['alphabet'])} kinds, on {lines}."


def check_data(data: Dataset) -> str:
    return fault_in(data, symbols={"ids": "alphabet"})


TEXT = Task(
    "Text",
    "Name the next character.",
    text,
    vocabulary,
    pose_text,
    commonest_character,
    settings=(),
    objective=LANGUAGE_MODELLING,
    wording=Wording(
        distance_question="Does more context help?",
        distance_axis="Characters read so far",
        length_label="Context",
        length_help="Characters that a model reads.",
    ),
    length=32,
    steps=1500,
    default_data=built_in_text,
    files=Files(FileKind.PROSE, f"Plain text, of {FEWEST_CHARACTERS:,} characters or more.", describe, "Text file"),
    check_data=check_data,
    masked_summary="Fill in the masked characters.",
    baselines=baselines,
    decays=True,
)
