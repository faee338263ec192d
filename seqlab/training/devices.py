"""This machine's devices: which there are, which to take, and how to time them."""

import sys
import time
from collections.abc import Callable
from typing import Any

import torch

from seqlab.settings import InputError
from seqlab.training import apple_gpu


def available_devices() -> list[str]:
    """The GPUs first."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    return [name for name, found in present.items() if found]


def choose_device(wanted: str) -> str:
    devices = available_devices()
    if wanted == "auto":
        return apple_gpu.choice().device if devices[0] == "mps" else devices[0]
    if wanted not in devices:
        raise InputError(f"device {wanted} is not available here. Choose from: auto, {', '.join(devices)}.")
    return wanted


def device_name(device: str) -> str:
    if device == "cuda":
        return f"GPU ({torch.cuda.get_device_name()})"
    return "Apple GPU (MPS)" if device == "mps" else "CPU"


def turn_off_tf32() -> Callable[[], None]:
    """For this process; returns the way back. TF32 keeps 10 bits of 23, and cuDNN's recurrent layers use it by default.

    A run on a GPU would then get other scores than its weights earn on a CPU.
    """
    backends: Any = torch.backends
    off: str | bool
    if hasattr(backends, "fp32_precision"):  # from torch 2.9
        owners, name, off = [backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn], "fp32_precision", "ieee"
    else:
        owners, name, off = [backends.cuda.matmul, backends.cudnn], "allow_tf32", False
    usual = [getattr(owner, name) for owner in owners]

    def set_to(values: list[Any]) -> None:
        for owner, value in zip(owners, values, strict=True):
            setattr(owner, name, value)

    set_to([off] * len(owners))
    return lambda: set_to(usual)


def clock(device: torch.device) -> float:
    """Seconds of compute. On the CPU that is this thread's own time, so a busy browser cannot slow a model.

    A GPU works while the thread waits, and Windows counts thread time in steps of 16 ms: both use the wall clock.
    """
    return time.thread_time() if device.type == "cpu" and sys.platform != "win32" else time.perf_counter()


def synchronise(device: torch.device) -> None:
    """Wait for queued work, so that the clock measures it."""
    if device.type in ("cuda", "mps"):
        torch.accelerator.synchronize()


def is_out_of_memory(error: BaseException) -> bool:
    words = str(error).lower()
    signs = ("out of memory", "can't allocate memory", "not enough memory")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(sign in words for sign in signs)
