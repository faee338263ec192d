"""A grid's results for a notebook: the race's panels as ordinary Altair charts, and its film."""

import textwrap
from dataclasses import replace
from html import escape
from typing import Any

import altair as alt

from seqlab.experiments.results import Results
from seqlab.figures import distance as sweep
from seqlab.figures import film_page
from seqlab.figures.charts.export import records
from seqlab.figures.figure import Figure
from seqlab.figures.race.distance import Curve, trained_at_each
from seqlab.figures.race.film import film_of
from seqlab.figures.race.panels import PANELS, Moment, attending
from seqlab.settings import InputError, look_up
from seqlab.tasks import TASKS
from seqlab.training.examples import held_out

WIDTH, HEIGHT, LETTERS_IN_A_LINE = 380, 240, 70
PUBLIC_NAMES = {"gradients" if name == "gradient" else name: name for name in PANELS}


def plot(results: Results, panel: str | None) -> Any:
    """All the panels that the models have, or the one that is named."""
    names = list(PANELS) if panel is None else [look_up("panel", panel, PUBLIC_NAMES)]
    groups = results.by_question()
    charts = [
        _chart(_figure(group, name), _about(group, name, masked and len(groups) > 1))
        for masked, group in groups.items()
        for name in names
        if name != "attention" or attending(_longest(group))
    ]
    if not charts:
        raise InputError("None of these models has attention weights. Add one that has, such as 'transformer'.")
    if len(charts) == 1:
        return charts[0]
    return alt.concat(*charts, columns=2, spacing=35).resolve_scale(color="independent", strokeDash="independent")


def film_html(results: Results) -> str:
    """A whole page, with the race at the greatest length."""
    groups, players = results.by_question(), []
    for masked, group in groups.items():
        is_curve = len(group.grid.lengths) > 1 and group.retests is None
        about = _about(group, "speed", masked and len(groups) > 1)
        players.append(
            f"<p>{escape(about)}</p>{film_page.player(film_of(_longest(group), group if is_curve else None))}"
        )
    return film_page.page(TASKS[results.config.task].title_on(results.config.data), "\n".join(players))


def _figure(results: Results, name: str) -> Figure:
    if name == "distance" and results.retests is not None:
        return sweep.by_length(results, single_seeds=False)
    if name == "distance" and len(results.grid.lengths) > 1:
        return trained_at_each(Curve(results))
    race = _longest(results)
    return PANELS[name](Moment(race, held_out(race.config)[:1]))


def _longest(results: Results) -> Results:
    """As a race at the greatest length that its first seed has."""
    length = max(cell.length for cell in results.cells if cell.seed == results.grid.seeds[0])
    grid = replace(results.grid, setup=results.grid.race_at(length, results.grid.seeds[0]), lengths=(length,))
    return Results(grid, {cell: run for cell, run in results.cells.items() if cell.length == length})


def _about(results: Results, panel: str, masked: bool) -> str:
    seeds, title = results.grid.seeds, TASKS[results.config.task].title_on(results.config.data)
    task = title + (", masked characters" if masked else "")
    length = (
        "" if panel == "distance" and len(results.grid.lengths) > 1 else f", length {_longest(results).config.length}"
    )
    if panel == "distance" and not length:
        return f"{task}."  # its sentence names the seeds
    several = len(seeds) > 1 and panel in ("speed", "distance")
    return f"{task}{length}, {f'median of {len(seeds)} seeds' if several else f'seed {seeds[0]}'}."


def _chart(figure: Figure, about: str) -> Any:
    """Rows as plain values escape Altair's limit on the size of a DataFrame."""
    if isinstance(figure.chart, str):
        raise InputError(f"{figure.sentence} Plot another panel, or compare at a shorter length.")
    words = [*textwrap.wrap(figure.sentence, LETTERS_IN_A_LINE), about]
    title = alt.Title(figure.question, subtitle=words, anchor="start", fontSize=16, subtitleFontSize=12)
    chart = figure.chart.portable().properties(title=title, width=WIDTH, height=HEIGHT)
    chart.padding, chart.data = alt.Undefined, alt.InlineData(values=records(figure.rows))
    return chart
