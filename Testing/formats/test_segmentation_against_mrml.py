"""Slicer's own code writes what we read, reads what we write, and resamples as we do."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ARFIDisplacementLib.core.region import region_on
from ARFIDisplacementLib.formats.segmentation import Segment, read_segmentation, write_segmentation

slicer = pytest.importorskip("slicer")
vtk = pytest.importorskip("vtk")
numpy_support = pytest.importorskip("vtk.util.numpy_support")

SHAPE = (9, 11, 13)
BOXES = {
    "Lésion 病灶": np.s_[2:5, 3:7, 4:9],
    "Healthy": np.s_[5:8, 1:4, 9:12],
    "Gland \\ <b>": np.s_[1:7, 2:9, 3:11],
    "Unpainted": np.s_[:0],
}
GRIDS = {"RAS": np.diag([0.4, 0.5, 0.7, 1]), "LPS": np.diag([-0.4, -0.5, 0.7, 1])}
GRIDS["left-handed"] = GRIDS["RAS"][:, [1, 0, 2, 3]]
GRIDS["oblique"] = GRIDS["RAS"].copy()
GRIDS["oblique"][:3, :3] = Rotation.from_rotvec([0.3, -0.5, 0.8]).as_matrix() * [0.4, 0.5, 0.7]
for grid in GRIDS.values():
    grid[:3, 3] = (3.03, -2.01, 1.07)


def mask_of(name):
    mask = np.zeros(SHAPE, np.uint8)
    mask[BOXES[name]] = 1
    return mask


def oriented_image(array, ijk_to_ras, start=(0, 0, 0)):
    image, matrix = slicer.vtkOrientedImageData(), vtk.vtkMatrix4x4()
    image.SetExtent(
        [n for at, size in zip(start, array.shape[::-1], strict=True) for n in (at, at + size - 1)]
    )
    image.GetPointData().SetScalars(numpy_support.numpy_to_vtk(array.ravel(), deep=True))
    matrix.DeepCopy(ijk_to_ras.ravel())
    image.SetImageToWorldMatrix(matrix)
    return image


def array_of(image):
    return numpy_support.vtk_to_numpy(image.GetPointData().GetScalars()).reshape(
        image.GetDimensions()[::-1]
    )


def points_ras(mask, ijk_to_ras, start=(0, 0, 0)):
    points = (np.argwhere(mask)[:, ::-1] + start) @ ijk_to_ras[:3, :3].T + ijk_to_ras[:3, 3]
    return sorted(map(tuple, points.round(4)))


@pytest.fixture
def nodes():
    scene = slicer.vtkMRMLScene()
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode")
    node.CreateDefaultDisplayNodes()
    yield node, scene.AddNewNodeByClass("vtkMRMLSegmentationStorageNode")  # noqa: PT022


@pytest.mark.parametrize("cropped", [False, True])
@pytest.mark.parametrize("grid", GRIDS)
def test_we_read_what_slicer_writes(tmp_path, nodes, grid, cropped):
    (node, storage), start = nodes, (-4, 6, 2)
    for name in BOXES:
        image = oriented_image(mask_of(name), GRIDS[grid], start)
        node.AddSegmentFromBinaryLabelmapRepresentation(image, name, (0.25, 0.5, 1.0))
    node.GetSegmentation().CollapseBinaryLabelmaps(False)
    assert node.GetSegmentation().GetNumberOfLayers() == 2
    storage.SetFileName(str(tmp_path / "a.seg.nrrd"))
    storage.SetCropToMinimumExtent(cropped)
    assert storage.WriteData(node)

    found = read_segmentation(tmp_path / "a.seg.nrrd")
    assert [each.name for each in found.segments] == list(BOXES)
    for each in found.segments:
        expected = points_ras(mask_of(each.name), GRIDS[grid], start)
        assert points_ras(each.mask, each.ijk_to_ras) == expected
        assert each.colour == (0.25, 0.5, 1.0)


@pytest.mark.parametrize("grid", GRIDS)
def test_slicer_reads_what_we_write(tmp_path, nodes, grid):
    node, storage = nodes
    segments = [Segment(name, mask_of(name), GRIDS[grid], (1, 0.5, 0)) for name in BOXES]
    write_segmentation(segments, tmp_path / "a.seg.nrrd")
    storage.SetFileName(str(tmp_path / "a.seg.nrrd"))
    assert storage.ReadData(node)

    for index, name in enumerate(list(BOXES)[:3]):
        segment = node.GetSegmentation().GetNthSegment(index)
        assert (segment.GetName(), segment.GetColor()) == (name, (1, 0.5, 0))
        image, matrix = segment.GetRepresentation("Binary labelmap"), vtk.vtkMatrix4x4()
        image.GetImageToWorldMatrix(matrix)
        mask = array_of(image) == segment.GetLabelValue()
        found = points_ras(mask, np.reshape(matrix.GetData(), (4, 4)), image.GetExtent()[::2])
        assert found == points_ras(mask_of(name), GRIDS[grid])


@pytest.mark.parametrize("grid", GRIDS)
def test_we_resample_as_slicer_does(grid):
    target, shape, mask = np.diag([0.3, 0.3, 0.3, 1]), (40, 40, 40), mask_of("Healthy")
    target[:3, 3] = (-3, -6, -1)
    resampled = slicer.vtkOrientedImageData()
    slicer.vtkOrientedImageDataResample.ResampleOrientedImageToReferenceOrientedImage(
        oriented_image(mask, GRIDS[grid]),
        oriented_image(np.zeros(shape, np.uint8), target),
        resampled,
    )
    region = region_on(Segment("", mask, GRIDS[grid]), shape, target)
    assert region.mask.sum() == array_of(resampled).sum() > 50
    assert np.array_equal(region.mask, array_of(resampled)[region.box])


def test_a_file_of_slicer_4_5_lies_where_slicer_puts_it(shared_data, nodes):
    node, storage = nodes[-2:]
    storage.SetFileName(str(shared_data / "slicer_4_5.seg.nrrd"))
    assert storage.ReadData(node)
    image = node.GetSegmentation().GetNthSegment(0).GetRepresentation("Binary labelmap")
    image.GetImageToWorldMatrix(matrix := vtk.vtkMatrix4x4())
    theirs = points_ras(
        array_of(image), np.reshape(matrix.GetData(), (4, 4)), image.GetExtent()[::2]
    )
    (ours,) = read_segmentation(shared_data / "slicer_4_5.seg.nrrd").segments
    np.testing.assert_allclose(points_ras(ours.mask, ours.ijk_to_ras), theirs, atol=1e-3)
