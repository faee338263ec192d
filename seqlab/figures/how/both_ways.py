"""A bidirectional RNN: one note travels forwards, another backwards, and each answer reads both."""

import pandas as pd

from seqlab.figures.charts import colour_of
from seqlab.figures.figure import Figure
from seqlab.figures.how import svg
from seqlab.figures.how.diagram import Example, diagram
from seqlab.wording import counted

ANSWER_Y, BACKWARD_Y, FORWARD_Y, TOKEN_Y, ONE_WAY_Y = 24, 102, 178, 256, 326
LEFT, NOTE_WIDTH, NOTE_HEIGHT, SHIFT = 215, 76, 52, 25


def both_ways(one_way: Example, two_way: Example, position: int) -> Figure:
    """The notes that the answer at `position` rests on are drawn strong."""
    pitch = (svg.WIDTH - LEFT) / len(two_way.tokens)
    columns = [LEFT + (index + 0.5) * pitch for index in range(len(two_way.tokens))]
    colour = colour_of(two_way.run.config.model)
    shapes = [
        svg.text(0, ANSWER_Y, "answer, from both", 22, "start", bold=True),
        svg.text(0, BACKWARD_Y, "← backward note", 22, "start", svg.GOLD, bold=True),
        svg.text(0, FORWARD_Y, "→ forward note", 22, "start", colour, bold=True),
        svg.text(0, TOKEN_Y, "token", 22, "start", bold=True),
        svg.line([(0, 292), (svg.WIDTH, 292)], width=1, opacity=0.6),
        svg.text(0, ONE_WAY_Y, "a one-way RNN says", 22, "start", bold=True),
        *_notes(two_way, 0, [x - SHIFT for x in columns], FORWARD_Y, colour, position),
        *_notes(two_way, 1, [x + SHIFT for x in columns], BACKWARD_Y, svg.GOLD, position),
    ]
    for index, x in enumerate(columns):
        look = (svg.PINK, 3) if index == two_way.needed_by(position) else (svg.GREY, 0)
        shapes.append(svg.tile(x, TOKEN_Y, two_way.tokens[index], 100, *look))
        if due := two_way.due[index]:
            shapes.append(svg.answer_tile(x, ANSWER_Y, two_way.said[index], due, 100))
            shapes.append(svg.answer_tile(x, ONE_WAY_Y, one_way.said[index], due, 100))
    rows = pd.DataFrame(
        {"token": two_way.tokens, "right answer": two_way.due, "one way": one_way.said, "both ways": two_way.said}
    )
    for name, layer in zip(("forward", "backward"), two_way.layers, strict=True):
        rows = rows.join(pd.DataFrame(layer.values["hidden"], layer.positions).add_prefix(f"{name} h "))
    introduction = (
        "An RNN's note holds only what came before. Some tasks need what comes after, such as this one: "
        f"“{two_way.task}” A *bidirectional* RNN is two RNNs, one reading forwards and one backwards, and each answer "
        "is made from both notes. It has to wait for the whole sequence before it can answer."
    )
    sentence = _sentence(one_way, two_way, position)
    return diagram("What if the answer needs a later token?", introduction, shapes, rows, sentence)


def _notes(example: Example, direction: int, columns: list[float], y: float, colour: str, position: int) -> list[str]:
    layer, shapes = example.layers[direction], []
    reach = NOTE_WIDTH / 2 * (-1 if layer.backwards else 1)
    aside = -0.3 * reach  # the upright arrows pass beside the other direction's note
    for order, index in enumerate(layer.positions):
        x = columns[index]
        parts = [
            svg.note(x, y, layer.at(index)["hidden"], NOTE_WIDTH, NOTE_HEIGHT, colour, 4 if index == position else 2),
            svg.arrow([(x + aside, TOKEN_Y - 21), (x + aside, y + NOTE_HEIGHT / 2 + 2)]),
        ]
        if order:
            parts.append(svg.arrow([(columns[layer.positions[order - 1]] + reach, y), (x - reach, y)], colour, 4))
        if index == position:
            parts.append(svg.arrow([(x + aside, y - NOTE_HEIGHT / 2), (x + aside, ANSWER_Y + 21)], colour, 4))
        shapes.append(svg.group(parts, faint=order > layer.positions.index(position)))
    return shapes


def _sentence(one_way: Example, two_way: Example, position: int) -> str:
    def right(example: Example) -> int:
        return sum(example.said[asked] == example.due[asked] for asked in example.asked)

    needed = two_way.needed_by(position)
    return (
        f"The bidirectional RNN gets {right(two_way)} of {len(two_way.asked)} answers right, and the one-way RNN "
        f"{right(one_way)}. The answer with the two arrows needs the “{two_way.tokens[needed]}” that comes "
        f"{counted(needed - position, 'position')} later. Only the backward note has seen it, so the one-way RNN has "
        "to guess."
    )
