"""A host's settings. Whatever is unclear is refused, so that a slip never leaves a server open or without limits."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from urllib.parse import urlsplit

from seqlab.settings import InputError, quoted

CLASSROOM, PUBLIC_URL = "SEQLAB_CLASSROOM", "SEQLAB_PUBLIC_URL"
CLASS_CODE, PRESENTER_SECRET = "SEQLAB_CLASS_CODE", "SEQLAB_PRESENTER_SECRET"
VARIABLES = (CLASSROOM, PUBLIC_URL, CLASS_CODE, PRESENTER_SECRET)
YES, NO = ("1", "true", "yes", "on"), ("0", "false", "no", "off")
SHORTEST_CODE, LONGEST_CODE, SHORTEST_SECRET = 6, 64, 16


@dataclass(frozen=True)
class Hosting:
    classroom: bool = False
    public_url: str = ""  # without a final slash
    class_code: str = field(default="", repr=False)
    presenter_secret: str = field(default="", repr=False)


def read_hosting(variables: Mapping[str, str]) -> Hosting:
    """A message never repeats the code or the secret, since a stranger may see it."""
    for name in variables:
        _refuse_misspelling(name)
    given = {name: variables[name].strip() for name in VARIABLES if name in variables}
    url = checked_url(given[PUBLIC_URL], PUBLIC_URL) if PUBLIC_URL in given else ""
    code = checked_code(given[CLASS_CODE], CLASS_CODE) if CLASS_CODE in given else ""
    secret = _checked_secret(given[PRESENTER_SECRET], code) if PRESENTER_SECRET in given else ""

    switch = given.get(CLASSROOM, "1" if code or secret else "0")
    if switch.lower() not in YES + NO:
        raise InputError(f"{CLASSROOM} must be 1 or 0, not {quoted(switch)}.")
    if switch.lower() in NO and (code or secret):
        raise InputError(
            f"{CLASSROOM} is off, but a class code or a presenter's secret needs a classroom. Set it to 1."
        )
    return Hosting(switch.lower() in YES, url, code, secret)


def _refuse_misspelling(name: str) -> None:
    # Kubernetes adds variables of its own for each service, such as SEQLAB_CLASSROOM_PORT.
    if name.upper().startswith("SEQLAB") and name not in VARIABLES and not re.search("_PORT|_SERVICE_", name):
        endings = [known.removeprefix("SEQLAB") for known in VARIABLES]
        if meant := get_close_matches(name.upper().removeprefix("SEQLAB"), endings, n=1, cutoff=0.7):
            raise InputError(f"{name} is not one of seqlab's variables. Did you mean SEQLAB{meant[0]}?")


def checked_url(url: str, named_by: str) -> str:
    with suppress(ValueError):  # from a bad port or a bad IPv6 address
        parts = urlsplit(url)
        is_plain = url.isprintable() and not re.search(r'[\s?#\\<>"]', url) and "@" not in parts.netloc
        if is_plain and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.geturl().rstrip("/")
    raise InputError(
        f"{named_by} must be the address that students open, such as https://school.example/seqlab. It begins with "
        "http:// or https://, and has no space, password, ? or #."
    )


def checked_code(code: str, named_by: str) -> str:
    if not (SHORTEST_CODE <= len(code.strip("- \n")) <= LONGEST_CODE and code.isprintable()):
        raise InputError(
            f"{named_by} must be {SHORTEST_CODE} to {LONGEST_CODE} characters that a student can type. "
            "Leave it out altogether to let anyone in."
        )
    return code.strip()


def _checked_secret(secret: str, code: str) -> str:
    if len(secret) < SHORTEST_SECRET or not re.fullmatch(r"[\w-]+", secret, re.ASCII):
        raise InputError(f"{PRESENTER_SECRET} must be at least {SHORTEST_SECRET} letters (A to Z), digits, - or _.")
    if secret.casefold() == code.casefold():
        raise InputError(f"{PRESENTER_SECRET} must differ from the class code, which every student knows.")
    return secret
