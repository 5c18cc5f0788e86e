"""The work is built from the standard library, which a fresh process can import."""

import operator
import os
import threading
from functools import partial

import pytest

from ARFIDisplacementLib.executors import LocalExecutor, choose_executor, local


def run(*calls, workers=2):
    outcomes = {
        each.item: each for each in choose_executor(None, workers).map(operator.call, calls)
    }
    return [outcomes[call] for call in calls]


def test_an_error_or_a_dead_process_leaves_the_other_items_running():
    dead, bad, good, other = run(
        partial(os._exit, 3), partial(int, "x"), partial(int, "7"), os.getpid
    )
    assert "died (exit code 3)" in str(dead.error)
    with pytest.raises(ValueError, match="invalid literal"):
        bad.result()
    assert good.result() == 7
    assert other.result() != os.getpid()


def test_an_item_whose_process_dies_once_is_tried_again(tmp_path):
    code = (
        f"import os; p = {str(tmp_path / 'x')!r}; os.path.exists(p) or (os.mkdir(p), os._exit(1))"
    )
    assert run(partial(exec, code))[0].error is None


def test_results_come_as_they_finish_and_closing_ends_the_workers_tidily(tmp_path):
    folder = repr(str(tmp_path))
    slow = f"import tempfile, time\nwith tempfile.TemporaryDirectory(dir={folder}):\n"
    slow += "    while True: time.sleep(0.01)"
    quick = f"import os, time\nwhile not os.listdir({folder}): time.sleep(0.01)\ntime.sleep(0.1)"
    outcomes = LocalExecutor(2).map(exec, [slow, quick])
    assert next(outcomes).item == quick
    outcomes.close()
    assert not list(tmp_path.iterdir())


def test_a_function_that_no_module_holds_can_be_run():
    """As in a notebook."""
    offset = 40
    assert run(lambda: offset + 2)[0].result() == 42


def test_an_error_that_cannot_travel_still_arrives_in_words():
    def fail():
        raise KeyError("no such plane", threading.Lock())

    assert "no such plane" in str(run(fail)[0].error)


@pytest.mark.parametrize(
    ("workers", "items", "threads"), [(None, 100, 2), (None, 1, 16), (3, 100, 5), (32, 100, 1)]
)
def test_workers_share_the_cores(monkeypatch, workers, items, threads):
    monkeypatch.setattr(local, "available_cores", lambda: 16)
    assert LocalExecutor(workers).threads_per_item(items) == threads


def test_numerical_libraries_are_capped_in_the_workers_only(monkeypatch):
    monkeypatch.setattr(local, "available_cores", lambda: 6)
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    outcomes = LocalExecutor(2).map(os.getenv, ["OPENBLAS_NUM_THREADS"] * 2)
    assert [each.result() for each in outcomes] == ["3", "3"]
    assert "OPENBLAS_NUM_THREADS" not in os.environ
