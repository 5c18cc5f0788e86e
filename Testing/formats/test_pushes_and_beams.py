import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ARFIDisplacementLib import ArfiError, read
from ARFIDisplacementLib.formats.readers import native

from . import truth
from .writers import GEOMETRY, write_mat

AXES = ["plane", "frame", "push", "beam", "sample"]
REST = GEOMETRY | {"lateral_mm": None}
PLACES = {"push_lateral_mm": [-0.5, 0.5], "beam_offset_mm": [-2, -0.375, -0.125, 0.125, 0.375, 2]}
ON_AXIS = {"on_axis_beams": [2, 3, 4, 5]}


def with_outer_beams():
    """The true lines are the inner four of the six beams of each push."""
    iq = np.full((5, 6, 2, 6, 96), 500j, np.complex64)
    iq[:, :, :, 1:5] = truth.baseband().reshape(5, 6, 2, 4, 96)
    return iq


def assert_is_the_truth(case):
    np.testing.assert_array_equal(truth.all_iq(case), truth.baseband())
    np.testing.assert_allclose(case.fan.lateral_mm, truth.LATERAL_MM)
    assert case.lines_per_push == 4


@given(order=st.permutations(AXES), version=st.sampled_from(["5", "7.3"]))
def test_push_and_beam_axes_in_any_order(tmp_path_factory, order, version):
    iq = with_outer_beams().transpose([AXES.index(axis) for axis in order])
    path = write_mat(tmp_path_factory.mktemp("beams") / "a.mat", {"IQ": iq}, version)
    assert_is_the_truth(read(path, axes=order, **REST | PLACES | ON_AXIS))


@pytest.mark.parametrize(
    "places",
    [
        PLACES,
        {"lateral_mm": truth.LATERAL_MM},
        {"lateral_mm": np.add.outer(*PLACES.values()).ravel()},
        {"lateral_mm": {"start": -0.875, "step": 0.25, "push_step": 1}},
    ],
)
def test_beams_are_picked_from_a_line_axis(tmp_path, places):
    np.save(path := tmp_path / "a.npy", with_outer_beams().reshape(5, 6, 12, 96))
    options = REST | places | ON_AXIS | {"axes": ["plane", "frame", "line", "sample"]}
    assert_is_the_truth(read(path, lines_per_push=6, **options))


def test_overlapping_pushes_need_their_beams_named_and_others_do_not(tmp_path):
    np.savez(tmp_path / "a.npz", all=with_outer_beams(), inner=with_outer_beams()[:, :, :, 1:5])
    with pytest.raises(ArfiError, match="on_axis_beams = "):
        read(tmp_path / "a.npz", variable="all", axes=AXES, **REST | PLACES)
    with pytest.raises(ArfiError, match=r"(?s)push_lateral_mm = .*beam_offset_mm = "):
        read(tmp_path / "a.npz", variable="all", axes=AXES, **REST)
    inner = PLACES | {"beam_offset_mm": PLACES["beam_offset_mm"][1:5]}
    assert_is_the_truth(read(tmp_path / "a.npz", variable="inner", axes=AXES, **REST | inner))


def test_pushes_are_mirrored_with_their_lines_and_survive_conversion(tmp_path):
    np.save(tmp_path / "a.npy", with_outer_beams())
    options = REST | PLACES | ON_AXIS | {"push_lateral_mm": [1, 2], "lateral_towards": "handle"}
    native.write(read(tmp_path / "a.npy", axes=AXES, **options), tmp_path / "a.h5")
    case = read(tmp_path / "a.h5")
    assert case.push_lateral_mm.tolist() == [-2, -1]
    np.testing.assert_allclose(case.fan.lateral_mm.reshape(2, 4).mean(axis=1), [-2, -1])
    with pytest.raises(ArfiError, match="converted with on_axis_beams"):
        read(tmp_path / "a.h5", on_axis_beams=[2, 3])


def test_one_push_is_seen_by_the_whole_frame(tmp_path):
    np.save(tmp_path / "a.npy", truth.baseband())
    axes = ["plane", "frame", "line", "sample"]
    case = read(tmp_path / "a.npy", axes=axes, push_lateral_mm=0.2, **GEOMETRY)
    assert (case.lines_per_push, case.push_lateral_mm.tolist()) == (8, [0.2])
    with pytest.raises(ArfiError, match="needs lines_per_push"):
        read(tmp_path / "a.npy", axes=axes, push_lateral_mm={"start": 0, "step": 1}, **GEOMETRY)
