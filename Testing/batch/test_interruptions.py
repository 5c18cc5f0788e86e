"""Real processes, killed while they work."""

import csv
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError, Settings, run_batch
from ARFIDisplacementLib.executors import choose_executor
from Training import dataset

PROJECT = Path(__file__).parents[2]
QUICK = Settings(method="loupas", spacing_mm=0.6)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_killed_run_keeps_what_it_finished(make_cohort, tmp_path):
    cohort, out = make_cohort("a", "b"), tmp_path / "out"
    script = tmp_path / "study.py"  # As users write it: without a guard for __main__.
    script.write_text(
        f"import sys; sys.path.insert(0, {str(PROJECT)!r})\n"
        "from ARFIDisplacementLib import Settings, executors, run_batch\n"
        f"run_batch('cohort', 'out', {QUICK!r}, executor=executors.LocalExecutor(1))"
    )
    table = out / "cohort.csv"
    # Its worker shares the pipe, so leaving the block shows that none was orphaned.
    with subprocess.Popen([sys.executable, script], cwd=tmp_path, stdout=subprocess.PIPE) as run:
        try:
            wait_until(lambda: table.exists() and '"ok"' in table.read_text())
        finally:
            run.kill()
        run.communicate(timeout=60)
    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert [row["case"] for row in rows] == ["a", "b"]
    written = {path: path.stat().st_mtime_ns for path in (out / "a").iterdir()}

    batch = run_batch(cohort, out, QUICK)
    assert [row.cnr for row in batch.rows] == [float(rows[0]["cnr"])] * 2
    assert written == {path: path.stat().st_mtime_ns for path in written}
    assert not list(out.glob("*/.*-draft-*"))


@pytest.fixture
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", protocol="tcp", dashboard_address="127.0.0.1:0"
    ) as cluster:
        yield cluster


@pytest.fixture
def workers(cluster):
    command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
    command += ["--host=127.0.0.1", "--no-nanny", "--no-dashboard", "--nthreads=1"]
    processes = {name: subprocess.Popen([*command, "--name", name], cwd=PROJECT) for name in "xy"}
    try:
        wait_until(lambda: len(cluster.scheduler.workers) == 2)
        yield processes
    finally:
        for process in processes.values():
            process.kill()
            process.wait()


def test_a_cluster_finishes_the_cases_of_a_killed_worker(cluster, workers, make_cohort, tmp_path):
    cohort = make_cohort("a", "b", "c", "d")
    executor = choose_executor(cluster.scheduler_address)

    def kill_a_busy_worker(fraction, step):
        if step == "1 of 4 cases":
            busy = max(cluster.scheduler.workers.values(), key=lambda each: len(each.processing))
            assert busy.processing
            workers[busy.name].kill()

    batch = run_batch(
        cohort, tmp_path / "out", QUICK, executor=executor, progress=kill_a_busy_worker
    )
    assert [process.poll() is None for process in workers.values()].count(True) == 1
    assert [(row.case, row.status) for row in batch.rows] == [(name, "ok") for name in "abcd"]
    assert len({row.cnr for row in batch.rows}) == 1
    assert all((tmp_path / "out" / row.report).exists() for row in batch.rows)

    outcomes = {each.item: each for each in executor.map(int, ["7", "x"])}
    assert outcomes["7"].result() == 7
    assert isinstance(outcomes["x"].error, ValueError)


def test_losing_the_scheduler_is_an_error_and_not_a_hang(cluster):
    def close_once_it_has_work():
        wait_until(lambda: cluster.scheduler.tasks)
        cluster.close()

    executor = choose_executor(cluster.scheduler_address)
    (closer := threading.Thread(target=close_once_it_has_work)).start()
    with pytest.raises(ArfiError, match="No Dask scheduler answers"):
        list(executor.map(int, ["7"]))
    closer.join()


def test_a_cluster_simulates_the_same_training_data_as_this_machine(cluster, workers, tmp_path):
    for name, scheduler in ("here", None), ("there", cluster.scheduler_address):
        executor = choose_executor(scheduler)
        dataset.generate(dataset.Recipe("broad"), (2, 1, 1), tmp_path / name, executor)
    for split in dataset.SPLITS:
        here, there = (dataset.load(tmp_path / name, split)[-1] for name in ("here", "there"))
        np.testing.assert_array_equal(there.tracked, here.tracked)
