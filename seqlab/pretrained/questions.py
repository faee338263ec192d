"""What the worker can be asked. Each takes about a second at most, and answers with plain arrays."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from seqlab.pretrained import pieces
from seqlab.pretrained.network import Network, Pass, Place, network
from seqlab.pretrained.sources import Source
from seqlab.settings import InputError
from seqlab.tasks import Array

GUESSES = 8

Names = tuple[str, ...]


@dataclass(frozen=True)
class Guess:
    token: int
    name: str
    probability: float


@dataclass(frozen=True, eq=False)
class Seen:
    """All the attention on one sequence."""

    ids: list[int]
    names: list[str]
    asked: int  # the position at which the guesses are made; without a blank, the start
    guesses: list[Guess]  # the likeliest first; none without a blank
    weights: Array  # (layers, heads, T, T)
    vectors: Array  # (layers, 3, heads, T, d): queries, keys and values
    scales: list[float]
    rarest: tuple[str, int] | None = None  # a typed word that the vocabulary lacks, and its number of pieces

    @property
    def nbytes(self) -> int:
        return self.weights.nbytes + self.vectors.nbytes


@dataclass(frozen=True, eq=False)
class Copied:
    right: Array  # (size, answers): whether its likeliest token was the letter due
    needed: Array  # (size, layers, heads): the share of an answer's attention on the letter that it must write


def count_parameters(source: Source) -> int:
    """Also tries the model once, so that the first sentence is as quick as any other."""
    loaded = network(source)
    loaded.run(torch.zeros(1, 2, dtype=torch.long), slice(-1, None))
    return loaded.model.num_parameters()


def read_text(source: Source, text: str) -> Seen:
    loaded = network(source)
    seen = _see(loaded, *pieces.encode(source, loaded.tokenizer, text))
    return replace(seen, rarest=pieces.rarest_word(source, loaded.tokenizer, text))


def guess_without(source: Source, text: str, off: frozenset[Place], token: int) -> tuple[float, Guess]:
    """With these heads off: the probability of `token`, and the likeliest guess."""
    loaded = network(source)
    ids, asked = pieces.encode(source, loaded.tokenizer, text)
    assert asked is not None
    found = loaded.run(torch.tensor([ids]), slice(asked, asked + 1), off)
    return float(found.logits[0, 0].softmax(-1)[token]), _guesses(loaded, found, asked)[0]


def read_copy(source: Source, letters: Names) -> Seen:
    loaded = network(source)
    ids = _copy_ids(loaded, (letters,), ("|",))[0, :-1].tolist()
    return _see(loaded, ids, len(ids) - 1)


def copy_letters(source: Source, rows: tuple[Names, ...], between: Names, off: frozenset[Place]) -> Copied:
    """Each row is given twice, with `between` in the middle. Every letter of the copy but the first is an answer.

    fed    [start] A B C | A B
    due                    B C
    """
    loaded, answers = network(source), len(rows[0]) - 1
    ids = _copy_ids(loaded, rows, between)
    found = loaded.run(ids[:, :-1], slice(-answers, None), off)
    right = found.logits.argmax(-1) == ids[:, -answers:]
    # The answers are the last queries, and the letters that they need are the keys from position 2 on.
    stripes = [weights[:, :, -answers:, 2 : 2 + answers].diagonal(dim1=2, dim2=3) for weights in found.weights]
    return Copied(right.numpy(), torch.stack(stripes, dim=1).mean(-1).numpy())


def _copy_ids(loaded: Network, rows: tuple[Names, ...], between: Names) -> Tensor:
    source, tokenizer = loaded.source, loaded.tokenizer
    texts = ["".join(f" {name}" for name in (*row, *between, *row)) for row in rows]
    ids = [[tokenizer.bos_token_id, *row] for row in tokenizer(texts, add_special_tokens=False)["input_ids"]]
    tokens = 1 + 2 * len(rows[0]) + len(between)
    if any(len(row) != tokens for row in ids):
        raise InputError(f"The copy task needs a token for each capital letter, which {source.title} does not have.")
    if tokens > source.positions:
        raise InputError(f"This copy has {tokens} tokens, and {source.title} reads at most {source.positions}.")
    return torch.tensor(ids)


def _see(loaded: Network, ids: list[int], blank: int | None) -> Seen:
    asked = blank or 0
    found = loaded.run(torch.tensor([ids]), slice(asked, asked + 1))
    names = pieces.spell_all(loaded.source, loaded.tokenizer, ids)
    weights = np.stack([layer[0].numpy() for layer in found.weights])
    vectors = np.stack([layer[:, 0].numpy() for layer in found.vectors])
    return Seen(
        ids, names, asked, [] if blank is None else _guesses(loaded, found, asked), weights, vectors, loaded.scales
    )


def _guesses(loaded: Network, found: Pass, asked: int) -> list[Guess]:
    top = found.logits[0, 0].softmax(-1).topk(GUESSES)
    return [
        Guess(token, pieces.spell(loaded.source, loaded.tokenizer, token, asked + 1), probability)
        for token, probability in zip(top.indices.tolist(), top.values.tolist(), strict=True)
    ]
