"""Each format is checked against a library other than the one that we read or write it with."""

import nibabel
import numpy as np
import pytest
import SimpleITK
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from ARFIDisplacementLib import ArfiError, Volume, read_segmentation
from ARFIDisplacementLib.formats.segmentation import Segment, write_segmentation

SUFFIXES = [".nrrd", ".nii", ".nii.gz", ".mha", ".mhd", ".NII.GZ", ".MHA"]
ARRAY = np.arange(60, dtype=np.float32).reshape(3, 4, 5)
OBLIQUE = np.eye(4)
OBLIQUE[:3, :3] = Rotation.from_rotvec([0.7, 0.2, -0.4]).as_matrix() * [0.2, -0.3, 1.5]
OBLIQUE[:3, 3] = 11, -22, 33
META_HEADER = "ObjectType = Image\nNDims = 3\n{}DimSize = 2 1 1\nElementType = MET_UCHAR\n"
NRRD_HEADER = (
    "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 1 1\nencoding: raw\nspace: RAS\n"
    "space directions: (2,0,0) (0,1,0) (0,0,1)\nspace origin: (5,6,7)\n{}\n\n12"
)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_nan_unit_notes_and_place_survive_in_any_folder(tmp_path, suffix):
    notes = {"settings": "é = 病\n%20 " * 300 + ".", "method": "cnn"}
    volume = Volume(np.where(ARRAY % 7, ARRAY, np.nan), OBLIQUE, "µm", notes)
    volume.write(path := tmp_path / "Müller 病院" / f"v{suffix}")
    back = Volume.read(path)
    np.testing.assert_array_equal(np.asarray(back), volume.array, strict=True)
    np.testing.assert_allclose(back.ijk_to_ras, OBLIQUE, atol=1e-5)
    assert (back.unit, back.notes) == ("µm", notes)


@given(
    st.sampled_from(SUFFIXES),
    st.sampled_from(["u1", "i2", "i8", "f8", "?"]),
    st.tuples(*[st.integers(1, 3)] * 3),
    st.tuples(*[st.sampled_from([0, 0.4, np.pi])] * 3),
    st.sampled_from([0, 0.3]),
)
def test_any_type_shape_and_grid_comes_back(tmp_path_factory, suffix, dtype, shape, angles, shear):
    array, grid = np.arange(np.prod(shape)).reshape(shape).astype(dtype), np.eye(4)
    grid[0, 1] = shear
    grid[:3, :3] = Rotation.from_euler("xyz", angles).as_matrix() @ grid[:3, :3]
    Volume(array, grid).write(path := tmp_path_factory.getbasetemp() / f"any{suffix}")
    np.testing.assert_array_equal(Volume.read(path).array, array)
    np.testing.assert_allclose(Volume.read(path).ijk_to_ras, grid, atol=1e-6)


@pytest.mark.parametrize("suffix", [".nrrd", ".nii.gz", ".mha"])
def test_itk_and_we_put_each_others_voxels_in_the_same_place(tmp_path, suffix):
    Volume(ARRAY, OBLIQUE).write(tmp_path / f"ours{suffix}")
    image = SimpleITK.ReadImage(str(tmp_path / f"ours{suffix}"))
    point_ras = (OBLIQUE @ [4, 1, 2, 1])[:3]
    assert image[4, 1, 2] == ARRAY[2, 1, 4]
    point_lps = image.TransformIndexToPhysicalPoint((4, 1, 2))
    np.testing.assert_allclose(point_lps, point_ras * [-1, -1, 1], atol=1e-4)
    SimpleITK.WriteImage(image, str(tmp_path / "theirs.nii"))
    theirs = Volume.read(tmp_path / "theirs.nii")
    found = theirs.points_ras(theirs.array == ARRAY[2, 1, 4])
    np.testing.assert_allclose(found, [point_ras], atol=1e-4)


@pytest.mark.parametrize("name", ["v.png", "v", "v.gz", "v.nhdr"])
def test_a_suffix_that_we_cannot_write_is_refused(tmp_path, name):
    with pytest.raises(ArfiError, match=r"\.nrrd"):
        Volume(ARRAY, OBLIQUE).write(tmp_path / name)
    assert not any(tmp_path.iterdir())


def test_the_second_file_of_an_mhd_does_not_replace_the_users(tmp_path):
    (tmp_path / "v.raw").write_text("scanner data")
    Volume(ARRAY, OBLIQUE).write(tmp_path / "v.mhd")
    assert (tmp_path / "earlier-1" / "v.raw").read_text() == "scanner data"


@pytest.mark.parametrize("suffix", [".nii", ".nii.gz", ".mha"])
@pytest.mark.parametrize("kept", [0, 40, -30])
def test_a_truncated_file_is_refused(tmp_path, suffix, kept):
    Volume(ARRAY, OBLIQUE).write(path := tmp_path / f"v{suffix}")
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ArfiError, match=rf"v{suffix}: not a complete"):
        Volume.read(path)


def test_nifti_in_metres_with_scaled_big_endian_values_and_a_spare_axis(tmp_path):
    header = nibabel.Nifti1Header(endianness=">")
    grid = np.diag([0.002, 0.003, 0.004, 1])
    image = nibabel.Nifti1Image(ARRAY.T[..., None] / 7, grid, header, dtype="i2")
    image.header.set_xyzt_units("meter")
    image.to_filename(tmp_path / "v.nii")
    volume = Volume.read(tmp_path / "v.nii")
    np.testing.assert_allclose(volume.spacing_mm, [2, 3, 4], rtol=1e-6)
    np.testing.assert_allclose(volume.array, ARRAY / 7, atol=1e-3)


@pytest.mark.parametrize(
    ("sform", "qform", "message"),
    [(None, None, "does not say where"), (np.eye(4), np.diag([-1, 1, 1, 1]), "different places")],
)
def test_nifti_with_no_place_or_with_two_is_refused(tmp_path, sform, qform, message):
    image = nibabel.Nifti1Image(ARRAY, None)
    image.set_sform(sform)
    image.set_qform(qform)
    image.to_filename(tmp_path / "v.nii")
    with pytest.raises(ArfiError, match=message):
        Volume.read(tmp_path / "v.nii")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("TransformMatrix = 1 0 0 0 1 0 0 0 1\n", "does not say where"),
        ("ElementSpacing = 1 1 1\nAnatomicalOrientation = LPI\n", "does not say where"),
        ("ElementSpacing = 1 1 1\nAnatomicalOrientation = RAI\nDistanceUnits = cm\n", "in cm"),
    ],
)
def test_metaimage_without_a_size_a_direction_or_mm_is_refused(tmp_path, lines, message):
    text = META_HEADER.format(lines) + "ElementDataFile = LOCAL\n12"
    (tmp_path / "v.mha").write_bytes(text.encode())
    with pytest.raises(ArfiError, match=message):
        Volume.read(tmp_path / "v.mha")


@pytest.mark.parametrize("line", ["space: RAS", "space:=left-posterior-superior", "a:=1\na:=2"])
def test_a_nrrd_line_given_twice_changes_nothing(tmp_path, line):
    (tmp_path / "v.nrrd").write_bytes(NRRD_HEADER.format(line).encode())
    assert Volume.read(tmp_path / "v.nrrd").ijk_to_ras[0].tolist() == [2, 0, 0, 5]


def test_a_nrrd_header_that_contradicts_itself_is_refused(tmp_path):
    (tmp_path / "v.nrrd").write_bytes(NRRD_HEADER.format("space: LPS").encode())
    with pytest.raises(ArfiError, match=r"Duplicate.*space"):
        Volume.read(tmp_path / "v.nrrd")


@pytest.mark.parametrize("suffix", [".nii.gz", ".mha"])
def test_segments_keep_their_names_in_a_label_map_unless_they_overlap(tmp_path, suffix):
    masks = {"Lésion": ARRAY < 9, "Healthy": ARRAY > 50, "Gland": ARRAY > 3}
    segments = [Segment(name, mask, OBLIQUE) for name, mask in masks.items()]
    write_segmentation(segments[:2], path := tmp_path / f"labels{suffix}")
    np.testing.assert_array_equal(read_segmentation(path).find("lésion").mask, masks["Lésion"])
    np.testing.assert_array_equal(read_segmentation(path).find(2).mask, masks["Healthy"])
    with pytest.raises(ArfiError, match="overlap"):
        write_segmentation(segments, path)


def test_files_that_other_programs_wrote_open(shared_data):
    gland = read_segmentation(shared_data / "prostate_mri_label.nrrd").segments[-1]
    volume_ml = gland.mask.sum() * abs(np.linalg.det(gland.ijk_to_ras)) / 1000
    assert volume_ml == pytest.approx(55.8, abs=0.05)
    assert read_segmentation(shared_data / "slicer_overlapping.seg.nrrd").find("ribs").mask.any()
    liver = Volume.read(shared_data / "mouse_liver_rf.mha")
    assert liver.array.shape == (4, 128, 1536)
    assert liver.spacing_mm[0] == pytest.approx(1541 / 2 / 60e3, rel=1e-3)
