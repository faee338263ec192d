import os
import shutil
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from filelock import FileLock

import seqlab
from seqlab import kernels
from seqlab.kernels import loading
from seqlab.runs.workers import Workers
from seqlab.training import advance, initial_state


@pytest.mark.parametrize("model", ["gru", "transformer", "seq2seq"])
def test_stock_pytorch_learns_the_same(tiny, model):
    tuned, stock = (seqlab.train(tiny(model, options={"kernels": name})) for name in ("tuned", "stock"))
    assert tuned.summary["kernel"].startswith("Numba")
    assert stock.summary["kernel"] == "stock PyTorch"
    np.testing.assert_allclose(tuned.history["train_loss"], stock.history["train_loss"], rtol=1e-4)


def test_stock_pytorch_gives_the_same_weights_however_it_is_sliced(tiny):
    config = tiny(options={"kernels": "stock"})
    whole, sliced = advance(config, initial_state(config), 60)[0], initial_state(config)
    while sliced.step < config.steps:
        sliced, _ = advance(config, sliced, 0)
    assert np.array_equal(whole.weights, sliced.weights)


def test_the_first_race_waits_for_the_compiler_and_reaches_the_usual_weights(tiny, tmp_path, monkeypatch):
    """The cache lacks one small module, and the test holds the lock as another compiling process would."""
    config = tiny("gru")
    usual, _ = advance(config, initial_state(config), 60)
    folder = tmp_path / "kernels" / loading._folder().name
    shutil.copytree(loading._folder(), folder, ignore=shutil.ignore_patterns("adamw.*", "done", "lock"))
    monkeypatch.setenv("SEQLAB_CACHE", str(tmp_path))
    monkeypatch.setattr(loading, "_folder", lambda: folder)
    monkeypatch.setattr(kernels, "is_compiled", loading._is_kept)  # this process has them loaded already
    with closing(Workers(1)) as workers:
        with FileLock(folder / "lock"):
            workers.warm_up()
            first = workers.submit(advance, config, initial_state(config), 60)
            assert workers.compiling == (len(loading.COMPILED_MODULES) - 1) / len(loading.COMPILED_MODULES)
        state, _ = first.result(timeout=200)
        assert workers.compiling is None
    assert (state.kernel, state.kernel_notice) == ("Numba time loop", "")
    assert np.array_equal(state.weights, usual.weights)


def test_without_working_kernels_torch_is_used_and_the_run_says_so(tmp_path):
    script = "import seqlab; print(seqlab.train(seqlab.RunConfig('recall', 'gru', 3, steps=2, device='cpu')).summary)"
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1", "SEQLAB_CACHE": str(tmp_path)}
    printed = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True).stdout
    assert "'kernel': 'torch'" in printed and "could not be loaded" in printed and "'finished'" in printed


@pytest.mark.parametrize("model", ["rnn", "lstm", "gru", "transformer"])
def test_a_nan_in_the_weights_ends_as_a_diverged_run(tiny, model):
    config = tiny(model)
    state, _ = advance(config, initial_state(config), 60, until=2)
    weights = state.weights.copy()
    weights[len(weights) // 2] = np.nan
    after, _ = advance(config, replace(state, weights=weights), 60)
    assert after.kernel.startswith("Numba") and after.diverged and after.step == 2
