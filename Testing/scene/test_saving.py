"""Scenes that are written, and opened again."""

import sys
from dataclasses import replace

import numpy as np
import pytest

from ARFIDisplacementLib import scene as arfi_scene
from ARFIDisplacementLib.core.errors import ArfiError
from ARFIDisplacementLib.core.quantities import BMODE, MapKey
from ARFIDisplacementLib.scene.nodes import bridge
from ARFIDisplacementLib.scene.presenter.panel_state import panel_state

from . import phantom
from .phantom import LESION_RAS, pixel


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    path = tmp_path_factory.mktemp("bundle") / "Müller 病院" / "scène à 1.mrb"
    arfi_scene.save_mrb(phantom.known_result(), path, phantom.both_balls(), name="Patiënt <1>")
    # Unlike the desktop application, slicer-core reads only from ASCII paths on Windows.
    return path.rename(path.parents[1] / "scene.mrb")


def test_a_bundle_opens_on_its_lesion_without_the_extension(application, scene, bundle):
    assert scene.ReadFromMRB(str(bundle), True)
    red = scene.GetSingletonNode("Red", "vtkMRMLSliceNode")
    assert red.GetSliceOffset() == pytest.approx(LESION_RAS[2])
    lesion, healthy = (pixel(application, "Red", at) for at in (LESION_RAS, phantom.HEALTHY_RAS))
    assert lesion[0] > lesion[2] + 0.1, "copper"
    assert lesion.sum() < 0.6 * healthy.sum()

    volume = scene.GetFirstNodeByName("Patiënt <1> CNN displacement")
    assert volume.GetVoxelValueUnits().GetCodeValue() == "um"
    found = arfi_scene.cnr(volume, scene.GetFirstNodeByClass("vtkMRMLSegmentationNode"))
    assert found.cnr == pytest.approx(phantom.true_cnr("cnn"), rel=0.01)


def test_a_bundle_holds_rounded_volumes_that_compress(scene, bundle):
    assert scene.ReadFromMRB(str(bundle), True)
    node = scene.GetFirstNodeByName("Patiënt <1> CNN displacement")
    saved_um = bridge.volume_of(node).array
    exact_um = phantom.known_result().volume("cnn").array
    np.testing.assert_allclose(saved_um, exact_um, rtol=0, atol=phantom.STORED_TO_UM)
    np.testing.assert_array_equal(saved_um, np.round(saved_um * 2048) / 2048)
    assert node.GetStorageNode().GetUseCompression()


def test_a_point_target_is_read_back_in_place_in_both_volumes(scene, tmp_path):
    result, target = phantom.known_result(), np.zeros(phantom.FAN.shape, np.float32)
    target[31:34, 19:22, 51:54] = 1
    target[32, 20, 52] = 2  # 24 degrees, 3 mm along the probe, 13 mm deep
    maps = {MapKey("displacement", "cnn"): target, BMODE: target}
    arfi_scene.save_mrb(replace(result, maps=maps), tmp_path / "scene.mrb", name="Point")
    assert scene.ReadFromMRB(str(tmp_path / "scene.mrb"), True)
    true_ras = (23 * np.sin(np.radians(24)), 23 * np.cos(np.radians(24)), 3)
    for name in ("Point CNN displacement", "Point B-mode"):
        volume = bridge.volume_of(scene.GetFirstNodeByName(name))
        lit = volume.array > 0
        centre = np.average(volume.points_ras(lit), axis=0, weights=volume.array[lit])
        assert centre == pytest.approx(true_ras, abs=phantom.SPACING_MM / 4)


def test_all_that_the_panel_shows_survives_saving(presenter, segmented_case, tmp_path):
    case, scene = segmented_case, segmented_case.record.scene
    case.set_transform(phantom.rigid(scene))
    case.mirror(midline_mm=0.5)
    case.set_time(0.25)
    case.set_range(1, 4)
    case.plot_curves()
    case.compare("Coronal")
    presenter.wait()
    before = panel_state(presenter)
    assert scene.WriteToMRB(str(tmp_path / "saved.mrb"))
    scene.Clear()
    assert presenter.case is None

    assert scene.ReadFromMRB(str(tmp_path / "saved.mrb"), True)
    presenter.wait()
    after, nodes = panel_state(presenter), {"cases": None, "segmentations": None}
    assert replace(after, **nodes) == replace(before, **nodes)
    presenter.case.set_time(1.0)
    assert presenter.case.measure()[0].by_method["cnn"].lesion.mean == pytest.approx(0.75, abs=0.01)


def test_a_scene_imported_twice_gives_two_separate_cases(presenter, scene, bundle):
    for _ in range(2):
        assert scene.ReadFromMRB(str(bundle), False)
    first, second = presenter.cases
    assert presenter.case == second
    second.set_time(1.0)
    means_um = [case.measure()[0].by_method["cnn"].lesion.mean for case in (first, second)]
    assert means_um == pytest.approx([3, 0.75], abs=0.02)


def test_a_case_from_a_newer_release_is_refused_once(presenter, case):
    case.node.SetParameter("version", "99")
    with pytest.raises(ArfiError, match="newer release"):
        presenter.step()
    assert not presenter.step()
    assert presenter.cases == []


def test_a_bundle_from_the_shell_can_be_applied_again(
    presenter, run_arfi, small_case_file, tmp_path
):
    options = ["--method", "loupas", "--spacing-mm", 0.8, "--set", "probe_radius_mm=12"]
    done = run_arfi("process", small_case_file, "--out", tmp_path, "--scene", *options)
    assert done.exit_code == 0, done.output
    assert presenter.scene.ReadFromMRB(str(tmp_path / "scene.mrb"), True)
    presenter.apply(time_ms=0.75)
    presenter.wait()
    result = presenter.case.result
    assert (result.methods, result.time_ms, result.fan.probe_radius_mm) == (("loupas",), 0.75, 12)


def test_without_slicer_core_the_error_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "slicer", None)
    with pytest.raises(ArfiError, match="pip install slicer-core"):
        arfi_scene.save_mrb(phantom.known_result(), tmp_path / "scene.mrb")


def test_saving_resamples_no_segment_on_another_grid(presenter, case, tmp_path):
    """Slicer saves all of a node's segments on one grid."""
    lesion = phantom.ball("Lesion", phantom.LESION_RAS, axes=np.diag([0.7, 1.1, 1.3]))
    case.add_segments([lesion])
    case.mirror(midline_mm=0.2)  # The image falls between the lesion's voxels.
    before = case.measure()[0].by_method["cnn"]
    assert case.record.scene.WriteToMRB(str(tmp_path / "saved.mrb"))
    assert case.record.scene.ReadFromMRB(str(tmp_path / "saved.mrb"), True)
    after = presenter.case.measure()[0].by_method["cnn"]
    assert after.cnr == pytest.approx(before.cnr)
    assert after.lesion.volume_mm3 == pytest.approx(before.lesion.volume_mm3)
    assert after.background.volume_mm3 == pytest.approx(before.background.volume_mm3)

    presenter.case.add_lesion()
    phantom.paint(presenter.case.get("segmentation"), "Lesion 2", (-10.0, 24.0, -3.0))
    painted = presenter.case.measure()[1].by_method["cnn"].lesion
    assert painted.mean == pytest.approx(phantom.HEALTHY_UM, abs=0.1), "far from the first segment"
