"""The child process: progress, failures, crashes and cancelling."""

import os
import time
from pathlib import Path

import pytest

from ARFIDisplacementLib.core.errors import ArfiError
from ARFIDisplacementLib.worker import Job

from . import chores


def wait_for(condition):
    while not condition():
        time.sleep(0.01)


def test_the_child_finds_the_library_from_any_folder(monkeypatch, tmp_path):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    Path("json.py").write_text("raise SystemExit('a stray file was imported')")
    with Job(chores.identify, "échographie") as job:
        process_id, word = job.outcome()
    assert process_id != os.getpid()
    assert word == "échographie"


def test_leaving_the_block_ends_the_child_and_its_files(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with Job(chores.never_finish) as job:
        wait_for(lambda: job.progress == (0.25, "Waiting") or not job.running)
        assert job.running
    assert not job.running
    assert not any(tmp_path.iterdir())


def test_a_child_behind_a_launcher_ends_too(monkeypatch):
    """PythonSlicer starts the real Python, and killing it does not reach that."""
    with Job(chores.never_finish) as job:
        monkeypatch.setattr("subprocess.Popen.kill", lambda _: None)
    assert not job.running


@pytest.mark.parametrize(
    ("chore", "message"),
    [
        (chores.refuse, "^case.h5: no such thing$"),
        (chores.crash, "stopped with status"),
        (chores.go_wrong, "ZeroDivisionError"),
    ],
)
def test_a_failure_reaches_the_parent_in_words(chore, message):
    with Job(chore) as job, pytest.raises(ArfiError, match=message):
        job.outcome()
