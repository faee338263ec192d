"""A dot product can be checked from the numbers on the page, and a window says what it is a part of."""

import re

import numpy as np
import pytest

from seqlab.config import RunConfig, build_model
from seqlab.figures.attention import heads
from seqlab.figures.attention.dot_product import dot_product
from seqlab.figures.attention.reading import read
from seqlab.probes.attention import follow_query
from seqlab.training.examples import held_out
from seqlab.wording import decimals


def last_head(config):
    reading = read(config, build_model(config), held_out(config)[:1])
    return reading, list(reading.heads.values())[-1]


@pytest.mark.parametrize(
    ("model", "positions"), [("transformer", "rotary"), ("reformer", "none"), ("encoder-decoder", "sinusoidal")]
)
def test_the_printed_units_add_up_to_the_tables_dot_product(model, positions):
    reading, head = last_head(RunConfig("reverse", model, 4, width=32, options={"positions": positions}))
    panel = dot_product(reading, head, query=7, key=2)
    columns = [re.findall("<span>(.*?)</span>", unit) for unit in re.findall('class="unit">(.*?)</div>', panel.chart)]
    units, q, k, products = np.array([[float(cell.replace("−", "-")) for cell in unit] for unit in columns]).T
    dot = follow_query(head.layer, head.index, 7).set_index("key")["dot"][2]
    assert units.tolist() == list(range(16))
    assert q * k == pytest.approx(products, abs=0.04)
    assert products.sum() == pytest.approx(dot, abs=16 * 0.005)
    assert f"q · k is {decimals(dot, 2)}:" in panel.sentence


def test_a_decoders_window_names_the_positions_that_it_lies_in():
    reading, head = last_head(RunConfig("reverse", "encoder-decoder", 40, width=8))
    assert "The queries run from #41 to #80, and #55 to #80 are shown." in heads.links(reading, head, 80).sentence
