import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError, Result, Volume, process
from ARFIDisplacementLib.core.quantities import MapKey
from ARFIDisplacementLib.formats.readers import native
from Testing.pipeline.ensemble.echoes import acquire, recovering


@pytest.fixture(scope="module")
def deeper_half_moves():
    def motion(fan, plane, ms):
        return recovering()(fan, plane, ms) * (fan.depth_mm > 14)

    return process(acquire(motion, angle_deg=(-2, 0, 2)), method="loupas", all_times=True)


def test_a_loaded_result_makes_the_same_volumes(small_result, small_result_folder):
    loaded = Result.load(small_result_folder)
    assert (loaded.settings, loaded.provenance) == (small_result.settings, small_result.provenance)
    assert (loaded.names, loaded.time_ms) == (small_result.names, 0.5)
    np.testing.assert_array_equal(loaded.quality.correlation, small_result.quality.correlation)
    np.testing.assert_array_equal(
        loaded.samples("cnn", 0.75), small_result.rounded().samples("cnn", 0.75)
    )
    for name in loaded.names:
        written, again = Volume.read(small_result_folder / f"{name}.nrrd"), loaded.volume(name)
        np.testing.assert_array_equal(again.array, written.array)
        good_to = {"bmode": 0.02, "cause": 0, "correlation": 0.0001}.get(name, 0.001)
        np.testing.assert_allclose(written, small_result.volume(name), rtol=0, atol=good_to)
        np.testing.assert_allclose(written.ijk_to_ras, loaded.grid.ijk_to_ras)
        assert (again.unit, again.notes) == (written.unit, written.notes)


def test_a_file_with_the_documented_layout_of_version_1_loads(tmp_path):
    with h5py.File(tmp_path / "result.h5", "w") as file:
        file.attrs.update(format="arfi-result", version=1, time_ms=0.5)
        file.attrs.update(settings='{"spacing_mm": 0.5}', provenance='{"matched_kernel": null}')
        file["times_ms"] = [0.5]
        file.create_group("fan").update(
            angle_deg=[0.0, 10.0],
            lateral_mm=[0.0, 1.0],
            depth_mm=[5.0, 6.0, 7.0],
            probe_radius_mm=10.0,
            orientation_known=False,
        )
        for name in ("correlation", "measured_share", "background_um_per_ms", "dropped_frames"):
            file[f"quality/{name}"] = [0, 0]
        file["maps/displacement_loupas"] = np.full((1, 2, 2, 3), 4, np.float32)
    result = Result.load(tmp_path)
    assert (result.methods, result.fan.orientation_known) == (("loupas",), False)
    assert np.nanmean(result.volume("loupas").array) == pytest.approx(4)


def test_the_file_can_be_read_without_the_library(small_result_folder):
    with h5py.File(small_result_folder / "result.h5") as file:
        assert (file.attrs["format"], file.attrs["version"]) == ("arfi-result", 2)
        assert json.loads(file.attrs["settings"])["method"] == "both"
        assert len(json.loads(file.attrs["provenance"])["model_sha256"]["cnn"]) == 64
        assert file["maps/displacement_cnn"].shape == (3, 17, 80, 128)
        assert file["maps/displacement_cnn"].attrs["unit"] == "µm"


def test_a_loaded_result_can_also_be_opened_with_h5py(small_result_folder):
    loaded = Result.load(small_result_folder)
    with h5py.File(small_result_folder / "result.h5") as file:
        np.testing.assert_array_equal(file["maps/std_cnn"][1], loaded.samples("std_cnn"))


def test_a_volume_records_the_settings_that_made_it(small_result):
    cnn, matched = (
        json.loads(small_result.volume(name, 0.7).notes["settings"])
        for name in ("cnn", "loupas_matched")
    )
    assert (cnn["time_ms"], cnn["motion_filter"]) == (0.75, True)
    assert cnn["model_sha256"] == small_result.provenance.model_sha256["cnn"]
    kernel = matched["kernel_wavelengths"], matched["kernel_lines"]
    assert kernel == small_result.provenance.matched_kernel


def test_an_imported_result_claims_no_estimators_settings(small_result):
    imported = replace(
        small_result, maps={MapKey("displacement", "imported"): np.zeros((17, 80, 128))}
    )
    assert list(imported.applied_settings()) == [
        "time_ms",
        "all_times",
        "spacing_mm",
        "normalize",
        "shear_wave",
    ]


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    native.write(acquire(recovering(), angle_deg=(-2, 0, 2)), "case.h5")
    manual = (Path(__file__).parents[2] / "docs/results.md").read_text("utf-8")
    for snippet in re.findall(r"(?s)```python(.*?)```", manual):
        exec(snippet, {})
    assert Volume.read("cnn.nrrd").unit == "µm"


def set_attributes(**attributes):
    def change(path):
        with h5py.File(path, "r+") as file:
            file.attrs.update(attributes)

    return change


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (set_attributes(version=3), "newer release"),
        (set_attributes(format="arfi-acquisition"), "not a result"),
        (set_attributes(settings="{"), "not a complete"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "not a complete"),
        (lambda path: path.write_bytes(b""), "not a complete"),
        (lambda path: path.unlink(), "no such result"),
    ],
)
def test_a_file_that_cannot_be_loaded_is_named(small_result_folder, tmp_path, damage, message):
    shutil.copy(small_result_folder / "result.h5", tmp_path)
    damage(tmp_path / "result.h5")
    with pytest.raises(ArfiError, match=rf"result\.h5.*{message}"):
        Result.load(tmp_path)


def test_the_difference_is_the_cnn_minus_loupas(small_result):
    cnn, loupas, difference = (small_result.volume(n) for n in ("cnn", "loupas", "difference"))
    np.testing.assert_allclose(difference.array, cnn.array - loupas.array, atol=1e-4)
    assert difference.unit == "µm"


def test_an_unknown_name_or_time_is_refused_with_those_that_exist(small_result):
    with pytest.raises(ArfiError, match="It has bmode, cause, confidence"):
        small_result.volume("chan2021")
    with pytest.raises(ArfiError, match=r"0\.25 to 0\.75 ms"):
        small_result.volume("cnn", 2)


def test_a_curve_follows_the_tissue_at_a_point_or_in_a_mask(deeper_half_moves):
    result = deeper_half_moves
    truth_um = recovering()(None, 0, result.times_ms)
    np.testing.assert_allclose(result.curve("loupas", (0, 28, 0)), truth_um, rtol=0.15)
    shallow = result.swept & (result.grid.axes_ras[1] < 22)[:, None]
    np.testing.assert_allclose(result.curve("loupas", shallow), 0, atol=0.1)
    assert np.isnan(result.curve("loupas", (0, 5, 0))).all()


def test_a_profile_runs_down_one_line(deeper_half_moves):
    profile_um = deeper_half_moves.profile("loupas", (0, 28, 0), time_ms=0.5)
    truth_um = 8 * (deeper_half_moves.fan.depth_mm > 14)
    assert np.median(abs(profile_um - truth_um)) < 0.3


def test_a_notebook_gets_a_short_line_and_a_picture(small_result):
    assert len(repr(small_result)) < 100
    figure = small_result.plot("cnn", "bmode", point_ras=(9, 21, 2))
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert sum(len(axes.images) for axes in figure.axes) == 2 * 3
    with pytest.raises(ArfiError, match="outside the volume"):
        small_result.plot(point_ras=(0, -40, 0))
