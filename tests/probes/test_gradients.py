import copy

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from seqlab.config import build_model, sample
from seqlab.models import MODELS, mingru
from seqlab.models.transformer import Stack
from seqlab.probes import gradient_by_distance
from seqlab.probes.gradients import farthest_answer, position_gradients
from seqlab.probes.layer_gradients import gradient_by_layer, layer_of
from seqlab.training.state import flat_weights

STEP = 1e-6


def slopes(loss_after, shape):
    """Central differences of each example's loss, for each entry of a nudge: (*shape, examples)."""
    nudges = STEP * torch.eye(int(np.prod(shape)), dtype=torch.float64).unflatten(1, shape)
    return torch.stack([(loss_after(nudge) - loss_after(-nudge)) / (2 * STEP) for nudge in nudges]).unflatten(0, shape)


def last_loss(logits, batch):
    return F.cross_entropy(logits[:, -1], torch.from_numpy(batch.targets[:, -1]), reduction="none")


def test_input_gradients_equal_finite_differences(tiny, model_name):
    config = tiny(model_name, length=2, layers=2)
    model, batch = build_model(config), sample(config, size=3)
    precise, inputs = copy.deepcopy(model).double().requires_grad_(False), torch.from_numpy(batch.inputs)

    own_answers = precise(inputs, batch.first_answer).argmax(dim=-1)  # what a model that generates is fed

    def loss_after(nudge):
        with precise.embed.register_forward_hook(lambda layer, given, embeddings: embeddings + nudge):
            return last_loss(precise.training_logits(inputs, batch.first_answer, own_answers), batch)

    expected = slopes(loss_after, precise.embed(inputs).shape[1:]).norm(dim=1).mean(dim=1)
    table = gradient_by_distance(model, batch)
    assert table["distance"].tolist() == [4, 3, 2, 1, 0]
    np.testing.assert_allclose(table["input"], expected, rtol=1e-5)


@pytest.mark.parametrize("name", ["rnn", "gru", "lstm"])
def test_state_gradients_equal_finite_differences(tiny, name):
    """Stop torch's own layer at a position, nudge its state, and let it run on."""
    config = tiny(name, "recall", layers=1)
    model, batch = build_model(config), sample(config, size=3)
    precise = copy.deepcopy(model).double().requires_grad_(False)
    x, found = precise.embed(torch.from_numpy(batch.inputs)), gradient_by_distance(model, batch)["state"]
    for position in range(config.length):
        _, state = precise.core(x[:, : position + 1])

        def loss_after(nudge, state=state, rest=x[:, position + 1 :]):
            if name != "lstm":
                return last_loss(precise.readout(precise.core(rest, state + nudge[0])[0]), batch)
            hidden, cell = state
            output_gate = hidden / cell.tanh()  # a nudge to c also moves h = o tanh(c)
            nudged = (output_gate * (cell + nudge[1]).tanh() + nudge[0], cell + nudge[1])
            return last_loss(precise.readout(precise.core(rest, nudged)[0]), batch)

        expected = slopes(loss_after, (2, config.width)).norm(dim=(0, 1)).mean()
        assert found[position] == pytest.approx(expected.item(), rel=1e-5)


@pytest.mark.parametrize("name", [name for name, entry in MODELS.items() if entry.family == "attention"])
def test_gradients_at_the_last_block_equal_finite_differences(tiny, name):
    config = tiny(name, length=2, layers=2)
    model, batch = build_model(config), sample(config, size=3)
    precise, inputs = copy.deepcopy(model).double().requires_grad_(False), torch.from_numpy(batch.inputs)
    own_answers = precise(inputs, batch.first_answer).argmax(dim=-1)
    stacks = [module for module in precise.modules() if isinstance(module, Stack)]
    expected = []
    for stack, length in zip(stacks, [3, 2] if stacks[1:] else [5], strict=True):

        def loss_after(nudge, block=stack.blocks[-1]):
            with block.register_forward_pre_hook(lambda block, given: (given[0] + nudge, *given[1:])):
                return last_loss(precise.training_logits(inputs, batch.first_answer, own_answers), batch)

        expected += slopes(loss_after, (length, config.width)).norm(dim=1).mean(dim=1).tolist()
    np.testing.assert_allclose(gradient_by_distance(model, batch)["state"], expected, rtol=1e-5)


def test_mingru_state_gradients_equal_finite_differences(tiny, monkeypatch):
    """In h = a h + b, a nudge to b is a nudge to that step's state."""
    config = tiny("mingru", length=2, layers=1)
    model, batch = build_model(config), sample(config, size=3)
    precise, scan = copy.deepcopy(model).double().requires_grad_(False), mingru.scan

    def loss_after(nudge):
        monkeypatch.setattr(mingru, "scan", lambda a, b: scan(a, b + nudge if b.shape[1] == len(nudge) else b))
        return last_loss(precise(torch.from_numpy(batch.inputs)), batch)

    found = gradient_by_distance(model, batch)["state"]
    np.testing.assert_allclose(found, slopes(loss_after, (5, config.width)).norm(dim=1).mean(dim=1), rtol=1e-5)


def test_seq2seq_state_gradients_equal_finite_differences(tiny):
    config = tiny("seq2seq", length=2, layers=1)
    model, batch = build_model(config), sample(config, size=3)
    precise, inputs = copy.deepcopy(model).double().requires_grad_(False), torch.from_numpy(batch.inputs)
    x = precise.trace(inputs).embeddings

    def loss_after(nudge):
        state, states = None, []
        for position, core in enumerate(3 * [precise.encoder] + 2 * [precise.decoder]):
            state = core(x[:, position, None], state)[1] + nudge[position]
            states.append(state[0])
        source, written = torch.stack(states, dim=1).split([3, 2], dim=1)
        return last_loss(precise.readout(written + precise.attention(written, source=source)), batch)

    expected = slopes(loss_after, (5, config.width)).norm(dim=1).mean(dim=1)
    np.testing.assert_allclose(gradient_by_distance(model, batch)["state"], expected, rtol=1e-5)


@pytest.mark.parametrize(("task", "answer"), [("adding", 3), ("lookahead", 1)])
def test_real_values_and_later_inputs_equal_finite_differences(tiny, task, answer):
    config = tiny("lstm", task, options={"bidirectional": True})
    model, batch = build_model(config), sample(config, size=2)
    precise, inputs = copy.deepcopy(model).double().requires_grad_(False), torch.from_numpy(batch.inputs)
    inputs, targets = inputs.double() if task == "adding" else inputs, torch.from_numpy(batch.targets[:, answer])

    def loss_after(nudge):
        with precise.embed.register_forward_hook(lambda layer, given, embeddings: embeddings + nudge):
            logits = precise(inputs)[:, answer]
        return (logits[:, 0] - targets) ** 2 if task == "adding" else F.cross_entropy(logits, targets, reduction="none")

    expected = slopes(loss_after, precise.embed(inputs).shape[1:]).norm(dim=1).T
    assert (expected > 0).all()
    np.testing.assert_allclose(position_gradients(model, batch, answer)[0], expected, rtol=1e-5)


def test_layer_norms_equal_finite_differences(tiny, model_name):
    """A norm is the slope along the gradient's own direction."""
    config = tiny(model_name, length=2, layers=2)
    model, batch = build_model(config), sample(config, size=3)
    precise, inputs = copy.deepcopy(model).double(), torch.from_numpy(batch.inputs)
    answers = torch.from_numpy(batch.targets[:, batch.first_answer :])

    def loss():
        return F.cross_entropy(precise.training_logits(inputs, batch.first_answer, answers).mT, answers)

    loss().backward()
    table = gradient_by_layer(model, batch)
    assert table["parameters"].sum() == len(flat_weights(model))
    layers = dict.fromkeys(layer_of(name) for name, _ in precise.named_parameters())  # the table names each mixer
    for layer, found in zip(layers, table["norm"], strict=True):
        own = [weights for name, weights in precise.named_parameters() if layer_of(name) == layer]
        length, losses = torch.cat([weights.grad.flatten() for weights in own]).norm(), []
        for move in (STEP, -2 * STEP, STEP):
            for weights in own:
                weights.data += move * weights.grad / length
            losses.append(loss().item())
        assert found == pytest.approx((losses[0] - losses[1]) / (2 * STEP), rel=1e-4)


@pytest.mark.parametrize(
    ("parameter", "layer"),
    [
        ("core.bias_hh_l1_reverse", "Layer 2 backwards, from state"),
        ("encoder.weight_ih_l0", "Encoder 1, from input"),
        ("decoder.blocks.0.around_cross.before.weight", "Decoder 1, cross-attention"),
        ("blocks.1.gate_and_candidate.bias", "Layer 2, recurrence"),
        ("stack.norm.weight", "Final norm"),
    ],
)
def test_layers_are_named_in_words(parameter, layer):
    assert layer_of(parameter) == layer


def test_gradients_reach_every_position_at_long_range_unless_attention_is_sparse(tiny, model_name):
    config = tiny(model_name, "recall", length=256)
    table = gradient_by_distance(build_model(config), sample(config, size=2))
    norms = table[["input", "state"]].to_numpy()
    assert np.isfinite(norms).all() and (norms[-1] > 0).all()
    sparse = model_name in ("longformer", "reformer")  # their attention leaves most positions unread
    assert (norms > 0).all() != sparse


def test_gradients_too_small_to_square_are_still_measured(tiny):
    config = tiny("rnn", "recall", length=150, options={"spectral_radius": 0.05})
    norms = gradient_by_distance(build_model(config), sample(config, size=2))["input"]
    assert 0 < norms[0] < 1e-170


def test_the_probed_answer_needs_the_farthest_input(tiny, task_name):
    batch = sample(tiny(task=task_name), size=1)
    assert batch.distance[0, farthest_answer(batch)] == batch.distance.max()


def test_probing_leaves_the_model_alone(tiny, model_name):
    model = build_model(tiny(model_name))
    before = flat_weights(model).tobytes()
    gradient_by_distance(model, sample(tiny(model_name)))
    assert flat_weights(model).tobytes() == before
    assert all(parameter.grad is None for parameter in model.parameters())
