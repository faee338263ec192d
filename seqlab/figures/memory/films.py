"""The Memory page's films. Each has a frame for each position, in the order in which the layer reads them."""

from collections.abc import Callable
from dataclasses import replace

from seqlab.figures.figure import Figure
from seqlab.figures.film import Film, Frame
from seqlab.figures.memory import maps
from seqlab.figures.memory.diagram import unrolled
from seqlab.figures.memory.equations import update
from seqlab.figures.memory.output import output
from seqlab.figures.memory.reading import Focus

SECONDS = 0.8  # for each position
ONLY_A_STATE = 'This cell returns only its state. To draw more, return a dict from step: {"my gate": g, "hidden": h}.'


def one_position(start: Focus, large: bool = False) -> Film:
    def frame(focus: Focus) -> Frame:
        answer = output(focus.reading, focus.position)
        return Frame({"memory-unrolled": unrolled(focus), "memory-update": update(focus), "memory-output": answer})

    return _film(start, frame, "memory-steps", large)


def states(start: Focus, large: bool = False) -> Film:
    def frame(focus: Focus) -> Frame:
        panels = _unit_maps(focus, focus.layer.states) | {"memory-outputs": maps.output_map(focus)}
        return Frame(panels, note=maps.coverage(focus))

    return _film(start, frame, "memory-maps", large)


def gates(start: Focus, large: bool = False) -> Film:
    names = maps.inner_values(start.layer)

    def frame(focus: Focus) -> Frame:
        if not names:
            return Frame({"memory-cell": Figure.written("What happens inside the cell?", "", ONLY_A_STATE)})
        note = f"{maps.coverage(focus)} {focus.reading.note}".strip()
        if focus.layer.formulas and "candidate" not in names:
            note = f"A plain RNN has no gates: this sum replaces its state at each position. {note}"
        return Frame(_unit_maps(focus, names), note=note)

    return _film(start, frame, "memory-maps", large)


def _unit_maps(focus: Focus, names: list[str]) -> dict[str, Figure]:
    return {f"memory-{name.replace(' ', '-')}": maps.unit_map(focus, name) for name in names}


def _film(start: Focus, frame: Callable[[Focus], Frame], layout: str, large: bool) -> Film:
    positions = start.layer.positions
    return Film(
        "Position",
        [str(position) for position in positions],
        lambda index: frame(replace(start, position=positions[index])),
        layout,
        positions.index(start.position),
        SECONDS,
        steps=True,
        large=large,
    )
