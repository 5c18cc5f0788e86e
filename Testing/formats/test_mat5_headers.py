import numpy as np
import pytest
import scipy.io

from ARFIDisplacementLib import read
from ARFIDisplacementLib.formats.containers import matlab
from ARFIDisplacementLib.formats.containers.mat5_headers import read_headers


@pytest.mark.parametrize("compressed", [False, True])
def test_headers_give_the_shapes_and_types_that_scipy_loads(tmp_path, compressed):
    path, types = tmp_path / "a.mat", ["i1", "u1", "i2", "u2", "i4", "u8", "f4", "f8", "c8", "c16"]
    arrays = {"a" * n: np.ones((1, n, 1, 2)[: 2 + n % 3], t) for n, t in enumerate(types, 1)}
    scipy.io.savemat(path, arrays | {"text": "x", "group": {"x": 1}}, do_compression=compressed)
    headers, loaded = read_headers(path), scipy.io.loadmat(path)
    assert headers.pop("text").dtype is headers.pop("group").dtype is None
    assert headers == {name: (loaded[name].shape, loaded[name].dtype) for name in arrays}


def test_opening_a_sweep_does_not_load_every_plane(tmp_path, monkeypatch):
    axes = {"axial": np.arange(100) / 10, "lat": np.arange(100) / 5, "t": np.arange(8) / 8}
    for plane in range(5):
        values = np.full((100, 100, 8), plane, np.float32)
        scipy.io.savemat(tmp_path / f"res_{plane}.mat", axes | {"arfidata": values})
    names, load = [], matlab._load
    monkeypatch.setattr(matlab, "_load", lambda path, some: names.extend(some) or load(path, some))
    case = read(tmp_path, angle_deg=range(5), probe_radius_mm=10)
    assert names.count("arfidata") <= 1
    assert (case.read_displacement(3, [2]) == 3).all()
