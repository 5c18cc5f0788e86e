"""Keys that name a variable, and MAT files that hold more than arrays."""

import h5py
import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError, read

from . import truth
from .writers import GEOMETRY, write_mat, write_swif

AXES = ["plane", "frame", "line", "sample"]


@pytest.mark.parametrize("version", ["5", "7.3"])
def test_numbers_counts_flags_and_words_come_from_a_struct(tmp_path, version):
    par = {"c": 1540.0, "fs": 10.0, "z0": 0.0, "f0": 5e6, "x0": -0.875, "dx": 0.25, "R": 0.01}
    par |= {"t": truth.TIME_MS, "theta": -truth.ANGLE_DEG, "side": "Left", "flip": 1.0}
    par |= {"skip": np.array([3.0, 4.0]), "group": 4.0}
    case = read(
        write_mat(tmp_path / "a.mat", {"IQ": truth.baseband().conj(), "par": par}, version),
        axes=AXES,
        sound_speed_m_s="par.c",
        sampling_frequency_hz="par.fs * 1e6",
        first_depth_mm="par.z0",
        demodulation_frequency_hz="par.f0",
        lateral_mm={"start": "par.x0", "step": "par.dx"},
        probe_radius_mm="par.R*1000",
        time_ms="par.t",
        angle_deg="par.theta",
        angles_towards="par.side",
        conjugate="par.flip",
        unusable_frames="par.skip",
        lines_per_push="par.group",
    )
    np.testing.assert_array_equal(truth.all_iq(case), truth.baseband()[:, [0, 1, 4, 5]])
    for name in ("angle_deg", "lateral_mm", "depth_mm", "probe_radius_mm"):
        np.testing.assert_allclose(getattr(case.fan, name), GEOMETRY[name], atol=1e-9)
    assert (case.lines_per_push, case.notes["angles_towards"]) == (4, "left")


def test_each_swif_plane_gives_its_own_angle_from_its_parameter_file(tmp_path):
    for plane, iq in enumerate(truth.baseband()):
        write_swif(tmp_path, plane, iq, stage=truth.ANGLE_DEG[plane], centre=np.arange(2.0, 6))
    options = {"lateral_mm": {"start": 0, "step": 0.25}, "probe_radius_mm": 10}
    case = read(tmp_path, angle_deg="stage", on_axis_beams="centre", **options)
    np.testing.assert_array_equal(case.fan.angle_deg, truth.ANGLE_DEG)
    np.testing.assert_array_equal(truth.all_iq(case), truth.baseband())


@pytest.mark.parametrize(
    ("name", "cause"), [("par.speed", "no variable of that name"), ("par.t", "holds .-0.5")]
)
def test_a_wrong_variable_is_named(tmp_path, name, cause):
    path = write_mat(tmp_path / "a.mat", {"IQ": truth.baseband(), "par": {"t": truth.TIME_MS}})
    with pytest.raises(ArfiError, match=f"sound_speed_m_s.*{name}.*{cause}"):
        read(path, axes=AXES, **GEOMETRY | {"sound_speed_m_s": name})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["matlab_string_v7.mat", "matlab_datetime_v7.mat"])
def test_arrays_are_found_behind_objects_that_matlab_wrote(shared_data, tmp_path, name):
    with pytest.raises(ArfiError, match="it holds no array"):
        read(shared_data / name)
    arrays = write_mat(tmp_path / "a.mat", {"IQ": truth.baseband()} | GEOMETRY).read_bytes()
    (tmp_path / "a.mat").write_bytes((shared_data / name).read_bytes() + arrays[128:])
    case = read(tmp_path / "a.mat", axes=AXES)
    np.testing.assert_array_equal(truth.all_iq(case), truth.baseband())


def test_the_handle_of_an_object_is_not_taken_for_its_value(tmp_path):
    path = write_mat(tmp_path / "a.mat", {"IQ": truth.baseband()}, "7.3")
    with h5py.File(path, "a") as file:
        file["when"] = np.arange(6, dtype="u4")[None]
        file["when"].attrs.update(MATLAB_class="duration", MATLAB_object_decode=3)
    with pytest.raises(ArfiError, match="no variable of that name"):
        read(path, axes=AXES, **GEOMETRY | {"time_ms": "when"})
