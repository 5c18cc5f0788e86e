import numpy as np
import pytest

import ARFIDisplacementLib as arfi
from ARFIDisplacementLib.simulation import prostate_case, sphere_case

SMALL = {"planes": 3, "lines": 16, "samples": 160}


def test_loupas_finds_the_truth_of_a_case_but_for_the_shear_in_its_beam():
    case = sphere_case(**SMALL, snr_db=40, mechanics="prescribed")
    result = arfi.process(case.acquisition, method="loupas", motion_filter=False, all_times=True)
    for time_ms in 0.25, 0.5, 2.5:
        truth_um = np.array([case.truth_um(plane, time_ms) for plane in range(3)])
        found_um = result.samples("loupas", time_ms)
        assert np.nanmean(found_um) / truth_um.mean() == pytest.approx(0.99, abs=0.025)


def test_the_sphere_moves_less_by_the_ratio_of_the_moduli():
    stiff, plain = (
        sphere_case(**SMALL | {"planes": 1}, lesion=each, mechanics="prescribed")
        for each in (True, False)
    )
    times_ms, centre = np.linspace(0.1, 1, 19), (8, 130)
    peaks_um = [max(case.truth_um(0, ms)[centre] for ms in times_ms) for case in (stiff, plain)]
    assert peaks_um[0] / peaks_um[1] == pytest.approx(10 / 16.3, rel=0.01)


def test_the_order_of_reading_changes_nothing():
    first, second = (prostate_case(**SMALL).acquisition for _ in range(2))
    second.read_iq(2, [1])
    np.testing.assert_array_equal(first.read_iq(1, [0, 3])[1], second.read_iq(1, [3])[0])


def test_angles_are_uneven_and_bmode_is_swept_back():
    acquisition = prostate_case().acquisition
    steps_deg = np.diff(acquisition.fan.angle_deg)
    assert 0 < steps_deg.min() < 0.8 * steps_deg.max()
    assert (np.diff(acquisition.bmode.fan.angle_deg) < 0).all()


def test_the_command_writes_a_case_and_its_segments(run_arfi, tmp_path):
    run_arfi("simulate", "prostate", "--out", tmp_path / "case.h5", "--planes", 2, "--lines", 8)
    assert arfi.read(tmp_path / "case.h5").fan.shape == (2, 8, 240)
    segments = {s.name: s for s in arfi.read_segmentation(tmp_path / "case.seg.nrrd").segments}
    k, j, i = np.argwhere(segments["Lesion"].mask).mean(axis=0)
    assert segments["Lesion"].ijk_to_ras @ [i, j, k, 1] == pytest.approx([9, 21, 2, 1], abs=0.1)
