"""A cohort whose cases are verified."""

import csv
import json

import pytest

from ARFIDisplacementLib.batch import verifying
from Testing.batch.running import QUICK


def first_row(batch):
    with batch.table.open(encoding="utf-8-sig", newline="") as file:
        return next(csv.DictReader(file))


def test_each_case_is_verified_once_for_each_result(make_cohort, run, tmp_path, monkeypatch):
    make_cohort("a")
    assert "error_um" not in first_row(run()[0])

    batch, work = run(verify=True)
    assert work == ["review a"]
    row, stored = first_row(batch), tmp_path / "out" / "a" / "verification.json"
    summary = json.loads(stored.read_text("utf-8"))
    assert float(row["snr_db"]) == pytest.approx(summary["snr_db"], rel=1e-3)
    assert float(row["error_um"]) == pytest.approx(summary["error_um"][row["method"]], rel=1e-3)
    assert float(row["contrast_kept"]) == pytest.approx(1, abs=0.1)
    assert run(verify=True)[1] == []

    monkeypatch.setattr(verifying, "verify", None)  # A new colour range needs no new verification.
    assert first_row(run(verify=True, range_um=(0, 5))[0]) == row
    run(QUICK.changed(kernel_lines=3))
    assert not stored.exists()
