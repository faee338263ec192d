"""A real Dask cluster on this machine."""

import sys
from types import ModuleType

import dask
import numpy as np
import psutil
import pytest
from distributed import LocalCluster

import seqlab
from benchmarks.harness import free_port
from seqlab.experiments.lab import Lab
from seqlab.experiments.unattended import terminal_server
from seqlab.runs import cluster
from seqlab.runs.grid import Grid
from seqlab.runs.store import Store
from seqlab.settings import InputError
from seqlab.training.state import flat_weights
from tests.servers import small


def test_a_worker_killed_midway_changes_no_result(run_cache, monkeypatch):
    # Dask's processes import __main__, and a page test leaves its page there.
    monkeypatch.setitem(sys.modules, "__main__", ModuleType("__main__"))
    grid = Grid(small("gru,transformer", steps=120), seeds=(0, 1, 2))
    configs = [grid.configs[cell] for cell in sorted(grid.configs, key=lambda cell: (cell.entrant.model, cell.seed))]
    expected = [flat_weights(seqlab.train(config).model) for config in configs]
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as local:
        victim = psutil.Process(local.workers[0].pid)

        def kill_one(lab):
            if lab.done == 1:
                victim.kill()

        with terminal_server(local.scheduler_address) as server:
            server._store = Store(run_cache)
            runs = Lab(server, on_progress=kill_one).run(grid).cells.values()
        assert not victim.is_running()
    assert all(np.array_equal(run.state.weights, weights) for run, weights in zip(runs, expected, strict=True))


def test_the_workers_gpu_is_used_and_left_if_it_kills_them(run_cache, monkeypatch):
    def with_a_deadly_gpu():
        import os

        import torch

        from seqlab.training import slices

        torch.cuda.is_available, torch.cuda.get_device_name = lambda: True, lambda: "Stand-in"
        slices.disagreement = lambda config, device: os._exit(134)

    monkeypatch.setitem(sys.modules, "__main__", ModuleType("__main__"))
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),  # each new worker takes seconds to start
        LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as local,
    ):
        with local.get_client() as client:
            client.run(with_a_deadly_gpu)
        with terminal_server(local.scheduler_address) as server:
            server._store = Store(run_cache)
            (run,) = Lab(server).run(Grid(small(device="auto"))).cells.values()
    assert (run.state.step, run.state.device) == (20, "cpu")
    assert run.state.notice.startswith("The cuda device crashed its worker process")


def test_an_address_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    address = f"tcp://127.0.0.1:{free_port()}"
    with pytest.raises(InputError, match=f"No Dask scheduler answers at '{address}'"), terminal_server(address):
        pass
