"""The child process: progress, failures, crashes and cancelling."""

import os
import sys
import time
from pathlib import Path

import pytest

from ARFIDisplacementLib.core.errors import ArfiError
from ARFIDisplacementLib.executors import Job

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
        wait_for(lambda: not job.running or job.progress == (0.25, "Waiting"))
        assert job.running
    assert not job.running
    assert not any(tmp_path.iterdir())


@pytest.mark.skipif(os.name == "nt", reason="The launcher is a shell script")
def test_a_child_behind_a_launcher_works_and_ends_tidily(monkeypatch, tmp_path):
    """PythonSlicer starts the real Python, and killing it does not reach that."""
    launcher, work = tmp_path / "launcher", tmp_path / "work"
    launcher.write_text(f'#!/bin/sh\necho Starting\n"{sys.executable}" "$@" </dev/null\nsleep 1\n')
    launcher.chmod(0o755)
    monkeypatch.setattr("sys.executable", str(launcher))
    with Job(chores.write_for_ever, work) as job:
        wait_for(lambda: not job.running or job.progress[1] == "Writing")
        assert work.exists()
    wait_for(lambda: not work.exists())


def test_a_child_that_cannot_start_is_an_error_and_not_a_hang(monkeypatch):
    monkeypatch.setattr("ARFIDisplacementLib.executors.worker._START", "raise SystemExit(7)")
    with pytest.raises(ArfiError, match=r"could not start.*exit code 7"):
        Job(chores.identify, "")


@pytest.mark.parametrize(
    ("chore", "message"),
    [
        (chores.refuse, "^case.h5: no such thing$"),
        (chores.crash, r"died \(exit code 139\)(?s:.*)last words"),
        (chores.exhaust_memory, "^Out of memory[^\n]*$"),
        (chores.go_wrong, "ZeroDivisionError"),
    ],
)
def test_a_failure_reaches_the_parent_in_words(chore, message):
    with Job(chore) as job, pytest.raises(ArfiError, match=message):
        job.outcome()
