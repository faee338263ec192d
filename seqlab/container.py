"""The memory, cores and open files that this process may use. In a container, the system reports the machine's."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

GIGABYTE = 2**30
OPEN_FILES = 10_240  # the most that macOS grants
GROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


@cache
def machine_memory() -> int:
    try:
        import psutil

        total = psutil.virtual_memory().total
    except ImportError:  # training must work with only torch, NumPy and pandas
        sysconf = getattr(os, "sysconf", None)
        total = sysconf("SC_PAGE_SIZE") * sysconf("SC_PHYS_PAGES") if sysconf else 8 * GIGABYTE
    limits = [int(total)]
    for group in _groups("memory"):
        limits += _numbers(group, "memory.max") + _numbers(group, "memory.limit_in_bytes")  # cgroup v2, v1
    return min(limits)


def usable_cores(cores: int) -> int:
    """Of this many. A quota is so many microseconds of work in each period."""
    for group in _groups("cpu"):
        if share := _numbers(group, "cpu.max") or _numbers(group, "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            cores = min(cores, math.ceil(share[0] / share[-1]))
    return cores


def _groups(controller: str) -> Iterator[Path]:
    """The folders of this process's control group and of those above it, since each one's limit binds."""
    with suppress(OSError, ValueError):
        for line in MEMBERSHIP.read_text(encoding="utf-8").splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):  # v2 has one tree, v1 one for each controller
                top, own = GROUPS / controller if controllers else GROUPS, PurePosixPath(name.lstrip("/"))
                yield from (top / path for path in (own, *own.parents))


def _numbers(group: Path, *files: str) -> list[int]:
    """Empty where there is no limit: the file is missing, or it says "max" or -1."""
    try:
        numbers = [int(word) for file in files for word in (group / file).read_text(encoding="utf-8").split()]
    except (OSError, ValueError):
        return []
    return numbers if all(number > 0 for number in numbers) else []


def allow_many_open_files() -> None:
    """Each browser takes four, and a Mac starts a program with a limit of 256. Windows has no such limit on sockets."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
        if soft != resource.RLIM_INFINITY and soft < wanted:
            with suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
