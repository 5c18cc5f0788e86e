"""Finding, placing, comparing and handing on, in a scene."""

import numpy as np
import pytest
import slicer

import ARFIDisplacementLib as arfi
from ARFIDisplacementLib.formats.transform import read_transform
from ARFIDisplacementLib.scene.nodes import beside, bridge, lesions, mirror
from ARFIDisplacementLib.scene.presenter import tasks
from ARFIDisplacementLib.scene.views import slices
from Testing.review.pages import Page

from . import phantom
from .phantom import HEALTHY_RAS, LESION_RAS, ball, moved, pixel, table_of


def gland(centre_ras=(0.0, 22.0, 0.0)):
    return ball("Prostate", centre_ras, 14.0)


def centre_of(model):
    bounds = [0.0] * 6
    model.GetRASBounds(bounds)
    return np.reshape(bounds, (3, 2)).mean(axis=1)


def mri(scene, shift_mm=0.0):
    """100 in a ball at the lesion, 0 around it, on thick slices."""
    mark = ball("", np.add(LESION_RAS, (shift_mm, 0, 0)), axes=np.diag([-0.6, -0.6, 1.5]))
    node = scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", "T2")
    node.SetAndObserveImageData(bridge.to_image(np.pad(100 * mark.mask, 30).astype(np.int16)))
    node.SetIJKToRASMatrix(bridge.to_vtk_matrix(bridge.shifted(mark.ijk_to_ras, [-30] * 3)))
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().AutoWindowLevelOff()
    node.GetDisplayNode().SetWindowLevelMinMax(0, 100)
    return node


def test_found_regions_become_segments_once_and_are_measured_against_their_mirror(presenter, case):
    case.set_transform(transform := phantom.rigid(case.record.scene))
    case.add_segments([gland()])
    for expected in [(1, 1), (1, 0)]:
        presenter.find()
        presenter.wait()
        assert case.search == expected
    (row,) = case.measure()
    assert (row.lesion, row.background) == ("Stiff region 1", "Mirror of Stiff region 1")
    assert row.corrected["cnn"].contrast == pytest.approx(3 / 8 - 1, abs=0.05)
    assert (str(row.place), row.caution) == ("right mid posterior", "")
    at_ras = moved(transform, LESION_RAS)
    np.testing.assert_allclose(slices.crossing_point(case.layers, None), at_ras, atol=0.6)
    np.testing.assert_allclose(centre_of(case.get("model.lesions")), at_ras, atol=0.6)
    np.testing.assert_allclose(
        centre_of(case.get("model.gland")), moved(transform, (0, 22, 0)), atol=0.3
    )
    np.testing.assert_allclose(
        centre_of(case.get("model.probe_axis")), moved(transform, (0, 0, 0)), atol=0.1
    )


def test_one_click_outlines_the_region_under_it(presenter, case):
    case.set_transform(transform := phantom.rigid(case.record.scene))
    presenter.pick_stiff_region()
    interaction = case.record.scene.GetFirstNodeByClass("vtkMRMLInteractionNode")
    assert interaction.GetCurrentInteractionMode() == interaction.Place
    assert not interaction.GetPlaceModePersistence()
    case.get("click").AddControlPointWorld(*moved(transform, (9.0, 21.0, 0.0)))
    presenter.wait()
    assert case.measure()[0].longest_diameter_mm == pytest.approx(9, abs=1)
    assert case.get("click").GetNumberOfControlPoints() == 0


def test_clicks_share_one_stiffness_map_until_the_time_changes(presenter, case, monkeypatch):
    made, make = [], tasks.map_stiffness
    monkeypatch.setattr(tasks, "map_stiffness", lambda *a: made.append(a[1]) or make(*a))
    for time_ms in (0.5, 0.5, 0.25):
        case.set_time(time_ms)
        presenter.find(LESION_RAS)
        presenter.wait()
    assert made == [0.5, 0.25]


def test_the_midline_follows_the_gland_until_the_user_moves_it(case):
    case.add_segments([ball("Lesion", LESION_RAS)])
    case.mirror()
    case.measure()
    case.add_segments([gland((2.0, 22.0, 0.0))])
    case.measure()
    assert mirror.offset_mm(case.layers) == pytest.approx(2, abs=0.05)
    case.get("midline").SetCenter(-1, 22, 0)
    case.measure()
    assert mirror.offset_mm(case.layers) == pytest.approx(-1)


def test_the_table_gives_depths_and_a_caution(case):
    case.add_segments([ball("Lesion", (0.0, 14.0, 0.0), 2), ball("Healthy", (-9.0, 24.0, 0.0), 2)])
    case.measure()
    table = table_of(case.get("table"))
    assert table["Lesion depth (mm)"] + table["Background depth (mm)"] == pytest.approx(
        [4, 15.6], abs=0.1
    )
    assert "11.6 mm deeper" in table["Caution"][0]
    assert "corrected_cnn" not in case.layers.volumes, "it would make every saved scene larger"


def test_another_volume_is_shown_linked_under_its_transform(application, presenter, case, tmp_path):
    scene = case.record.scene
    other, shift = mri(scene, 40.0), scene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    matrix = np.eye(4)
    matrix[0, 3] = -40
    shift.SetMatrixTransformToParent(bridge.to_vtk_matrix(matrix))
    other.SetAndObserveTransformNodeID(shift.GetID())
    case.show_beside(other, "Coronal")
    case.show_corrected()
    assert pixel(application, "Green", LESION_RAS) == pytest.approx([1, 1, 1])
    assert pixel(application, "Green", HEALTHY_RAS) == pytest.approx([0, 0, 0])
    red = slices.composite_node(scene, "Red")
    assert red.GetForegroundVolumeID() == case.volume("corrected_cnn").GetID()
    assert red.GetLinkedControl()
    assert slices.slice_node(scene, "Yellow").GetOrientation() == "Coronal"
    presenter.write_report(tmp_path / "page.png")
    presenter.wait()
    presenter.remove(case)
    assert other.GetScene(), "it is the user's"


@pytest.mark.parametrize("make", [phantom.rigid, phantom.warp])
def test_the_report_gets_the_other_volume_where_the_views_show_it(case, make):
    other, transform = mri(case.record.scene), make(case.record.scene)
    case.show_beside(other)
    case.set_transform(transform)
    ijk_to_ras = bridge.ijk_to_ras_of(other)
    ijk_to_ras[:3, 3] += np.subtract(moved(transform, LESION_RAS), LESION_RAS)
    other.SetIJKToRASMatrix(bridge.to_vtk_matrix(ijk_to_ras))
    volume = beside.in_result_frame(case.layers)
    np.testing.assert_allclose(
        volume.points_ras(volume.array > 50).mean(axis=0), LESION_RAS, atol=0.3
    )


@pytest.mark.parametrize("suffix", [".h5", ".tfm"])
def test_a_transform_that_slicer_saved_is_read_as_slicer_shows_it(scene, tmp_path, suffix):
    for node in (phantom.rigid(scene), phantom.warp(scene)):
        storage = scene.AddNewNodeByClass("vtkMRMLTransformStorageNode")
        storage.SetFileName(str(path := tmp_path / f"{node.GetID()}{suffix}"))
        assert storage.WriteData(node)
        if node.IsLinear():
            assert (read_transform(path) @ [1, 2, 3, 1])[:3] == pytest.approx(
                moved(node, (1, 2, 3))
            )
        else:
            with pytest.raises(arfi.ArfiError, match="linear transform"):
                read_transform(path)


def test_an_export_lies_where_the_views_show_the_case(presenter, segmented_case, tmp_path):
    case, scene = segmented_case, segmented_case.record.scene
    case.set_transform(transform := phantom.rigid(scene))
    presenter.export(tmp_path)
    presenter.wait()
    markups = slicer.vtkMRMLMarkupsFiducialNode()
    storage = scene.AddNewNodeByClass("vtkMRMLMarkupsJsonStorageNode")
    storage.SetFileName(str(tmp_path / "lesion_centres.mrk.json"))
    assert storage.ReadData(scene.AddNode(markups))
    assert (markups.GetNumberOfControlPoints(), markups.GetNthControlPointLabel(0)) == (1, "Lesion")
    at_ras = moved(transform, LESION_RAS)
    assert tuple(markups.GetNthControlPointPositionWorld(0)) == pytest.approx(at_ras)
    outline, corrected = (
        arfi.Volume.read(tmp_path / f"{name}.nii.gz")
        for name in ("outline_1_Lesion", "corrected_cnn")
    )
    assert outline.points_ras(outline.array > 0).mean(axis=0) == pytest.approx(at_ras, abs=0.01)
    assert corrected.array[outline.array > 0].mean() == pytest.approx(3 / 8, abs=0.02)


def test_the_report_from_a_scene_places_lesions_in_its_gland(presenter, segmented_case, tmp_path):
    segmented_case.add_segments([gland()])
    presenter.write_report(tmp_path / "r.html")
    presenter.wait()
    assert Page(tmp_path / "r.html").row("1")[:2] == ["Lesion", "right mid posterior"]
    assert len(lesions.drawn_segments(segmented_case.layers)) == 3
