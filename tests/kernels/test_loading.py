"""Where compiled code is kept. One small function stands in for the kernels, so that compiling is quick."""

import errno
import os
import platform
import re
import shutil
import sys
import tempfile
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import pytest

from seqlab.kernels import loading

SOURCE = "from numba import njit\n\n@njit('i8(i8)', cache=True)\ndef double(x):\n    return 2 * x\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Loads as a new process would, and says whether that needed the compiler."""
    loaded = []

    def import_stand_in(name):
        if name != "stand_in":
            return
        package = Path(tempfile.mkdtemp(dir=tmp_path))  # each time from another copy of the source
        (package / "stand_in.py").write_text(SOURCE)
        spec = spec_from_file_location("stand_in", package / "stand_in.py")
        module = module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "stand_in", module)
        spec.loader.exec_module(module)
        loaded.append(module.double)
        assert not list(package.rglob("*.nb?"))

    monkeypatch.setattr(loading, "_import", import_stand_in)
    monkeypatch.setattr(loading, "COMPILED_MODULES", ("stand_in",))
    monkeypatch.setattr(loading, "_folder", lambda: tmp_path / "cache" / "kernels" / "key")

    def compiles():
        loaded.clear()
        assert loading.load.__wrapped__() == ""
        assert loaded[0](21) == 42
        return not loaded[0].stats.cache_hits

    return compiles


def test_the_kernels_are_compiled_once(load, capsys):
    assert [load(), load()] == [True, False]
    assert not capsys.readouterr().err


def test_the_key_ignores_the_host_name(monkeypatch):
    at_home = loading._folder.__wrapped__()
    monkeypatch.setattr(platform, "node", lambda: "lecture-hall")
    assert loading._folder.__wrapped__() == at_home


def test_the_key_goes_by_the_text_of_the_source_and_not_by_its_place(tmp_path, monkeypatch):
    here = loading._folder.__wrapped__()
    copy = shutil.copytree(Path(loading.__file__).parent, tmp_path / "kernels", copy_function=shutil.copyfile)
    monkeypatch.setattr(loading, "__file__", str(copy / "loading.py"))
    assert loading._folder.__wrapped__() == here
    (copy / "simd.py").write_text("LANES = 1")
    assert loading._folder.__wrapped__() != here


def test_every_module_with_compiled_code_is_listed():
    files = Path(loading.__file__).parent.glob("*.py")
    compiled = {file.stem for file in files if re.search("cache=True|@lean_kernel", file.read_text(encoding="utf-8"))}
    assert compiled == set(loading.COMPILED_MODULES)


def test_old_versions_are_removed_and_nothing_else(load, tmp_path):
    folders = [tmp_path / "cache" / "kernels" / name for name in ("mine", *(f"{age:016x}" for age in range(6)))]
    for age, folder in enumerate(folders):
        folder.mkdir(parents=True)
        os.utime(folder, (age, age))
    load()
    assert [folder.exists() for folder in folders] == [True, False, False, True, True, True, True]


def test_a_cache_that_cannot_be_made_is_reported(load, tmp_path, capsys):
    (tmp_path / "cache").write_text("a file in the folder's place")
    assert load()
    assert "full or read-only" in capsys.readouterr().err


def test_a_read_only_cache_is_still_read(load, tmp_path, monkeypatch, capsys):
    assert load()
    usual = tempfile.TemporaryFile

    def refusing(dir):  # permissions would not stop an administrator
        if Path(dir).is_relative_to(tmp_path / "cache"):
            raise PermissionError(errno.EACCES, "Permission denied")
        return usual(dir=dir)

    monkeypatch.setattr(tempfile, "TemporaryFile", refusing)
    assert not load()
    assert not capsys.readouterr().err


def test_a_full_cache_is_reported_and_left_without_parts(load, tmp_path, monkeypatch, capsys):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as disk:
        disk.setattr(os, "fsync", full)
        assert load()
    assert "full or read-only" in capsys.readouterr().err
    assert not [file for file in (tmp_path / "cache").rglob("*") if file.is_file() and file.name != "lock"]
    assert [load(), load()] == [True, False]
