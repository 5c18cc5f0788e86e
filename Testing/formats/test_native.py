import signal
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import h5py
import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError, read
from ARFIDisplacementLib.formats.readers import native

from . import truth
from .writers import write_native

BMODE = {
    "bmode/envelope": np.arange(24.0).reshape(2, 3, 4),
    "bmode/angle_deg": [15, -15],
    "bmode/lateral_mm": [0, 1, 2],
    "bmode/depth_mm": [1, 2, 3, 4],
}


def test_a_file_with_only_the_required_fields_is_read(tmp_path):
    acquisition = read(write_native(tmp_path / "case.h5"))
    np.testing.assert_array_equal(truth.all_iq(acquisition), truth.baseband())
    assert acquisition.sampling.sampling_frequency_hz == pytest.approx(10e6)
    assert acquisition.bmode is None
    truth.assert_target_is_right_and_superior(truth.shift_um(acquisition), acquisition.fan)


def test_a_file_with_fewer_lines_than_one_push_is_read(tmp_path):
    whole = read(write_native(tmp_path / "whole.h5"))
    lines = whole.fan.shape[1]
    native.write(replace(whole, lines_per_push=lines + 1), tmp_path / "part.h5")
    np.testing.assert_array_equal(truth.all_iq(read(tmp_path / "part.h5")), truth.baseband())


def test_real_scanner_data_is_read_as_stored(shared_data):
    path = shared_data / "rotating_disk.h5"
    with h5py.File(path) as file:
        stored = file["arfi/iq"][0, [1, 5]]
    np.testing.assert_array_equal(truth.pairs(read(path).read_iq(0, [1, 5])), stored)


@pytest.mark.parametrize(("gain", "stored_as"), [(1, "int16"), (0.3, "float32"), (64, "float32")])
def test_writing_loses_nothing(tmp_path, gain, stored_as):
    iq = truth.pairs(truth.baseband()).copy()
    iq[-1] *= gain
    frequency_hz = np.linspace(5.2e6, 4.8e6, 96)
    path = tmp_path / "case.h5"
    write_native(
        path, iq=iq, usable=[1, 1, 0, 1, 1, 1], demodulation_frequency_hz=frequency_hz, **BMODE
    )
    first = replace(read(path), lines_per_push=4, notes={"simulated": "näive"})
    native.write(replace(first, fan=replace(first.fan, orientation_known=False)), tmp_path / "b.h5")
    second = read(tmp_path / "b.h5")
    np.testing.assert_array_equal(truth.all_iq(second), truth.all_iq(first))
    np.testing.assert_array_equal(second.demodulation_frequency_hz, frequency_hz)
    np.testing.assert_array_equal(second.bmode.read_envelope(1), BMODE["bmode/envelope"][1])
    assert second.bmode.fan.angle_deg.tolist() == [15, -15]
    assert (second.lines_per_push, second.notes["simulated"]) == (4, "näive")
    assert not second.usable[2]
    assert not second.fan.orientation_known
    with h5py.File(tmp_path / "b.h5") as file:
        assert file["arfi/iq"].dtype == stored_as


@pytest.mark.parametrize(
    ("stored", "known"), [("false", False), (np.bytes_("False"), False), (0, False), (1.0, True)]
)
def test_sides_are_named_only_if_the_file_allows_it(tmp_path, stored, known):
    with h5py.File(path := write_native(tmp_path / "case.h5"), "a") as file:
        file.attrs["orientation_known"] = stored
    assert read(path).fan.orientation_known == known


def test_an_envelope_in_decibels_is_not_taken_for_amplitude(tmp_path):
    path = write_native(tmp_path / "case.h5", **BMODE | {"bmode/envelope": np.full((2, 3, 4), -20)})
    with pytest.raises(ArfiError, match='bmode_scale = "db"'):
        read(path)
    np.testing.assert_allclose(read(path, bmode_scale="db").bmode.read_envelope(0), 0.1)


def test_a_17_gb_file_is_read_without_loading_it(tmp_path):
    axes = {"angle_deg": np.arange(125), "lateral_mm": np.arange(328) / 6, "iq": None}
    axes |= {"time_ms": np.arange(50) / 8 - 0.5, "depth_mm": np.arange(2080) / 52}
    path = write_native(tmp_path / "large.h5", **axes)
    with h5py.File(path, "a") as file:
        file.create_dataset("arfi/iq", (125, 50, 328, 2080, 2), "i2", chunks=True)
    read(write_native(tmp_path / "imports.h5"))
    tracemalloc.start()
    assert read(path).read_iq(124, [0, 49]).shape == (2, 328, 2080)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 64e6


def test_an_interrupted_write_leaves_the_earlier_file(tmp_path):
    def interrupt(fraction, step):
        if fraction > 0.5:
            raise KeyboardInterrupt

    path = write_native(tmp_path / "case.h5")
    before = path.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        native.write(read(path), path, interrupt)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(not hasattr(signal, "SIGXFSZ"), reason="needs a file size limit")
def test_a_full_disk_is_a_plain_error_and_leaves_the_earlier_file(tmp_path):
    import resource

    target = tmp_path / "out.h5"
    target.write_text("earlier")
    command = ["convert", write_native(tmp_path / "case.h5"), "--out", target]
    run = subprocess.run(
        [sys.executable, "-B", "-m", "ARFIDisplacementLib.cli", *command],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000)),
        capture_output=True,
        text=True,
    )
    assert run.returncode == 1
    assert "out.h5: it cannot be written" in run.stderr
    assert "Traceback" not in run.stderr
    assert target.read_text() == "earlier"


@pytest.mark.parametrize("kind", ["link", "virtual", "storage"])
def test_a_file_cannot_lead_to_other_files(tmp_path, kind):
    other = str(write_native(tmp_path / "other.h5"))
    path = write_native(tmp_path / "case.h5", time_ms=None)
    with h5py.File(path, "a") as file:
        if kind == "link":
            file["arfi/time_ms"] = h5py.ExternalLink(other, "arfi/time_ms")
        elif kind == "virtual":
            layout = h5py.VirtualLayout((6,), "f8")
            layout[:] = h5py.VirtualSource(other, "arfi/time_ms", (6,))
            file.create_virtual_dataset("arfi/time_ms", layout)
        else:
            file.create_dataset("arfi/time_ms", (6,), "f8", external=[(other, 0, 48)])
    with pytest.raises(ArfiError, match="self-contained"):
        read(path)


def test_a_damaged_chunk_is_reported_when_it_is_read(tmp_path):
    path = write_native(tmp_path / "case.h5", {"chunks": (1, 6, 8, 96, 2), "compression": "gzip"})
    with h5py.File(path, "a") as file:
        file["arfi/iq"].id.write_direct_chunk((4, 0, 0, 0, 0), b"damaged")
    with pytest.raises(ArfiError, match=r"case\.h5: the file is truncated or damaged"):
        read(path).read_iq(4, [0])
