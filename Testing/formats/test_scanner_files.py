import h5py
import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError, read

from . import truth
from .writers import (
    GEOMETRY,
    struct_array,
    write_beamformed_by_ustb,
    write_qiba,
    write_swif,
    write_uff,
)

BEAMS = {"on_axis_beams": [2, 3, 4, 5], "lateral_mm": truth.LATERAL_MM}
SWEEP = BEAMS | {"angle_deg": truth.ANGLE_DEG, "probe_radius_mm": 10}
ACOUSTICS = {"time_ms": truth.TIME_MS, "sound_speed_m_s": 1540}


@pytest.fixture
def iq():
    return truth.baseband()[truth.TARGET_PLANE]


@pytest.mark.parametrize("version", ["5", "7.3"])
def test_swif_gives_the_on_axis_beams_and_the_sequence_timing(tmp_path, iq, version):
    acquisition = read(write_swif(tmp_path, 1, iq, version), **BEAMS)
    np.testing.assert_array_equal(truth.all_iq(acquisition)[0], iq)
    expected_ms = [-0.8, -0.7, -0.6, -0.4, -0.2, 0, 0.125, 0.25, 0.5]
    np.testing.assert_allclose(acquisition.time_ms, expected_ms)
    assert np.flatnonzero(~acquisition.usable).tolist() == [2, 3, 4]
    np.testing.assert_allclose(acquisition.fan.depth_mm, truth.DEPTH_MM)
    assert (acquisition.lines_per_push, acquisition.notes["conjugate"]) == (4, "true")


@pytest.mark.parametrize("version", ["5", "7.3"])
def test_swif_demodulation_follows_the_first_table_over_depth(tmp_path, iq, version):
    tables = np.empty((1, 2), [("DsF", object)])
    for index, mhz in enumerate(([5.5, 4.5], [1, 1])):
        tables[0, index] = ({"data": np.array(mhz, float), "rr": np.array([0.0, 10])},)
    path = write_swif(tmp_path, 1, iq, version, Apl3={"Mod": tables})
    found_hz = read(path, **BEAMS).demodulation_frequency_hz
    np.testing.assert_allclose(found_hz, 5.5e6 - 1e5 * truth.DEPTH_MM)


def test_swif_lines_can_be_placed_push_by_push(tmp_path, iq):
    lateral_mm = {"start": 0, "step": 0.16, "push_step": 0.62}
    fan = read(write_swif(tmp_path, 1, iq), **BEAMS | {"lateral_mm": lateral_mm}).fan
    np.testing.assert_allclose(fan.lateral_mm, [0, 0.16, 0.32, 0.48, 0.62, 0.78, 0.94, 1.1])


def test_a_swif_plane_whose_push_came_early_is_realigned(tmp_path):
    (folder := tmp_path / "sweep").mkdir()
    for plane, iq in enumerate(truth.baseband()):
        write_swif(folder, plane, iq, early=plane == 3, par_name="../Parameters.mat")
    acquisition = read(folder, **SWEEP)
    np.testing.assert_array_equal(truth.all_iq(acquisition), truth.baseband()[:, 1:])
    assert "early_push" in acquisition.notes


def test_swif_pulse_inversion_cancels_the_fundamental(tmp_path, iq):
    fundamental = 2 * truth.baseband()[0] * np.array([1, -1, -1, 1, -1, 1])[:, None, None]
    acquisition = read(write_swif(tmp_path, 1, iq + fundamental, isHarmonic=1.0), **BEAMS)
    np.testing.assert_array_equal(truth.all_iq(acquisition)[0], 2 * iq[[0, 2, 3, 4]])
    np.testing.assert_allclose(acquisition.time_ms[acquisition.usable][:2], [-0.75, 0.0625])


def test_one_error_shows_every_line_that_a_swif_sweep_needs(tmp_path, iq):
    for stamp in (1, 2):
        write_swif(tmp_path, stamp, iq)
    with pytest.raises(ArfiError, match=r"arfi\.toml") as error:
        read(tmp_path)
    lines = [line for line in str(error.value).splitlines() if line.startswith("  ")]
    (tmp_path / "arfi.toml").write_text("\n".join(lines).replace("7, 8, 9, 10", "2, 3, 4, 5"))
    (tmp_path / "angles.csv").write_text("0\n1\n")
    assert read(tmp_path).fan.orientation_known


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"numAcq": 2.0}, "numAcq"),
        ({"probeType": "phased"}, "linear"),
        ({"separateFocalZoneAcqs": 1.0}, "separateFocalZoneAcqs"),
        ({"nref": 3.0}, "FrameCount is 9"),
        ({"priusec": np.array([100.0, 200])}, "priusec"),
        ({"nBeams": 5.0}, "nBeams"),
        ({"c": 1500.0}, "differs from that of SWIF_AData_1"),
    ],
)
def test_a_swif_plane_that_does_not_fit_is_named(tmp_path, iq, changes, cause):
    write_swif(tmp_path, 1, iq)
    write_swif(tmp_path, 2, iq, **changes)
    with pytest.raises(ArfiError, match=rf"SWIF_AData_2.*{cause}"):
        read(tmp_path, **SWEEP | {"angle_deg": [0, 1]})


@pytest.mark.parametrize("write", [write_swif, write_qiba])
def test_a_lost_plane_does_not_shift_the_angles_of_the_rest(tmp_path, iq, write):
    [write(tmp_path, stamp, iq) for stamp in range(3)][1].unlink()
    with pytest.raises(ArfiError, match=r"has no (SWIF_AData_1|1_IQreal)\.bin"):
        read(tmp_path, **SWEEP | {"angle_deg": {"start": 0, "step": 1}})


def test_a_result_in_a_sweeps_folder_is_no_plane(tmp_path, iq):
    write_qiba(tmp_path, 7, iq)
    with h5py.File(tmp_path / "result.h5", "w") as file:
        file.attrs["format"] = "arfi-result"
    np.testing.assert_array_equal(truth.all_iq(read(tmp_path)), [iq])


def test_of_several_qiba_ensembles_the_first_is_read_and_noted(tmp_path, iq):
    acquisition = read(write_qiba(tmp_path, 7, np.concatenate([iq, -iq])))
    np.testing.assert_array_equal(truth.all_iq(acquisition), [iq])
    assert acquisition.notes["ensemble"] == "the first of 2"


@pytest.mark.parametrize("name", ["7_IQreal.bin", "7_IQimag.bin", "7_parameters.mat"])
def test_qiba_is_read_from_any_of_its_files(tmp_path, iq, name):
    write_qiba(tmp_path, 7, iq)
    acquisition = read(tmp_path / name)
    np.testing.assert_array_equal(truth.all_iq(acquisition)[0], iq)
    np.testing.assert_allclose(acquisition.fan.depth_mm, truth.DEPTH_MM)
    np.testing.assert_allclose(acquisition.fan.lateral_mm, truth.LATERAL_MM)
    assert acquisition.demodulation_frequency_hz == 5e6


def test_qiba_time_is_moved_to_the_end_of_the_push(tmp_path, iq):
    path = write_qiba(tmp_path, 7, iq, push_cycles=400, T=truth.TIME_MS + 0.2)
    np.testing.assert_allclose(read(path).time_ms, truth.TIME_MS + 0.1)


def test_qiba_frequency_in_clock_cycles_is_converted(tmp_path, iq):
    path = write_qiba(tmp_path, 7, iq, TW=struct_array({"Parameters": [18, 17, 2, 1]}))
    assert read(path).demodulation_frequency_hz == 5e6


def test_uff_is_read_in_matlabs_axis_order_too(tmp_path, iq):
    path = write_uff(tmp_path / "a.uff", iq * truth.carrier())
    with h5py.File(path, "a") as file:
        for part in ("real", "imag"):
            file[f"b_data/data/{part}"] = file["b_data/data"].pop(part)[()].T
    acquisition = read(path, demodulation_frequency_hz=5e6, **ACOUSTICS)
    np.testing.assert_allclose(truth.all_iq(acquisition)[0], iq, atol=0.5)


def test_uff_with_a_modulation_frequency_is_baseband(tmp_path, iq):
    path = write_uff(tmp_path / "a.uff", iq, modulation_frequency=5e6)
    np.testing.assert_array_equal(truth.all_iq(read(path, **ACOUSTICS))[0], iq)


def test_uff_with_several_images_needs_a_choice(tmp_path, iq):
    for name, gain in (("first", 1), ("second", 2)):
        path = write_uff(tmp_path / "a.uff", gain * iq, name=name)
    options = GEOMETRY | {"angle_deg": 0, "carrier_kept": False}
    with pytest.raises(ArfiError, match=r"(?s)first, second.*variable ="):
        read(path, **options)
    np.testing.assert_array_equal(truth.all_iq(read(path, variable="second", **options))[0], 2 * iq)


@pytest.mark.filterwarnings("ignore:invalid value")  # A plane wave's source is at infinity.
@pytest.mark.parametrize("modulation_hz", [0, truth.CARRIER_HZ])
def test_uff_that_ustb_has_beamformed_moves_the_right_way(tmp_path, monkeypatch, modulation_hz):
    pytest.importorskip("ustb")
    monkeypatch.setattr("ustb.midprocess.das.das_kernel", None)  # Compiling it takes longer.
    path = write_beamformed_by_ustb(tmp_path / "a.uff", modulation_hz)
    acquisition = read(path, time_ms=[-0.3, 0.5])
    # Oblique paths to the aperture's ends shorten the shift a little.
    assert truth.shift_um(acquisition).mean() == pytest.approx(truth.SHIFT_UM, rel=0.06)


@pytest.mark.parametrize("shared", [True, False])
def test_a_swif_sweep_reads_the_same_after_duke_lowered_nref(tmp_path, shared):
    for plane, iq in enumerate(truth.baseband()):
        changes = {"nref": 1.0} if shared or plane == 3 else {}
        name = "parameters.mat" if shared else None
        write_swif(tmp_path, plane, iq, early=plane == 3, par_name=name, **changes)
    np.testing.assert_array_equal(truth.all_iq(read(tmp_path, **SWEEP)), truth.baseband()[:, 1:])


def test_one_priusec_serves_every_frame(tmp_path, iq):
    acquisition = read(write_swif(tmp_path, 1, iq, priusec=150.0), **BEAMS)
    np.testing.assert_allclose(acquisition.time_ms, 0.15 * np.arange(-5, 4))


def test_swifs_transmit_frequency_never_stands_in_for_its_demodulation_table(tmp_path, iq):
    table = {"Mod": {"DsF": {"data": np.array([5.0, 5.0]), "rr": np.array([0.0, 50])}}}
    path = write_swif(tmp_path, 1, iq, Apl3=0.0, trackParams={"fc": 4.0, "Apl3": table})
    assert read(path, **BEAMS).demodulation_frequency_hz == 5e6
    write_swif(tmp_path, 1, iq, Apl3=0.0)
    with pytest.raises(ArfiError, match="demodulation_frequency_hz = "):
        read(path, **BEAMS)
