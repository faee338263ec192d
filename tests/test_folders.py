import os
import signal
import subprocess
import sys

import pytest

from seqlab.cli import main
from seqlab.folders import choose_course, course_folder
from seqlab.settings import InputError
from tests.waiting import wait_until


@pytest.fixture(autouse=True)
def no_course(monkeypatch, tmp_path):
    monkeypatch.setenv("SEQLAB_COURSE", "")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Week 3").mkdir()
    (tmp_path / "lesson.toml").touch()


def test_there_is_no_course_unless_one_is_named():
    assert course_folder() is None


def test_a_course_may_be_in_the_home_folder(monkeypatch, tmp_path):
    for name, value in {"HOME": tmp_path, "USERPROFILE": tmp_path, "SEQLAB_COURSE": "~/Week 3"}.items():
        monkeypatch.setenv(name, str(value))
    assert course_folder() == tmp_path / "Week 3"


def test_a_chosen_course_holds_in_another_working_directory(monkeypatch, tmp_path):
    choose_course("Week 3")
    monkeypatch.chdir(tmp_path.parent)
    assert course_folder() == tmp_path / "Week 3"


@pytest.mark.parametrize(
    ("name", "cause"),
    [("Week 4", "does not exist"), ("lesson.toml", "is a file"), ("~nobody-at-all", "does not exist")],
)
def test_what_is_not_a_folder_is_refused_by_name(monkeypatch, capsys, name, cause):
    assert main(["app", "--course", name]) == 2
    shown = name.lstrip("~")  # Windows makes a home folder's path of any ~name
    assert f"{shown}', which {cause}" in capsys.readouterr().err
    monkeypatch.setenv("SEQLAB_COURSE", name)
    with pytest.raises(InputError, match=f"SEQLAB_COURSE names .*{shown}', which {cause}"):
        course_folder()
    assert main(["app"]) == 2


UPLOAD = """
import pickle, sys, numpy
from seqlab.tasks.dataset import Dataset
data = Dataset("speech", "my voice", {"sound": numpy.ones(2**20)}, {})
pickle.dumps(data)
print("sent", flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize("ending", ["its terminal is closed", "it is killed", "it ends"])
def test_no_upload_stays_in_a_temporary_file(tmp_path, ending):
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
    with subprocess.Popen([sys.executable, "-c", UPLOAD], env=os.environ | {"TMPDIR": str(tmp_path)}, **pipes) as app:
        assert app.stdout.readline().strip() == b"sent" and list(tmp_path.rglob("*.npz"))
        if ending == "its terminal is closed" and os.name != "nt":
            os.killpg(app.pid, signal.SIGHUP)
        elif ending != "it ends":
            app.kill()
    wait_until(lambda: not list(tmp_path.glob("seqlab-*")))
