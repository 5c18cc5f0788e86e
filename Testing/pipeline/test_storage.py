import errno
import shutil
from io import BytesIO
from types import SimpleNamespace

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import basic_indices

from ARFIDisplacementLib import ArfiError
from ARFIDisplacementLib.core.progress import silent
from ARFIDisplacementLib.core.quantities import QUANTITIES, MapKey
from ARFIDisplacementLib.pipeline import storage
from ARFIDisplacementLib.result.stored_maps import write_map

SHAPE = (3, 4, 5, 6)


@given(st.lists(basic_indices(SHAPE[:2], allow_ellipsis=False), max_size=4), basic_indices(SHAPE))
def test_a_map_in_a_file_acts_as_an_array_of_nan(set_indices, index):
    in_file, in_memory = storage.FileMap(SHAPE), np.full(SHAPE, np.nan, np.float32)
    for seed, planes in enumerate(set_indices):
        values = np.random.default_rng(seed).random(in_memory[planes].shape)
        in_file[planes] = in_memory[planes] = values
    np.testing.assert_array_equal(in_file[index], in_memory[index], strict=True)


def test_a_rounded_map_in_a_file_is_saved_as_the_same_map_in_memory_is(tmp_path):
    key, shape = MapKey("displacement", "cnn"), (2, 2, 171, 5)  # Its last chunk is not full.
    in_file = storage.FileMap(shape, QUANTITIES[key.quantity])
    in_memory = np.full(shape, np.nan, np.float32)
    in_file[0] = in_memory[0] = np.random.default_rng(0).uniform(-50, 50, shape[1:])
    with h5py.File(tmp_path / "maps.h5", "w") as file:
        for name, values in [("from file", in_file), ("from memory", in_memory)]:
            write_map(file.create_group(name), key, values, silent, threads=2)
            np.testing.assert_array_equal(file[name][key.name], in_file[()])
    np.testing.assert_allclose(in_file[()], in_memory, rtol=0, atol=0.00025)


def test_a_map_past_the_limit_is_refused():
    with pytest.raises(ArfiError, match="limit of 64 GiB"):
        storage.empty_map((500, 1250, 328, 240))


def test_a_map_that_the_disk_cannot_hold_is_refused_at_once(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=2**29))
    with pytest.raises(ArfiError, match=r"cannot hold a map of 1\.6 GiB.*TMPDIR"):
        storage.empty_map((43, 125, 328, 240))


def test_a_disk_that_fills_later_is_explained(monkeypatch):
    class Full(BytesIO):
        def write(self, values):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(storage, "TemporaryFile", lambda buffering: Full())
    with pytest.raises(ArfiError, match=r"No space left on device.*TMPDIR"):
        storage.FileMap(SHAPE)[0, 0] = 1
