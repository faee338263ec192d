"""Text to tokens, and the names that tokens get on the page."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any
from unicodedata import east_asian_width

from seqlab.pretrained.sources import Source
from seqlab.settings import InputError

MOST_TOKENS, MOST_CHARACTERS = 128, 1000
START, END, BLANK, UNKNOWN = "[start]", "[end]", "[blank]", "[unknown]"
BYTE = "[byte]"  # part of a character, such as an emoji
JOINED = "·"  # in front of a piece that continues a word
TYPED_BLANK = re.compile(r"(?<!\w)_+(?!\w)|\[MASK\]", re.ASCII)  # not snake_case; Chinese has no spaces around a word
TYPED_SEPARATOR = "[SEP]"
TYPED_ENDS = re.compile(r"^\[CLS\]|\[SEP\]$")  # added in any case


def most_tokens(source: Source) -> int:
    return min(MOST_TOKENS, source.positions)


def check_text(source: Source, text: str) -> None:
    """What can be told without the tokenizer."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"That has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}. Shorten it.")
    if not text.strip():
        raise InputError("Type a few words.")
    if source.family.causal:
        return
    if (blanks := len(TYPED_BLANK.findall(text))) > 1:
        raise InputError(f"{source.title} fills one blank here, and that has {blanks}. Keep one, as in: I like _ tea.")
    if len(_sentences(text)) > 2:
        raise InputError(
            f"{source.title} reads one text or a pair of them. Keep one {TYPED_SEPARATOR} between the two."
        )


def _sentences(text: str) -> list[str]:
    return TYPED_ENDS.sub("", text.strip()).split(TYPED_SEPARATOR)


def _plain(tokenizer: Any, text: str) -> Any:
    """A mark's name in this text is text like any other."""
    return tokenizer(text, add_special_tokens=False, split_special_tokens=True, verbose=False)


def encode(source: Source, tokenizer: Any, text: str) -> tuple[list[int], int | None]:
    """The tokens with the model's marks, and the position at which the guess is made: None without a blank."""
    check_text(source, text)
    if source.family.causal:
        # A space at the end would be a token, and spoil the guess.
        ids = [tokenizer.bos_token_id, *_plain(tokenizer, text.strip())["input_ids"]]
        asked: int | None = len(ids) - 1
    else:
        ids, asked = [tokenizer.cls_token_id], None
        for sentence in _sentences(text):
            before, *after = (_plain(tokenizer, part)["input_ids"] for part in TYPED_BLANK.split(sentence))
            if not (before or after):
                raise InputError(
                    "Type a few words." if TYPED_SEPARATOR not in text else "Type words on both sides of [SEP]."
                )
            ids += before
            if after:
                asked = len(ids)
                ids += [tokenizer.mask_token_id, *after[0]]
            ids.append(tokenizer.sep_token_id)
    if len(ids) > most_tokens(source):
        raise InputError(f"That makes {len(ids)} tokens, and the limit is {most_tokens(source)}. Shorten it.")
    return ids, asked


def rarest_word(source: Source, tokenizer: Any, text: str) -> tuple[str, int] | None:
    """As it was typed, the word of most pieces among those that the vocabulary lacks; and its number of pieces."""
    counts = {}
    for part in [text.strip()] if source.family.causal else TYPED_BLANK.split(" ".join(_sentences(text))):
        encoded = _plain(tokenizer, part)
        for number, count in Counter(encoded.word_ids()).items():
            word = part[slice(*encoded.word_to_chars(number))].strip()
            # A script without spaces would pass for one word. GPT-2 also knows many words only after a space.
            is_word = word.isalpha() and all(east_asian_width(letter) != "W" for letter in word)
            if count > 1 and is_word and len(_plain(tokenizer, f" {word}")["input_ids"]) > 1:
                counts[word] = count
    return max(counts.items(), key=lambda pair: pair[1], default=None)


def spell_all(source: Source, tokenizer: Any, ids: Sequence[int]) -> list[str]:
    """A piece that follows a bracket or a quote has no space before it, yet begins a word."""
    names = [spell(source, tokenizer, token, position) for position, token in enumerate(ids)]
    if not source.family.causal:
        return names
    return names[:1] + [
        name if name == JOINED or before[-1].isalnum() or before.endswith(BYTE) else name.removeprefix(JOINED)
        for before, name in pairwise(names)
    ]


def spell(source: Source, tokenizer: Any, token: int, position: int) -> str:
    """GPT-2's tokens begin with a space unless they continue a word, and BERT's begin with ## if they do."""
    if source.family.causal:
        if token == tokenizer.bos_token_id:
            return END if position else START  # it stood between one text and the next
        text = tokenizer.decode([token])
        name = text.strip() or ("↵" if "\n" in text else "␣")
        name = name.replace("\ufffd", BYTE)
        continues = position > 1 and (text[:1].isalnum() or text[:1] == "\ufffd")
        return JOINED + name if continues else name
    marks = {tokenizer.cls_token_id: START, tokenizer.sep_token_id: END, tokenizer.mask_token_id: BLANK}
    piece = tokenizer.convert_ids_to_tokens(token) or "[UNK]"
    return marks.get(token) or re.sub("^##", JOINED, piece).replace("[UNK]", UNKNOWN)
