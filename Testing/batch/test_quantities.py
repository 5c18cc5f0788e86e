"""Any quantity reaches the table and the summary, with the settings that were applied to it."""

import csv
import json

import pytest

import ARFIDisplacementLib as arfi
from ARFIDisplacementLib import contrast
from Testing.review.pages import Page


def test_derived_and_chosen_quantities_are_measured_and_pooled(make_cohort, tmp_path):
    cohort, out = make_cohort("a", "b"), tmp_path / "out"
    settings = arfi.Settings(method="both", all_times=True, spacing_mm=0.6)
    batch = arfi.run_batch(cohort, out, settings, quantities=["correlation"])
    with batch.table.open(encoding="utf-8-sig") as file:
        rows = {row["method"]: row for row in csv.DictReader(file) if row["case"] == "a"}

    segments = [*map(arfi.read_segmentation(cohort / "a.seg.nrrd").find, ["Lesion", "Healthy"])]
    for column, name in ("peak_cnr", "peak_loupas"), ("correlation_cnr", "correlation"):
        alone = contrast.measure(arfi.Volume.read(out / f"a/{name}.nrrd"), *segments)
        assert float(rows["loupas"][column]) == pytest.approx(alone.cnr)
    assert "Peak: methods against each other" in Page(batch.summary).text
    assert "Correlation: CNR over the cases" in Page(batch.summary).text
    assert "Time to peak" in Page(out / "a/report.html").text

    applied = {method: json.loads(row["settings"]) for method, row in rows.items()}
    kernels = {
        m: (float(s["kernel_wavelengths"]), float(s["kernel_lines"])) for m, s in applied.items()
    }
    assert kernels["loupas"] == (1.5, 1)
    assert kernels["loupas_matched"] == arfi.Result.load(out / "a").provenance.matched_kernel
    assert (applied["cnn"]["denoise"], applied["loupas"]["denoise"]) == ("True", "False")
    assert len({row.settings_id for row in batch.rows}) == 1
