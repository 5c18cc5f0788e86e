"""Real echoes whose motion is known: liver speckle that we move, and a rotating disk."""

import zlib
from dataclasses import replace

import numpy as np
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
    passed = np.exp(-(((fft.rfftfreq(1536, 1 / 60e6) - CARRIER_HZ) / 4.5e6) ** 4))  # Demodulation.
    fine = fft.ifft(fft.rfft(rf) * passed, 8 * 1536)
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


def liver_errors_um(folder, snr_db):
    """What `verify` finds, and each method's true error."""
    case, truth_um = liver(folder / "mouse_liver_rf.mha", snr_db)
    found, result = verified_and_processed(case)
    return found, {method: rms_um(result.samples(method) - truth_um) for method in found.methods}


def disk_errors_um(folder):
    """Likewise, in a square inside the disk. It is rigid, so its true displacement is a plane."""
    with arfi.read(folder / "rotating_disk.h5") as disk:
        fan, iq = disk.fan, disk.read_iq(0, range(len(disk.time_ms)))
    lines, samples = np.abs(fan.lateral_mm + 0.8) < 6, np.abs(fan.depth_mm - 22.6) < 6
    fan = replace(fan, lateral_mm=fan.lateral_mm[lines], depth_mm=fan.depth_mm[samples])
    inner = iq[:, lines][:, :, samples]
    case = replace(disk, fan=fan, read_iq=lambda _, frames: inner[list(frames)])
    found, result = verified_and_processed(case, time_ms=0)
    terms = np.stack(np.broadcast_arrays(1, fan.lateral_mm[:, None], fan.depth_mm), axis=-1)
    true_um = {}
    for method in found.methods:
        is_known = np.isfinite(values_um := result.samples(method)[0])
        plane = np.linalg.lstsq(terms[is_known], values_um[is_known])[0]
        true_um[method] = rms_um(values_um - terms @ plane)
    return found, true_um


def verified_and_processed(case, **settings):
    found = arfi.verify(case, **settings)
    methods = ["cnn", "loupas", loupas_with(*found.tuned_kernel)]
    return found, arfi.process(case, method=methods, **settings)
