"""A result whose values are known everywhere, and the means to draw on it and look at it."""

from contextlib import nullcontext
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import slicer
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonTransforms import vtkThinPlateSplineTransform, vtkTransform

from ARFIDisplacementLib.core.fan import Fan
from ARFIDisplacementLib.core.progress import silent
from ARFIDisplacementLib.core.quantities import BMODE, CORRELATION, MapKey
from ARFIDisplacementLib.core.region import Segment
from ARFIDisplacementLib.core.settings import Settings
from ARFIDisplacementLib.result import PlaneQuality, Provenance, Result
from ARFIDisplacementLib.scene.nodes import bridge
from ARFIDisplacementLib.scene.nodes.segments import write_segment

LESION_RAS, HEALTHY_RAS, SHADOW_RAS = (7.0, 20.0, 1.0), (-7.0, 20.0, 1.0), (0.0, 26.0, 1.0)
LESION_UM, HEALTHY_UM, LOUPAS_BIAS_UM, BMODE_DB = 3.0, 8.0, 1.0, 40.0
TIMES_MS, RECOVERY = np.array([0.25, 0.5, 1.0]), np.array([0.5, 1.0, 0.25])
RIPPLE_UM = {"cnn": 0.3, "loupas": 0.9, "loupas_matched": 0.6}
STORED_TO_UM = 0.001  # A scene holds its result as a file does, with rounded values.
SPACING_MM = 0.5
FAN = Fan(np.linspace(-40, 40, 41), np.arange(-14, 15) * SPACING_MM, np.arange(81) * 0.25, 10.0)


def known_result(orientation_known=True):
    """A stiff ball on the right and a shadow. Each method ripples from one line to the next."""
    angle, lateral, depth = np.meshgrid(
        np.radians(FAN.angle_deg), FAN.lateral_mm, FAN.depth_mm, indexing="ij"
    )
    ras = np.stack([(10 + depth) * np.sin(angle), (10 + depth) * np.cos(angle), lateral], axis=-1)
    truth_um = np.where(np.linalg.norm(ras - LESION_RAS, axis=-1) < 4.5, LESION_UM, HEALTHY_UM)
    truth_um[np.linalg.norm(ras - SHADOW_RAS, axis=-1) < 2] = np.nan
    ripple = np.cos(np.pi * lateral / SPACING_MM)
    maps = {BMODE: np.full(FAN.shape, BMODE_DB), CORRELATION: 1 - depth / 200}
    for method, ripple_um in RIPPLE_UM.items():
        peak_um = truth_um + ripple_um * ripple + LOUPAS_BIAS_UM * (method != "cnn")
        maps[MapKey("displacement", method)] = np.multiply.outer(RECOVERY, peak_um)
    fan, per_plane = replace(FAN, orientation_known=orientation_known), np.ones(FAN.shape[0])
    return Result(
        fan=fan,
        bmode_fan=fan,
        times_ms=TIMES_MS,
        time_ms=0.5,
        maps={name: values.astype(np.float32) for name, values in maps.items()},
        quality=PlaneQuality(per_plane, per_plane, 0 * per_plane, 0 * per_plane.astype(int)),
        settings=Settings(method="both", all_times=True, spacing_mm=SPACING_MM),
        provenance=Provenance(created="2026-01-01T00:00:00+00:00"),
    )


def true_cnr(method):
    """Both balls have the ripple as their deviation."""
    return (HEALTHY_UM - LESION_UM) / (2**0.5 * RIPPLE_UM[method])


def ball(name, centre_ras, radius_mm=3.0, axes=None):
    """A segment on a grid of its own, whose `axes` are columns in mm."""
    ijk_to_ras = np.eye(4)
    ijk_to_ras[:3, :3] = SPACING_MM * np.eye(3) if axes is None else axes
    reach = int(radius_mm / np.linalg.norm(ijk_to_ras[:3, :3], axis=0).min()) + 1
    ijk_to_ras[:3, 3] = centre_ras - ijk_to_ras[:3, :3] @ np.full(3, reach)
    ijk = np.moveaxis(np.indices([2 * reach + 1] * 3)[::-1], 0, -1) - reach
    return Segment(
        name, np.linalg.norm(ijk @ ijk_to_ras[:3, :3].T, axis=-1) <= radius_mm, ijk_to_ras
    )


def both_balls():
    return [ball("Lesion", LESION_RAS), ball("Healthy", HEALTHY_RAS)]


def segmentation_of(scene, segments):
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode", "From MRI")
    for segment in segments:
        write_segment(node, node.GetSegmentation().AddEmptySegment("", segment.name), segment)
    return node


def paint(node, name, centre_ras, radius_mm=3.0):
    """A stroke of the spherical brush, through the Segment Editor's own logic."""
    scene, editor = node.GetScene(), slicer.vtkSlicerSegmentEditorLogic()
    state = scene.AddNewNodeByClass("vtkMRMLSegmentEditorNode")
    editor.SetMRMLScene(scene)
    editor.SetSegmentEditorNode(state)
    editor.SetSegmentationNode(node)
    editor.SetSourceVolumeNode(node.GetNodeReference(node.GetReferenceImageGeometryReferenceRole()))
    editor.ResetModifierLabelmapToDefault()
    brush, to_ras = editor.GetModifierLabelmap(), bridge.to_vtk_matrix(np.eye(4))
    brush.GetImageToWorldMatrix(to_ras)
    voxels, matrix = bridge.from_image(brush), bridge.from_vtk_matrix(to_ras)
    i, j, k = np.linalg.solve(matrix, [*centre_ras, 1])[:3] - brush.GetExtent()[::2]
    near = np.ogrid[: voxels.shape[0], : voxels.shape[1], : voxels.shape[2]]
    squares = sum(
        (index - at).astype(np.float32) ** 2 for index, at in zip(near, (k, j, i), strict=True)
    )
    voxels[squares <= (radius_mm / brush.GetSpacing()[0]) ** 2] = 1
    brush.Modified()
    segment_id = node.GetSegmentation().GetSegmentIdBySegmentName(name)
    editor.ModifySegmentByLabelmap(
        node, segment_id, brush, editor.ModificationModeAdd, False, False
    )
    editor.SetMRMLScene(None)
    scene.RemoveNode(state)


def rigid(scene):
    transform = vtkTransform()
    transform.Translate(30, -12, 55)
    transform.RotateWXYZ(35, 1, 2, 3)
    node = scene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    node.SetMatrixTransformToParent(transform.GetMatrix())
    return node


def warp(scene):
    """Moves the tissue by about 12 mm, and bends it."""
    before, after = vtkPoints(), vtkPoints()
    for index, corner in enumerate(np.ndindex(2, 2, 2)):
        point = 60.0 * np.array(corner) - (30, 10, 30)
        before.InsertNextPoint(point)
        after.InsertNextPoint(point + np.array([12, 3 * (index % 3), -2 * (index % 2)]))
    spline = vtkThinPlateSplineTransform()
    spline.SetBasisToR()
    spline.SetSourceLandmarks(before)
    spline.SetTargetLandmarks(after)
    node = scene.AddNewNodeByClass("vtkMRMLTransformNode")
    node.SetAndObserveTransformToParent(spline)
    return node


def moved(transform_node, point_ras):
    return transform_node.GetTransformToParent().TransformDoublePoint(point_ras)


def pixel(application, view, point_ras):
    """The red, green and blue, 0 to 1, that Slicer's slice logic blends at a point."""
    logic = application.GetSliceLogicByLayoutName(view)
    node = logic.GetSliceNode()
    node.JumpSliceByOffsetting(*point_ras)
    x, y = np.linalg.solve(bridge.from_vtk_matrix(node.GetXYToRAS()), [*point_ras, 1])[:2].round()
    width, height, _ = node.GetDimensions()
    assert 0 <= x < width, "the point is out of view"
    assert 0 <= y < height, "the point is out of view"
    blend = logic.GetImageDataConnection().GetProducer()
    blend.Update()
    rgba = vtk_to_numpy(blend.GetOutput().GetPointData().GetScalars())[int(y * width + x)] / 255
    return rgba[:3] * rgba[3]


def node_ids(scene):
    return {scene.GetNthNode(index).GetID() for index in range(scene.GetNumberOfNodes())}


def table_of(node):
    """A table node's columns by name."""
    table = node.GetTable()
    columns = map(table.GetColumn, range(table.GetNumberOfColumns()))
    return {c.GetName(): [c.GetValue(n) for n in range(c.GetNumberOfValues())] for c in columns}


def inline_job(task, *arguments):
    """In place of a child process, which takes a second to start."""
    return nullcontext(SimpleNamespace(running=False, outcome=lambda: task(*arguments, silent)))
