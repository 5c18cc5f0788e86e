import nrrd
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from ARFIDisplacementLib import ArfiError, Volume

ARRAY = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
OBLIQUE = np.eye(4)
OBLIQUE[:3, :3] = Rotation.from_rotvec([0.3, -0.5, 0.8]).as_matrix() * [0.2, 0.3, 0.4]
OBLIQUE[:3, 3] = 1, -2, 3
PLACED = {"space": "left-posterior-superior", "space directions": np.eye(3)}


@given(st.text(st.characters(exclude_categories=["Cs", "Z", "Cc"], include_characters="\n\\ ")))
def test_a_volume_comes_back_from_its_file_whatever_its_notes_say(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "noted.nrrd"
    Volume(ARRAY, OBLIQUE, "µm", {"note": f"<{text}>"}).write(path)
    volume = Volume.read(path)
    np.testing.assert_array_equal(volume.array, ARRAY)
    np.testing.assert_allclose(volume.ijk_to_ras, OBLIQUE)
    assert (volume.unit, volume.notes) == ("µm", {"note": f"<{text}>"})


@pytest.mark.parametrize("line_end", ["\n", "\r", "\r\n"])
def test_a_note_cannot_become_a_header_field(tmp_path, line_end):
    Volume(ARRAY, OBLIQUE, notes={"note": f"a{line_end}byte skip: 4"}).write(tmp_path / "v.nrrd")
    assert b"byte skip: 4" not in (tmp_path / "v.nrrd").read_bytes().splitlines()


@pytest.mark.parametrize(("space", "signs"), [("LPS", (-1, -1, 1)), ("RAS", (1, 1, 1))])
def test_another_writers_file_is_placed_in_ras(tmp_path, space, signs):
    header = PLACED | {"space": space, "space origin": [10, 20, 30]}
    nrrd.write(str(tmp_path / "v.nrrd"), ARRAY.T, header)
    volume = Volume.read(tmp_path / "v.nrrd")
    np.testing.assert_allclose(
        volume.points_ras(volume.array == 23), [np.multiply((13, 22, 31), signs)]
    )


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ({}, "does not say where"),
        (PLACED | {"space units": ["m"] * 3}, "lengths are in m"),
        (PLACED | {"space directions": np.zeros((3, 3))}, "no size"),
    ],
)
def test_a_file_whose_place_is_unknown_is_refused(tmp_path, header, message):
    nrrd.write(str(tmp_path / "v.nrrd"), ARRAY, header)
    with pytest.raises(ArfiError, match=rf"v\.nrrd.*{message}"):
        Volume.read(tmp_path / "v.nrrd")


@pytest.mark.parametrize("kept", [0, 40, -7])
def test_a_truncated_file_is_refused(tmp_path, kept):
    Volume(ARRAY, OBLIQUE).write(path := tmp_path / "v.nrrd")
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ArfiError, match=r"v\.nrrd"):
        Volume.read(path)
