"""`pairs`: turn a source text into its target, a character at a time, or into one of a few labels."""

import datetime
import zlib
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from seqlab.settings import InputError
from seqlab.tasks.base import UNSCORED, Array, Batch, Task, Vocabulary, Wording
from seqlab.tasks.characters import alphabet_of, encode, tidy, visible
from seqlab.tasks.dataset import Dataset, FileKind, Files, fault_in
from seqlab.wording import counted

FEWEST_SOURCES = 20
MOST_LABELS = 20
LONGEST_SOURCE, LONGEST_TARGET, USUAL_LONGEST = 4096, 256, 256
LENGTHS_IN_A_BATCH = 4  # models take each length by itself, so few of them keep a step quick

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905
SPELLINGS = (
    "{day} {month} {year}",
    "{month} {day}, {year}",
    "{mon} {day} {year}",
    "{day:02}-{mon}-{year}",
    "{day}.{number}.{year}",
    "{year}/{number:02}/{day:02}",
    "{weekday}, {day} {mon} {year}",
    "{day}{suffix} of {month} {year}",
)


def pairs_data(sources: Sequence[str], targets: Sequence[str], name: str, notes: Sequence[str] = ()) -> Dataset:
    """No source or target may be empty. Targets count as labels if there are few, each with several rows.

    The start of a source says something about its label, so such data `cuts` long sources. A written target needs
    the whole source, so there long rows are left out.
    """
    sources, targets, notes = list(map(tidy, sources)), list(map(tidy, targets)), list(notes)
    classifies, too_long = len(set(targets)) <= min(MOST_LABELS, len(targets) / 4), ""
    if classifies:
        if count := sum(len(source) > LONGEST_SOURCE for source in sources):
            notes.append(f"Cut {counted(count, 'source')} to the first {LONGEST_SOURCE:,} characters.")
        sources = [source[:LONGEST_SOURCE] for source in sources]
    else:
        rows = list(zip(sources, targets, strict=True))
        kept = [row for row in rows if len(row[0]) <= LONGEST_SOURCE and len(row[1]) <= LONGEST_TARGET]
        if len(kept) < len(rows):
            why = f"a source over {LONGEST_SOURCE:,} characters or a target over {LONGEST_TARGET}"
            too_long = _left_out(len(rows) - len(kept), len(rows), why)
            notes.append(too_long)
        sources, targets = [source for source, _ in kept], [target for _, target in kept]

    alphabet, joined = alphabet_of("".join(sources), "The source column")
    arrays, labels = _packed("source", sources, alphabet), sorted(set(targets))
    # The split is by source, as the models read it, so that a repeated one cannot be in both parts.
    keys = _sources_as_read(arrays) if joined else [source.encode() for source in sources]
    different = sorted(set(keys), key=lambda key: (zlib.crc32(key), key))
    if len(different) < FEWEST_SOURCES:
        advice = f" {too_long} Shorten those rows, or choose other columns." if too_long else ""
        raise InputError(
            f"There are {len(different)} different sources, which is too little: give {FEWEST_SOURCES} or more.{advice}"
        )
    if len(labels) == 1:
        raise InputError("The target column is constant, so there is nothing to learn. Choose another as the target.")
    set_aside = set(different[: max(4, len(different) // 8)])
    arrays["held_out"] = np.array([key in set_aside for key in keys])
    notes += joined

    if classifies:
        arrays |= {"target": np.searchsorted(np.array(labels, object), np.array(targets, object)).astype(np.uint8)}
        arrays |= {"target_starts": np.arange(len(targets) + 1)}
    else:
        letters, joined = alphabet_of("".join(targets), "The target column")
        arrays |= _packed("target", targets, letters)
        labels, notes = list(letters), notes + joined
    sizes = np.diff(arrays["target_starts"])
    ends, longest = bool(sizes.min() < sizes.max()), max(map(len, sources))
    facts = {
        "rows": len(sources),
        "alphabet": alphabet,
        "answers": labels,
        "classifies": classifies,
        "notes": notes,
        "ends": ends,  # whether targets differ in length, so that a mark has to end them
        "longest": longest,
        "slots": int(sizes.max()) + 1 if ends else int(sizes.max()),
        "length": min(longest, USUAL_LONGEST),
    }
    # Older run files lack this fact, and keep the batches that they were trained on.
    return Dataset("pairs", name, arrays, facts | ({"cuts": True} if classifies else {}))


def _left_out(count: int, rows: int, why: str) -> str:
    most = " That is most of the data, so the scores say little about it." if 2 * count > rows else ""
    return f"{count:,} of {rows:,} rows {'is' if count == 1 else 'are'} left out, for {why}.{most}"


def _packed(name: str, texts: Sequence[str], alphabet: str) -> dict[str, Array]:
    return {name: encode("".join(texts), alphabet), f"{name}_starts": np.cumsum([0, *map(len, texts)])}


def _sources_as_read(arrays: dict[str, Array], length: int = LONGEST_SOURCE) -> list[bytes]:
    ids = arrays["source"]
    return [ids[start:end][:length].tobytes() for start, end in pairwise(arrays["source_starts"].tolist())]


@cache
def generated_dates() -> Dataset:
    rng, sources, targets = np.random.default_rng(0), [], []
    for days, spelling in zip(
        rng.integers(36_524, size=20_000), rng.integers(len(SPELLINGS), size=20_000), strict=True
    ):
        date = datetime.date(1950, 1, 1) + datetime.timedelta(int(days))
        month, weekday = MONTHS[date.month - 1], WEEKDAYS[date.weekday()][:3]
        suffix = "th" if 4 <= date.day <= 20 else {1: "st", 2: "nd", 3: "rd"}.get(date.day % 10, "th")
        parts = dict(day=date.day, number=date.month, year=date.year, month=month, mon=month[:3], weekday=weekday)
        sources.append(SPELLINGS[spelling].format(suffix=suffix, **parts))
        targets.append(date.isoformat())
    return pairs_data(sources, targets, "Generated dates")


def vocabulary(data: Dataset) -> Vocabulary:
    """The sources' characters, then the separator, the blank slot and padding. ¶ ends a target if lengths vary."""
    facts, kinds = data.facts, len(data.facts["alphabet"])
    answers = tuple(facts["answers"]) if facts["classifies"] else visible("".join(facts["answers"]))
    if facts["ends"]:
        answers = (*answers, "¶")
    tokens = (*visible(facts["alphabet"]), "|", "_", "·")
    return Vocabulary(tokens, answers, marks=3, slot=kinds + 1, alphabet=facts["alphabet"], pad=kinds + 2)


def cuts_at(data: Dataset, length: int) -> bool:
    return bool(data.facts.get("cuts")) and length < data.facts["longest"]


@lru_cache(maxsize=16)
def rows_by_length(data: Dataset, length: int, held_out: bool) -> tuple[Array, Array]:
    """The rows of one part that are used at `length`, shortest first, and their sources' lengths."""
    sizes, set_aside = np.diff(data.arrays["source_starts"]), data.arrays["held_out"]
    used = set_aside == held_out
    if cuts_at(data, length):
        sizes = np.minimum(sizes, length)
        if held_out:  # two sources that begin alike are one text once they are cut
            openings = _sources_as_read(data.arrays, length)
            trained = {openings[row] for row in np.flatnonzero(~used)}
            used = np.array([opening not in trained for opening in openings])
            if not used.any():
                raise InputError(
                    f"Cut to length {length}, every held-out source equals one that is trained on. "
                    "Raise length, or remove the opening that the sources share."
                )
    rows = np.flatnonzero(used & (sizes <= length))
    if not len(rows):
        least = max(sizes[set_aside == part].min() for part in (False, True))
        raise InputError(
            f"length must be at least {least} for this data, as longer sources are left out. "
            f"Set it to {sizes.max()} to use every row."
        )
    rows = rows[np.argsort(sizes[rows], kind="stable")]
    return rows, sizes[rows]


def pairs(rng: Generator, size: int, length: int, data: Dataset, held_out: bool) -> Batch:
    """Write the target after the source. Shorter sources are padded in front, and a model never reads the padding.

    input     · · 3 . 5 | _ _ _ _ _
    target    . . . . . . 0 5 - 0 3
    distance  . . . . . . 4 5 6 7 8

    The distance is to the start of the source. `length` is the most characters of a source that are read.
    """
    rows, sizes = rows_by_length(data, length, held_out)
    if held_out:
        chosen = rng.permutation(len(rows))[:size]
    else:  # a length comes up as often as its rows do, so every row is equally likely
        wanted = np.resize(rng.choice(sizes, LENGTHS_IN_A_BATCH), size)
        chosen = rng.integers(np.searchsorted(sizes, wanted), np.searchsorted(sizes, wanted, side="right"))
    return lay_out(data, [_row(data, "source", row)[:length] for row in rows[chosen]], rows[chosen], length)


def _row(data: Dataset, column: str, row: int) -> Array:
    starts = data.arrays[f"{column}_starts"]
    return data.arrays[column][starts[row] : starts[row + 1]]


def lay_out(data: Dataset, sources: Sequence[Array], rows: Array | None = None, length: int = 0) -> Batch:
    """Without `rows` the targets are not known: every slot then asks for an answer, and holds 0."""
    if (longest := max(map(len, sources))) > LONGEST_SOURCE:
        raise InputError(f"A source may have at most {LONGEST_SOURCE:,} characters, not {longest:,}.")
    kinds, slots = len(data.facts["alphabet"]), data.facts["slots"]
    end = max(min(length, data.facts["longest"]), longest)
    shape = (len(sources), end + 1 + slots)
    batch = Batch(np.full(shape, kinds + 2), np.full(shape, UNSCORED), np.zeros(shape, np.int64), pad=kinds + 2)
    batch.inputs[:, end], batch.inputs[:, end + 1 :] = kinds, kinds + 1
    for number, source in enumerate(sources):
        target = (
            [0] * slots if rows is None else [*_row(data, "target", rows[number]), len(data.facts["answers"])][:slots]
        )
        batch.inputs[number, end - len(source) : end] = source
        batch.targets[number, end + 1 : end + 1 + len(target)] = target
        batch.distance[number, end + 1 : end + 1 + len(target)] = len(source) + 1 + np.arange(len(target))
    return batch


@lru_cache(maxsize=16)
def commonest_answers(data: Dataset, length: int) -> float:
    """The best held-out accuracy that ignores the source: each slot's commonest answer."""
    rows = np.random.default_rng(0).permutation(rows_by_length(data, length, True)[0])[:5000]
    asked = lay_out(data, [np.zeros(1, np.uint8)] * len(rows), rows).targets[:, 2:]
    guesses = [np.bincount(slot[slot != UNSCORED], minlength=1).argmax() for slot in asked.T]
    return float((asked == guesses).sum() / (asked != UNSCORED).sum())


def long_rows(data: Dataset, length: int) -> str:
    sizes = np.diff(data.arrays["source_starts"])
    if not (count := int((sizes > length).sum())):
        return ""
    if not cuts_at(data, length):
        return f"{_left_out(count, len(sizes), f'a source longer than {length}')} Length {sizes.max()} uses them all."
    cut = f"{count:,} of {len(sizes):,} sources {'is' if count == 1 else 'are'} cut to the first {length} characters."
    alike = int(data.arrays["held_out"].sum()) - len(rows_by_length(data, length, True)[0])
    return f"{cut} Not scored, as they then equal a training row: {counted(alike, 'held-out row')}." if alike else cut


def describe(data: Dataset) -> str:
    facts = data.facts
    targets = counted(len(facts["answers"]), "label") if facts["classifies"] else "written a character at a time"
    return f"{counted(facts['rows'], 'row')}, {counted(facts.get('missing', 0), 'gap')}. The targets are {targets}."


def translators(data: Dataset) -> tuple[str, ...]:
    """A target of several characters is best written by a model that reads what it has written so far."""
    return () if data.facts["classifies"] else ("seq2seq:attention=false", "seq2seq", "encoder-decoder")


def check_data(data: Dataset) -> str:
    return fault_in(data, lists=["answers"], symbols={"source": "alphabet", "target": "answers"})


PAIRS = Task(
    "Pairs",
    "Give the source's target.",
    pairs,
    vocabulary,
    baseline=commonest_answers,
    settings=(),
    wording=Wording(
        length_label="Longest source",
        length_help="A longer source is cut if the targets are labels. Otherwise its row is left out.",
        example="source",
    ),
    length=24,
    steps=1500,
    other_lengths=False,
    default_data=generated_dates,
    files=Files(
        FileKind.TWO_COLUMNS,
        f"Two columns, source and target, with {FEWEST_SOURCES} or more rows.",
        describe,
        models=translators,
    ),
    check_data=check_data,
    remark=long_rows,
    decays=True,
)
