"""Segments, their mirror images, and the table that follows them."""

import numpy as np
import pytest

from ARFIDisplacementLib.scene.nodes import lesions
from ARFIDisplacementLib.scene.views import slices

from . import phantom
from .phantom import HEALTHY_RAS, LESION_RAS, ball, paint, table_of


def cnr_columns(case):
    return {k: v for k, v in table_of(case.get("table")).items() if k.startswith("CNR")}


def mirror_image(case):
    segment = lesions.in_result_frame(
        case.layers, lesions.mirror_id(lesions.lesion_ids(case.layers)[0])
    )
    return (
        np.argwhere(segment.mask)[:, ::-1] @ segment.ijk_to_ras[:3, :3].T
        + segment.ijk_to_ras[:3, 3]
    )


def test_a_new_lesion_is_yellow_and_its_background_cyan(case):
    case.add_lesion()
    case.add_lesion()
    segmentation = case.get("segmentation").GetSegmentation()
    segments = map(segmentation.GetNthSegment, range(segmentation.GetNumberOfSegments()))
    assert {segment.GetName(): segment.GetColor() for segment in segments} == {
        "Lesion": (1, 1, 0),
        "Healthy": (0, 1, 1),
        "Lesion 2": (1, 1, 0),
    }


def test_the_table_follows_the_brush(presenter, case):
    case.add_lesion()
    presenter.wait()
    assert "empty" in table_of(case.get("table"))["Problem"][0]

    paint(case.get("segmentation"), "Lesion", LESION_RAS)
    paint(case.get("segmentation"), "Healthy", HEALTHY_RAS)
    presenter.wait()
    assert cnr_columns(case) == {
        "CNR CNN": [pytest.approx(phantom.true_cnr("cnn"), rel=0.01)],
        "CNR Loupas": [pytest.approx(phantom.true_cnr("loupas"), rel=0.01)],
        "CNR Matched Loupas": [pytest.approx(phantom.true_cnr("loupas_matched"), rel=0.01)],
    }

    paint(case.get("segmentation"), "Lesion", (0.0, 15.0, 1.0))  # as much healthy tissue again
    presenter.wait()
    halfway_um = (phantom.LESION_UM + phantom.HEALTHY_UM) / 2
    means_um = table_of(case.get("table"))["Lesion mean (µm) CNN"]
    assert means_um == [pytest.approx(halfway_um, abs=0.05)]


def test_every_lesion_has_a_row_and_one_problem_spoils_no_other(presenter, segmented_case):
    segmented_case.add_segments([ball("Tumour", phantom.SHADOW_RAS, radius_mm=1)])
    presenter.wait()
    table = table_of(segmented_case.get("table"))
    assert table["Lesion"] == ["Lesion", "Tumour"]
    assert np.isfinite(table["CNR CNN"]).tolist() == [True, False]
    assert "no estimate" in table["Problem"][1]


def test_existing_segments_are_chosen_and_followed_by_id(presenter, case):
    node = phantom.segmentation_of(
        case.record.scene, [ball("A", LESION_RAS), ball("B", HEALTHY_RAS)]
    )
    case.use_segments(node, lesions=["A"], background="B")
    segmentation = node.GetSegmentation()
    segmentation.GetNthSegment(0).SetName("Index")
    presenter.wait()
    (row,) = case.updater.measurements
    assert (row.lesion, row.background) == ("Index", "B")
    assert row.by_method["cnn"].contrast == pytest.approx(-5 / 8, abs=0.01)

    segmentation.RemoveSegment(segmentation.GetNthSegmentID(1))
    presenter.wait()
    assert "which segment is the background" in case.updater.measurements[0].problem
    case.record.scene.RemoveNode(node)
    presenter.wait()
    assert table_of(case.get("table"))["Lesion"] == []


def test_the_current_slice_is_measured_as_it_scrolls(presenter, segmented_case):
    case, red = segmented_case, slices.slice_node(segmented_case.record.scene, "Red")
    case.measure_in("Red")
    for superior_mm, sign in ((1.0, 1), (1.5, -1)):
        red.JumpSliceByOffsetting(0, 0, superior_mm)
        presenter.wait()
        lesion = case.updater.measurements[0].by_method["cnn"].lesion
        expected_um = phantom.LESION_UM + sign * phantom.RIPPLE_UM["cnn"]
        assert lesion.mean == pytest.approx(expected_um, abs=phantom.STORED_TO_UM)
        assert lesion.voxels * phantom.SPACING_MM**2 == pytest.approx(np.pi * 9, rel=0.1)
    red.JumpSliceByOffsetting(0, 0, -6)
    presenter.wait()
    assert "not in this slice" in case.updater.measurements[0].problem


def test_the_mirror_image_follows_the_midline_and_the_lesion(presenter, case):
    case.add_lesion()
    paint(case.get("segmentation"), "Lesion", LESION_RAS)
    case.mirror()
    presenter.wait()
    assert mirror_image(case).mean(axis=0) == pytest.approx(HEALTHY_RAS)
    assert cnr_columns(case)["CNR CNN"] == [pytest.approx(phantom.true_cnr("cnn"), rel=0.01)]

    case.get("midline").SetCenter(-1.0, 20.0, 0.0)  # as by dragging it
    presenter.wait()
    assert mirror_image(case).mean(axis=0) == pytest.approx((-9, 20, 1))

    paint(case.get("segmentation"), "Lesion", (7.0, 20.0, -1.0))
    presenter.wait()
    assert mirror_image(case).mean(axis=0) == pytest.approx((-9, 20, 0))


def test_a_mirror_image_holds_no_lesion_and_harms_no_segment(segmented_case):
    (before,) = segmented_case.measure()
    segmented_case.mirror(midline_mm=5)
    segmented_case.measure()
    assert np.linalg.norm(mirror_image(segmented_case) - LESION_RAS, axis=1).min() > 3
    segmented_case.mirror(midline_mm=0)  # right on "Healthy"
    segmented_case.measure()
    segmented_case.use_background("Healthy")
    assert segmented_case.measure() == [before]
    assert segmented_case.get("segmentation").GetSegmentation().GetNumberOfSegments() == 2


def test_measuring_leaves_no_stray_nodes(presenter, segmented_case):
    segmented_case.mirror()
    presenter.wait()
    before = phantom.node_ids(segmented_case.record.scene)
    for view in ("Green", None):
        segmented_case.mirror(midline_mm=0.5)
        segmented_case.measure_in(view)
        presenter.wait()
    assert phantom.node_ids(segmented_case.record.scene) == before


def test_surfaces_cannot_be_mirrored_and_the_table_says_so(segmented_case):
    node = segmented_case.get("segmentation")
    node.SetSourceRepresentationToClosedSurface()
    segmented_case.mirror()
    segmented_case.measure()
    assert "binary labelmaps" in table_of(segmented_case.get("table"))["Problem"][0]


def test_the_table_on_the_screen_is_short_and_rounded(segmented_case):
    (row,) = segmented_case.measure()
    view = segmented_case.record.scene.GetSingletonNode("TableView1", "vtkMRMLTableViewNode")
    shown, whole = table_of(view.GetTableNode()), table_of(segmented_case.get("table"))
    assert [name.split()[0] for name in shown] == ["Lesion", *["CNR"] * 3, *["Contrast"] * 3]
    assert shown["CNR CNN"] == [f"{row.by_method['cnn'].cnr:.2f}"]
    assert shown["Contrast CNN"] == [f"{row.by_method['cnn'].contrast:.0%}"]
    assert whole["CNR CNN"] == [row.by_method["cnn"].cnr]
