"""A container's limits, from made-up cgroup files."""

import subprocess
import sys
from types import SimpleNamespace

import loky
import psutil
import pytest

from seqlab import container
from seqlab.container import GIGABYTE, machine_memory, usable_cores
from seqlab.runs.workers import cpu_worker_count

V1 = "5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc\n1:name=systemd:/\n0::/"


@pytest.fixture
def limit(tmp_path, monkeypatch):
    """Makes the files, on a machine with 16 cores and 64 GB."""
    monkeypatch.setattr(container, "GROUPS", tmp_path)
    monkeypatch.setattr(container, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=64 * GIGABYTE))
    monkeypatch.setattr(loky, "cpu_count", lambda: 16)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        machine_memory.cache_clear()

    yield write
    machine_memory.cache_clear()


def v1(memory, quota, group=""):
    cpu = {f"cpu/{group}cpu.cfs_quota_us": quota, f"cpu/{group}cpu.cfs_period_us": 100_000}
    return {"membership": V1, f"memory/{group}memory.limit_in_bytes": memory, **cpu}


def v2(memory, quota, group=""):
    return {"membership": "0::/school/app", f"{group}memory.max": memory, f"{group}cpu.max": f"{quota} 100000"}


@pytest.mark.parametrize(
    ("files", "gigabytes", "cores", "workers"),
    [
        ({}, 64, 16, 4),
        (v2("max", "max"), 64, 16, 4),
        (v1(9223372036854771712, -1), 64, 16, 4),
        (v2(2 * GIGABYTE, "max"), 2, 16, 2),
        (v1(2 * GIGABYTE, -1), 2, 16, 2),  # a container sees its own group at the top
        (v1(8 * GIGABYTE, 250_000, "docker/abc/"), 8, 3, 3),
        (v2(GIGABYTE // 2, 10_000, "school/app/"), 0.5, 1, 1),
        (v2(8 * GIGABYTE, 100_000, "school/app/") | v2(3 * GIGABYTE, 400_000, "school/"), 3, 1, 1),
        (v2(GIGABYTE, 100_000, "another/"), 64, 16, 4),
        (v2("", "junk") | {"membership": "0::/\njunk"}, 64, 16, 4),
    ],
)
def test_memory_cores_and_workers_follow_the_tightest_limit(limit, files, gigabytes, cores, workers):
    limit(files)
    assert (machine_memory() / GIGABYTE, usable_cores(16), cpu_worker_count()) == (gigabytes, cores, workers)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such limit")
def test_a_macs_limit_of_open_files_is_raised():
    script = """
import os, resource
from seqlab.container import allow_many_open_files
resource.setrlimit(resource.RLIMIT_NOFILE, (256, 1000))
allow_many_open_files()
files = [open(os.devnull) for _ in range(4 * 200)]
"""
    subprocess.run([sys.executable, "-c", script], check=True)
