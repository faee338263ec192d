"""Our blocks against torch's own layers, holding the same weights."""

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from seqlab.models import Shape
from seqlab.models.transformer import Block, Design, Recorder

WIDTH, INNER, LENGTH = 12, 20, 7
FUTURE = torch.ones(LENGTH, LENGTH, dtype=torch.bool).triu(1)


def block(causal=True, cross=False, **switches):
    design, generator = Design(**switches), torch.Generator().manual_seed(0)
    shape = Shape(inputs=5, outputs=5, horizon=LENGTH, width=WIDTH, layers=1, inner=INNER)
    ours = Block(shape, design, design.attention(WIDTH, causal), cross).double()
    for parameter in ours.parameters():
        nn.init.normal_(parameter, std=0.5, generator=generator)  # or two norms could be swapped unnoticed
    return ours


def torchs_twin(ours, layer_norm="pre"):
    layer_class = nn.TransformerDecoderLayer if ours.cross else nn.TransformerEncoderLayer
    theirs = layer_class(WIDTH, ours.attention.heads, INNER, 0, batch_first=True, norm_first=layer_norm == "pre")
    same = {"linear1": ours.feed_forward[0], "linear2": ours.feed_forward[2]}
    norms = [ours.around_attention, ours.around_cross if ours.cross else None, ours.around_feed_forward]
    for number, around in enumerate(filter(None, norms)):
        same[f"norm{number + 1}"] = around.before if layer_norm == "pre" else around.after
    attentions = {"self_attn": ours.attention} | ({"multihead_attn": ours.cross} if ours.cross else {})
    same |= {f"{name}.out_proj": attention.output for name, attention in attentions.items()}
    weights = {}
    for kind in ("weight", "bias"):
        weights |= {f"{name}.{kind}": getattr(layer, kind) for name, layer in same.items()}
        for name, attention in attentions.items():
            projections = (attention.query, attention.key, attention.value)
            weights[f"{name}.in_proj_{kind}"] = torch.cat([getattr(layer, kind) for layer in projections])
    theirs.double().load_state_dict(weights)
    return theirs


def vectors(length=LENGTH):
    generator = torch.Generator().manual_seed(length)
    return torch.randn(3, length, WIDTH, dtype=torch.float64, generator=generator, requires_grad=True)


def assert_same_with_gradients(outputs, expected, inputs):
    gradients = torch.autograd.grad(expected.square().sum(), inputs)
    for found in outputs:
        assert_close(found, expected)
        assert_close(torch.autograd.grad(found.square().sum(), inputs), gradients)


@pytest.mark.parametrize("heads", [1, 4])
@pytest.mark.parametrize("causal", [True, False])
@pytest.mark.parametrize("layer_norm", ["pre", "post"])
def test_block_equals_torchs_encoder_layer(heads, causal, layer_norm):
    ours, x = block(causal, heads=heads, layer_norm=layer_norm), vectors()
    expected = torchs_twin(ours, layer_norm)(x, src_mask=FUTURE if causal else None)
    assert_same_with_gradients([ours(x), ours(x, mix=Recorder())], expected, x)


@pytest.mark.parametrize("heads", [1, 4])
@pytest.mark.parametrize("layer_norm", ["pre", "post"])
def test_block_with_cross_attention_equals_torchs_decoder_layer(heads, layer_norm):
    ours, x, source = block(cross=True, heads=heads, layer_norm=layer_norm), vectors(), vectors(5)
    expected = torchs_twin(ours, layer_norm)(x, source, tgt_mask=FUTURE)
    assert_same_with_gradients([ours(x, source=source), ours(x, source=source, mix=Recorder())], expected, (x, source))


def test_attention_weights_equal_torchs():
    ours, x = block(), vectors()
    output, weights = torchs_twin(ours).self_attn(x, x, x, attn_mask=FUTURE, average_attn_weights=False)
    found, trace = ours.attention.trace(x, "Layer")
    assert_close(found, output)
    assert_close(trace.weights, weights)


@pytest.mark.parametrize("switches", [{}, {"scaling": False}, {"positions": "rotary"}, {"positions": "alibi"}], ids=str)
def test_the_traced_parts_explain_the_traced_weights(switches):
    _, trace = block(**switches).attention.trace(vectors(), "Layer")
    assert trace.scale == pytest.approx(1 if "scaling" in switches else 1 / (WIDTH / 2) ** 0.5)
    scores = torch.einsum("bhqd,bhkd->bhqk", trace.queries, trace.keys) * trace.scale
    odds = (scores if trace.bias is None else scores + trace.bias).exp() * trace.allowed
    assert_close(trace.weights, odds / odds.sum(dim=-1, keepdim=True))


def test_each_switch_takes_its_part_out_of_the_block():
    x = vectors()
    ours = block(layer_norm="off", feed_forward=False, residuals=False)
    assert_close(ours(x), ours.attention(x))
    ours = block(layer_norm="off", feed_forward=False)
    assert_close(ours(x), x + ours.attention(x))
    ours = block(layer_norm="off", residuals=False)
    assert_close(ours(x), ours.feed_forward(ours.attention(x)))
