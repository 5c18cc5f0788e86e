import errno
import shutil
from io import BytesIO
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import basic_indices

from ARFIDisplacementLib import ArfiError
from ARFIDisplacementLib.pipeline import storage

SHAPE = (3, 4, 5, 6)


@given(st.lists(basic_indices(SHAPE[:2], allow_ellipsis=False), max_size=4), basic_indices(SHAPE))
def test_a_map_in_a_file_acts_as_an_array_of_nan(set_indices, index):
    in_file, in_memory = storage.FileMap(SHAPE), np.full(SHAPE, np.nan, np.float32)
    for seed, planes in enumerate(set_indices):
        values = np.random.default_rng(seed).random(in_memory[planes].shape)
        in_file[planes] = in_memory[planes] = values
    np.testing.assert_array_equal(in_file[index], in_memory[index], strict=True)


def test_a_map_past_the_limit_is_refused():
    with pytest.raises(ArfiError, match="limit of 64 GiB"):
        storage.empty_map((500, 1250, 328, 240))


def test_a_map_that_the_disk_cannot_hold_is_refused_at_once(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=2**30))
    with pytest.raises(ArfiError, match=r"cannot hold a map of 1\.6 GiB.*TMPDIR"):
        storage.empty_map((43, 125, 328, 240))


def test_a_disk_that_fills_later_is_explained(monkeypatch):
    class Full(BytesIO):
        def write(self, values):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(storage, "TemporaryFile", lambda buffering: Full())
    with pytest.raises(ArfiError, match=r"No space left on device.*TMPDIR"):
        storage.FileMap(SHAPE)[0, 0] = 1
