import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ARFIDisplacementLib import ArfiError, read

from . import truth, writers
from .writers import GEOMETRY, write_native

WRONG_FIELDS = [
    ({"iq": None}, "arfi/iq is missing"),
    ({"time_ms": None}, "arfi/time_ms is missing"),
    ({"format": None}, "attribute format"),
    ({"probe_radius_mm": None}, "probe_radius_mm = "),
    ({"sound_speed_m_s": None}, "sound_speed_m_s = "),
    ({"version": 3}, "newer"),
    ({"version": "one"}, "version.*no number"),
    ({"iq": np.zeros((2, 96, 8, 6, 5))}, "MATLAB reverses"),
    ({"iq": truth.pairs(truth.baseband().real)}, "Q is zero"),
    ({"iq": np.zeros((5, 6, 8, 96))}, "plane x frame x line x sample x 2"),
    ({"iq": np.zeros((0, 6, 8, 96, 2))}, "no planes"),
    ({"iq": np.zeros((5, 6, 8, 96, 2), "S1")}, "must hold numbers"),
    ({"angle_deg": [1, 2, 3]}, "angle_deg has 3 value.*5 plane"),
    ({"usable": [1, 1]}, "usable has 2 value.*6 frames"),
    ({"demodulation_frequency_hz": [5e6, 4e6]}, "2 value.*96 samples"),
    ({"bmode/envelope": np.ones((2, 2, 2))}, "bmode/angle_deg is missing"),
    ({"time_ms": truth.TIME_MS - 1}, "no usable frame after the push"),
    ({"time_ms": truth.TIME_MS[::-1]}, "must increase"),
    ({"angle_deg": [0, 1, np.nan, 3, 4]}, "angle_deg.*not finite"),
    ({"sound_speed_m_s": np.inf}, "sound_speed_m_s.*not finite"),
    ({"lateral_mm": np.zeros(8)}, "two lines"),
    ({"depth_mm": truth.DEPTH_MM**1.1}, "not evenly spaced"),
    ({"depth_mm": truth.DEPTH_MM / 1e3}, "depth_mm.*metres"),
    ({"depth_mm": truth.DEPTH_MM / 10}, "depth_mm.*cm"),
    ({"depth_mm": np.arange(96)}, "steps of 1 mm, too coarse"),
    ({"lateral_mm": truth.LATERAL_MM / 1e3}, "lateral_mm.*metres"),
    ({"probe_radius_mm": 0.01}, "probe_radius_mm.*metres"),
    ({"probe_radius_mm": -10}, "positive"),
    ({"demodulation_frequency_hz": 5}, "MHz"),
    ({"sound_speed_m_s": 1.54}, "mm/µs"),
    ({"angle_deg": np.radians(truth.ANGLE_DEG)}, "radians"),
    ({"angle_deg": np.radians(truth.ANGLE_DEG % 360)}, "radians"),
    ({"angle_deg": np.radians(truth.ANGLE_DEG + 360)}, "radians"),
    ({"angle_deg": np.radians(3 * truth.ANGLE_DEG)}, "radians"),
    ({"angle_deg": 120 * np.arange(5)}, "encoder counts"),
    ({"time_ms": truth.TIME_MS / 1e3}, "seconds"),
    ({"time_ms": truth.TIME_MS * 1e3}, "µs"),
]


@pytest.mark.parametrize(("changes", "cause"), WRONG_FIELDS)
def test_the_error_names_the_file_and_the_cause(tmp_path, changes, cause):
    with pytest.raises(ArfiError, match=rf"(?s)case\.h5: .*{cause}"):
        read(write_native(tmp_path / "case.h5", **changes))


def test_an_ensemble_needs_no_frame_before_the_push(tmp_path):
    acquisition = read(write_native(tmp_path / "case.h5", time_ms=truth.TIME_MS + 1))
    np.testing.assert_array_equal(truth.all_iq(acquisition), truth.baseband())


def test_a_stated_unit_is_converted(tmp_path):
    changes = {"angle_deg": np.radians(truth.ANGLE_DEG), "time_ms": truth.TIME_MS / 1e3}
    acquisition = read(write_native(tmp_path / "a.h5", **changes), angle_unit="rad", time_unit="s")
    np.testing.assert_allclose(acquisition.fan.angle_deg, truth.ANGLE_DEG)
    np.testing.assert_allclose(acquisition.time_ms, truth.TIME_MS)


@pytest.mark.parametrize(
    "shape", [(10**6, 6, 8, 96), (5, 6, 8, 10**9), (5, 6, 8000, 60_000), (9000, 9000, 300, 300)]
)
def test_a_file_past_the_limits_is_refused_before_it_is_read(tmp_path, shape):
    path = write_native(tmp_path / "case.h5", iq=None)
    with h5py.File(path, "a") as file:
        file.create_dataset("arfi/iq", (*shape, 2), "i2", chunks=True)
    with pytest.raises(ArfiError, match="past the limit"):
        read(path)


def test_absent_empty_and_foreign_files_are_named(tmp_path):
    path = tmp_path / "case.h5"
    for content, cause in ((None, "no such file"), (b"", "empty"), (b"text", "not an HDF5")):
        if content is not None:
            path.write_bytes(content)
        with pytest.raises(ArfiError, match=rf"case\.h5: .*{cause}"):
            read(path)


def test_a_pickle_is_never_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}], object))
    np.savez(tmp_path / "a.npz", iq=np.array([{}], object))
    for name in ("a.npy", "a.npz"):
        with pytest.raises(ArfiError, match=r"(?i)object"):
            read(tmp_path / name, axes=["sample"])


@pytest.fixture(scope="module")
def sound_cases(tmp_path_factory):
    folder, iq = tmp_path_factory.mktemp("sound"), truth.baseband()
    plain = GEOMETRY | {"axes": ["plane", "frame", "line", "sample"]}
    np.save(folder / "iq.npy", iq)
    np.savez(folder / "iq.npz", iq=iq)
    swif = writers.write_swif(folder, 1, iq[0])
    return [
        (write_native(folder / "case.h5"), {}),
        (folder / "iq.npy", plain),
        (folder / "iq.npz", plain),
        (writers.write_mat(folder / "v5.mat", {"iq": iq}), plain),
        (writers.write_mat(folder / "v73.mat", {"iq": iq}, "7.3"), plain),
        (swif, {"on_axis_beams": [2, 3, 4, 5], "lateral_mm": truth.LATERAL_MM}),
        (writers.write_qiba(folder, 2, iq[0]), {}),
        (writers.write_uff(folder / "a.uff", iq[0] * truth.carrier()), GEOMETRY | {"angle_deg": 0}),
        (writers.write_duke_result(folder / "res.mat", truth.displacement_um()[0]), {}),
    ]


@settings(max_examples=90)
@given(index=st.integers(0, 8), share=st.floats(0, 0.99))
def test_a_truncated_file_of_any_format_is_refused(sound_cases, index, share):
    path, options = sound_cases[index]
    read(path, **options)
    whole = path.read_bytes()
    path.unlink()
    path.write_bytes(whole[: int(share * len(whole))])
    try:
        with pytest.raises(ArfiError, match=rf"{path.name}.*(truncated|empty|missing)"):
            read(path, **options)
    finally:
        path.unlink()
        path.write_bytes(whole)


def test_a_radius_in_cm_is_refused(tmp_path):
    path = write_native(tmp_path / "case.h5", depth_mm=truth.DEPTH_MM + 20, probe_radius_mm=1.2)
    with pytest.raises(ArfiError, match=r"probe_radius_mm.*cm, not mm"):
        read(path)


@pytest.mark.parametrize("header", ["", "time;encoder (counts)", "angle (deg)"])
def test_an_encoder_log_may_be_in_counts(tmp_path, header):
    counts = (truth.ANGLE_DEG * 20) % 7200
    rows = [f"{0.3 * n};{count}" if ";" in header else str(count) for n, count in enumerate(counts)]
    (tmp_path / "log.csv").write_text("\n".join([header, *rows]))
    path, options = write_native(tmp_path / "a.h5"), {"angle_deg": "log.csv"}
    with pytest.raises(ArfiError, match="counts_per_turn"):
        read(path, **options, counts_per_turn=7200 if "deg" in header else None)
    if "deg" not in header:
        fan = read(path, **options, counts_per_turn=7200).fan
        np.testing.assert_allclose(fan.angle_deg, truth.ANGLE_DEG)
