"""A throwaway mixer, added as a new one would be: a module, an entry and a registry line."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.testing import assert_close

from seqlab import train
from seqlab.config import RunConfig, build_model, sample
from seqlab.models import MODELS
from seqlab.models.mixers import mixer_model
from seqlab.probes.attention import attention_layers
from seqlab.probes.cost import has_arithmetic
from seqlab.probes.gradients import gradient_by_distance
from seqlab.runs.files.reading import read_file
from seqlab.runs.files.writing import save_run
from seqlab.runs.run import Run
from seqlab.settings import Setting
from seqlab.training.in_process import train_to_end
from seqlab.training.pairings import attends


class Masked(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.parts = nn.Linear(width, 3 * width)

    def forward(self, x):
        queries, keys, values = self.parts(x).chunk(3, dim=-1)
        later = torch.ones(x.shape[1], x.shape[1], dtype=torch.bool).triu(1)
        weights = (queries @ keys.mT / x.shape[-1] ** 0.5).masked_fill(later, -torch.inf).softmax(dim=-1)
        return {"output": weights @ values, "weights": weights[:, None]}


class Summed(nn.Module):
    def __init__(self, width, gain):
        super().__init__()
        self.value, self.gain = nn.Linear(width, width), gain

    def forward(self, x):
        return self.gain * self.value(x).cumsum(dim=1)


GAIN = Setting("gain", 0.5, "Gain", "Scales the sum.", low=0, high=1)
MIXERS = {
    "masked": mixer_model("Masked", "One head, written out.", Masked, gives_weights=True),
    "summed": mixer_model("Summed", "Adds up the earlier positions.", Summed, settings=(GAIN,)),
}


@pytest.fixture(params=MIXERS)
def mixer(request, monkeypatch):
    monkeypatch.setitem(MODELS, request.param, MIXERS[request.param])
    return request.param


def test_it_is_sized_to_the_budget_and_learns(mixer):
    summary = train(RunConfig("recall", mixer, 4, steps=80, device="cpu")).summary
    assert summary["parameters"] == pytest.approx(18_000, rel=0.1)
    assert summary["accuracy"] > 0.9


@pytest.mark.parametrize("options", [{}, {"layer_norm": "post", "positions": "learned"}], ids=str)
def test_trace_equals_forward(tiny, mixer, options):
    config = tiny(mixer, options=options)
    model, inputs = build_model(config).double(), torch.from_numpy(sample(config).inputs)
    fast, textbook = model(inputs, 3), model.trace(inputs).logits[:, 3:]
    assert_close(fast, textbook)
    assert_close(*(torch.autograd.grad(logits.square().sum(), list(model.parameters())) for logits in (fast, textbook)))


def test_the_probes_see_its_gradients_and_any_weights(tiny, mixer):
    config = tiny(mixer)
    model, batch = build_model(config), sample(config)
    assert (gradient_by_distance(model, batch)["input"] > 0).all()
    layers = attention_layers(model, batch)
    assert attends(config) == bool(layers) == (mixer == "masked")
    assert not has_arithmetic(config)
    for layer in layers:
        assert not layer.has_vectors and "only its weights" in layer.module.describe_mask()
        np.testing.assert_allclose(layer.weights[0, 0].sum(dim=-1), 1, rtol=1e-5)


def test_it_comes_back_from_a_run_file(tiny, mixer, tmp_path):
    config = tiny(mixer)
    state, log = train_to_end(config, lambda state, log: None)
    save_run(tmp_path / "run.seqlab", Run(config, state, log))
    [saved] = read_file(tmp_path / "run.seqlab").runs.values()
    assert saved.config.model == mixer
    assert np.array_equal(saved.state.weights, state.weights)
