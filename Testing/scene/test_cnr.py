"""`scene.cnr` on nodes that are not ours: any grid, any transform, any representation."""

import numpy as np
import pytest
import slicer
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from vtkmodules.vtkFiltersSources import vtkSphereSource

from ARFIDisplacementLib.core.errors import ArfiError
from ARFIDisplacementLib.core.region import Segment
from ARFIDisplacementLib.scene import cnr
from ARFIDisplacementLib.scene.nodes import bridge

from . import phantom
from .phantom import HEALTHY_RAS, LESION_RAS, ball, both_balls, segmentation_of

BALL_MM3 = 4 / 3 * np.pi * 3**3
VOLUME = phantom.known_result().volume("cnn")


def volume_node(scene, array=VOLUME.array, ijk_to_ras=VOLUME.ijk_to_ras):
    node = scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", "Plain")
    node.SetAndObserveImageData(bridge.to_image(np.ascontiguousarray(array)))
    node.SetIJKToRASMatrix(bridge.to_vtk_matrix(ijk_to_ras))
    return node


def assert_true(found):
    assert found.lesion.mean == pytest.approx(phantom.LESION_UM, abs=0.03)
    assert found.background.mean == pytest.approx(phantom.HEALTHY_UM, abs=0.03)
    assert found.cnr == pytest.approx(phantom.true_cnr("cnn"), rel=0.02)
    assert found.lesion.volume_mm3 == pytest.approx(BALL_MM3, rel=0.12)


def test_it_equals_numpy_on_the_volumes_own_grid_and_leaves_no_node(scene):
    rng = np.random.default_rng(0)
    values, labels = rng.normal(size=(6, 7, 8)), rng.integers(3, size=(6, 7, 8))
    values[labels == 1] += 2
    values[0] = np.nan
    segments = [Segment(name, labels == n, np.eye(4)) for n, name in ((1, "A"), (2, "B"))]
    volume, segmentation = volume_node(scene, values, np.eye(4)), segmentation_of(scene, segments)
    segmentation.GetSegmentation().CollapseBinaryLabelmaps()
    assert segmentation.GetSegmentation().GetNumberOfLayers() == 1
    before = phantom.node_ids(scene)

    found = cnr(volume, segmentation, lesion="A", background="B")

    a, b = values[1:][labels[1:] == 1], values[1:][labels[1:] == 2]
    assert found.cnr == pytest.approx(abs(a.mean() - b.mean()) / np.sqrt(a.var() + b.var()))
    assert found.lesion.measured_share == pytest.approx(a.size / np.sum(labels == 1))
    assert phantom.node_ids(scene) == before


@settings(max_examples=12)
@given(
    turn=st.tuples(*[st.floats(-180, 180)] * 3),
    spacing_mm=st.tuples(*[st.floats(0.25, 0.6)] * 3),
    handedness=st.sampled_from([1, -1]),
)
def test_the_segments_grid_does_not_matter(turn, spacing_mm, handedness):
    axes = handedness * Rotation.from_euler("xyz", turn, degrees=True).as_matrix() * spacing_mm
    segments = [ball("Lesion", LESION_RAS, axes=axes), ball("Healthy", HEALTHY_RAS, axes=axes)]
    scene = slicer.vtkMRMLScene()
    assert_true(cnr(volume_node(scene), segmentation_of(scene, segments)))


def test_the_volumes_voxel_order_does_not_matter(scene):
    flipped = VOLUME.ijk_to_ras @ [[0, 0, -1, VOLUME.array.shape[2] - 1], *np.eye(4)[[1, 0, 3]]]
    volume = volume_node(scene, VOLUME.array.T[::-1], flipped)
    assert_true(cnr(volume, segmentation_of(scene, both_balls())))


@pytest.mark.parametrize("make", [phantom.rigid, phantom.warp])
@pytest.mark.parametrize("under", ["volume", "segmentation", "both"])
def test_parent_transforms_are_honoured(scene, make, under):
    transform, volume = make(scene), volume_node(scene)
    to_own = {
        "volume": transform.GetTransformToParent().TransformDoublePoint,
        "segmentation": transform.GetTransformFromParent().TransformDoublePoint,
        "both": lambda point: point,
    }[under]
    balls = [ball("Lesion", to_own(LESION_RAS)), ball("Healthy", to_own(HEALTHY_RAS))]
    segmentation = segmentation_of(scene, balls)
    for name, node in (("volume", volume), ("segmentation", segmentation)):
        if under in (name, "both"):
            node.SetAndObserveTransformNodeID(transform.GetID())
    assert_true(cnr(volume, segmentation))


def test_surfaces_are_measured_and_stay_surfaces(scene):
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode")
    node.SetSourceRepresentationToClosedSurface()
    for name, centre in (("Lesion", LESION_RAS), ("Healthy", HEALTHY_RAS)):
        sphere = vtkSphereSource(center=centre, radius=3, theta_resolution=40, phi_resolution=40)
        node.AddSegmentFromClosedSurfaceRepresentation(sphere(), name)
    assert_true(cnr(volume_node(scene), node))
    assert not node.GetSegmentation().ContainsRepresentation("Binary labelmap")


def test_a_segment_that_leaves_the_volume_reports_the_share_measured(scene):
    half_out = ball("Healthy", (-7.0, 20.0, phantom.FAN.lateral_mm[-1] + 0.25))
    found = cnr(volume_node(scene), segmentation_of(scene, [ball("Lesion", LESION_RAS), half_out]))
    assert found.background.measured_share == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize(
    ("others", "cause"),
    [
        ([], "no segment 'Healthy'. It has 'Lesion'"),
        ([ball("Healthy", HEALTHY_RAS)] * 2, "2 segments are called 'Healthy'"),
        ([ball("Healthy", HEALTHY_RAS, radius_mm=-0.1)], "'Healthy' is empty"),
        ([ball("Healthy", (90.0, 0.0, 0.0))], "covers no voxel"),
        ([ball("Healthy", phantom.SHADOW_RAS, radius_mm=1)], "no estimate"),
    ],
)
def test_a_region_without_values_is_an_error_that_says_why(scene, others, cause):
    segmentation = segmentation_of(scene, [ball("Lesion", LESION_RAS), *others])
    with pytest.raises(ArfiError, match=cause):
        cnr(volume_node(scene), segmentation)


def test_names_match_in_any_letter_case(scene):
    assert_true(cnr(volume_node(scene), segmentation_of(scene, both_balls()), "LESION", " healthy"))
