import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ARFIDisplacementLib.formats.containers import hdf5
from ARFIDisplacementLib.formats.containers.chunked import Chunked

SHAPE = (5, 7, 9, 2)
FILTERS = [{}, {"shuffle": True}, {"compression": "gzip"}, {"compression": "gzip", "shuffle": True}]


def along_axis(size):
    ends = st.none() | st.integers(0, size)
    some = st.builds(slice, ends, ends, st.integers(1, 3))
    return st.just(slice(None)) | st.integers(-size, size - 1) | some


@settings(max_examples=150)
@given(
    chunks=st.tuples(*(st.integers(1, size) for size in SHAPE)),
    filters=st.sampled_from(FILTERS),
    dtype=st.sampled_from(["<i2", ">f4", "<c16", [("real", "<f4"), ("imag", "<f4")]]),
    userblock_size=st.sampled_from([0, 512]),
    indices=st.lists(st.tuples(*map(along_axis, SHAPE)), min_size=1, max_size=3),
)
def test_any_layout_gives_what_numpy_gives(
    tmp_path_factory, chunks, filters, dtype, userblock_size, indices
):
    path = tmp_path_factory.getbasetemp() / "chunked.h5"
    values = np.arange(np.prod(SHAPE)).reshape(SHAPE).astype(dtype)
    with h5py.File(path, "w", userblock_size=userblock_size) as file:
        file.create_dataset("values", data=values, chunks=chunks, **filters)
    with hdf5.open_file(path) as file:
        stored = hdf5.stored(file["values"])
        assert isinstance(stored, Chunked)
        for index in indices:
            assert np.array_equal(stored[index], values[index])


@pytest.mark.parametrize("filters", [*FILTERS, {"fletcher32": True}, {"compression": "lzf"}])
def test_a_chunk_that_was_never_written_holds_the_fill_value(tmp_path, filters):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("a", SHAPE, "f4", chunks=(1, 7, 3, 1), fillvalue=4, **filters)[0] = 1
    with hdf5.open_file(tmp_path / "a.h5") as file:
        assert hdf5.stored(file["a"])[:2].mean(axis=(1, 2, 3)).tolist() == [1, 4]
