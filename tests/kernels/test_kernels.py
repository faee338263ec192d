"""The compiled kernels against torch's own layers in float64."""

import copy
from functools import partial

import pytest
import torch
from torch import nn
from torch.nn import functional as F

from seqlab import kernels
from seqlab.config import build_model, refusal, sample
from seqlab.models.longformer import WindowAttention
from seqlab.models.reformer import HashedAttention
from seqlab.models.transformer import Design
from seqlab.training.scoring import answer_logits, training_loss

TOLERANCE = 1e-4
CORES = {
    "tanh": (nn.RNN, {}),
    "relu": (nn.RNN, {"nonlinearity": "relu"}),
    "lstm": (nn.LSTM, {}),
    "gru": (nn.GRU, {}),
}


@pytest.fixture(autouse=True)
def _loaded_and_seeded():
    assert kernels.load() == ""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        yield


def assert_near(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        assert ours.shape == theirs.shape
        assert (ours - theirs).norm() <= TOLERANCE * theirs.norm() + 1e-30


def with_gradients(output, leaves):
    direction = torch.randn(output.shape, generator=torch.Generator().manual_seed(1)).to(output.dtype)
    return [output, *torch.autograd.grad(output, leaves, direction)]


def assert_equals_torch(core, x, start=0):
    from seqlab.kernels.recurrence import run_layers

    x, precise, precise_x = x.requires_grad_(), copy.deepcopy(core).double(), x.detach().double().requires_grad_()
    expected = with_gradients(precise(precise_x)[0][:, start:], [precise_x, *precise.parameters()])
    assert_near(with_gradients(run_layers(core, x, start=start)[-1], [x, *core.parameters()]), expected)
    with torch.no_grad():
        assert_near([run_layers(core, x, start=start)[-1]], expected[:1])


@pytest.mark.parametrize("cell", CORES)
def test_time_loops_over_odd_sizes(cell):
    layer, arguments = CORES[cell]
    for size, length, width, layers in [(1, 1, 2, 1), (3, 7, 15, 2), (8, 5, 16, 1), (9, 4, 17, 3), (33, 6, 67, 1)]:
        for two_way in (False, True):
            core = layer(5, width, layers, batch_first=True, bidirectional=two_way, **arguments)
            assert_equals_torch(core, torch.randn(size, length, 5), start=length // 2)


@pytest.mark.parametrize("cell", CORES)
def test_time_loops_over_a_long_sequence(cell):
    layer, arguments = CORES[cell]
    assert_equals_torch(layer(3, 20, batch_first=True, **arguments), torch.randn(2, 1024, 3))


@pytest.mark.parametrize("scale", [1e-4, 30, 500])
@pytest.mark.parametrize("cell", CORES)
def test_time_loops_with_tiny_inputs_and_saturated_gates(cell, scale):
    layer, arguments = CORES[cell]
    core = layer(3, 40, batch_first=True, **arguments)
    for bias in (core.bias_ih_l0, core.bias_hh_l0):
        nn.init.zeros_(bias)
    assert_equals_torch(core, scale * torch.randn(8, 40, 3))


@pytest.mark.parametrize("cell", CORES)
def test_a_nan_comes_out_as_a_nan(cell):
    from seqlab.kernels.recurrence import run_layers

    layer, arguments = CORES[cell]
    x = torch.randn(2, 5, 3)
    x[0, 2, 1] = torch.nan
    (output,) = run_layers(layer(3, 6, batch_first=True, **arguments), x)
    assert output[0, 2:].isnan().all()
    assert output[0, :2].isfinite().all() and output[1].isfinite().all()


@pytest.mark.parametrize("token", [-1, 4])
def test_a_token_outside_the_table_is_refused(token):
    from seqlab.kernels.recurrence import run_layers

    with pytest.raises(IndexError, match="from 0 to 3"):
        run_layers(nn.GRU(3, 6, batch_first=True), torch.randn(4, 3), torch.tensor([[0, token]]))


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize(
    ("asking", "asked", "d", "scale"),
    [
        (1, 1, 1, 1),
        (1, 70, 16, 0.25),
        (5, 9, 3, 1),
        (16, 16, 17, 0.2),
        (33, 33, 8, 8),
        (49, 130, 40, 0.1),
        (600, 600, 4, 1),
    ],
)
def test_fused_attention(asking, asked, d, scale, causal):
    from seqlab.kernels.attention import attend
    from seqlab.kernels.chain import chain
    from seqlab.kernels.patterns import dense

    given = [torch.randn(2, count, 3, d).transpose(1, 2).requires_grad_() for count in (asking, asked, asked)]
    precise = [tensor.detach().double().requires_grad_() for tensor in given]
    mask = torch.ones(asking, asked, dtype=torch.bool).tril(asked - asking) if causal else None
    expected = with_gradients(F.scaled_dot_product_attention(*precise, mask, scale=scale), precise)
    operation = partial(attend, dense(causal, asking, asked), torch.zeros(3).numpy(), scale)
    found = with_gradients(chain(given[0], (operation, given[1:])), given)
    assert_near(*([torch.cat([tensor.flatten() for tensor in side])] for side in (found, expected)))


def assert_equals_its_equations(mixer, x, start):
    """`trace` is the textbook way: the full matrix with its mask, or one step after another."""
    precise, precise_x = copy.deepcopy(mixer).double(), x.double().requires_grad_()
    assert kernels.speed_up(mixer) in ("Numba attention", "Numba scan")
    expected = with_gradients(precise.trace(precise_x, "")[0][:, start:], [precise_x, *precise.parameters()])
    found = with_gradients(mixer(x.requires_grad_(), start), [x, *mixer.parameters()])
    whole = torch.cat([gradient.flatten() for gradient in expected[1:]]).norm()
    for ours, theirs in zip(found, expected, strict=True):  # some gradients are zero but for rounding
        assert (ours - theirs).norm() <= TOLERANCE * theirs.norm() + 1e-6 * whole
    with torch.no_grad():
        x[0, -1, 0] = torch.nan
        output = mixer(x, start)
    assert output[0, -1].isnan().any() and output[1:].isfinite().all()


ATTENTIONS = {
    "causal": lambda width, design: design.attention(width, causal=True),
    "both ways": lambda width, design: design.attention(width, causal=False),
    "narrow window": partial(WindowAttention, window=1, global_tokens=0),
    "window": partial(WindowAttention, window=8, global_tokens=1),
    "wide window": partial(WindowAttention, window=70, global_tokens=20),
    "one bucket": partial(HashedAttention, buckets=1, chunk=200, rounds=1),
    "hashed": partial(HashedAttention, buckets=2, chunk=16, rounds=2),
    "many buckets": partial(HashedAttention, buckets=13, chunk=2, rounds=3),
}


@pytest.mark.parametrize("positions", ["none", "rotary", "alibi"])
@pytest.mark.parametrize("kind", ATTENTIONS)
def test_attention_with_each_pattern_and_position_code(kind, positions):
    for length, start, heads, d in [(1, 0, 1, 2), (5, 2, 4, 1), (7, 6, 3, 3), (37, 0, 2, 17), (150, 11, 2, 8)]:
        mixer = ATTENTIONS[kind](heads * d, Design(heads=heads, positions=positions))
        assert_equals_its_equations(mixer, torch.randn(2, length, heads * d), start)


@pytest.mark.parametrize("model", ["mingru", "mamba"])
@pytest.mark.parametrize(
    ("length", "start", "heads", "d", "state_size"),
    [(1, 0, 1, 2, 1), (16, 15, 3, 1, 3), (33, 0, 2, 17, 16), (200, 9, 2, 8, 5)],
)
def test_the_scan(tiny, model, length, start, heads, d, state_size):
    options = {"heads": heads, "state_size": state_size} if model == "mamba" else {}
    mixer = build_model(tiny(model, width=heads * d, options=options)).mixers[0]
    with torch.no_grad():
        for parameter in mixer.parameters():  # so that no weight is one or zero
            parameter += 0.1 * torch.randn_like(parameter)
    assert_equals_its_equations(mixer, torch.randn(3, length, heads * d), start)


@pytest.mark.parametrize(
    ("rows", "inputs", "outputs"), [(1, 1, 1), (7, 3, 17), (32, 32, 64), (300, 37, 5), (9, 150, 33), (70, 300, 257)]
)
def test_linear(rows, inputs, outputs):
    from seqlab.kernels.chain import chain
    from seqlab.kernels.linear import linear

    given = [torch.randn(shape, requires_grad=True) for shape in ((rows, inputs), (outputs, inputs), (outputs,))]
    precise = [tensor.detach().double().requires_grad_() for tensor in given]
    found = with_gradients(chain(given[0], (linear, given[1:])), given)
    assert_near(found, with_gradients(F.linear(*precise), precise))


@pytest.mark.parametrize("centred", [False, True])
@pytest.mark.parametrize(("rows", "width", "mean"), [(1, 3, 0), (7, 8, 0), (70, 37, 100), (9, 64, 1)])
def test_norms(rows, width, mean, centred):
    from seqlab.kernels.chain import chain
    from seqlab.kernels.norms import normalise

    given = [mean + torch.randn(rows, width), torch.randn(width), torch.randn(width)][: 2 + centred]
    precise = [tensor.requires_grad_().detach().double().requires_grad_() for tensor in given]
    expected = (F.layer_norm if centred else F.rms_norm)(precise[0], (width,), *precise[1:], eps=1e-5)
    found = chain(given[0], (partial(normalise, 1e-5), given[1:]))
    assert_near(with_gradients(found, given), with_gradients(expected, precise))


@pytest.mark.parametrize(("rows", "inner"), [(1, 3), (7, 17), (70, 64), (3, 14_000)])
def test_a_feed_forward_block(rows, inner):
    from seqlab.kernels.chain import chain
    from seqlab.kernels.linear import feed_forward_links

    block = nn.Sequential(nn.Linear(5, inner), nn.ReLU(), nn.Linear(inner, 5))
    links, x = feed_forward_links(block), torch.randn(rows, 5, requires_grad=True)
    assert_near(*(with_gradients(output, [x, *block.parameters()]) for output in (chain(x, *links), block(x))))
    assert chain(torch.full((rows, 5), torch.nan), *links).isnan().all()


def test_a_second_backward_pass_is_refused():
    layer = nn.Linear(3, 4)
    kernels.speed_up(layer)
    loss = layer(torch.randn(2, 3)).sum()
    loss.backward(retain_graph=True)
    with pytest.raises(RuntimeError, match="only once"):
        loss.backward()
    with pytest.raises(RuntimeError, match="only once"):
        torch.autograd.grad(layer(torch.randn(2, 3)).sum(), layer.weight, create_graph=True)


SWITCHES = [
    {"positions": "learned", "layer_norm": "post"},
    {"positions": "rotary", "residuals": False},
    {"positions": "alibi", "feed_forward": False, "scaling": False},
    {"positions": "none", "layer_norm": "off"},
]
CHAINS = [
    *(
        (model, task, {})
        for model in ("rnn", "lstm", "gru", "transformer", "encoder", "mingru", "mamba")
        for task in ("reverse", "recall", "text")
    ),
    *((model, "reverse", {}) for model in ("longformer", "reformer", "hybrid", "encoder-decoder")),
    *((model, "reverse", options) for model in ("transformer", "encoder-decoder") for options in SWITCHES),
]


@pytest.mark.parametrize(("model", "task", "options"), CHAINS)
def test_a_usual_model_is_one_chain_that_needs_no_autograd(tiny, model, task, options):
    from seqlab.kernels.chain import gradients_of

    config = tiny(model, task, width=12, options=options, layers=2 if model == "encoder-decoder" else None)
    plain, batch = build_model(config), sample(config, size=5)
    fast = copy.deepcopy(plain)
    kernels.speed_up(fast)
    parameters = list(fast.parameters())
    expected, found, doubled = (training_loss(each, batch, torch.device("cpu")) for each in (plain, fast, fast))
    doubled = 2 * doubled
    assert gradients_of(doubled, parameters) is None and gradients_of(found, parameters[1:]) is None
    sides = (
        torch.autograd.grad(expected, list(plain.parameters())),
        [torch.from_numpy(gradient) for gradient in gradients_of(found, parameters)],
        [gradient / 2 for gradient in torch.autograd.grad(doubled, parameters)],
    )
    theirs, direct, through_autograd = (torch.cat([gradient.flatten() for gradient in side]) for side in sides)
    assert_near([found, direct, through_autograd], [expected, theirs, theirs])
    assert_near([answer_logits(fast, batch)], [answer_logits(plain, batch)])


@pytest.mark.parametrize("model", ["gru", "transformer"])
@pytest.mark.parametrize("part", ["inputs", "targets"])
@pytest.mark.parametrize("value", [-1, 1000])
def test_a_chain_refuses_ids_that_the_model_does_not_have(tiny, model, part, value):
    fast, batch = build_model(tiny(model)), sample(tiny(model))
    kernels.speed_up(fast)
    getattr(batch, part)[0, -1] = value
    with pytest.raises(IndexError):
        training_loss(fast, batch, torch.device("cpu"))


@pytest.mark.parametrize("task", ["reverse", "adding"])
def test_a_model_keeps_its_outputs_and_gradients(tiny, model_name, task):
    config = tiny(model_name, "recall" if refusal(task, model_name) else task, layers=2, width=12)
    plain, batch = build_model(config), sample(config, size=5)
    fast = copy.deepcopy(plain)
    assert kernels.speed_up(fast).startswith("Numba")

    def results(model):
        gradients = torch.autograd.grad(training_loss(model, batch, torch.device("cpu")), list(model.parameters()))
        return answer_logits(model, batch), torch.cat([gradient.flatten() for gradient in gradients])

    assert_near(results(fast), results(plain))
