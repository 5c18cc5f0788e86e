import subprocess
import sys

import pytest

from ARFIDisplacementLib.executors.threads import for_each, in_order


def test_work_runs_in_order_and_only_a_little_ahead():
    begun = []
    outcomes = in_order(lambda item: begun.append(item) or -item, range(100), threads=3)
    assert [next(outcomes), next(outcomes)] == [0, -1]
    outcomes.close()
    assert len(begun) <= 5


@pytest.mark.parametrize("count", [0, 1, 101])
def test_every_item_is_done_once(count):
    done = []
    for_each(done.append, range(count), threads=2)
    assert sorted(done) == list(range(count))


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        for_each(lambda item: 1 / item, range(-20, 20), threads=2)


def test_the_command_keeps_blas_on_one_thread(monkeypatch, pytestconfig):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    code = (
        "import os; from ARFIDisplacementLib.cli import main; "
        "main(['--version'], standalone_mode=False); print(os.environ['OPENBLAS_NUM_THREADS'])"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=pytestconfig.rootpath)
    assert printed.split()[-1] == b"1"
