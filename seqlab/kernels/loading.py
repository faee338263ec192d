"""Compiling the kernels once, finding them again, and doing without them."""

import hashlib
import os
import platform
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from seqlab.folders import cache_folder, write_atomically
from seqlab.settings import InputError

if TYPE_CHECKING:
    from torch import nn

# Each after those it imports.
COMPILED_MODULES = (
    "matrices",
    "linear",
    "norms",
    "ends",
    "adamw",
    "patterns",
    "attention",
    "scan",
    "convolution",
    "time_loops",
)
VERSIONS_KEPT = 4
MOST_SECONDS_TO_WAIT = 300  # for another process's compiler


@cache
def load() -> str:
    """Import the kernels, which compiles them the first time. Returns why that failed, or ''."""
    if find_spec("numba") is None:
        return "Numba is not installed"
    if os.environ.get("NUMBA_DISABLE_JIT", "0") != "0":
        return "NUMBA_DISABLE_JIT is set"
    try:
        with ExitStack() as turn:
            if not _is_kept():
                with suppress(OSError, NotImplementedError):  # where no lock can be had, each process compiles
                    turn.enter_context(FileLock(_folder() / "lock", MOST_SECONDS_TO_WAIT))
            if _is_kept() and _is_writable(_folder()):
                _load_kept()
            else:
                _compile()
        _import("layers")
    except Exception as error:  # Numba can fail in many ways, and none of them should stop a run
        shutil.rmtree(_folder(), ignore_errors=True)  # if the cache was damaged, the next process rebuilds it
        return f"{type(error).__name__}: {error}".partition("\n")[0]
    with suppress(OSError):
        os.utime(_folder())  # the most recently used are kept
        versions = sorted(_folder().parent.glob("[0-9a-f]" * 16), key=lambda folder: folder.stat().st_mtime)
        for old in versions[:-VERSIONS_KEPT]:
            shutil.rmtree(old, ignore_errors=True)
    return ""


def is_compiled() -> bool:
    """Whether `load` would return without a wait."""
    return bool(load.cache_info().currsize) or find_spec("numba") is None or _is_kept()


def share_compiled() -> float:
    """How far the compiler has come, in any process, by what it has put into the cache folder."""
    with suppress(OSError):
        return sum(any(_folder().glob(f"{module}.*.nbi")) for module in COMPILED_MODULES) / len(COMPILED_MODULES)
    return 0.0


def speed_up(model: "nn.Module") -> str:
    """Switch a float32 model on the CPU to the loaded kernels. Returns a name for them, or '' if none suits it."""
    from seqlab.kernels.layers import swap_layers

    return swap_layers(model)


def _load_kept() -> None:
    with _numba_cache_in(_folder()):
        for module in COMPILED_MODULES:
            _import(module)


def _compile() -> None:
    """In a scratch folder, because Numba fails if its own is full or read-only. What is already kept is reused."""
    with tempfile.TemporaryDirectory(prefix="seqlab-kernels-", ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        _copy_compiled(_folder(), scratch)
        with _numba_cache_in(scratch):
            for module in COMPILED_MODULES:
                _import(module)
                kept = _copy_compiled(scratch, _folder())
    if kept:
        with suppress(OSError):
            (_folder() / "done").touch()
    else:
        print(
            f"seqlab: the fast kernels cannot be kept, because {cache_folder()} is full or read-only. They work, but "
            "are compiled again at each start. Make room there, or set SEQLAB_CACHE to another folder.",
            file=sys.stderr,
        )


def _import(module: str) -> None:
    import_module(f"seqlab.kernels.{module}")


@contextmanager
def _numba_cache_in(folder: Path) -> Iterator[None]:
    from numba.core import config

    settings = vars(config)
    ours = {"CACHE_DIR": str(folder), "CACHE_LOCATOR_CLASSES": "seqlab.kernels.locator.Locator"}
    usual = {name: settings[name] for name in ours}
    settings.update(ours)
    try:
        yield
    finally:
        settings.update(usual)


def _copy_compiled(source: Path, target: Path) -> bool:
    """Returns whether `target` now holds it all. Contents only: permissions would come along otherwise."""
    try:
        for file in sorted(source.glob("*.nb?")):  # code (.nbc) before the index that names it (.nbi)
            copy, content = target / file.name, file.read_bytes()
            if not copy.exists() or copy.read_bytes() != content:
                target.mkdir(parents=True, exist_ok=True)
                write_atomically(copy, content)
    except (OSError, InputError):
        return False
    return True


def _is_kept() -> bool:
    with suppress(OSError):  # a folder that may not be entered
        return (_folder() / "done").exists()
    return False


def _is_writable(folder: Path) -> bool:
    """By Numba's own test."""
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


@cache
def _folder() -> Path:
    """One for each text of the source and each version of the compiler, wherever they are installed."""
    sources = [file.read_text(encoding="utf-8") for file in sorted(Path(__file__).parent.glob("*.py"))]
    state = [sys.version, platform.machine(), version("numba"), version("llvmlite"), *sources]
    return cache_folder() / "kernels" / hashlib.sha256(repr(state).encode()).hexdigest()[:16]
