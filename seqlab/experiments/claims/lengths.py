"""The claim that a recurrence works at lengths it never saw."""

import pandas as pd

from seqlab.experiments.claims.base import Claim, Finding, Plot
from seqlab.experiments.claims.evidence import MEDIANS, grid, label_of, median, table, verdict_of
from seqlab.experiments.lab import Lab
from seqlab.experiments.results import REACHED
from seqlab.experiments.sweeps import retested
from seqlab.wording import percent

RECURRENT = ("rnn", "lstm", "gru")
TRAINED = {"parity": 20, "recall": 16, "reverse": 5}
CHANCE = {"parity": 1 / 2, "recall": 1 / 8, "reverse": 1 / 8}
STEPS = {"parity": 1000, "recall": 600, "reverse": 1500}  # enough to learn each at the trained length
FACTORS = (1, 2, 5, 10)
# No early stop: a model that has only just reached 99% may not have settled on the general rule.
SETUPS = {
    task: grid(task, [*RECURRENT, "transformer"], length=length, steps=STEPS[task], mixed_lengths=True, stops=False)
    for task, length in TRAINED.items()
}


def measure(lab: Lab) -> pd.DataFrame:
    lab.expect(sum(len(each.configs) for each in SETUPS.values()) * (1 + len(FACTORS)))
    rows = []
    for task, each in SETUPS.items():
        *_, results = retested(lab, each, [TRAINED[task] * factor for factor in FACTORS])
        for cell, run in results.cells.items():
            note = "diverged" if run.state.diverged else ""
            rows += [(task, str(cell.entrant), x, cell.seed, y, note) for x, y in results.scores_of(cell).items()]
    return table(rows)


def judge(evidence: pd.DataFrame) -> Finding:
    carries, sentences = [], []
    for task, length in TRAINED.items():
        learners = [model for model in RECURRENT if median(evidence, task, model, length, CHANCE[task]) >= REACHED]
        longer = {one: median(evidence, task, one, 2 * length, CHANCE[task]) for one in (*learners, "transformer")}
        carries += [longer[model] >= REACHED for model in learners]
        scores = ", ".join(f"{label_of(model)} {percent(score)}" for model, score in longer.items())
        others = ", ".join(label_of(model) for model in RECURRENT if model not in learners)
        unlearned = f" (not learned by {others})" if others else ""
        sentences.append(f"{task.capitalize()}: {scores}{unlearned}.")
    count = f"At twice the trained length, {sum(carries)} of the {len(carries)} recurrent learners keep {REACHED:.0%}."
    return Finding(verdict_of(carries), " ".join([count, *sentences, MEDIANS]))


CLAIMS = (
    Claim(
        "unseen-lengths",
        15,
        "Unseen lengths",
        "recurrent",
        "Recurrent models handle unseen lengths naturally.",
        "Train on mixed lengths: parity up to 20, recall up to 16, reverse up to 5. Take each recurrent model whose "
        f"median seed scores {REACHED:.0%} at that length, and retest it at twice the length. Supported if all keep "
        f"{REACHED:.0%}, not supported if none does, otherwise mixed. The Transformer and the longer tests are there "
        "for comparison.",
        measure,
        judge,
        tuple(
            Plot(
                task,
                f"Trained on {task} up to {length}, who copes with more?",
                "Accuracy",
                "Test length",
                ".0%",
                log_x=True,
                level=("chance", CHANCE[task]),
            )
            for task, length in TRAINED.items()
        ),
        "A recurrence runs at any length, but can only be right at all lengths if the task needs a fixed amount of "
        "memory. Large Transformers stretch their context by rescaling rotary positions, usually with more training.",
        SETUPS["parity"],
    ),
)
