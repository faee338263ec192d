"""A host's settings, and the class code's limits on tries."""

from types import SimpleNamespace

import pytest

from seqlab.classroom import class_code
from seqlab.classroom.class_code import ClassCode
from seqlab.classroom.hosting import Hosting, read_hosting
from seqlab.settings import InputError

CODE, SECRET = "maple otter 41", "a-secret-of-the-host"


def hosting(**values):
    return read_hosting({f"SEQLAB_{name}": value for name, value in values.items()})


def test_settings_are_read_and_a_code_or_a_secret_makes_a_classroom():
    assert (
        hosting(COURSE="", CACHE="", PLUGINS="", BROWSER="", CLASSROOM_PORT="") == hosting(CLASSROOM="0") == Hosting()
    )
    assert hosting(CLASSROOM="True") == Hosting(True)
    assert hosting(PUBLIC_URL="HTTPS://a.example:8443/lab/") == Hosting(False, "https://a.example:8443/lab")
    assert hosting(CLASS_CODE=f"{CODE}\n") == Hosting(True, class_code=CODE)
    assert hosting(PRESENTER_SECRET=SECRET) == Hosting(True, presenter_secret=SECRET)


BAD_ADDRESSES = ["", "a.example", "ftp://a.example", "http://", "http://a:x", "http://[", "http://a/?b", "http://u:p@a"]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        *(({"CLASSROOM": value}, "must be 1 or 0") for value in ("", "ture", "2")),
        *(({"PUBLIC_URL": value}, "PUBLIC_URL must be the address") for value in BAD_ADDRESSES),
        *(({"CLASS_CODE": value}, "6 to 64") for value in ("", " " * 8, "abcde", "a" * 65, "abcdef\udcff")),
        *(({"PRESENTER_SECRET": value}, "at least 16") for value in ("", "short", f"{SECRET}&")),
        ({"PRESENTER_SECRET": SECRET, "CLASS_CODE": SECRET.upper()}, "must differ"),
        ({"CLASSROOM": "0", "CLASS_CODE": CODE}, "needs a classroom"),
        ({"CLASSCODE": CODE}, "Did you mean SEQLAB_CLASS_CODE"),
        ({"CLASS_ROOM": "1"}, "Did you mean SEQLAB_CLASSROOM"),
    ],
)
def test_a_bad_setting_is_refused_without_repeating_a_secret(values, words):
    with pytest.raises(InputError, match=words) as refusal:
        hosting(**values)
    assert CODE not in str(refusal.value) and SECRET not in str(refusal.value)


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(class_code, "time", clock)
    return clock


def answer(code, given, browser, address="192.0.2.1"):
    try:
        code.check(given, browser, address)
    except InputError as error:
        return "wait" if "Wait" in str(error) else "wrong"
    return "in"


def test_a_class_at_one_address_gets_in_while_one_student_keeps_mistyping(clock):
    code = ClassCode(CODE)
    assert [answer(code, "mäple", "clumsy") for _ in range(6)] == ["wrong"] * 5 + ["wait"]
    for second in range(600):
        clock.now = second
        answer(code, "mäple", "clumsy")
        assert answer(code, "Maple Otter41 ", f"student {second}") == "in"
    clock.now += 10
    assert answer(code, CODE, "clumsy") == "in"


@pytest.mark.parametrize("address", ["192.0.2.1", "2001:db8::{:x}"])
def test_new_cookies_bring_no_new_tries_and_the_wait_is_short(clock, address):
    code = ClassCode(CODE)
    answers = [answer(code, "guess", str(number), address.format(number)) for number in range(100)]
    assert answers == ["wrong"] * 60 + ["wait"] * 40
    assert answer(code, CODE, "new", address.format(0)) == "wait"
    assert answer(code, CODE, "elsewhere", "192.0.2.2") == "in"
    clock.now += 3
    assert answer(code, CODE, "new", address.format(0)) == "in"


def test_a_code_typed_as_it_is_spoken_is_right():
    code = ClassCode("maple-otter-41")
    code.check("Maple Otter 41", "browser", "127.0.0.1")
    with pytest.raises(InputError, match="not the class code"):
        code.check("maple otter", "browser", "127.0.0.1")
