"""Checking a class code, and limiting the wrong tries."""

import hashlib
import ipaddress
import math
import secrets
import threading
import time
import unicodedata
from dataclasses import dataclass, field

from seqlab.settings import InputError


@dataclass
class Allowance:
    """Each key has `tries` wrong tries, and wins one back every `seconds`."""

    tries: int
    seconds: float
    _whole_again: dict[str, float] = field(default_factory=dict)  # when a key will have them all back

    def wait(self, key: str, now: float) -> float:
        """Seconds until it has a try; zero or less if it has one now."""
        return self._whole_again.get(key, now) - now - (self.tries - 1) * self.seconds

    def spend(self, key: str, now: float) -> None:
        self._whole_again = {other: when for other, when in self._whole_again.items() if when > now}
        self._whole_again[key] = self._whole_again.get(key, now) + self.seconds


class ClassCode:
    def __init__(self, code: str) -> None:
        self._digest = _digest(code)
        # A new cookie makes a new browser, so the network address has an allowance too. A school may have one address
        # for everyone, so that one refills faster than a browser can spend it.
        self._browsers, self._networks = Allowance(5, 10), Allowance(60, 3)
        self._lock = threading.Lock()

    def check(self, given: str, browser: str, address: str) -> None:
        """Raises InputError unless it is the code. Without a try left it is not compared, or guessing could go on."""
        allowances = [(self._browsers, browser), (self._networks, _network(address))]
        with self._lock:
            now = time.monotonic()
            if (wait := max(allowance.wait(key, now) for allowance, key in allowances)) > 0:
                raise InputError(f"Too many wrong codes have been tried. Wait {math.ceil(wait)} s, then try again.")
            if not secrets.compare_digest(_digest(given), self._digest):
                for allowance, key in allowances:
                    allowance.spend(key, now)
                raise InputError("That is not the class code.")


def _digest(code: str) -> bytes:
    """Of one length whatever the code's. A code is spoken, so capitals, spaces and hyphens do not count."""
    spoken = unicodedata.normalize("NFKC", code).casefold().replace("-", " ")
    return hashlib.sha256("".join(spoken.split()).encode()).digest()


def _network(address: str) -> str:
    """One IPv6 machine may use any address that shares its first 64 bits."""
    try:
        six = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(six.ipv4_mapped or six.packed[:8].hex())
