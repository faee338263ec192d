"""Bytes to text."""

import re

from seqlab.data.choices import Choice, Reading
from seqlab.settings import InputError, quoted
from seqlab.wording import counted

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
LEGACY = {
    "cp1252": "Western",
    "cp1250": "Central European",
    "mac_roman": "Old Mac",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp932": "Japanese",
    "gb18030": "Chinese",
    "big5hkscs": "Traditional Chinese",
    "cp949": "Korean",
}
# The last candidate is taken if none fits.
# A table of numbers has too few words to tell code pages apart: more candidates misread its one Western word.
AMONG_NUMBERS = (*UNICODE, "cp1252")
EAST_ASIAN = ("cp932", "gb18030", "big5hkscs", "cp949")
AMONG_WORDS = (*UNICODE, *EAST_ASIAN, "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1252")
IN_ZIP_NAMES = ("utf-8", *EAST_ASIAN, "cp737", "cp852", "cp857", "cp862", "cp866", "cp850")  # those of DOS
FEW_BAD_BYTES = 5


def decode(content: bytes, reading: Reading, candidates: tuple[str, ...]) -> str:
    encoding = reading.given.get("encoding") or _detected(content, candidates)
    reading.offered["encoding"] = Choice(
        "encoding", {encoding: encoding, "utf-8": "utf-8"} | LEGACY, encoding, typed=True
    )
    try:
        text = content.decode(encoding, "replace").removeprefix("\ufeff")
    except (LookupError, ValueError):
        raise InputError(f"encoding must be a name such as utf-8 or cp1252, not {quoted(encoding)}.") from None
    if bad := "\ufffd" in text and text.count("\ufffd") - content.decode(encoding, "ignore").count("\ufffd"):
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        if bad > max(FEW_BAD_BYTES, len(text) / 1000):
            advice = "Give the file's encoding, such as cp932 (Japanese) or cp1251 (Cyrillic), or save it as UTF-8."
            raise InputError(f"Line {line:,} is not valid {encoding}. {advice}")
        reading.notes.append(
            f"Not valid {encoding}, and replaced by \ufffd: {counted(bad, 'character')}, first on line {line:,}."
        )
    if not encoding.lower().startswith("utf") and (first := re.search(r"[^\0-\x7f]", text)):
        example = quoted(" ".join(text[max(0, first.start() - 8) : first.end() + 12].split()))
        reading.notes.append(
            f"The file was read as {encoding}, giving {example}. If that is wrong, choose its encoding."
        )
    if "\0" in text:
        reading.notes.append("NUL characters were left out.")
    return text.replace("\0", "")


def _detected(content: bytes, candidates: tuple[str, ...]) -> str:
    try:
        import chardet
    except ImportError:
        raise InputError("Reading a file needs chardet: pip install chardet, or give encoding=utf-8.") from None
    found = chardet.detect(
        content,
        max_bytes=len(content) or 1,
        include_encodings=candidates,
        no_match_encoding=candidates[-1],
        compat_names=False,
    )
    if found["encoding"] is None:
        raise InputError("The file is binary, not plain text. Save it as UTF-8 text, or a table as CSV or xlsx.")
    return found["encoding"]
