"""Mamba's layer against the one in `transformers`, and its two forms against each other."""

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from seqlab.config import build_model
from seqlab.models import Shape
from seqlab.models.attention import Attention
from seqlab.models.mamba import CHUNK, KERNEL, Mamba

WIDTH, STATE = 12, 5


def layer(heads):
    shape = Shape(inputs=5, outputs=5, horizon=9, width=WIDTH, layers=1, inner=1)
    ours, generator = Mamba(shape, heads, STATE, "paper"), torch.Generator().manual_seed(0)
    for parameter in ours.parameters():
        nn.init.normal_(parameter, std=0.5, generator=generator)
    ours.log_rate.data -= 3  # so that the state outlasts a chunk
    return ours


def vectors(length):
    return torch.randn(2, length, WIDTH, generator=torch.Generator().manual_seed(1), requires_grad=True)


@pytest.mark.parametrize(("heads", "length"), [(1, 2), (3, 2 * CHUNK + 7)])
def test_it_equals_the_layer_in_transformers(heads, length):
    modeling = pytest.importorskip("transformers.models.mamba2.modeling_mamba2")
    sizes = {"hidden_size": WIDTH, "num_heads": heads, "head_dim": WIDTH // heads, "state_size": STATE}
    config = modeling.Mamba2Config(**sizes, expand=1, n_groups=1, conv_kernel=KERNEL, use_bias=True, chunk_size=16)
    ours, theirs = layer(heads), modeling.Mamba2Mixer(config, layer_idx=0).eval()
    renamed = {"project": "in_proj", "convolution": "conv1d", "output": "out_proj", "log_rate": "A_log", "skip": "D"}
    names = [".".join(renamed.get(part, part) for part in name.split(".")) for name, _ in ours.named_parameters()]
    theirs.load_state_dict(dict(zip(names, ours.parameters(), strict=True)))

    x = vectors(length)
    expected = theirs(x)
    gradients = torch.autograd.grad(expected.square().mean(), [x, *map(theirs.get_parameter, names)])
    for found in (ours(x), ours.trace(x, "Layer")[0]):
        assert_close(found, expected, atol=1e-4, rtol=1e-4)
        assert_close(
            torch.autograd.grad(found.square().mean(), [x, *ours.parameters()]), gradients, atol=1e-4, rtol=1e-3
        )


def test_the_matrix_gives_what_the_recurrence_gives_and_is_no_softmax():
    _, cell, attention = layer(heads=2).double().trace(vectors(9).double(), "Layer")
    assert_close(*cell.forms)
    assert cell.steps[0]["hidden"].shape == (2, 2, WIDTH // 2, STATE)
    assert (attention.weights < 0).any() and not attention.weights.triu(1).any() and not attention.gives_shares


def test_the_hybrid_takes_its_mixers_in_turn(tiny):
    assert [type(mixer) for mixer in build_model(tiny("hybrid", layers=3)).mixers] == [Mamba, Attention, Mamba]
