import h5py
import numpy as np
import pytest

from ARFIDisplacementLib import read
from ARFIDisplacementLib.formats.discovery import find_cases
from ARFIDisplacementLib.formats.duplicates import duplicates
from ARFIDisplacementLib.formats.readers import native

from . import truth, writers
from .writers import GEOMETRY

AXES = ["plane", "frame", "line", "sample"]


def kept(folder, **options):
    cases = find_cases(folder, **options)
    return sorted(path.name for path in cases.keys() - duplicates(cases).keys())


@pytest.fixture
def study(tmp_path):
    for name, gain in (("a", 1), ("b", 2)):
        np.savez(tmp_path / f"{name}.npz", iq=gain * truth.baseband(), **GEOMETRY)
        (tmp_path / f"{name}.toml").write_text(f"axes = {AXES}")
    return tmp_path


@pytest.mark.parametrize("names", [["a.h5"], ["other/x.h5"], ["a.h5", "a2.h5"]])
def test_a_converted_file_stands_for_its_original(study, names):
    for name in names:
        native.write(read(study / "a.npz"), study / name)
    assert len(found := kept(study)) == 2
    assert "b.npz" in found
    assert "a.npz" not in found


def test_a_file_that_release_0_1_converted_is_known_by_its_name(study):
    native.write(read(study / "a.npz"), study / "a.h5")
    with h5py.File(study / "a.h5", "r+") as file:
        del file.attrs["converted_from"]
    assert kept(study) == ["a.h5", "b.npz"]


def test_the_original_wins_if_it_is_newer_or_the_options_are_for_it(study):
    native.write(read(study / "a.npz"), study / "a.h5")
    assert kept(study, axes=AXES) == ["a.npz", "b.npz"]
    np.savez(study / "a.npz", iq=3 * truth.baseband(), **GEOMETRY)
    assert kept(study) == ["a.npz", "b.npz"]


def test_qibas_iq_stands_for_the_displacement_made_from_it(tmp_path):
    writers.write_qiba(tmp_path, 7, truth.baseband()[0])
    (tmp_path / "analysis").mkdir()
    for stamp in (7, 8):
        path = tmp_path / f"analysis/{stamp}_fromIQ_arfidata.mat"
        writers.write_duke_result(path, truth.displacement_um()[0])
    assert kept(tmp_path) == ["7_IQreal.bin", "8_fromIQ_arfidata.mat"]
