"""The overlays, by the pixels that Slicer's slice logic blends."""

import numpy as np
import pytest
import slicer
from vtkmodules.vtkRenderingCore import vtkRenderer
from vtkmodules.vtkRenderingOpenGL2 import vtkGenericOpenGLRenderWindow
from vtkmodules.vtkRenderingUI import vtkGenericRenderWindowInteractor

from ARFIDisplacementLib.core import colours
from ARFIDisplacementLib.core.errors import ArfiError
from ARFIDisplacementLib.scene.nodes.display import limits_of
from ARFIDisplacementLib.scene.nodes.record import nodes_of
from ARFIDisplacementLib.scene.views import slices

from . import phantom
from .phantom import HEALTHY_RAS, LESION_RAS, SHADOW_RAS, pixel

VIEWS = ("Red", "Green", "Yellow")
# The lines at 1 mm carry the ripple's crest.
CNN_LESION_UM, CNN_HEALTHY_UM = (
    um + phantom.RIPPLE_UM["cnn"] for um in (phantom.LESION_UM, phantom.HEALTHY_UM)
)
GREY = np.interp(phantom.BMODE_DB, colours.BMODE_RANGE_DB, (0, 1))


def colour(value, limits=(0, 11), table=colours.DISPLACEMENT, opacity=0.7):
    entry = table[round(np.interp(value, limits, (0, 255)))]
    return pytest.approx(opacity * entry + (1 - opacity) * GREY, abs=0.015)


@pytest.mark.parametrize("view", VIEWS)
def test_displacement_lies_in_colour_over_bmode(application, case, view):
    assert pixel(application, view, LESION_RAS) == colour(CNN_LESION_UM)
    assert pixel(application, view, HEALTHY_RAS) == colour(CNN_HEALTHY_UM)
    assert not pixel(application, view, (17.0, 9.0, 0.0)).any(), "outside the fan"


def test_tissue_without_an_estimate_is_green_and_not_dark(application, case):
    red, green, _ = shadow = pixel(application, "Red", SHADOW_RAS)
    assert green > red + 0.1
    assert shadow.sum() > pixel(application, "Red", LESION_RAS).sum()


def test_the_tint_outlives_the_segment_editor_emptying_the_label_layer(application, case):
    tinted = pixel(application, "Red", SHADOW_RAS)
    slices.composite_node(case.record.scene, "Red").SetLabelVolumeID(None)
    assert pixel(application, "Red", SHADOW_RAS) == pytest.approx(tinted)


def test_opacity_and_range_reach_the_pixels(application, case):
    case.set_opacity(0.4)
    case.set_range(2, 5)
    assert pixel(application, "Green", LESION_RAS) == colour(CNN_LESION_UM, (2, 5), opacity=0.4)
    case.set_opacity(0)
    assert pixel(application, "Green", SHADOW_RAS) == pytest.approx([GREY] * 3, abs=0.01)
    with pytest.raises(ArfiError, match="low to high"):
        case.set_range(5, 2)


def test_volumes_are_in_micrometres(case):
    assert case.volume("loupas").GetVoxelValueUnits().GetCodeValue() == "um"


def test_each_view_draws_the_legend_of_its_own_overlay(application, presenter, known_result_file):
    scene, renderer, window = presenter.scene, vtkRenderer(), vtkGenericOpenGLRenderWindow()
    window.AddRenderer(renderer)
    window.SetInteractor(vtkGenericRenderWindowInteractor(enable_render=False))
    manager, group = (
        slicer.vtkMRMLColorLegendDisplayableManager(),
        slicer.vtkMRMLDisplayableManagerGroup(),
    )
    manager.SetMRMLApplicationLogic(application)
    group.SetRenderer(renderer)
    group.AddDisplayableManager(manager)
    group.SetMRMLDisplayableNode(slices.slice_node(scene, "Yellow"))

    def drawn():
        legends = nodes_of(scene, "vtkMRMLColorLegendDisplayNode")
        actors = map(manager.GetColorLegendActor, legends)
        return [(a.GetTitle(), a.GetLookupTable().GetRange()) for a in actors if a.GetVisibility()]

    presenter.open(known_result_file, {})
    presenter.wait()
    assert drawn() == [("CNN displacement (µm)", (0, 11))]
    presenter.case.set_range(2, 6)
    assert drawn() == [("CNN displacement (µm)", (2, 6))]
    presenter.case.compare()
    assert drawn() == [("CNN minus Loupas (µm)", (-2.2, 2.2))]
    group.SetMRMLDisplayableNode(None)


@pytest.mark.parametrize("orientation", ["Axial", "Coronal"])
def test_the_comparison_is_linked_and_on_one_scale(application, case, orientation):
    case.compare(orientation)
    case.volume("cnn").GetDisplayNode().SetWindowLevelMinMax(1, 6)  # as by dragging in one view

    loupas_um = phantom.LESION_UM + phantom.RIPPLE_UM["loupas"] + phantom.LOUPAS_BIAS_UM
    assert pixel(application, "Red", LESION_RAS) == colour(CNN_LESION_UM, (1, 6))
    assert pixel(application, "Green", LESION_RAS) == colour(loupas_um, (1, 6))
    difference = pixel(application, "Yellow", LESION_RAS)
    assert difference == colour(CNN_LESION_UM - loupas_um, (-2.2, 2.2), colours.DIFFERENCE)
    assert difference.argmax() == 2, "blue, where the CNN reads lower"
    for view in VIEWS:
        assert slices.slice_node(case.record.scene, view).GetOrientation() == orientation
        assert slices.composite_node(case.record.scene, view).GetLinkedControl()


def test_the_comparison_stays_on_the_slice_that_was_looked_at(case):
    for view in VIEWS:
        slices.slice_node(case.record.scene, view).JumpSliceByOffsetting(7, 24.5, 1)
    case.compare("Axial")
    case.compare("Coronal")
    offsets = [slices.slice_node(case.record.scene, view).GetSliceOffset() for view in VIEWS]
    assert offsets == pytest.approx([24.5] * 3)
    case.show()
    orientations = [slices.slice_node(case.record.scene, view).GetOrientation() for view in VIEWS]
    assert orientations == ["Axial", "Coronal", "Sagittal"]
    assert slices.crossing_point(case.layers, None) == pytest.approx((7, 24.5, 1))
    assert not slices.composite_node(case.record.scene, "Red").GetLinkedControl()


def test_the_case_still_fits_once_slicer_has_resized_the_views(application, presenter, case):
    case.compare("Axial")
    presenter.step()  # Qt lays the views out later, in its event loop.
    application.GetSliceLogicByLayoutName("Red").ResizeSliceNode(200, 800)
    presenter.wait()
    width_mm = slices.slice_node(case.record.scene, "Red").GetFieldOfView()[0]
    assert 1 < width_mm / (2 * 30 * np.sin(np.radians(40))) < 1.1


def test_other_volumes_are_made_when_they_are_shown(application, case):
    assert "correlation" not in case.layers.volumes
    case.show("correlation")
    case.set_opacity(1)
    assert limits_of(case.volume("correlation")) == pytest.approx((0.8, 1))
    shallow, deep = (pixel(application, "Red", (0.0, a, 0.0)) for a in (12.0, 29.0))
    assert np.abs(shallow - deep).max() > 0.2


def test_an_unknown_orientation_names_no_side(presenter, case, tmp_path):
    def named_sides():
        node = slices.slice_node(case.record.scene, "Red")
        labels = [*map(node.GetAxisLabel, range(6)), node.GetDirectionLabel([1, 0, 0], True)]
        return set(labels) & set("LRPAIS")

    phantom.known_result(orientation_known=False).save(tmp_path / "result.h5")
    presenter.open(tmp_path, {})
    presenter.wait()
    unknown = presenter.case
    assert not named_sides()
    presenter.select(case)
    assert len(named_sides()) == 6
    presenter.select(unknown)
    assert not named_sides()
    case.record.scene.Clear()
    assert len(named_sides()) == 6
