"""A real rotating disk, and real liver speckle that is moved by a known field."""

import zlib

import numpy as np
import pytest
from scipy import fft, ndimage

import ARFIDisplacementLib as arfi
from ARFIDisplacementLib.core.fan import Fan
from ARFIDisplacementLib.verification.accuracy import rms_um
from ARFIDisplacementLib.verification.tuning import loupas_with

CARRIER_HZ, STEP_MM = 9.375e6, 1540 / (2e3 * 60)
TIME_MS = np.array([-0.3, -0.15, 0.25, 0.5, 0.75, 2, 4, 4.5])


def liver(path, snr_db):
    """The acquisition of one slice, at a quarter of its sampling rate, and its truth at 0.5 ms."""
    packed = path.read_bytes().partition(b"ElementDataFile = LOCAL\n")[2]
    rf = np.frombuffer(zlib.decompress(packed), "<i4").reshape(4, 128, 1536)[1].astype(float)
    fine = fft.ifft(fft.rfft(rf), 8 * 1536)
    fan = Fan(np.zeros(1), 0.1 * np.arange(128), STEP_MM * np.arange(0, 1536, 4), 10.0)
    from_lesion_mm = np.hypot(fan.lateral_mm[:, None] - 6, fan.depth_mm - 9)
    truth_um = (
        5 * np.exp(-(((fan.depth_mm - 10) / 12) ** 2)) * (0.8 + 0.2 * np.tanh(from_lesion_mm - 2.5))
    )
    moved_mm = 1e-3 * truth_um * (np.exp(1 - 2 * TIME_MS) * (TIME_MS > 0))[:, None, None]
    at = np.broadcast_arrays(np.arange(128)[:, None], 8 * (fan.depth_mm - moved_mm) / STEP_MM)
    iq = ndimage.map_coordinates(fine, at, order=3, mode="nearest")
    iq *= np.exp(-4j * np.pi * CARRIER_HZ * fan.depth_mm / 1540e3)
    power = np.median(ndimage.uniform_filter(np.abs(iq[0]) ** 2, (21, 39)))
    noise = np.random.default_rng(5).normal(size=(*iq.shape, 2)) @ [1, 1j]
    iq = (iq + noise * np.sqrt(power / 2) * 10 ** (-snr_db / 20)).astype(np.complex64)
    usable = np.ones(len(TIME_MS), bool)
    return arfi.Acquisition(
        fan, TIME_MS, usable, CARRIER_HZ, 1540.0, lambda _, at: iq[list(at)]
    ), truth_um


def test_on_liver_speckle_the_snr_and_the_errors_are_true(shared_data):
    case, truth_um = liver(shared_data / "mouse_liver_rf.mha", 20)
    found = arfi.verify(case)
    assert found.snr_db == pytest.approx(20, abs=1.5)
    result = arfi.process(case, method=["cnn", "loupas", loupas_with(*found.tuned_kernel)])
    for method in found.methods:
        true_um = rms_um(result.samples(method) - truth_um)
        assert found.error_um[method] == pytest.approx(true_um, rel=0.3)


def test_on_the_disk_the_methods_rank_as_they_do_about_its_rigid_motion(shared_data):
    with arfi.read(shared_data / "rotating_disk.h5") as disk:
        found = arfi.verify(disk, time_ms=0)
    assert found.error_um["cnn"] < found.error_um["loupas"] / 2
    assert found.background_um_per_ms is None
