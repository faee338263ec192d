import pickle
import random

import numpy as np
import pytest
import torch

from seqlab import train
from seqlab.config import RunConfig
from seqlab.training import advance, initial_state, status_of
from seqlab.training.examples import held_out
from seqlab.training.scoring import score


def test_every_model_learns_a_short_reversal_with_its_defaults(model_name):
    config = RunConfig("reverse", model_name, length=4, device="cpu")
    state, accuracy = initial_state(config), 0
    while accuracy < 0.9 and status_of(config, state) == "unfinished":
        state, log = advance(config, state, np.inf, until=state.step + 50)
        accuracy = log.evaluations[-1].scores["accuracy"]
    assert accuracy >= 0.9


def test_the_returned_model_is_the_one_that_was_scored(tiny, model_name):
    run = train(tiny(model_name))
    found = score(run.model, held_out(tiny(model_name)))[0]["loss"]  # on torch's layers, which round differently
    assert found == pytest.approx(run.summary["loss"], rel=1e-6)
    assert found != pytest.approx(run.history["loss"][0], rel=1e-6)


def test_global_random_state_is_neither_used_nor_changed(tiny, model_name):
    def random_state():
        return random.getstate(), pickle.dumps(np.random.get_state()), torch.get_rng_state().tolist()  # noqa: NPY002

    config, losses = tiny(model_name, seed=4321), []  # a seed of its own, so that nothing is cached
    for _ in range(2):
        before = random_state()
        losses.append(train(config).summary["loss"])
        assert random_state() == before
        torch.rand(1)
    assert losses[0] == losses[1]


def test_the_callers_arithmetic_is_restored(tiny):
    torch.set_num_threads(2)
    torch.set_flush_denormal(False)
    try:
        train(tiny())
        assert torch.get_num_threads() == 2
        assert torch.tensor(1e-30) * 1e-10 > 0
    finally:
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_training_works_where_the_caller_has_switched_gradients_off(tiny, mode):
    config = tiny(seed=len(mode.__name__))
    with mode():
        loss = train(config).summary["loss"]
    assert loss == train(config).summary["loss"]
