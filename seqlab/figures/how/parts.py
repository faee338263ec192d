"""Each part of a Transformer: what it is for, its equation, its shape, and what it does to one token's vector."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from seqlab.config import vocabulary_of
from seqlab.figures.charts import colour_of
from seqlab.figures.figure import Figure
from seqlab.figures.how import block, svg
from seqlab.figures.how.diagram import Example, diagram
from seqlab.probes.block import Journey, follow_token
from seqlab.tasks import Array
from seqlab.wording import decimals, listed

TOP, TEXT_WIDTH, NUMBERS_LEFT, ROW = 160, 505, 700, 40
NUMBERS_WIDTH = svg.WIDTH - NUMBERS_LEFT


class Followed(NamedTuple):
    example: Example
    position: int
    journey: Journey

    @property
    def token(self) -> str:
        return f"“{self.example.tokens[self.position]}”"

    @property
    def colour(self) -> str:
        return colour_of(self.example.run.config.model)

    @property
    def crosses(self) -> bool:
        """Whether it attends to another stack's tokens."""
        return self.journey.askers != self.journey.asked


class Detail(NamedTuple):
    shapes: list[str]
    rows: pd.DataFrame
    shape: str  # the sizes of what goes in and comes out
    sentence: str


class Part(NamedTuple):
    label: str
    purpose: str
    equation: str
    detail: Callable[[Followed], Detail]


def transformer(example: Example, part: str, position: int) -> Figure:
    """The example's model has one layer. In an encoder-decoder, `position` is one of the decoder's."""
    followed = Followed(example, position, follow_token(example.run.model_at(None)[0], example.batch, position))
    chosen, answer = PARTS[part], (example.said[position], example.due[position])
    detail = chosen.detail(followed)
    if followed.crosses:
        plan = block.two_stacks(part, followed.colour, answer)
    else:
        plan = block.one_stack(part, followed.colour, example.tokens[position], answer)
    shapes = [
        *plan,
        svg.text(0, TOP, chosen.label, 25, "start", followed.colour, bold=True),
        svg.paragraph(0, TOP + 30, chosen.purpose, TEXT_WIDTH, 19.5),
        svg.maths(0, 298, chosen.equation, 25, "start"),
        svg.text(0, 333, f"Shape: {detail.shape}", 19, "start"),
        *detail.shapes,
    ]
    introduction = (
        "A Transformer turns each token into a *vector*, a list of numbers, and improves all the vectors side by side. "
        f"Each *W* and *b* holds *weights*: numbers that training has tuned. {_form(followed)} "
        f"It is reading “{' '.join(example.tokens)}”. The task: “{example.task}”"
    )
    return diagram("What happens to a token inside a Transformer?", introduction, shapes, detail.rows, detail.sentence)


def _form(followed: Followed) -> str:
    if followed.crosses:
        return "An *encoder* reads the question. A *decoder* looks at it, by *cross-attention*, and writes the answer."
    if followed.journey.allowed.all():
        return "In an *encoder*, such as BERT, a token may look at all the others, before and after it."
    return "In a *decoder*, such as GPT, a token may look only at itself and the tokens before it."


def _vectors(vectors: Mapping[str, Array], shape: str, sentence: str) -> Detail:
    """One under another, each with its label."""
    shapes, first = [], (TOP + svg.HEIGHT - 16) / 2 - ROW * (len(vectors) - 1) / 2
    for row, (label, values) in enumerate(vectors.items()):
        y, crowded = first + ROW * row, len(values) > 10
        shapes.append(svg.text(NUMBERS_LEFT - 12, y, label, 21, "end", bold=row == len(vectors) - 1))
        shapes.append(svg.numbers(NUMBERS_LEFT, y, values, NUMBERS_WIDTH, *((1, 18) if crowded else (2, 22))))
    rows = [(label, unit, float(value)) for label, values in vectors.items() for unit, value in enumerate(values)]
    return Detail(shapes, pd.DataFrame(rows, columns=["vector", "unit", "value"]), shape, sentence)


def _embedding(followed: Followed) -> Detail:
    example, x = followed.example, followed.journey.vectors["embedding"]
    table, own = example.run.model.get_parameter("embed.weight").detach().numpy(), example.tokens[followed.position]
    others = {
        name: table[id_] for name, id_ in zip(example.tokens, example.batch.inputs[0], strict=True) if name != own
    }
    return _vectors(
        {f"E[{name}]": row for name, row in list(others.items())[:3]} | {f"x = E[{own}]": x},
        f"1 token → {len(x)} numbers",
        f"These are a few rows of the table. {followed.token} becomes the {len(x)} numbers in the last one, "
        "wherever it stands in the sequence.",
    )


def _positions(followed: Followed) -> Detail:
    before, after = (followed.journey.vectors[name] for name in ("embedding", "with position"))
    place = followed.journey.askers.index(followed.position)
    return _vectors(
        {"x": before, f"+ P[{place}]": after - before, "= new x": after},
        f"{len(before)} numbers + {len(before)} numbers",
        f"{followed.token} stands at position {place}{' of the decoder' if followed.crosses else ''}, counting from 0, "
        "so it gets that position's pattern. The same token in another place would now have another vector.",
    )


def _attention(followed: Followed) -> Detail:
    """Each head's table of shares: a row for each token that looks, a column for each that is looked at."""
    journey, tokens = followed.journey, followed.example.tokens
    heads, askers, asked = journey.weights.shape
    pitch, height = min(52, (740 / heads - 70) / asked), min(36, 156 / askers)
    shapes, rows, top = [], [], TOP + 22 + (156 - height * askers) / 3
    for head, weights in enumerate(journey.weights):
        left = 620 + head * 750 / heads
        shapes.append(svg.text(left - 6, top - 13, f"head {head + 1}", 18, "end", followed.colour, bold=True))
        shapes += [
            svg.word(left + (k + 0.5) * pitch, top - 13, tokens[at], pitch, 20) for k, at in enumerate(journey.asked)
        ]
        for q, asker in enumerate(journey.askers):
            y = top + (q + 0.5) * height
            shapes.append(svg.word(left - 32, y, tokens[asker], 60, 20))
            for k in np.flatnonzero(journey.allowed[q]).tolist():
                x, share = left + (k + 0.5) * pitch, float(weights[q, k])
                shapes.append(svg.box(x, y, pitch - 2, height - 2, followed.colour, 0.07 + 0.63 * share, 0))
                shapes.append(svg.text(x, y, f"{share:.0%}", 18))
                rows.append((head + 1, asker, tokens[asker], k, tokens[journey.asked[k]], share))
            if asker == followed.position:
                shapes.append(svg.box(left + asked * pitch / 2 - 30, y, asked * pitch + 62, height, svg.PINK, 0, 2.5))
    own = journey.weights[:, journey.askers.index(followed.position)]
    favourites = [
        f"head {head + 1} gives most to “{tokens[journey.asked[row.argmax()]]}” ({row.max():.0%})"
        for head, row in enumerate(own)
    ]
    masked = "" if journey.allowed.all() else " The empty corner is the mask: no token may look ahead."
    return Detail(
        shapes,
        pd.DataFrame(rows, columns=["head", "query", "query token", "key", "key token", "weight"]),
        f"{askers} × {asked} shares; each Q, K and V has d = {len(journey.vectors['embedding']) // heads} numbers",
        f"Each row holds one token's shares, or attention weights. For {followed.token}, {listed(favourites)}.{masked}",
    )


def _heads(followed: Followed) -> Detail:
    joined, output = (followed.journey.vectors[name] for name in ("heads side by side", "from attention"))
    heads = len(followed.journey.weights)
    detail = _vectors(
        {"side by side": joined, "mixed: a": output},
        f"{heads} × {len(joined) // heads} numbers → {len(output)} numbers",
        f"Each of the {heads} heads brings {len(joined) // heads} numbers back to {followed.token}. "
        f"They are put side by side, and mixed into one vector of {len(output)}.",
    )
    for head in range(heads):
        left, right = (NUMBERS_LEFT + NUMBERS_WIDTH * edge / heads for edge in (head, head + 1))
        brace = [(left + 5, 208), (left + 5, 199), (right - 5, 199), (right - 5, 208)]
        detail.shapes.append(svg.line(brace, followed.colour))
        detail.shapes.append(
            svg.text((left + right) / 2, 182, f"head {head + 1}", 21, colour=followed.colour, bold=True)
        )
    return detail


def _residual(followed: Followed) -> Detail:
    x, a, total = (followed.journey.vectors[name] for name in ("before attention", "from attention", "after attention"))
    return _vectors(
        {"x": x, "+ a, from attention": a, "= new x": total},
        f"{len(x)} numbers + {len(x)} numbers",
        f"What attention found is added to the vector of {followed.token}, number by number. All are rounded, so a "
        "last digit can be off by one. The second sum does the same for the feed-forward part.",
    )


def _norm(followed: Followed) -> Detail:
    x, normed = (followed.journey.vectors[name] for name in ("before attention", "normed for attention"))
    return _vectors(
        {"x": x, "(x − mean) / spread": (x - x.mean()) / x.std(), "× g + b": normed},
        f"{len(x)} numbers → {len(x)} numbers",
        f"Before attention, the numbers of {followed.token} have a mean of {decimals(x.mean(), 2)} and a spread "
        f"(standard deviation) of {decimals(x.std(), 2)}. In the middle row the mean is 0 and the spread is 1.",
    )


def _feed_forward(followed: Followed) -> Detail:
    names = ("normed for feed-forward", "inner units", "from feed-forward")
    x, inner, output = (followed.journey.vectors[name] for name in names)
    return _vectors(
        {"x, after its norm": x, "after max(0, …)": inner, "f": output},
        f"{len(x)} → {len(inner)} → {len(output)} numbers",
        f"For {followed.token}, {np.count_nonzero(inner)} of the {len(inner)} inner numbers are above zero, and the "
        "rest are cut off. No other token takes part: tokens meet only in attention.",
    )


def _output(followed: Followed) -> Detail:
    example, position = followed.example, followed.position
    x, scores = (followed.journey.vectors[name] for name in ("normed for output", "scores"))
    answers, chances = vocabulary_of(example.run.config).answers, example.chances[position]
    shown = np.sort(np.argsort(-chances)[: len(x)])  # the likeliest, if there are too many
    pitch = NUMBERS_WIDTH / len(shown)
    labels = {
        TOP + 10: "x, after its norm",
        TOP + 66: "possible answer",
        TOP + 104: "its score",
        TOP + 146: "its share, y",
    }
    shapes = [svg.text(NUMBERS_LEFT - 12, y, label, 21, "end") for y, label in labels.items()]
    shapes.append(svg.numbers(NUMBERS_LEFT, TOP + 10, x, NUMBERS_WIDTH, size=22))
    shapes.append(svg.numbers(NUMBERS_LEFT, TOP + 104, scores[shown], NUMBERS_WIDTH, size=22))
    for column, answer in enumerate(shown.tolist()):
        at, share = NUMBERS_LEFT + (column + 0.5) * pitch, float(chances[answer])
        shapes.append(svg.word(at, TOP + 66, answers[answer], pitch))
        shapes.append(svg.box(at, TOP + 146, pitch - 3, 36, svg.GREEN, 0.06 + 0.6 * share, 0))
        shapes.append(svg.text(at, TOP + 146, f"{share:.0%}", 22, bold=True))
    sentence = f"At {followed.token} the largest share, {chances.max():.0%}, goes to {example.verdict(position)}."
    if not example.due[position]:
        sentence = f"No answer is due at {followed.token}, so these shares were never trained, and mean nothing."
    rows = pd.DataFrame({"answer": answers, "score": scores, "probability": chances})
    return Detail(shapes, rows, f"{len(x)} numbers → {len(answers)} shares", sentence)


PARTS = {
    "embedding": Part(
        "Embedding",
        "A network can only compute with numbers. So a table E has a row of them for each kind of token. "
        "Training tunes the table.",
        "x = E[token]",
        _embedding,
    ),
    "positions": Part(
        "Positions",
        "All tokens are read at once, so nothing shows their order. Each position has its own fixed pattern P, "
        "made of sine waves, which is added.",
        "new x = x + P[position]",
        _positions,
    ),
    "attention": Part(
        "Attention",
        "Each token's query Q (what it seeks) is compared with the keys K (what each token has). The best matches "
        "get the largest shares in a mix of the values V (what they hand over). One such search is a head.",
        "head = softmax(Q K^{T} / √d) V",
        _attention,
    ),
    "heads": Part(
        "Heads",
        "A head is one search among the tokens. Several run at once, each with its own weights, so each can look "
        "for something else. Then they are joined.",
        "a = W_{o} [head 1, head 2] + b",
        _heads,
    ),
    "residual": Part(
        "Residual sum",
        "A part does not replace the vector: its result is added to it. The old x takes the short cut over the top, "
        "so it is still there for later parts.",
        "new x = x + a",
        _residual,
    ),
    "norm": Part(
        "Norm",
        "Sums can grow and grow. Before each part, a layer norm brings the numbers back to a standard size. "
        "Then weights g and b adjust each one.",
        "norm(x) = (x − mean) / spread × g + b",
        _norm,
    ),
    "feed-forward": Part(
        "Feed-forward",
        "A small network works on what the token has gathered. It widens the vector, sets the negative numbers "
        "to zero, and narrows it again.",
        "f = W_{2} max(0, W_{1} x + b_{1}) + b_{2}",
        _feed_forward,
    ),
    "output": Part(
        "Output",
        "The last vector gives a score to each possible answer. Softmax turns the scores into shares that add up "
        "to 100%. The largest is the answer.",
        "y = softmax(W x + b)",
        _output,
    ),
}
