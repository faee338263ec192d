"""`seqlab.sample`: a batch that knows its tokens' names."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from seqlab import config as configs
from seqlab.config import BATCH_SIZE, SEED, RunConfig, vocabulary_of
from seqlab.settings import InputError, quoted
from seqlab.tasks import Array, Batch, Vocabulary, answer_names, input_names
from seqlab.training.examples import draw

MOST_SHOWN, WIDEST = 8, 100  # examples; characters
SIZE = replace(BATCH_SIZE, name="size", high=1_000_000)


@dataclass(frozen=True, repr=False)
class Examples(Batch):
    vocabulary: Vocabulary = field(kw_only=True)

    def __getitem__(self, rows: int | slice | Array) -> "Examples":
        """One example is a batch too."""
        if isinstance(rows, int):
            rows = slice(range(len(self))[rows], range(len(self))[rows] + 1)
        return Examples(**vars(super().__getitem__(rows)), vocabulary=self.vocabulary)

    def tokens(self) -> pd.DataFrame:
        """A row for each example, with its `input` and its `answer` as text."""
        rows = [
            (
                as_text(input_names(one, self.vocabulary), self.vocabulary),
                as_text(answer_names(one.targets[0], one.scored[0], self.vocabulary), self.vocabulary),
            )
            for one in map(self.__getitem__, range(len(self)))
        ]
        return pd.DataFrame(rows, columns=["input", "answer"])

    def __repr__(self) -> str:
        shown = (
            self[:MOST_SHOWN].tokens().map(lambda text: text if len(text) <= WIDEST else f"{text[:48]} … {text[-48:]}")
        )
        lines = [f"{asked}  →  {answer}" for asked, answer in shown.itertuples(index=False)]
        return "\n".join([*lines, *([f"… and {len(self) - MOST_SHOWN:,} more"] if len(self) > MOST_SHOWN else [])])


def sample(config: RunConfig, size: int = 8, seed: int = 0, held_out: bool = False) -> Examples:
    """`size` examples of the config's task and length: NumPy `.inputs`, `.targets` and `.distance`, and `.tokens()`.

    To score a model, give `held_out=True`: those examples are never trained on. Data may have fewer than `size`.
    """
    if not isinstance(held_out, bool | np.bool_):
        raise InputError(f"held_out must be True or False, not {quoted(held_out)}.")
    if held_out:
        batch = draw(checked(config), np.random.default_rng(SEED.parse(seed)), SIZE.parse(size), config.length, True)
    else:
        batch = configs.sample(checked(config), size, seed)
    return Examples(**vars(batch), vocabulary=vocabulary_of(config))


def checked(config: RunConfig) -> RunConfig:
    if not isinstance(config, RunConfig):
        raise InputError(f"Give a RunConfig, such as seqlab.RunConfig('reverse', 'lstm'), not {quoted(config)}.")
    return config


def as_text(names: list[str], vocabulary: Vocabulary) -> str:
    return ("" if vocabulary.alphabet else " ").join(filter(None, names))
