"""Slicer, the report and the shell pair and measure alike."""

import json

import numpy as np
import pytest

import ARFIDisplacementLib as arfi
from ARFIDisplacementLib import scene
from ARFIDisplacementLib.core.region import Segment
from ARFIDisplacementLib.formats.segmentation import write_segmentation
from ARFIDisplacementLib.scene.nodes import bridge
from Testing.review.pages import Page

from . import phantom
from .phantom import HEALTHY_RAS, LESION_RAS, table_of

SECOND_RAS, BESIDE_RAS = (-6.0, 28.0, -3.0), (6.0, 28.0, -3.0)


def balls(case, **by_name):
    """On the result's grid. A segment is the union of balls, each a centre and a radius."""
    grid = case.result.grid
    points = np.stack(np.meshgrid(*grid.axes_ras[::-1], indexing="ij")[::-1], axis=-1)
    return [
        Segment(
            name.replace("_", " "),
            np.any([np.linalg.norm(points - at, axis=-1) <= mm for at, mm in parts], axis=0),
            grid.ijk_to_ras,
        )
        for name, parts in by_name.items()
    ]


def test_every_interface_gives_the_same_numbers(presenter, case, run_arfi, tmp_path):
    segments = balls(
        case,
        Healthy=[(HEALTHY_RAS, 3), (LESION_RAS, 2)],
        Lesion=[(LESION_RAS, 3)],
        Non_tumor=[(HEALTHY_RAS, 2)],
        Lésion_2=[(SECOND_RAS, 2)],
        Healthy_2=[(BESIDE_RAS, 2), (LESION_RAS, 2.5)],
    )
    case.add_segments(segments)
    in_slicer = {(r.lesion, r.background): r.by_method["cnn"].cnr for r in case.measure()}
    assert list(in_slicer) == [("Lesion", "Healthy"), ("Lésion 2", "Healthy 2")]
    assert in_slicer["Lesion", "Healthy"] == pytest.approx(phantom.true_cnr("cnn"), rel=0.01)
    assert in_slicer["Lésion 2", "Healthy 2"] < 0.1, "both are healthy"

    write_segmentation(segments, file := tmp_path / "s.seg.nrrd")
    case.result.volume("cnn").write(tmp_path / "cnn.nrrd")
    review = arfi.write_report(case.result, tmp_path / "shell.html", file)
    presenter.write_report(tmp_path / "panel.html")
    presenter.wait()
    assert Page(tmp_path / "panel.html").rows[:8] == Page(tmp_path / "shell.html").rows[:8]
    for finding, ((lesion, background), cnr) in zip(
        review.findings, in_slicer.items(), strict=True
    ):
        words = "--lesion", lesion, "--background", background, "--json"
        in_shell = json.loads(run_arfi("cnr", tmp_path / "cnn.nrrd", file, *words).stdout)["cnr"]
        nodes = case.volume("cnn"), case.get("segmentation")
        in_console = scene.cnr(*nodes, lesion, background).cnr
        assert [finding.contrasts["cnn"].cnr, in_shell, in_console] == pytest.approx([cnr] * 3)


def test_a_lesion_that_is_mostly_unmeasured_says_so_in_the_table_and_the_report(case, tmp_path):
    segments = balls(case, Lesion=[(phantom.SHADOW_RAS, 2.7)], Healthy=[(HEALTHY_RAS, 3)])
    case.add_segments(segments)
    (row,) = case.measure()
    assert not row.by_method
    assert "half is needed" in row.problem
    write_segmentation(segments, tmp_path / "s.seg.nrrd")
    assert not arfi.write_report(case.result, tmp_path / "r.html", tmp_path / "s.seg.nrrd").findings
    assert row.problem in Page(tmp_path / "r.html").text


def test_any_quantity_is_measured(segmented_case):
    segmented_case.measure_quantity("difference")
    segmented_case.measure()
    table = table_of(segmented_case.get("table"))
    assert table["Lesion mean (µm)"] == pytest.approx([-phantom.LOUPAS_BIAS_UM], abs=0.05)
    assert table["Quantity"] == ["Difference"]


def test_any_two_methods_are_compared(presenter, case):
    case.compare("Coronal", ["loupas_matched", "loupas"])
    presenter.wait()
    node = case.volume("difference")
    assert node.GetName().endswith("Matched Loupas minus Loupas")
    ripple_um = phantom.RIPPLE_UM["loupas"] - phantom.RIPPLE_UM["loupas_matched"]
    assert np.nanmax(bridge.volume_of(node).array) == pytest.approx(
        ripple_um, abs=phantom.STORED_TO_UM
    )


@pytest.mark.parametrize("name", ["cnn", "loupas_matched", "difference"])
@pytest.mark.parametrize("is_announced", [True, False])
def test_an_edit_of_one_voxel_is_never_overwritten(presenter, case, name, is_announced):
    node = case.volume(name)
    voxels = bridge.volume_of(node).array
    voxels[at := tuple(np.argwhere(np.isfinite(voxels))[1234])] = 99
    if is_announced:
        node.GetImageData().GetPointData().GetScalars().Modified()
    with pytest.raises(arfi.ArfiError, match="voxels were changed"):
        case.set_time(0.25)
    presenter.wait()
    assert bridge.volume_of(node).array[at] == 99
