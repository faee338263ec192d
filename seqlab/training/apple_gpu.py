"""Whether Apple's GPU (MPS) is worth using. It fuses only the LSTM's steps, so the CPU often wins the usual race.

Both are timed once, in a process of their own, because a fault on MPS can end the process. The result is kept on disk.
"""

import json
import math
import platform
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import torch

from seqlab.folders import cache_folder, write_atomically
from seqlab.settings import InputError
from seqlab.version import __version__

MOST_SECONDS = 180  # it may have to compile the CPU's kernels first
COMMAND = "from seqlab.training.device_timing import print_timing; print_timing()"


@dataclass(frozen=True)
class Timing:
    """Seconds for one step of each timed model, added up. Infinite where that failed."""

    cpu: float = math.inf
    mps: float = math.inf

    @property
    def faster(self) -> str:
        return "mps" if self.mps < self.cpu else "cpu"


class Choice:
    """A process keeps to its first choice: the device is part of a run's key, and a race must not straddle two."""

    def __init__(self, file: Path) -> None:
        self.timing: Timing | None = None
        self.may_wait = True  # for the timing; a script may, but the app's first page should not
        self._file, self._device, self._lock = file, "", threading.Lock()

    @property
    def device(self) -> str:
        with self._lock:
            if not self._device:
                self.timing = self._read()
                if self.timing is None and self.may_wait:
                    print("Timing the CPU and the Apple GPU, once.", file=sys.stderr)
                    self._measure()
                self._device = self.timing.faster if self.timing else "cpu"
                if self.timing is None:
                    threading.Thread(target=self._measure, name="seqlab device timing", daemon=True).start()
            return self._device

    def _read(self) -> Timing | None:
        with suppress(OSError, ValueError, KeyError, TypeError):
            kept = json.loads(self._file.read_bytes())
            if kept["versions"] == _versions():
                return Timing(float(kept["cpu"]), float(kept["mps"]))
        return None

    def _measure(self) -> None:
        timing = _time_in_a_process()
        with suppress(OSError, InputError):  # then the next start times them again
            self._file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._file, json.dumps(asdict(timing) | {"versions": _versions()}).encode())
        self.timing = timing


@cache
def choice() -> Choice:
    return Choice(cache_folder() / "apple_gpu.json")


def _time_in_a_process() -> Timing:
    command = [sys.executable, "-c", f"import sys; sys.path[:] = {list(map(str, sys.path))!r}; {COMMAND}"]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=MOST_SECONDS, check=True)
        return Timing(*json.loads(done.stdout.splitlines()[-1]))
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        return Timing()


def _versions() -> list[str]:
    return [__version__, str(torch.__version__), platform.mac_ver()[0]]
