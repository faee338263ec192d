import sys

import pytest
import torch

from seqlab import train
from seqlab.config import RunConfig, build_model
from seqlab.container import GIGABYTE
from seqlab.settings import InputError
from seqlab.tasks import TEST_SIZE
from seqlab.training import in_process, memory
from seqlab.training.examples import training_batch
from seqlab.training.memory import check_fits, explaining_exhaustion, memory_needed
from seqlab.training.scoring import training_loss


def test_a_run_too_large_is_refused_before_it_starts(monkeypatch, model_name):
    monkeypatch.setattr(memory, "machine_memory", lambda: 8 * GIGABYTE)
    monkeypatch.setattr(in_process, "initial_state", lambda config: pytest.fail("the run started"))
    with pytest.raises(InputError, match=r"would need about [\d.]+ GB .* may use 4.0 GB here. Lower the length"):
        train(RunConfig("copy", model_name, length=4096, batch_size=4096))


def test_workers_share_the_memory(monkeypatch):
    config = RunConfig(length=256)
    monkeypatch.setattr(memory, "machine_memory", lambda: 6 * memory_needed(config))
    check_fits(config, workers=1)
    with pytest.raises(InputError, match="would need"):
        check_fits(config, workers=2)


def test_length_256_fits_a_small_laptop(pairing):
    model_name, task_name = pairing
    assert memory_needed(RunConfig(task_name, model_name, length=256), probes=True) < GIGABYTE


def test_the_estimate_covers_what_the_backward_pass_keeps(model_name):
    config, kept = RunConfig("copy", model_name, length=64, batch_size=16), {}

    def keep(tensor):
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        training_loss(build_model(config), training_batch(config, 1), torch.device("cpu"))
    assert 0 < sum(kept.values()) <= memory_needed(config)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no sysconf, so a fixed size is assumed there")
def test_memory_is_found_without_psutil(monkeypatch):
    expected = memory.machine_memory()
    monkeypatch.setitem(sys.modules, "psutil", None)
    assert memory.machine_memory.__wrapped__() == pytest.approx(expected, rel=0.05)


def test_the_estimate_includes_the_held_out_examples():
    config = RunConfig("recall", "lstm", length=4096, batch_size=1)
    assert memory_needed(config) > 4 * 3 * 8 * TEST_SIZE * 4096  # a few copies of inputs, targets and distances


def test_running_out_of_memory_is_explained_and_other_errors_are_not():
    with pytest.raises(InputError, match="LSTM ran out of memory"), explaining_exhaustion(RunConfig(model="lstm")):
        torch.empty(2**60, dtype=torch.uint8)
    with pytest.raises(RuntimeError, match="size"), explaining_exhaustion(RunConfig()):
        torch.ones(2) @ torch.ones(3)
