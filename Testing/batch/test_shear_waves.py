import csv

import numpy as np
import pytest

import ARFIDisplacementLib as arfi
from ARFIDisplacementLib.formats.readers import native
from ARFIDisplacementLib.formats.segmentation import Segment, write_segmentation
from Testing.pipeline.shear_wave.exact_waves import acquire, cylindrical_wave
from Testing.review.pages import Page


def test_the_speed_and_its_ratio_reach_the_report_and_the_cohort(tmp_path):
    def field(push_mm, x_mm, z_mm, t_ms):
        """Half as fast again beyond 0 mm."""
        path_mm = np.abs(x_mm - push_mm) - np.abs(x_mm.clip(0) - max(push_mm, 0)) / 3
        return cylindrical_wave(2.5).ev(path_mm, t_ms[:, None, None])

    (cohort := tmp_path / "cohort").mkdir()
    native.write(acquire(field, last_ms=3.5, samples=64), cohort / "a.h5")
    superior = np.broadcast_to(np.arange(-4, 5)[:, None, None], (9, 5, 3))
    ijk_to_ras = np.array([[1, 0, 0, -1], [0, 1, 0, 23], [0, 0, 1, -4], [0, 0, 0, 1.0]])
    masks = {"Lesion": superior > 1, "Healthy": superior < -1}
    segments = [Segment(name, mask, ijk_to_ras) for name, mask in masks.items()]
    write_segmentation(segments, cohort / "a.seg.nrrd")

    settings = arfi.Settings(method="loupas", shear_wave=True, spacing_mm=0.5)
    with arfi.run_batch(cohort, tmp_path / "out", settings).table.open(
        encoding="utf-8-sig"
    ) as file:
        (row,) = csv.DictReader(file)
    ratio = float(row["shear_wave_speed_ratio"])
    assert ratio == pytest.approx(1.5, rel=0.05)
    assert f"{ratio:.2f}" in Page(tmp_path / "out/a/report.html").row("All")
