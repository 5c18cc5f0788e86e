"""A target on the patient's right, towards the tip, recorded by a rig that mirrors both axes."""

import numpy as np
import pytest

from ARFIDisplacementLib import read

from . import truth, writers
from .writers import ENCODER_DEG, GEOMETRY, RIG

LATERAL_MM = -truth.LATERAL_MM
ACOUSTICS = {k: GEOMETRY[k] for k in ("time_ms", "demodulation_frequency_hz", "sound_speed_m_s")}


def swif(folder):
    for plane, iq in enumerate(truth.baseband()):
        writers.write_swif(folder, 8 + plane, iq)
    return folder, {"on_axis_beams": [2, 3, 4, 5], "lateral_mm": LATERAL_MM}


def qiba(folder):
    for plane, iq in enumerate(truth.baseband()):
        writers.write_qiba(folder, 8 + plane, iq, LATERAL_MM)
    return folder, {}


def uff(folder):
    for plane, iq in enumerate(truth.baseband()):
        writers.write_uff(folder / f"plane{8 + plane}.uff", iq * truth.carrier(), LATERAL_MM)
    return folder, ACOUSTICS


def plain(folder):
    for plane, iq in enumerate(truth.baseband()):
        np.save(folder / f"plane{8 + plane}.npy", iq)
    options = {"data": "Plane*.npy", "axes": ["frame", "line", "sample"], "lateral_mm": LATERAL_MM}
    return folder, options | ACOUSTICS | {"depth_mm": truth.DEPTH_MM}


def native(folder):
    return writers.write_native(folder / "case.h5", lateral_mm=LATERAL_MM), {}


@pytest.fixture
def rig(tmp_path):
    table = tmp_path / "angles.csv"
    table.write_text("Plane;Angle\n" + "".join(f"{p};{a}\n" for p, a in enumerate(ENCODER_DEG)))
    return RIG | {"angle_deg": table}


@pytest.mark.parametrize("write", [swif, qiba, uff, plain, native])
def test_echoes(tmp_path, rig, write):
    path, options = write(tmp_path)
    acquisition = read(path, **options, **rig)
    shift_um = truth.shift_um(acquisition)
    assert shift_um.max() == pytest.approx(truth.SHIFT_UM, rel=0.04)
    truth.assert_target_is_right_and_superior(shift_um, acquisition.fan)


def target_bmode(path, offset_deg=0):
    """Swept in reverse."""
    image = truth.displacement_um()[::-1, -1]
    return writers.write_duke_bmode(path, image, ENCODER_DEG[::-1] - offset_deg, LATERAL_MM)


def assert_bmode_target(bmode):
    values = np.array([bmode.read_envelope(plane)[:, 0] for plane in range(5)])
    truth.assert_target_is_right_and_superior(values, bmode.fan)


def test_duke_bmode_alone(tmp_path):
    case = read(target_bmode(tmp_path / "bmode.h5"), **RIG)
    assert case.read_displacement is None
    assert_bmode_target(case.bmode)


@pytest.mark.parametrize("version", ["5", "7.3"])
def test_duke_results_with_a_bmode_that_has_backlash(tmp_path, rig, version):
    for plane, values in enumerate(truth.displacement_um()):
        writers.write_duke_result(
            tmp_path / f"res_{8 + plane}.mat", values, version, lat=LATERAL_MM
        )
    target_bmode(tmp_path / "bmode.h5", offset_deg=3)
    case = read(tmp_path, bmode="bmode.h5", bmode_angle_offset_deg=3, **rig)
    values = np.array([case.read_displacement(plane)[-1, :, 0] for plane in range(5)])
    truth.assert_target_is_right_and_superior(values, case.fan)
    assert_bmode_target(case.bmode)


@pytest.mark.parametrize("unstated", ["angles_towards", "lateral_towards", "midline_deg"])
def test_sides_are_unknown_until_all_three_facts_are_given(tmp_path, unstated):
    case = read(target_bmode(tmp_path / "bmode.h5"), **RIG | {unstated: None})
    assert not case.fan.orientation_known
