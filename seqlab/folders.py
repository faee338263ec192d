"""Where seqlab's own files are, and how any file is written."""

import os
import re
import secrets
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from seqlab.settings import InputError

PACKAGE = Path(__file__).resolve().parent
COURSE = "SEQLAB_COURSE"
PART = re.compile(r"\.[0-9a-f]{16}\.part")  # the name under which `write_atomically` writes

# Its input ends when the process that started it does, however that happens. A service is stopped by a SIGTERM to all.
_JANITOR = (
    "import shutil, signal, sys; signal.signal(signal.SIGTERM, signal.SIG_IGN); "
    "sys.stdin.buffer.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"
)
_janitors: dict[Path, "subprocess.Popen[bytes]"] = {}
_making_folder = threading.Lock()


def find_app(package: Path = PACKAGE) -> Path:
    """The path of app.py: inside the package when installed from a wheel, beside it in a checkout."""
    for folder in (package / "_app", package.parent):
        if (folder / "app.py").is_file():
            return folder / "app.py"
    raise InputError(f"app.py is missing from {package / '_app'} and from {package.parent}. Install seqlab again.")


def cache_folder() -> Path:
    """For what can always be made again."""
    if chosen := os.environ.get("SEQLAB_CACHE"):
        return Path(chosen).expanduser()
    try:
        from platformdirs import user_cache_path
    except ImportError:  # a GPU host may have only torch, NumPy and pandas
        return Path.home() / ".cache" / "seqlab"
    return user_cache_path("seqlab", appauthor=False)


def temporary_folder() -> Path:
    """Only this user can read it. It goes when this process does, even if that is killed or its terminal is closed."""
    with _making_folder:
        if not (_janitors and (folder := list(_janitors)[-1]).is_dir()):  # a system may clear out an unused one
            folder = Path(tempfile.mkdtemp(prefix="seqlab-"))
            _janitors[folder] = _start_janitor(folder)
        return folder


def _start_janitor(folder: Path) -> "subprocess.Popen[bytes]":
    """Apart from the terminal, whose signals would end it too."""
    return subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _JANITOR, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=folder.parent,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def course_folder() -> Path | None:
    """The teacher's own lessons, pictures and saved races, if SEQLAB_COURSE names a folder of them."""
    chosen = os.environ.get(COURSE)
    return _readable_folder(chosen, COURSE) if chosen else None


def choose_course(chosen: str) -> None:
    """For `--course`. The path is kept whole, so it holds in any working directory."""
    if not chosen:
        raise InputError("--course needs the name of a folder.")
    os.environ[COURSE] = str(_readable_folder(chosen, "--course"))


def _readable_folder(chosen: str, named_by: str) -> Path:
    folder = Path(chosen)
    with suppress(RuntimeError):  # an unknown ~name is an ordinary name
        folder = folder.expanduser()
    try:
        os.scandir(folder).close()
    except FileNotFoundError:
        cause = "does not exist"
    except OSError as error:
        cause = f"cannot be read ({error.strerror})"
        with suppress(OSError):
            if folder.is_file():  # asked, because systems differ in the error that they give for a file
                cause = "is a file"
    else:
        return folder.resolve()
    raise InputError(
        f"{named_by} names '{folder.absolute()}', which {cause}. Name the folder that holds the course's files."
    )


def write_atomically(file: Path, content: bytes) -> None:
    """Under another name first, so that a failure leaves the earlier file as it was."""
    file = file.resolve()  # through a link, not over it
    part = file.with_name(f".{secrets.token_hex(8)}.part")
    try:
        if file.exists() and not file.is_file():  # a device or a pipe must not be replaced
            file.write_bytes(content)
            return
        with part.open("xb") as opened:
            opened.write(content)
            opened.flush()
            os.fsync(opened.fileno())
        part.replace(file)
    except OSError as error:
        raise InputError(f"Cannot write {str(file)!r}: {error.strerror}.") from error
    finally:
        if os.path.lexists(part):
            part.unlink()
