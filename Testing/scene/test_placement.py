"""A case under a transform, as when it is registered to MRI."""

import numpy as np
import pytest

from ARFIDisplacementLib.core.errors import ArfiError

from . import phantom
from .phantom import HEALTHY_RAS, LESION_RAS, ball, moved, pixel, table_of


def cnn(presenter):
    presenter.wait()
    return presenter.case.updater.measurements[0].by_method["cnn"]


@pytest.mark.parametrize("make", [phantom.rigid, phantom.warp])
def test_a_transform_on_one_volume_moves_the_whole_case(
    application, presenter, segmented_case, make
):
    case = segmented_case
    case.mirror()
    before, colour = cnn(presenter), pixel(application, "Red", LESION_RAS)
    transform = make(case.record.scene)
    case.volume("loupas").SetAndObserveTransformNodeID(transform.GetID())
    assert cnn(presenter) == before

    case.compare("Axial")
    assert pixel(application, "Red", moved(transform, LESION_RAS)) == pytest.approx(
        colour, abs=0.07
    )
    assert case.volume("correlation").GetParentTransformNode() == transform
    case.set_transform(None)
    assert cnn(presenter) == before


def test_segments_from_mri_stay_put_while_the_case_moves_to_them(presenter, case):
    transform = phantom.rigid(case.record.scene)
    places = {"Lesion": LESION_RAS, "Healthy": HEALTHY_RAS}
    balls = [ball(name, moved(transform, place)) for name, place in places.items()]
    case.use_segments(phantom.segmentation_of(case.record.scene, balls))
    assert "covers no voxel" in case.measure()[0].problem
    case.set_transform(transform)
    assert cnn(presenter).cnr == pytest.approx(phantom.true_cnr("cnn"), rel=0.02)

    transform.SetMatrixTransformToParent(phantom.bridge.to_vtk_matrix(np.eye(4)))
    presenter.wait()
    assert "covers no voxel" in case.updater.measurements[0].problem


def test_hardening_keeps_cnr_time_steps_and_plots_right(presenter, segmented_case):
    case, transform = segmented_case, phantom.rigid(segmented_case.record.scene)
    before = cnn(presenter)
    case.set_transform(transform)
    case.volume("cnn").HardenTransform()
    assert case.layers.anchor.GetParentTransformNode() is None
    assert cnn(presenter).cnr == pytest.approx(before.cnr)

    case.set_time(1.0)
    stored = {"abs": phantom.STORED_TO_UM}
    assert cnn(presenter).lesion.mean == pytest.approx(0.25 * before.lesion.mean, **stored)
    case.plot_line(moved(transform, LESION_RAS))
    at_point_um = table_of(case.get("points.3"))["Point, CNN"]
    assert at_point_um == pytest.approx(phantom.RECOVERY * (phantom.LESION_UM + 0.3), **stored)


def test_a_hardened_warp_is_measured_but_never_mixed_with_the_result(presenter, segmented_case):
    case = segmented_case
    case.set_transform(phantom.warp(case.record.scene))
    case.volume("cnn").HardenTransform()
    assert cnn(presenter).contrast == pytest.approx(-5 / 8, abs=0.02)
    with pytest.raises(ArfiError, match="hardening a warp"):
        case.set_time(1.0)
    case.record.update(source="case.h5")
    presenter.apply()
    with pytest.raises(ArfiError, match="hardening a warp"):
        presenter.wait()
    assert not presenter.step()
