from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import basic_indices

from ARFIDisplacementLib import ArfiError, Result
from ARFIDisplacementLib.core.progress import silent
from ARFIDisplacementLib.core.quantities import MapKey
from ARFIDisplacementLib.result.stored_maps import read_map, write_map

SHAPE = (2, 3, 171, 5)  # The last chunk of each plane is not full.
KEY = MapKey("displacement", "cnn")


@pytest.fixture(scope="module")
def values_um():
    values_um = np.random.default_rng(0).uniform(-500, 500, SHAPE).astype(np.float32)
    values_um[values_um < -400] = np.nan
    return values_um


@pytest.fixture(scope="module")
def dataset(values_um, tmp_path_factory):
    path = tmp_path_factory.mktemp("map") / "map.h5"
    with h5py.File(path, "w") as file:
        write_map(file, KEY, values_um, silent, threads=2)
    with path.open("rb") as stream, h5py.File(stream) as file:
        yield file[KEY.name]


def test_plain_h5py_reads_the_values_to_a_quarter_of_a_nanometre(dataset, values_um):
    np.testing.assert_allclose(dataset[()], values_um, rtol=0, atol=0.00025)


@given(basic_indices(SHAPE))
def test_any_index_gives_what_numpy_gives(dataset, index):
    parts = index if isinstance(index, tuple) else (index,)
    if all((getattr(part, "step", None) or 1) > 0 for part in parts):  # HDF5 cannot go backwards.
        np.testing.assert_array_equal(read_map(dataset, index), dataset[()][index], strict=True)


def test_threads_can_read_at_once(dataset):
    with ThreadPoolExecutor(4) as pool:
        for values in pool.map(read_map, [dataset] * 40):
            np.testing.assert_array_equal(values, dataset[()])


def test_a_damaged_chunk_is_an_error_that_names_the_file(small_result_folder, tmp_path):
    with h5py.File(small_result_folder / "result.h5") as file:
        chunk = file["maps/displacement_cnn"].id.get_chunk_info(0)
    stored = bytearray((small_result_folder / "result.h5").read_bytes())
    stored[chunk.byte_offset + chunk.size // 2] ^= 0xFF
    (tmp_path / "result.h5").write_bytes(stored)
    with pytest.raises(ArfiError, match=r"result\.h5: not a complete"):
        Result.load(tmp_path).samples("cnn", 0.25)


def test_a_folder_takes_under_a_third_of_its_values_plain_size(small_result, small_result_folder):
    in_maps = sum(np.prod(values.shape) for values in small_result.maps.values())
    plain_bytes = 4 * (in_maps + len(small_result.names) * np.prod(small_result.grid.shape))
    names = ["result.h5", *(f"{name}.nrrd" for name in small_result.names)]
    assert sum((small_result_folder / name).stat().st_size for name in names) < plain_bytes / 3
