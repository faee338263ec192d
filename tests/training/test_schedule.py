"""The settings that change over a run, or end it: `decay_steps` and `stop_at`."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from seqlab import train
from seqlab.training.loop import learning_rate
from seqlab.training.state import flat_weights


def test_the_decay_is_torchs_cosine_after_the_ramp_and_then_stays_at_a_tenth(tiny):
    config, optimiser = tiny(lr=0.02, options={"decay_steps": 60}), torch.optim.SGD([torch.zeros(1)], lr=0.02)
    cosine = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 60, eta_min=0.002)
    for step in range(1, 61):
        optimiser.step()
        cosine.step()
        assert learning_rate(config, step) == pytest.approx(cosine.get_last_lr()[0] * min(step / 20, 1))
    assert [learning_rate(config, step) for step in (61, 120, 10**6)] == pytest.approx([0.002] * 3)


def test_without_decay_the_rate_is_constant(tiny):
    assert {learning_rate(tiny(lr=0.02), step) for step in (20, 500, 10**6)} == {0.02}


def test_training_uses_the_decayed_rate(tiny):
    decayed, tenth = tiny(lr=0.02, options={"decay_steps": 1}), tiny(lr=0.002)
    np.testing.assert_allclose(*(flat_weights(train(config).model) for config in (decayed, tenth)), atol=1e-6)


def test_a_run_stops_at_the_first_evaluation_that_reaches_stop_at(tiny):
    config = tiny("gru", "recall", length=1, steps=100, batch_size=32)
    whole = train(config).history
    first = whole[whole.accuracy >= 0.9].step.iloc[0]
    summary = train(replace(config, options={"stop_at": 0.9})).summary
    assert (summary["status"], summary["steps"]) == ("finished", first) and first < 100
