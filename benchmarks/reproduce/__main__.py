"""Reproduce published results on one CPU thread, and print theirs beside ours."""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from time import process_time

import torch

from benchmarks.reproduce import shakespeare
from benchmarks.reproduce.layouts import registered
from benchmarks.reproduce.published import REPRODUCTIONS
from benchmarks.reproduce.rows import table
from seqlab.settings import InputError
from seqlab.tasks import Dataset
from seqlab.tasks.text import text_data
from seqlab.training.in_process import worker_arithmetic

NAMES = (*REPRODUCTIONS, "nanogpt")


def read_text(file: str) -> Dataset:
    try:
        return text_data(Path(file).read_text(encoding="utf-8-sig"), Path(file).name)
    except (OSError, UnicodeDecodeError, InputError) as error:
        raise argparse.ArgumentTypeError(f"{file} cannot be used as UTF-8 text. {error}") from None


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reproduce", description=__doc__)
    parser.add_argument("--only", choices=NAMES, action="append", help="run just this one; may be repeated")
    parser.add_argument("--seeds", type=int, default=3, help="how many, counting from 0 (default: 3)")
    parser.add_argument("--text", type=read_text, metavar="FILE", help="tiny Shakespeare, which nanogpt needs")
    arguments = parser.parse_args(argv)
    if arguments.seeds < 1:
        parser.error(f"--seeds must be at least 1, not {arguments.seeds}")

    reproductions = REPRODUCTIONS | {"nanogpt": (shakespeare.SOURCE, partial(shakespeare.nanogpt, arguments.text))}
    verdicts, began = [], process_time()
    with registered(), worker_arithmetic():
        for name in dict.fromkeys(arguments.only or NAMES):
            source, reproduce = reproductions[name]
            print(f"## {name}: {source}\n", flush=True)
            if name == "nanogpt" and arguments.text is None:
                print("Skipped: give tiny Shakespeare (data/tinyshakespeare in karpathy/char-rnn) as --text FILE.\n")
                continue
            started = process_time()
            rows = list(reproduce(range(arguments.seeds)))
            print(f"{table(rows)}\n\n{process_time() - started:.0f} s of CPU time\n", flush=True)
            verdicts += [row.verdict for row in rows if row.rule]
    met, seconds = verdicts.count("met"), process_time() - began
    print(f"{met} of {len(verdicts)} rules met on every seed. {seconds:.0f} s of CPU time, torch {torch.__version__}.")


if __name__ == "__main__":
    main()
