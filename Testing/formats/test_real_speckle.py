"""The main job on real echoes: mouse liver RF, moved by a known field, from a MAT file."""

import json
import zlib

import nibabel
import numpy as np
import pytest
from scipy.ndimage import map_coordinates
from scipy.signal import resample

from ARFIDisplacementLib import Result

from .writers import write_mat

SPEED_M_S, RATE_MHZ, RADIUS_MM = 1540.0, 60.0, 10.0
DEPTH_MM = np.arange(1536) * SPEED_M_S / (2e3 * RATE_MHZ)
LATERAL_MM = 0.1 * np.arange(128)
TIME_MS = np.array([-0.3, -0.15, 0.3, 0.5])
HEALTHY_UM, LESION_UM = 5.0, 2.0
LESION_MM, HEALTHY_MM = (3.5, 8.0), (9.3, 8.0)  # lateral, depth
SIDECAR = """
axes = ["sample", "beam", "push", "frame", "plane"]
variable = "RF"
rf = true
push_lateral_mm = "par.pushX"
beam_offset_mm = "par.beamX"
on_axis_beams = [2, 3, 4, 5]
time_ms = "par.t"
sampling_frequency_hz = "par.fs * 1e6"
first_depth_mm = 0
demodulation_frequency_hz = 9.3e6
sound_speed_m_s = "par.c"
angle_deg = {start = -1.5, step = 1}
probe_radius_mm = 10
"""


def within(centre_mm, radius_mm, lateral_mm, depth_mm):
    return np.hypot(lateral_mm - centre_mm[0], depth_mm - centre_mm[1]) < radius_mm


def moved_liver(path):
    """(plane, frame, line, sample), with noise 30 dB below the echo at the lesion's depth."""
    packed = path.read_bytes().partition(b"ElementDataFile = LOCAL\n")[2]
    rf = np.frombuffer(zlib.decompress(packed), "<i4").reshape(4, 128, 1536).astype(float)
    in_lesion = within(LESION_MM, 2.2, LATERAL_MM[:, None], DEPTH_MM)
    shift = 1e-3 * np.where(in_lesion, LESION_UM, HEALTHY_UM) / DEPTH_MM[1]
    line, sample = np.indices(shift.shape)
    fine = resample(rf, 4 * 1536, axis=-1)
    moved = np.array([map_coordinates(plane, [line, 4 * (sample - shift)]) for plane in fine])
    frames = np.stack([moved if time > 0 else rf for time in TIME_MS], axis=1)
    noise = np.random.default_rng(0).normal(size=frames.shape)
    return frames + noise * rf[..., 500:750].std() * 10 ** (-30 / 20)


def write_labels(path):
    right, anterior, superior = np.indices((10, 100, 130)) * 0.1 + np.reshape(
        [-0.45, 13, 0], (3, 1, 1, 1)
    )
    depth_mm = np.hypot(right, anterior) - RADIUS_MM
    labels = sum(
        n * within(at, 1.6, superior, depth_mm) for n, at in ((1, LESION_MM), (2, HEALTHY_MM))
    )
    affine = nibabel.affines.from_matvec(0.1 * np.eye(3), [-0.45, 13, 0])
    nibabel.save(nibabel.Nifti1Image(labels.astype("u1"), affine), path)
    return path


def test_the_contrast_of_a_known_lesion_is_found_within_a_tenth(shared_data, tmp_path, run_arfi):
    rf = moved_liver(shared_data / "mouse_liver_rf.mha").reshape(4, 4, 32, 4, 1536)
    unmoved = np.broadcast_to(rf[:, :1, :, :1], (4, 4, 32, 1, 1536))
    rf = np.concatenate([unmoved, rf, unmoved], axis=3)
    par = {"c": SPEED_M_S, "fs": RATE_MHZ, "t": TIME_MS, "pushX": LATERAL_MM[::4] + 0.15}
    par["beamX"] = np.array([-1, -0.15, -0.05, 0.05, 0.15, 1])
    case = write_mat(tmp_path / "liver.mat", {"RF": rf.T.round().astype("i2"), "par": par})
    (tmp_path / "liver.toml").write_text(SIDECAR)
    labels, out = write_labels(tmp_path / "labels.nii.gz"), tmp_path / "result"
    segments = "--lesion", 1, "--background", 2

    run = run_arfi("process", case, "--out", out, "--method", "both", "--spacing-mm", 0.15)
    assert run.exit_code == 0, run.stderr
    for method in ("cnn", "loupas"):
        run = run_arfi("cnr", out / f"displacement_{method}.nrrd", labels, *segments, "--json")
        assert run.exit_code == 0, run.stderr
        contrast = json.loads(run.stdout)["contrast"]
        healthy_um = Result.load(out).samples(method)[:, 85:100, 150:]
        assert np.nanmean(healthy_um) == pytest.approx(HEALTHY_UM, rel=0.05)
        assert contrast == pytest.approx(LESION_UM / HEALTHY_UM - 1, rel=0.1)
    report = tmp_path / "report.html"
    run = run_arfi("report", out, "--out", report, "--segmentation", labels, *segments)
    assert run.exit_code == 0, run.stderr
    assert f"{abs(contrast):.2f}" in report.read_text("utf-8")
