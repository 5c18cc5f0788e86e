"""Every format keeps the beams beside its pushes, in our convention and in the right place."""

import h5py
import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError, read
from ARFIDisplacementLib.formats.readers import native
from ARFIDisplacementLib.formats.summary import summarize

from . import truth
from .writers import GEOMETRY, write_duke_result, write_native, write_qiba, write_swif, write_uff

AXES = ["plane", "frame", "push", "beam", "sample"]
PUSH_MM, OFFSET_MM = np.array([-0.5, 0.5]), np.array([-2, -0.375, -0.125, 0.125, 0.375, 3])
PLACES = {"push_lateral_mm": PUSH_MM, "beam_offset_mm": OFFSET_MM, "on_axis_beams": [2, 3, 4, 5]}
OPTIONS = GEOMETRY | PLACES | {"lateral_mm": None, "axes": AXES}
FRAMES = [0, 2, 5]


def all_beams(echoes):
    """The two outer beams of each push repeat lines of other planes."""
    by_push = echoes.reshape(5, 6, 2, 4, -1)
    others = np.roll(by_push, 1, axis=0)
    return np.concatenate([others[..., :1, :], by_push, others[..., 3:, :]], axis=3)


OUTER_IQ = all_beams(truth.baseband())[3][FRAMES][:, :, [0, 5]]


def assert_has_the_outer_beams(case, sign=1, atol=0):
    np.testing.assert_allclose(case.off_axis.push_lateral_mm, sign * PUSH_MM)
    np.testing.assert_allclose(case.off_axis.offset_mm, [[-2 * sign, 3 * sign]] * 2)
    np.testing.assert_allclose(case.off_axis.read(3, FRAMES), OUTER_IQ, atol=atol)


@pytest.fixture
def plain(tmp_path):
    np.save(tmp_path / "plain.npy", all_beams(truth.baseband()))
    return tmp_path / "plain.npy"


def test_a_plain_array_keeps_them_and_mirrors_them_with_its_lines(plain):
    assert_has_the_outer_beams(case := read(plain, **OPTIONS))
    assert summarize(case)["Off-axis beams"] == "2 for each push, from -2 to 3 mm"
    assert_has_the_outer_beams(read(plain, **OPTIONS, lateral_towards="handle"), sign=-1)


def test_they_are_converted_to_baseband_as_the_image_is(tmp_path):
    stored = all_beams(truth.baseband() * truth.carrier()).conj()[..., ::-1]
    np.save(tmp_path / "a.npy", stored)
    keys = {"conjugate": True, "carrier_kept": True, "depth_mm": truth.DEPTH_MM[::-1]}
    assert_has_the_outer_beams(read(tmp_path / "a.npy", **OPTIONS | keys), atol=0.1)


def test_beams_whose_places_are_not_given_are_not_guessed(plain):
    unplaced = {"push_lateral_mm": None, "beam_offset_mm": None, "lateral_mm": truth.LATERAL_MM}
    assert read(plain, **OPTIONS | unplaced).off_axis is None


def test_only_a_file_with_them_is_version_2(plain, tmp_path):
    native.write(read(plain, **OPTIONS), tmp_path / "with.h5")
    native.write(read(write_native(tmp_path / "old.h5")), tmp_path / "without.h5")
    for name, version in (("with.h5", 2), ("without.h5", 1)):
        with h5py.File(tmp_path / name) as file:
            assert file.attrs["version"] == version
    assert_has_the_outer_beams(read(tmp_path / "with.h5"))
    assert_has_the_outer_beams(read(tmp_path / "with.h5", lateral_towards="handle"), sign=-1)
    assert read(tmp_path / "with.h5", lateral_mm=truth.LATERAL_MM + 9).off_axis is None


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("iq", np.ones((5, 5, 2, 2, 96, 2))),
        ("iq", np.ones((5, 6, 4, 96, 2))),
        ("iq", np.ones((5, 6, 2, 2, 96))),
        ("push_lateral_mm", [0.5]),
        ("push_lateral_mm", None),
        ("beam_offset_mm", [1, 2, 3]),
        ("beam_offset_mm", [[1, 2], [1, np.nan]]),
    ],
)
def test_a_wrong_field_of_the_native_file_is_named(tmp_path, field, value):
    group = {
        "off_axis/iq": truth.pairs(all_beams(truth.baseband())[:, :, :, [0, 5]]),
        "off_axis/push_lateral_mm": PUSH_MM,
        "off_axis/beam_offset_mm": [-2, 3],
    }
    assert_has_the_outer_beams(read(write_native(tmp_path / "good.h5", version=2, **group)))
    path = write_native(tmp_path / "bad.h5", version=2, **group | {f"off_axis/{field}": value})
    with pytest.raises(ArfiError, match=rf"bad\.h5: .*off_axis/{field}"):
        read(path)


def test_a_swif_sweep_keeps_them(tmp_path):
    paths = [write_swif(tmp_path, plane + 1, iq) for plane, iq in enumerate(truth.baseband())]
    case = read(tmp_path, angle_deg=truth.ANGLE_DEG, probe_radius_mm=10, **PLACES)
    stored = np.fromfile(paths[3], "<i2").reshape(9, 2, 6, 96, 2)[FRAMES][:, :, [0, 5]]
    np.testing.assert_array_equal(case.off_axis.read(3, FRAMES), stored @ [1, -1j])


def test_duke_results_by_push_keep_them_and_place_their_pushes(tmp_path):
    um = np.random.default_rng(0).random((6, 2, 6, 96), np.float32)
    path = write_duke_result(tmp_path / "res.mat", um, lat=np.add.outer(PUSH_MM, OFFSET_MM))
    beams = read(path, on_axis_beams=[2, 3, 4, 5]).off_axis
    np.testing.assert_allclose(beams.push_lateral_mm, PUSH_MM)
    np.testing.assert_allclose(beams.offset_mm, [[-2, 3]] * 2)
    np.testing.assert_array_equal(beams.read(0, FRAMES), um[FRAMES][:, :, [0, 5]])


def test_qiba_states_its_push_and_uff_is_told(tmp_path):
    iq = truth.baseband()[3]
    path = write_qiba(tmp_path, 1, iq)
    assert read(path).push_lateral_mm.tolist() == [0]
    assert read(path, lateral_mm=truth.LATERAL_MM + 9).push_lateral_mm is None
    facts = {key: GEOMETRY[key] for key in ("time_ms", "sound_speed_m_s")}
    path = write_uff(tmp_path / "a.uff", iq, modulation_frequency=5e6)
    assert read(path, push_lateral_mm=0.4, **facts).push_lateral_mm.tolist() == [0.4]
