import nrrd
import numpy as np
import pytest

from ARFIDisplacementLib.core.errors import ArfiError
from ARFIDisplacementLib.formats.segmentation import Segment, read_segmentation, write_segmentation

LABELS = np.zeros((4, 5, 6), np.uint8)
LABELS[1, 2, 3], LABELS[2:, :2, 0] = 7, 200


def label_map(path, array=LABELS, **header):
    geometry = {"space": "RAS", "space directions": np.diag([1, 2, 3]), "space origin": [4, 5, 6]}
    nrrd.write(str(path), array, geometry | header, index_order="C")
    return path


def only_point_ras(segment):
    ((k, j, i),) = np.argwhere(segment.mask)
    return (segment.ijk_to_ras @ [i, j, k, 1])[:3].tolist()


@pytest.mark.parametrize("dtype", ["u1", ">i2", "<u4", "f4"])
@pytest.mark.parametrize(
    ("space", "expected"),
    [("RAS", [7, 9, 9]), ("left-posterior-superior", [-7, -9, 9]), ("LAS", [-7, 9, 9])],
)
def test_a_label_map_of_any_type_and_space_is_placed_in_ras(tmp_path, dtype, space, expected):
    found = read_segmentation(label_map(tmp_path / "a.nrrd", LABELS.astype(dtype), space=space))
    assert only_point_ras(found.find(7)) == expected
    assert found.find("200").mask.sum() == 4
    assert found.find("0").mask.sum() == LABELS.size - 5


def test_names_are_found_as_people_type_them_and_before_label_values(tmp_path):
    names = ["Lésion  A", "1", "病灶 \\n:=x"]
    segments = [
        Segment(name, np.eye(3, dtype=bool)[None, None, n], np.eye(4))
        for n, name in enumerate(names)
    ]
    write_segmentation(segments, tmp_path / "a.seg.nrrd")
    found = read_segmentation(tmp_path / "a.seg.nrrd")
    assert [each.name for each in found.segments] == names
    assert found.find(" le\u0301sion a").name == names[0]
    assert found.find("1").name == "1"
    assert found.find("3").name == names[2]
    with pytest.raises(ArfiError, match=r"a\.seg\.nrrd: no segment 'Tumour'.*'Lésion  A', '1'"):
        found.find("Tumour")


def test_two_segments_of_one_name_are_never_guessed_between(tmp_path):
    write_segmentation(
        [Segment("Lesion", LABELS, np.eye(4), label=n) for n in (7, 200)], tmp_path / "a.nrrd"
    )
    with pytest.raises(ArfiError, match="2 segments match 'Lesion'"):
        read_segmentation(tmp_path / "a.nrrd").find("Lesion")


def test_an_older_file_has_a_layer_for_each_segment_and_no_label_values(tmp_path):
    fields = {f"Segment{n}_{key}": name for n, name in enumerate("AB") for key in ("ID", "Name")}
    fields["space directions"] = np.vstack([[np.nan] * 3, np.diag([1, 2, 3])])
    layers = np.stack([LABELS == 200, LABELS == 7], axis=3).astype(np.uint8)
    found = read_segmentation(label_map(tmp_path / "a.seg.nrrd", layers, **fields))
    assert only_point_ras(found.find("B")) == [7, 9, 9]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.unlink(), "no such file"),
        (lambda path: path.write_bytes(b""), "it is empty"),
        (lambda path: path.write_bytes(path.read_bytes()[:-20]), "not a complete NRRD"),
        (lambda path: path.write_bytes(b"\x1f\x8b\x08\xff"), "not a complete NRRD"),
        (lambda path: nrrd.write(str(path), LABELS), "where its voxels lie"),
        (lambda path: label_map(path, LABELS / 3), "not a label map"),
        (lambda path: label_map(path, **{"space units": ["m"] * 3}), "in m. Save it in mm"),
        (lambda path: label_map(path, **{"space directions": np.ones((3, 3))}), "no size"),
        (lambda path: label_map(path, Segment0_ID="a", Segment0_Layer="3"), "segment table"),
        (lambda p: p.write_bytes(p.read_bytes().replace(b"6 5 4", b"9999 9999 99")), "more than"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, spoil, cause):
    spoil(label_map(tmp_path / "bad.nrrd"))
    with pytest.raises(ArfiError, match=rf"bad\.nrrd: .*{cause}"):
        read_segmentation(tmp_path / "bad.nrrd")
