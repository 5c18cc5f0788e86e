"""A scene that release 0.1.1 saved."""

import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError
from ARFIDisplacementLib.scene.nodes import bridge
from Testing.stored.test_version_1 import EXPECTED, STORED


@pytest.fixture
def old_case(presenter, scene):
    assert scene.ReadFromMRB(str(STORED / "scene.mrb"), True)
    return presenter.case


def test_it_opens_whole_and_goes_on_working(presenter, old_case):
    (row,) = old_case.measure()
    assert {name: each.cnr for name, each in row.by_method.items()} == pytest.approx(
        EXPECTED["cnr"], abs=1e-4
    )
    assert old_case.state.read_options == {"conjugate": False}
    assert old_case.next_settings().all_times
    old_case.set_time(0.25)
    old_case.compare()
    presenter.wait()
    shown = bridge.volume_of(old_case.volume("difference")).array
    np.testing.assert_allclose(shown, old_case.result.volume("difference", 0.25), atol=1e-5)


def test_an_edit_that_was_saved_with_it_is_kept(old_case):
    voxels = bridge.volume_of(old_case.layers.volumes["displacement_loupas"]).array
    voxels[tuple(np.argwhere(np.isfinite(voxels))[7])] += 0.5
    with pytest.raises(ArfiError, match="voxels were changed"):
        old_case.set_time(0.25)
