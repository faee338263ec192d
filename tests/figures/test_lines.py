"""What Vega draws from a Lines chart, read back from its scene graph."""

import math
from itertools import combinations

import pandas as pd
import pytest
import vl_convert

from seqlab.figures.charts import CLICK, Axis, Lines, Stroke, export, vega_lite
from seqlab.figures.charts.seeds import SeedRows

NAMES = ("RNN", "GRU", "Transformer", "Transformer, heads 4", "Transformer, heads 4, layers 3, positions rotary")
STROKES = tuple(Stroke(name, f"#00000{index}", (4, index % 2)) for index, name in enumerate(NAMES))
STEPS, ACCURACY = Axis("Steps", domain=(0, 100)), Axis("Accuracy", ".0%", domain=(0, 1))
HEIGHT = 200


def drawn(chart, rows, kind, width=240, large=False):
    spec = export.standalone(vega_lite(chart, large), pd.DataFrame(rows), HEIGHT) | {"width": width}
    marks = vl_convert.vegalite_to_scenegraph(spec)["scenegraph"]["items"][0]["items"]
    return [item for mark in marks if (mark["role"], mark["marktype"]) == ("mark", kind) for item in mark["items"]]


def box(text):
    """Left, right, top and bottom, for letters of an average width."""
    wide = 0.55 * text["fontSize"] * max(map(len, text["text"]))
    left = text["x"] if text["align"] == "left" else text["x"] - wide
    return left, left + wide, text["y"], text["y"] + text["fontSize"] * len(text["text"])


@pytest.mark.parametrize(("width", "large"), [(330, False), (400, True), (700, False)])
@pytest.mark.parametrize(("end", "score"), [(100, 1), (100, 0), (100, 0.5), (0, 0.125), (60, 0.125)])
def test_names_stay_whole_and_apart_when_all_lines_end_together(width, large, end, score):
    rows = [{"role": "line", "series": name, "x": x, "y": score} for name in NAMES for x in (0, end)]
    ends = [{"role": "dot", "series": "RNN", "x": 100, "y": 0}]
    rows.append({"role": "level", "series": "chance", "y": score})
    texts = [
        text for text in drawn(Lines(STEPS, ACCURACY, STROKES), rows, "text", width, large) if not text.get("stroke")
    ]
    colours = {" ".join(text["text"]): text["fill"] for text in texts}
    assert colours.pop("chance") and colours == {stroke.label: stroke.colour for stroke in STROKES}
    boxes = [box(text) for text in texts]
    plot_end = max(dot["x"] for dot in drawn(Lines(STEPS, ACCURACY, STROKES), ends, "symbol", width, large))
    assert all(left > plot_end and right <= width + 1 for left, right, _, _ in boxes)
    assert all(top >= -10 and bottom <= HEIGHT + 36 for _, _, top, bottom in boxes)
    for one, other in combinations(boxes, 2):
        assert one[1] <= other[0] or other[1] <= one[0] or one[3] <= other[2] or other[3] <= one[2]


def test_names_keep_the_order_of_their_lines_and_a_leader_joins_each_to_its_own():
    ends = {"RNN": (100, 0.5), "GRU": (100, 0.52), "Transformer": (20, 0.99)}
    rows = [{"role": "line", "series": name, "x": x, "y": y} for name, (x, y) in ends.items()]
    chart = Lines(STEPS, ACCURACY, STROKES[:3], layers=())
    names = {text["fill"]: text for text in drawn(chart, rows, "text")}
    assert [text["text"] for text in sorted(names.values(), key=lambda text: text["y"])] == [
        ["Transformer"],
        ["GRU"],
        ["RNN"],
    ]
    dots = {dot["stroke"]: dot for dot in drawn(chart, rows, "symbol")}
    leaders = drawn(chart, rows, "rule")
    assert [leader["opacity"] > 0 for leader in leaders] == [dots[leader["stroke"]]["x"] > 100 for leader in leaders]
    assert len(leaders) == 3
    for leader in leaders:
        dot, name = dots[leader["stroke"]], names[leader["stroke"]]
        assert (leader["x"] - 3, leader["y"]) == pytest.approx((dot["x"], dot["y"]))
        assert name["y"] < leader["y2"] < name["y"] + 1.1 * name["fontSize"]


def test_charts_that_differ_only_in_their_x_axis_share_one_description():
    short, long = (Lines(Axis("Steps", domain=(0, end)), ACCURACY, STROKES[:1], layers=()) for end in (10, 40))
    assert short.skeleton() == long.skeleton()
    row = [{"role": "dot", "series": "RNN", "x": 10, "y": 1}]
    assert [drawn(chart, row, "symbol")[0]["x"] for chart in (short, long)] == [240, 60]


def test_a_value_beyond_the_axis_lies_on_the_edge_and_is_marked():
    chart = Lines(STEPS, Axis("Gradient", log=True, domain=(0.01, 1)), STROKES[:1])
    rows = [{"role": "line", "series": "RNN", "x": x, "y": y} for x, y in enumerate([0, 1e-9, 0.1, 1, 50, math.inf])]
    dots = drawn(chart, rows, "symbol")
    assert [dot["y"] for dot in dots] == pytest.approx([HEIGHT, HEIGHT, HEIGHT / 2, 0, 0, 0])
    assert [dot["shape"] for dot in dots] == ["triangle-down"] * 2 + ["circle"] * 2 + ["triangle-up"] * 2
    assert [dot["opacity"] for dot in dots] == [1, 1, 0, 0, 1, 1]
    assert b"RNN,1,1e-09" in export.to_csv(vega_lite(chart), pd.DataFrame(rows))


def test_only_the_declared_layers_are_built():
    bare = vega_lite(Lines(STEPS, ACCURACY, STROKES[:1], layers=()))
    assert [layer["mark"]["type"] for layer in bare["layer"]] == ["line", "point"]
    assert CLICK not in str(bare)
    full = vega_lite(Lines(STEPS, ACCURACY, STROKES[:1], layers=("band", "shade"), clickable=True))
    assert [layer["mark"]["type"] for layer in full["layer"]] == ["rect", "area", "line", "text", "point"]
    assert CLICK in [parameter["name"] for parameter in full["params"]]


def test_a_band_leaves_the_title_to_the_measured_column():
    rows = pd.DataFrame({"x": [1], "y": [0.5], "low": [0.4], "high": [0.6]})
    table = export.to_csv(vega_lite(Lines(STEPS, ACCURACY, STROKES, layers=("band",))), rows)
    assert table.decode("utf-8-sig").startswith("Steps,Accuracy,low,high")


def test_a_seed_at_zero_lies_on_the_edge_of_a_logarithmic_row():
    chart = SeedRows(Axis("Gradient", log=True, domain=(0.01, 1)), ("RNN",), STROKES[:1])
    dots = drawn(chart, [{"role": "dot", "label": "RNN", "series": "RNN", "x": x} for x in (0, 1)], "symbol")
    assert [(dot["x"], dot["shape"]) for dot in dots] == [(0, "triangle-left"), (240, "circle")]
