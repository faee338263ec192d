"""A zip or a folder of recordings to a Dataset."""

import io
import os
import re
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from seqlab.data.choices import Ambiguous, Reading
from seqlab.data.decoding import IN_ZIP_NAMES, decode
from seqlab.data.labelling import LAYOUT, label, some, words_and_speakers
from seqlab.data.limits import check_entries
from seqlab.data.sound import SUFFIXES, Unusable, read_word
from seqlab.settings import InputError
from seqlab.tasks import Dataset
from seqlab.tasks.speech import Take, speech_data

SYSTEM_FILES = ("__macosx", "thumbs.db", "desktop.ini", "icon\r")  # besides all that begin with a dot
UNICODE_NAME = 0x800  # a flag of a zip's entry


@dataclass(frozen=True)
class Member:
    parts: tuple[str, ...]  # of its path
    size: int
    read: Callable[[], bytes]

    @property
    def path(self) -> str:
        return "/".join(self.parts[-2:])


def read_zip(content: bytes, name: str, reading: Reading) -> Dataset:
    check_entries(content.count(b"PK\x01\x02"))  # each entry has this mark; listing millions would take long
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise InputError(f"The file is not a zip, or it is damaged. {LAYOUT} Then zip those folders.") from None
    # zipfile never unpacks more than an entry declares, so the declared sizes can be trusted.
    members = [
        Member(_parts(path), entry.file_size, partial(_unpacked, archive, entry))
        for entry, path in _paths_in(archive, reading).items()
        if not path.endswith(("/", "\\"))
    ]
    return _read_members(members, name, reading)


def read_folder(folder: Path, reading: Reading) -> Dataset:
    return _read_members(list(_files_in(folder)), folder.resolve().name, reading)


def zipped(files: Iterable[tuple[str, bytes]]) -> bytes:
    """A browser sends a folder as loose files, each with its path."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path, file in dict(files).items():
            archive.writestr(path, file)
    return content.getvalue()


def _files_in(folder: Path) -> Iterator[Member]:
    seen = 0
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        seen += len(folders) + len(files)
        check_entries(seen)
        for path in (Path(parent, name) for name in files):
            if os.path.isfile(path):  # noqa: PTH113  (Path.is_file raises where it may not look)
                yield Member(_parts(path.relative_to(folder).as_posix()), path.stat().st_size, partial(_opened, path))


def _opened(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        raise Unusable("not readable") from None


def _unpacked(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("The zip has a password or an unusual compression. Make it again, as a plain zip.")
    try:
        with archive.open(entry) as opened:
            return opened.read(entry.file_size + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError):
        raise Unusable("damaged or not sound") from None


def _paths_in(archive: zipfile.ZipFile, reading: Reading) -> dict[zipfile.ZipInfo, str]:
    """Windows writes names in its own code page, and a Mac in UTF-8 without the flag that says so."""
    paths = {entry: entry.filename for entry in archive.infolist()}
    if unflagged := [entry for entry in paths if not (entry.flag_bits & UNICODE_NAME or entry.orig_filename.isascii())]:
        written = {entry: entry.orig_filename.encode("cp437") for entry in unflagged}  # as zipfile read them
        words = dict.fromkeys(re.findall(rb"[\x40-\xff]+", b" ".join(written.values())))
        decode(b" ".join(word for word in words if not word.isascii()), reading, IN_ZIP_NAMES)
        paths |= {
            entry: path.decode(str(reading.offered["encoding"].taken), "replace") for entry, path in written.items()
        }
    return paths


def _parts(path: str) -> tuple[str, ...]:
    path = unicodedata.normalize("NFC", path.encode(errors="replace").decode())
    return tuple(part for part in re.split(r"[/\\]", path) if part not in ("", "."))


def _read_members(members: Sequence[Member], name: str, reading: Reading) -> Dataset:
    left_out: dict[str, list[str]] = defaultdict(list)  # why -> paths
    recordings = _recordings_among(members, left_out)
    reading.room.check(recordings=len(recordings), size=sum(member.size for member in recordings))
    usable, seconds = {}, 0.0
    for member in recordings:
        try:
            usable[member], duration = read_word(member.read())
        except Unusable as error:
            duration = error.seconds
            left_out[str(error)].append(member.path)
        seconds += duration
        reading.room.check(seconds=seconds)

    skipped = [f"Left out as {why}: {some(paths)}." for why, paths in left_out.items()]
    if lost := {member.parts[-2:-1] for member in recordings} - {member.parts[-2:-1] for member in usable} - {()}:
        skipped.append(f"No usable recording is left of {some(sorted(label(*folder) for folder in lost))}.")
    reading.notes += skipped
    try:
        if not usable:
            raise InputError("No recording can be used.")
        words, speakers = words_and_speakers([member.parts for member in usable], list(usable.values()), reading)
        return speech_data(list(map(Take, words, usable.values(), speakers)), name, reading.notes)
    except Ambiguous:
        raise
    except InputError as error:
        raise InputError(" ".join([str(error), *skipped])) from None


def _recordings_among(members: Sequence[Member], left_out: dict[str, list[str]]) -> list[Member]:
    """If some lie in folders, the loose ones beside those are left out."""
    sounds = []
    for member in sorted(members, key=lambda member: member.parts):
        if not member.parts or any(part.startswith(".") or part.lower() in SYSTEM_FILES for part in member.parts):
            continue
        if member.parts[-1].rpartition(".")[2].lower() in SUFFIXES:
            sounds.append(member)
        else:
            left_out["not a recording"].append(member.path)
    if not sounds:
        raise InputError(f"There is no recording in it, such as a wav, m4a, mp3, flac or ogg file. {LAYOUT}")
    wrapping = len(os.path.commonprefix([member.parts[:-1] for member in sounds]))  # noqa: RUF071
    in_folders = [member for member in sounds if len(member.parts) > wrapping + 1]
    kept = []
    for member in sounds:
        if in_folders and len(member.parts) == wrapping + 1:
            left_out["not in a word's folder"].append(member.path)
        elif in_folders and member.parts[-2].startswith("_"):  # such as _background_noise_
            left_out["no word, since its folder begins with _"].append(member.path)
        else:
            kept.append(member)
    return kept
