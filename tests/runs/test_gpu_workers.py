"""Which workers get a GPU's slices, and what happens when one dies. The GPUs are stand-ins."""

import os
import threading
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from dataclasses import replace

import loky
import pytest
import torch

from seqlab.experiments.lab import Failed, Lab
from seqlab.runs import sites
from seqlab.runs.files.reading import read_file
from seqlab.runs.files.writing import save_run
from seqlab.runs.filmed import advance_in_stages
from seqlab.runs.machine import this_machine
from seqlab.runs.run import Run
from seqlab.runs.scheduler import Scheduler
from seqlab.runs.server import Server
from seqlab.runs.store import Store, key_of
from seqlab.runs.workers import Workers
from seqlab.settings import InputError
from seqlab.tasks import TASKS
from seqlab.training import advance
from tests.servers import race_of, small
from tests.waiting import settle


def worker(cpu="Xeon", **gpus):
    return sites.Site(this_machine() | {"cpu": cpu}, gpus | {"cpu": "CPU"})


@pytest.fixture
def serve(run_cache, monkeypatch):
    """A server on a machine with both kinds of GPU. `slice_` stands in for `advance` on either."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Stand-in")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)

    def make(slice_):
        class OnAGpu(Workers):
            def submit(self, function, *args):
                stand_ins = {advance: slice_, advance_in_stages: lambda *given: [slice_(*given)]}
                on_a_gpu = function in stand_ins and args[1].device != "cpu"
                return super().submit(stand_ins[function] if on_a_gpu else function, *args)

        server = Server()
        server.scheduler = Scheduler(OnAGpu(3, ThreadPoolExecutor), OnAGpu(1, ThreadPoolExecutor))
        server._store = Store(run_cache)
        return server

    this_machine()  # described before it has the stand-ins
    return make


def one_step(config, state, budget, until):
    later, log = advance(config, replace(state, device="cpu"), 0, until)
    return replace(later, device=state.device), log


def test_cuda_takes_several_runs_at_a_time(serve):
    together = threading.Barrier(3)

    def meet(config, state, budget, until):
        if state.first_loss is None:
            together.wait(30)
        return one_step(config, state, budget, until)

    race = race_of(serve(meet), setup=small("rnn,gru,lstm", device="auto", steps=2))
    race.train()
    settle(race)
    assert [(run.state.device, run.state.step, run.problem) for run in race.runs.values()] == [("cuda", 2, "")] * 3


@pytest.mark.parametrize(("device", "deaths"), [("mps", 1), ("cuda", 2)])
def test_a_gpu_that_kills_its_worker_is_left_for_the_cpu(serve, device, deaths):
    died = []

    def die_at_step_3(config, state, budget, until):
        if state.step == 3:
            died.append(state.step)
            raise BrokenExecutor
        return one_step(config, state, budget, until)

    race = race_of(server := serve(die_at_step_3), device=device)
    race.train()
    settle(race)
    ((hold,), notice) = (
        race.holds.values(),
        f"The {device} device crashed its worker process, so this run uses the CPU.",
    )
    assert (hold.run.state.step, len(hold.run.log.losses), hold.run.problem, len(died)) == (20, 20, "", deaths)
    assert (hold.run.state.device, hold.run.state.notice) == ("cpu", notice)
    assert server.store.furthest(hold.key, hold.run.config, 20).state.step == 3


def test_a_timing_whose_process_really_dies_names_the_gpu():
    workers = Workers(1, loky.ProcessPoolExecutor)
    with pytest.raises(Failed, match="The mps device crashed its worker process"):
        Lab(Server(workers)).alone(os._exit, 134, device="mps")
    workers.close()


def test_a_laptop_uses_the_gpus_of_a_cluster(tiny, tmp_path):
    config, at_home = tiny(device="auto"), {key_of(tiny(device="auto")), key_of(tiny())}
    with sites.training_on(sites.cluster_of([worker(cuda="GPU (A100)")] * 2)):
        run = Run.untrained(config)
        assert run.state.device == "cuda"
        assert key_of(config) == key_of(tiny(device="cuda")) != key_of(tiny())
        assert not {key_of(config), key_of(tiny())} & at_home
        assert sites.site_for(None).name_of("cuda") == "cluster's GPU (A100)"
        save_run(tmp_path / "run", run)
        assert read_file(tmp_path / "run").versions["cpu"] == "Xeon"
        assert not sites.site_for(TASKS["text"].default_data()).is_cluster
    assert key_of(config) in at_home


def test_a_mac_does_not_send_mps_to_a_cluster(monkeypatch, tiny):
    cluster = sites.cluster_of([worker(cuda="GPU (A100)"), worker("EPYC")])
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    with sites.training_on(cluster):
        assert Run.untrained(tiny(device="auto")).state.device == "cpu"
        for device in ("mps", "cuda"):
            with pytest.raises(InputError, match=f"device {device} is not on every worker of the cluster"):
                Lab().check(tiny(device=device))
    assert cluster.machine["cpu"] == "EPYC / Xeon" and "only 1 of the cluster's 2 workers" in cluster.remark
