"""A diagram as a figure and as a file, and the example that it shows."""

import textwrap
from dataclasses import dataclass
from html import escape

import pandas as pd

from seqlab.config import vocabulary_of
from seqlab.figures.figure import Figure
from seqlab.figures.how import svg
from seqlab.probes.states import Layer, read_states
from seqlab.runs.run import Run
from seqlab.tasks import TASKS, Array, Batch, answer_names, input_names
from seqlab.training.examples import held_out, typed_example

MARGIN, FOOT_SIZE = 16, 20


def diagram(question: str, introduction: str, shapes: list[str], rows: pd.DataFrame, sentence: str) -> Figure:
    """Its SVG takes the font and the text colour of the page."""
    frame = {"viewBox": f"0 0 {svg.WIDTH} {svg.HEIGHT}", "role": "img", "aria_label": escape(sentence)}
    return Figure(question, svg.element("svg", "".join(shapes), **frame), rows, sentence, introduction=introduction)


def standalone(figure: Figure) -> str:
    """A diagram for a file: dark ink on white, with its question and its sentence written under it."""
    lines = [figure.question, *textwrap.wrap(figure.sentence, 140)]
    width, height = svg.WIDTH + 2 * MARGIN, svg.HEIGHT + 2 * MARGIN + 26 * len(lines)
    paper = svg.element("rect", x=-MARGIN, y=-MARGIN, width=width, height=height, fill="white")
    picture = str(figure.chart).replace("<svg", f'<svg width="{svg.WIDTH}" height="{svg.HEIGHT}" overflow="visible"', 1)
    words = [
        svg.text(0, svg.HEIGHT + 20 + 26 * row, line, FOOT_SIZE, "start", bold=not row)
        for row, line in enumerate(lines)
    ]
    return svg.element(
        "svg",
        "".join([svg.element("title", escape(figure.question)), paper, picture, *words]),
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"{-MARGIN} {-MARGIN} {width} {height}",
        width=width,
        height=height,
        color="#1c1e26",
        font_family="'Source Sans 3', 'Source Sans Pro', 'Liberation Sans', Arial, sans-serif",
    )


@dataclass(frozen=True, eq=False)
class Example:
    """A typed example, or else a run's first held-out one, which is also the first on the pages that look inside."""

    run: Run
    batch: Batch
    tokens: list[str]
    due: list[str]  # the right answer at each position, or ''
    said: list[str]  # the model's answer at each position
    chances: Array  # (T, answers): the probabilities behind those
    layers: list[Layer]  # of a recurrent model

    @property
    def task(self) -> str:
        return TASKS[self.run.config.task].summary

    @property
    def asked(self) -> list[int]:
        """The positions at which an answer is due."""
        return [position for position, answer in enumerate(self.due) if answer]

    def needed_by(self, position: int) -> int:
        """The position of the token that decides this answer."""
        distance = int(self.batch.distance[0, position])
        return position + distance if TASKS[self.run.config.task].looks_ahead else position - distance

    def verdict(self, position: int) -> str:
        """'“C”, which is right'."""
        said, due = self.said[position], self.due[position]
        return f"“{said}”, which is right" if said == due else f"“{said}”, but “{due}” is right"


def example_of(run: Run, typed: str = "") -> Example:
    batch = typed_example(run.config, typed) if typed else held_out(run.config)[:1]
    vocabulary = vocabulary_of(run.config)
    layers, chances = read_states(run.model, batch)
    due = answer_names(batch.targets[0], batch.scored[0], vocabulary)
    said = [vocabulary.answers[answer] for answer in chances.argmax(axis=1)]
    return Example(run, batch, input_names(batch, vocabulary), due, said, chances, layers)
