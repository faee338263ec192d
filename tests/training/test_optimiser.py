import copy

import numpy as np
import pytest
import torch
from torch import nn
from torch.testing import assert_close

from seqlab import kernels
from seqlab.config import build_model
from seqlab.training import advance, initial_state
from seqlab.training.examples import training_batch
from seqlab.training.loop import learning_rate
from seqlab.training.optimiser import BETAS, EPSILON, WEIGHT_DECAY, CompiledAdamW, FlatAdamW
from seqlab.training.scoring import training_loss
from seqlab.training.state import flat_weights

CPU = torch.device("cpu")


def train_with_torch(config, model, clip):
    """The usual training loop. Returns each step's loss and gradient norm."""
    optimiser = torch.optim.AdamW(model.parameters(), betas=BETAS, eps=EPSILON, weight_decay=WEIGHT_DECAY)
    losses, norms = [], []
    for step in range(1, config.steps + 1):
        optimiser.param_groups[0]["lr"] = learning_rate(config, step)
        optimiser.zero_grad()
        loss = training_loss(model, training_batch(config, step), CPU)
        loss.backward()
        norms.append(nn.utils.clip_grad_norm_(model.parameters(), clip or torch.inf).item())
        losses.append(loss.item())
        optimiser.step()
    return losses, norms


@pytest.mark.parametrize("clip", [0, 0.05, 1000], ids=["off", "always", "never reached"])
def test_flat_adamw_equals_torchs(tiny, model_name, clip):
    config = tiny(model_name, lr=0.03, steps=10)
    ours = build_model(config).double()
    theirs = copy.deepcopy(ours)
    _, expected_norms = train_with_torch(config, theirs, clip)

    optimiser = FlatAdamW(list(ours.parameters()), np.zeros((2, len(flat_weights(ours)))), clip)
    norms = []
    for step in range(1, config.steps + 1):
        optimiser.backward(training_loss(ours, training_batch(config, step), CPU))
        norms.append(optimiser.step(learning_rate(config, step), step).item())
    assert min(norms) > 0.05 and max(norms) < 1000
    assert norms == pytest.approx(expected_norms, rel=1e-8)
    assert_close(list(ours.parameters()), list(theirs.parameters()), rtol=0, atol=1e-8)


@pytest.mark.parametrize("clip", [0, 0.05, 1000], ids=["off", "always", "never reached"])
def test_compiled_adamw_equals_the_plain_one(tiny, clip):
    assert kernels.load() == ""
    config, results = tiny("gru", lr=0.03), []
    for kind in (FlatAdamW, CompiledAdamW):
        model = build_model(config)
        optimiser = kind(list(model.parameters()), initial_state(config).moments, clip)
        for step in range(1, 11):
            optimiser.backward(training_loss(model, training_batch(config, step), CPU))
            norm = optimiser.step(learning_rate(config, step), step)
        results.append([norm, flat_weights(model), *optimiser.arrays()])
    assert_close(*results)


def test_a_slice_is_the_usual_training_loop(tiny):
    config = tiny("gru", steps=30, lr=0.01, options={"clip": 0.2})
    model = build_model(config)
    losses, norms = train_with_torch(config, model, clip=0.2)
    state, log = advance(config, initial_state(config), budget=np.inf)
    assert log.losses == pytest.approx(losses, rel=1e-4)
    assert log.gradient_norms == pytest.approx(norms, rel=1e-4)
    np.testing.assert_allclose(state.weights, flat_weights(model), atol=1e-5)
