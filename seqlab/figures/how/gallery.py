"""Every diagram at once, for pictures outside the app.

for name, diagram in gallery(train_models(Lab())).items():
    Path(f"{name}.svg").write_text(diagram.standalone(), encoding="utf-8")
"""

from collections.abc import Mapping

from seqlab.experiments import how
from seqlab.figures.figure import Figure
from seqlab.figures.how.both_ways import both_ways
from seqlab.figures.how.by_hand import MIX, by_hand
from seqlab.figures.how.diagram import example_of
from seqlab.figures.how.gates import choosiest_unit, gates
from seqlab.figures.how.loop import loop
from seqlab.figures.how.parts import PARTS, transformer
from seqlab.figures.how.two_ways import two_ways
from seqlab.runs.setups import Setup


def gallery(models: Mapping[Setup, how.Runs]) -> dict[str, Figure]:
    """Each in its fullest frame, under its name in a link: 'read', 'gates-lstm', 'transformer-decoder-norm'."""
    rnn, attending = (example_of(run, how.FIRST_SENTENCE) for run in models[how.READ])
    plain, *gated = map(example_of, models[how.RECURRENT])
    one_way, two_way = map(example_of, models[how.BOTH_WAYS])
    diagrams = {
        "read": two_ways(rnn, attending, len(rnn.tokens)),
        "read-path": two_ways(rnn, attending, len(rnn.tokens), rnn.asked[-1]),
        "rnn": loop(plain, len(plain.tokens) - 1),
        "both-ways": both_ways(one_way, two_way, two_way.asked[len(two_way.asked) // 2]),
        "by-hand": by_hand(example_of(models[how.BY_HAND][0]), MIX),
    }
    for cell, example in zip(how.CELLS, gated, strict=True):
        diagrams[f"gates-{cell}"] = gates(example, example.needed_by(example.asked[-1]), choosiest_unit(example))
    for form, example in zip(how.FORMS, map(example_of, models[how.TRANSFORMERS]), strict=True):
        diagrams |= {f"transformer-{form}-{part}": transformer(example, part, example.asked[-1]) for part in PARTS}
    return diagrams
