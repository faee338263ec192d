"""`speech`: name the word in a recording, from the frames of its spectrogram."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numpy.random import Generator

from seqlab.settings import InputError, Setting, quoted
from seqlab.tasks import voices
from seqlab.tasks.base import TEST_SIZE, UNSCORED, Array, Batch, Task, Vocabulary, Wording
from seqlab.tasks.dataset import Dataset, FileKind, Files, fault_in
from seqlab.tasks.spectrogram import BANDS, FRAMES_A_SECOND, LOUDEST, band_edges, running_totals, stretched, word_frames
from seqlab.wording import counted, listed

FEWEST_TAKES, MOST_WORDS = 3, 50
BUILT_IN_TAKES = 18  # of each word by each voice
MOST_NAMED = 10  # words or speakers, in a sentence
MOST_CUT = 0.15  # of a word, from each end, in training
LINEAR_FRAMES, LINEAR_EXAMPLES, LINEAR_STEPS = 24, 2000, 150

UNHEARD = Setting(
    "unheard",
    0,
    "Unheard speaker",
    "Leave this speaker out of training, and test on them alone. 0 tests on new recordings of the same voices.",
    low=0,
    high=5000,
)


@dataclass(frozen=True, eq=False)
class Take:
    word: str
    frames: Array  # as `word_frames` gives them
    speaker: str = ""


def speech_data(takes: Sequence[Take], name: str, notes: Sequence[str] = ()) -> Dataset:
    """A fifth of each word's takes is held out. A take that is given twice counts once, so it is never in both."""
    different = {take.frames.tobytes(): take for take in takes}
    notes = list(notes)
    if repeats := len(takes) - len(different):
        notes.append(f"Left out {counted(repeats, 'recording')} that only repeated another.")
    words = sorted({take.word for take in takes})
    # In the order of a checksum, so that the split does not depend on the files' names or on when they were made.
    takes = [different[key] for key in sorted(different, key=zlib.crc32)]
    labels = np.array([words.index(take.word) for take in takes], np.int64)
    if not 2 <= len(words) <= MOST_WORDS:
        raise InputError(f"There are recordings of {counted(len(words), 'word')}. Give from 2 to {MOST_WORDS}.")
    set_aside = np.zeros(len(takes), bool)
    for label, word in enumerate(words):
        rows = np.flatnonzero(labels == label)
        if len(rows) < FEWEST_TAKES:
            few = counted(len(rows), "different recording")
            raise InputError(f"{quoted(word)} has {few}. Give each word {FEWEST_TAKES} or more.")
        set_aside[rows[: max(1, round(len(rows) / 5))]] = True
    speakers = {name: number for number, name in enumerate(sorted({take.speaker for take in takes}))}
    arrays = {
        "frames": np.concatenate([take.frames for take in takes]),
        "starts": np.cumsum([0, *(len(take.frames) for take in takes)]),
        "word": labels,
        "speaker": np.array([speakers[take.speaker] for take in takes]),
        "held_out": set_aside,
    }
    return Dataset(
        "speech", name, arrays, {"rows": len(takes), "answers": words, "speakers": [*speakers], "notes": notes}
    )


@cache
def synthesised_words() -> Dataset:
    rng = np.random.default_rng(0)
    takes = [
        Take(word, frames, voice)
        for word in voices.WORDS
        for voice in voices.VOICES
        for _ in range(BUILT_IN_TAKES)
        if (frames := word_frames(voices.say(word, voice, rng))) is not None
    ]
    return speech_data(takes, "Synthesised words", ["A small synthesiser made these sounds. No person spoke them."])


def vocabulary(data: Dataset) -> Vocabulary:
    return Vocabulary(answers=tuple(data.facts["answers"]), channels=tuple(f"{hz:.0f} Hz" for hz in band_edges()[1:-1]))


def speech(rng: Generator, size: int, length: int, data: Dataset, held_out: bool, unheard: int) -> Batch:
    """Each word is stretched to `length` frames of 20 bands, and named at the last of them.

    input     x₀ x₁ x₂ x₃
    target    .  .  .  yes
    distance  .  .  .  4

    The distance is the number of frames that were read. Held-out recordings are whole, and the same for every seed.
    """
    rows = rows_of(data, held_out, unheard)
    rows = rows[:size] if held_out else rng.choice(rows, size)
    return _asking(_inputs(data, rows, length, None if held_out else rng), data.arrays["word"][rows])


def spoken_example(frames: Array, length: int) -> Batch:
    """A new recording. Its word is not known, so the target holds 0."""
    return _asking(stretched(running_totals(frames), np.array([0]), np.array([len(frames)]), length), np.array([0]))


def _asking(inputs: Array, words: Array) -> Batch:
    batch = Batch(inputs, np.full(inputs.shape[:2], UNSCORED), np.zeros(inputs.shape[:2], np.int64))
    batch.targets[:, -1], batch.distance[:, -1] = words, inputs.shape[1]
    return batch


def _inputs(data: Dataset, rows: Array, length: int, rng: Generator | None = None) -> Array:
    """With `rng`, a little is cut from each end, never twice the same. So a few takes cannot be learned by heart."""
    starts, ends = data.arrays["starts"][rows], data.arrays["starts"][rows + 1]
    if rng:
        early, late = (rng.uniform(0, MOST_CUT, (2, len(rows))) * (ends - starts)).astype(int)
        starts, ends = starts + early, ends - late
    return stretched(_totals(data), starts, ends, length)


@lru_cache(maxsize=4)
def _totals(data: Dataset) -> Array:
    return running_totals(data.arrays["frames"])


def frames_of(data: Dataset, row: int) -> Array:
    return data.arrays["frames"][data.arrays["starts"][row] : data.arrays["starts"][row + 1]]


@lru_cache(maxsize=16)
def rows_of(data: Dataset, held_out: bool, unheard: int) -> Array:
    """The recordings that are trained on, or those that are held out."""
    set_aside, speakers = data.arrays["held_out"], speakers_of(data)
    if unheard and not speakers:
        raise InputError("unheard must be 0 for this data, as its files' names do not tell who speaks.")
    if unheard > len(speakers):
        raise InputError(f"unheard must be at most {len(speakers)} for this data. {_numbered(speakers)}")
    if unheard:
        set_aside = data.arrays["speaker"] == unheard - 1
    # Shuffled, since the first of them stand for all in a test.
    return np.random.default_rng(0).permutation(np.flatnonzero(set_aside == held_out))


def speakers_of(data: Dataset) -> list[str]:
    """Those who can be left out: none if there is only one, or if they are not known."""
    return list(data.facts["speakers"]) if len(data.facts["speakers"]) > 1 else []


def _numbered(speakers: Sequence[str]) -> str:
    named = ", ".join(f"{number} {name}" for number, name in enumerate(speakers[:MOST_NAMED], 1))
    return f"The speakers are {named}{', ...' if len(speakers) > MOST_NAMED else '.'}"


def commonest_word(data: Dataset, unheard: int) -> float:
    words = data.arrays["word"][rows_of(data, True, unheard)[:TEST_SIZE]]
    return float(np.bincount(words).max() / len(words))


@lru_cache(maxsize=16)
def linear_accuracy(data: Dataset, frames: int, unheard: int) -> float:
    """Softmax regression on all the frames side by side, trained and tested on the same recordings as the models."""
    trained, tested = rows_of(data, False, unheard), rows_of(data, True, unheard)[:TEST_SIZE]
    trained = np.resize(trained, max(len(trained), LINEAR_EXAMPLES))
    x = _inputs(data, trained, frames, np.random.default_rng(0)).reshape(len(trained), -1)
    x_tested = _inputs(data, tested, frames).reshape(len(tested), -1)
    mean, spread = x.mean(axis=0), np.sqrt(x.var(axis=0).sum()) + 1e-6
    x, x_tested = (np.pad((one - mean) / spread, ((0, 0), (0, 1)), constant_values=0.3) for one in (x, x_tested))
    wanted = np.eye(len(data.facts["answers"]), dtype=np.float32)[data.arrays["word"][trained]]
    weights, velocity = np.zeros((2, x.shape[1], wanted.shape[1]), np.float32)
    for _ in range(LINEAR_STEPS):  # gradient descent with momentum
        logits = x @ weights
        chances = np.exp(logits - logits.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        velocity = 0.95 * velocity - 10 * x.T @ (chances - wanted) / len(x)
        weights += velocity
    return float(((x_tested @ weights).argmax(axis=1) == data.arrays["word"][tested]).mean())


def linear_fit(batch: Batch, data: Dataset, unheard: int) -> dict[str, float]:
    return {"linear fit": linear_accuracy(data, min(batch.inputs.shape[1], LINEAR_FRAMES), unheard)}


def who_is_tested(data: Dataset, unheard: int) -> str:
    made = "The words are synthesised. " if data == synthesised_words() else ""
    if not unheard:
        return f"{made}The held-out recordings are by voices that were trained on. A new voice is harder."
    speaker = quoted(speakers_of(data)[unheard - 1])
    taught, asked = (set(data.arrays["word"][rows_of(data, part, unheard)]) for part in (False, True))
    untaught = " No one else says some of those words, so they cannot be learned." if asked - taught else ""
    return f"{made}All held-out recordings are by {speaker}, a voice that was never trained on.{untaught}"


def describe(data: Dataset) -> str:
    words, speakers = data.facts["answers"], speakers_of(data)
    named = f" ({listed(words)})" if len(words) <= MOST_NAMED else ""
    by = f", by {len(speakers)} speakers" if speakers else ""
    seconds = np.median(np.diff(data.arrays["starts"])) / FRAMES_A_SECOND
    recordings = counted(data.facts["rows"], "recording")
    return f"{recordings} of {len(words)} words{named}{by}. A typical word lasts {seconds:.1f} s."


def name_speakers(data: Dataset) -> dict[str, Sequence[str]]:
    return {UNHEARD.name: ("none", *speakers_of(data))}


def check_data(data: Dataset) -> str:
    arrays, rows = data.arrays, data.facts["rows"]
    if fault := fault_in(data, lists=["answers", "speakers"], symbols={"word": "answers", "speaker": "speakers"}):
        return fault
    starts, frames = arrays["starts"], arrays["frames"]
    fitting = (
        len(starts) - 1 == len(arrays["word"]) == len(arrays["speaker"]) == len(arrays["held_out"]) == rows
        and (starts[0], starts[-1], BANDS) == (0, *frames.shape)
        and (starts[1:] > starts[:-1]).all()
        and 0 <= frames.min() <= frames.max() <= LOUDEST
        and 0 < (arrays["held_out"] == 1).sum() == rows - (arrays["held_out"] == 0).sum() < rows
        and len(np.unique(arrays["speaker"])) == len(data.facts["speakers"])
        and len(data.facts["answers"]) <= MOST_WORDS
    )
    return "" if fitting else "its recordings do not fit their description"


SPEECH = Task(
    "Speech",
    "Name the word. Each x is a frame of its sound.",
    speech,
    vocabulary,
    baseline=commonest_word,
    settings=(UNHEARD,),
    wording=Wording(
        distance_question="Do more frames hurt?",
        distance_axis="Frames read",
        example="recording",
        shortcut="A",
        built_in="synthesised",
        length_label="Frames",
        length_help="Every word is stretched to this many frames.",
    ),
    length=24,
    steps=500,
    shortcuts=linear_fit,
    default_data=synthesised_words,
    files=Files(
        FileKind.RECORDINGS,
        f"A zip or a folder with {FEWEST_TAKES} or more recordings of each word, which their folder or name gives.",
        describe,
        "Zip of recordings",
        value_names=name_speakers,
    ),
    check_data=check_data,
    remark=who_is_tested,
    decays=True,
)
