"""Every sample comes from the files as they were when the case was opened."""

import os
import subprocess
import sys

import h5py
import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError, read
from ARFIDisplacementLib.formats.readers import native

from . import truth, writers
from .writers import GEOMETRY

AXES = ["plane", "frame", "line", "sample"]
SWEEP = {"angle_deg": truth.ANGLE_DEG, "probe_radius_mm": 10}


def write_native(folder, iq):
    return writers.write_native(folder / "a.h5", iq=iq), {}


def write_npy(folder, iq):
    np.save(folder / "a.npy", iq)
    return folder / "a.npy", GEOMETRY | {"axes": AXES}


def write_mat(folder, iq):
    return writers.write_mat(folder / "a.mat", {"iq": iq}, "7.3"), GEOMETRY | {"axes": AXES}


def write_swif(folder, iq):
    for plane, each in enumerate(iq):
        writers.write_swif(folder, plane, each)
    return folder, SWEEP | {"on_axis_beams": [2, 3, 4, 5], "lateral_mm": truth.LATERAL_MM}


def write_qiba(folder, iq):
    for plane, each in enumerate(iq):
        writers.write_qiba(folder, plane, each)
    return folder, SWEEP


def write_uff(folder, iq):
    for plane, each in enumerate(iq):
        writers.write_uff(folder / f"{plane}.uff", each * truth.carrier())
    return folder, GEOMETRY


def write_results(folder, iq):
    for plane, each in enumerate(iq):
        writers.write_duke_result(folder / f"res_{plane}.mat", each.imag, "7.3")
    return folder, SWEEP


def last_plane(case):
    return case.read_iq(4, [0]) if hasattr(case, "read_iq") else case.read_displacement(4)


each_format = pytest.mark.parametrize(
    "write", [write_native, write_npy, write_mat, write_swif, write_qiba, write_uff, write_results]
)


@each_format
def test_a_file_that_is_overwritten_stops_the_reading(tmp_path, write):
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
    path, options = write(tmp_path / "first", truth.baseband())
    write(tmp_path / "second", truth.baseband().conj())
    for file in (tmp_path / "first").iterdir():
        os.utime(file, (1e9, 1e9))
    with read(path, **options) as case:
        last_plane(case)
        for file in (tmp_path / "second").iterdir():
            try:
                with (tmp_path / "first" / file.name).open("r+b") as target:
                    target.write(file.read_bytes())
            except PermissionError:
                pytest.skip("Windows keeps other programs from writing to an open HDF5 file")
        with pytest.raises(ArfiError, match="changed or removed after the case was opened"):
            last_plane(case)


def test_a_conversion_whose_input_changes_writes_nothing(tmp_path):
    path, options = write_npy(tmp_path, truth.baseband())
    os.utime(path, (1e9, 1e9))

    def overwrite(fraction, step):
        if fraction == 0:  # Later, the threads may have read every plane.
            write_npy(tmp_path, -truth.baseband())

    with pytest.raises(ArfiError, match="was changed"):
        native.write(read(path, **options), tmp_path / "b.h5", overwrite)
    assert list(tmp_path.iterdir()) == [path]


@each_format
def test_the_end_of_a_with_block_closes_the_files(tmp_path, write):
    path, options = write(tmp_path, truth.baseband())
    with read(path, **options) as case:
        last_plane(case)
    for file in filter(h5py.is_hdf5, tmp_path.iterdir()):
        h5py.File(file, "r+").close()  # HDF5 refuses this while the file is open for reading.
    with pytest.raises(ArfiError, match="closed"):
        last_plane(case)


def test_a_case_shows_itself_in_one_line(tmp_path):
    assert repr(read(writers.write_native(tmp_path / "a.h5"))) == (
        "<Acquisition a.h5: I/Q at 5 MHz, 5 plane(s), 6 frames, 8 lines, 96 samples>"
    )
    path = writers.write_duke_result(tmp_path / "res.mat", truth.displacement_um()[0])
    assert repr(read(path)).startswith("<Precomputed res.mat: displacement, 1 plane(s)")


@pytest.mark.skipif(sys.platform == "win32", reason="Wine does not enforce HDF5's locks")
def test_a_file_that_another_program_is_writing_is_called_locked(tmp_path):
    path = writers.write_native(tmp_path / "a.h5")
    script = "import h5py, sys; file = h5py.File(sys.argv[1], 'r+'); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, path], **pipes) as writer:
        writer.stdout.readline()
        with pytest.raises(ArfiError, match=r"a\.h5: .*locked") as error:
            read(path)
        writer.communicate(b"\n")
    assert "damaged" not in str(error.value)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["p1", "p2", "p4", "p5"], "missing after p2"),
        (["p002", "p003", "p004"], "missing before p002"),
        (["a_0", "a_10", "a_30"], "missing after a_10"),
        (["p1", "p2", "p2 (copy)", "p3"], r"p2 \(copy\).npy is not named like"),
        ([f"2014050112{s}" for s in ("0050", "0055", "0105", "0110")], "after 20140501120055"),
        ([f"2014050112{s}" for s in ("0050", "0055", "0101", "0105")], None),
        (["p8", "p9", "p10"], None),
        (["left", "middle", "right"], None),
    ],
)
def test_equal_angle_steps_need_files_without_a_gap(tmp_path, names, cause):
    for name in names:
        np.save(tmp_path / f"{name}.npy", truth.baseband()[0])
    options = GEOMETRY | {"data": "*.npy", "axes": AXES[1:], "angle_deg": {"start": 0, "step": 2}}
    if cause:
        with pytest.raises(ArfiError, match=cause):
            read(tmp_path, **options)
        options["angle_deg"] = 2 * np.arange(len(names))
    assert read(tmp_path, **options).fan.angle_deg[-1] == 2 * (len(names) - 1)
